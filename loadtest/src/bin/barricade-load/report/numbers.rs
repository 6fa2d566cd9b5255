//! Formats numbers for people to read.

/// A number to about three significant figures, with its thousands marked.
pub fn figure(value: f64) -> String {
    match value.abs() {
        size if size < 9.995 => format!("{value:.2}"),
        size if size < 99.95 => format!("{value:.1}"),
        _ => whole(value.round() as i64),
    }
}

pub fn whole(count: impl ToString) -> String {
    let mut text = count.to_string();
    let sign = usize::from(text.starts_with('-'));
    for place in (sign + 1..text.len()).rev().skip(2).step_by(3) {
        text.insert(place, ',');
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn figures_keep_three_digits_and_mark_thousands() {
        let figures = [0.1234, 12.34, 99.97, 999.0, -123.0, -1000.0, 1_234_567.0].map(super::figure);
        assert_eq!(figures, ["0.12", "12.3", "100", "999", "-123", "-1,000", "1,234,567"]);
    }
}
