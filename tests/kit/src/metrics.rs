//! One scrape of `/metrics`.

pub struct Metrics {
    /// Each series as it was written, labels included, with its value.
    pub samples: Vec<(String, f64)>,
}

impl Metrics {
    pub fn parse(text: &str) -> Self {
        let sample = |line: &str| {
            let (series, value) = line.rsplit_once(' ')?;
            Some((series.to_owned(), value.parse().ok()?))
        };
        let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
        Self {
            samples: lines.map(|line| sample(line).unwrap_or_else(|| panic!("bad sample: {line}"))).collect(),
        }
    }

    /// The sum of `name` over all its labels, or of `name{label="value"}` over the others.
    /// Panics if there is no such name, so that a misspelt one does not read as zero.
    pub fn sum(&self, series: &str) -> f64 {
        let (name, wanted) = split(series);
        let named: Vec<_> = self.samples.iter().filter(|(series, _)| split(series).0 == name).collect();
        assert!(!named.is_empty() || !wanted.is_empty(), "there is no metric {name}");
        let has_labels = |series: &str| wanted.iter().all(|label| split(series).1.contains(label));
        named.iter().filter(|(series, _)| has_labels(series)).map(|(_, value)| value).sum()
    }
}

fn split(series: &str) -> (&str, Vec<&str>) {
    match series.split_once('{') {
        Some((name, labels)) => (name, labels.trim_end_matches('}').split(',').collect()),
        None => (series, Vec::new()),
    }
}
