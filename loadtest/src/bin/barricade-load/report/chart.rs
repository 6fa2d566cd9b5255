//! Line charts as inline SVG, so that a report needs no script and no network.

use super::whole;

const WIDTH: f64 = 520.0;
const HEIGHT: f64 = 220.0;
const LEFT: f64 = 52.0;
const RIGHT: f64 = WIDTH - 22.0;
const TOP: f64 = 10.0;
const BOTTOM: f64 = HEIGHT - 26.0;

pub struct Series {
    pub name: &'static str,
    pub points: Vec<(f64, f64)>,
}

pub enum XAxis {
    /// Seconds since the run began, with the measured window shaded and the faults marked.
    Time { measured: (f64, f64), faults: Vec<(f64, f64)> },
    /// Nines of a percentile: 1 is p90, and 2 is p99.
    Nines,
}

pub fn chart(title: &str, x_axis: &XAxis, series: &[Series]) -> String {
    let points = || series.iter().flat_map(|series| &series.points);
    let last = points().map(|point| point.0).fold(1.0, f64::max);
    let y_ticks = ticks(points().map(|point| point.1).fold(0.0, f64::max));
    let top = y_ticks[y_ticks.len() - 1];
    let x = |value: f64| LEFT + (RIGHT - LEFT) * (value / last).min(1.0);
    let y = |value: f64| BOTTOM - (BOTTOM - TOP) * value / top;

    let mut svg = String::new();
    let x_ticks: Vec<(f64, String)> = match *x_axis {
        XAxis::Time { measured, ref faults } => {
            for (class, &(from, to)) in
                [("measured", &measured)].into_iter().chain(faults.iter().map(|span| ("fault", span)))
            {
                let (left, width, height) = (x(from), (x(to) - x(from)).max(1.5), BOTTOM - TOP);
                svg += &format!(
                    r#"<rect class="{class}" x="{left:.1}" y="{TOP}" width="{width:.1}" height="{height}"/>"#
                );
            }
            ticks(last).into_iter().map(|secs| (secs, format!("{} s", label(secs)))).collect()
        }
        XAxis::Nines => [0.301, 1.0, 2.0, 3.0, 4.0, 5.0]
            .into_iter()
            .zip(["p50", "p90", "p99", "p99.9", "p99.99", "p99.999"].map(String::from))
            .collect(),
    };
    for &tick in &y_ticks {
        let (y, label) = (y(tick), label(tick));
        svg += &format!(r#"<path class="grid" d="M{LEFT} {y:.1}H{RIGHT}"/>"#);
        svg += &format!(r#"<text x="{}" y="{:.1}" text-anchor="end">{label}</text>"#, LEFT - 6.0, y + 4.0);
    }
    for (tick, label) in x_ticks.iter().filter(|(tick, _)| *tick <= last + 1e-6) {
        svg +=
            &format!(r#"<text x="{:.1}" y="{}" text-anchor="middle">{label}</text>"#, x(*tick), HEIGHT - 8.0);
    }
    let mut legend = String::new();
    for (index, Series { name, points }) in series.iter().enumerate() {
        // The first point is doubled, so that a line of one point still shows as a dot.
        let path = points
            .first()
            .into_iter()
            .chain(points)
            .map(|point| format!("{:.1},{:.1} ", x(point.0), y(point.1)));
        svg += &format!(r#"<polyline class="series{index}" points="{}"/>"#, path.collect::<String>());
        if series.len() > 1 {
            legend += &format!(r#"<span class="key series{index}">{name}</span>"#);
        }
    }
    format!(
        r#"<figure><figcaption><b>{title}</b>{legend}</figcaption><svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{title}">{svg}</svg></figure>"#
    )
}

/// Round values from zero up to at least `most`.
fn ticks(most: f64) -> Vec<f64> {
    let most = if most > 0.0 { most } else { 1.0 };
    let magnitude = 10_f64.powf((most / 5.0).log10().floor());
    let step =
        [1.0, 2.0, 5.0].into_iter().find(|step| step * magnitude * 5.0 >= most).unwrap_or(10.0) * magnitude;
    (0..=(most / step).ceil() as u32).map(|index| f64::from(index) * step).collect()
}

fn label(value: f64) -> String {
    if value >= 1000.0 { whole(value.round()) } else { ((value * 1000.0).round() / 1000.0).to_string() }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_axis_has_round_ticks_that_cover_the_data() {
        assert_eq!(super::ticks(18_000.0), [0.0, 5000.0, 10_000.0, 15_000.0, 20_000.0]);
        assert_eq!(super::ticks(7.2), [0.0, 2.0, 4.0, 6.0, 8.0]);
        assert_eq!(super::ticks(0.0).last(), Some(&1.0));
    }
}
