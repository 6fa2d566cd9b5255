//! An HDR histogram of one measure, and the percentiles that reports give of it.

use std::time::Duration;

use hdrhistogram::Histogram;
use serde::Serialize;

#[derive(Clone)]
pub struct Distribution(Histogram<u64>);

/// In milliseconds for times, and in points for ratings.
#[derive(Clone, Debug, Serialize)]
pub struct Percentiles {
    pub count: u64,
    pub mean: f64,
    pub p50: f64,
    pub p90: f64,
    pub p99: f64,
    pub p999: f64,
    pub max: f64,
    /// `[quantile, value]` pairs that close in on the tail.
    pub curve: Vec<(f64, f64)>,
}

/// Values are kept in thousandths of their unit, to three significant figures.
const SCALE: f64 = 1000.0;

impl Default for Distribution {
    fn default() -> Self {
        Self(Histogram::new(3).expect("three significant figures are allowed"))
    }
}

impl Distribution {
    pub fn record(&mut self, value: f64) {
        self.0.record((value * SCALE) as u64).expect("the histogram grows to fit");
    }

    pub fn record_time(&mut self, time: Duration) {
        self.record(time.as_secs_f64() * 1000.0);
    }

    pub fn at(&self, quantile: f64) -> Option<f64> {
        (!self.0.is_empty()).then(|| self.0.value_at_quantile(quantile) as f64 / SCALE)
    }

    /// `None`, rather than zeros, if nothing was recorded.
    pub fn percentiles(&self) -> Option<Percentiles> {
        let count = self.0.len();
        let quantiles = (0..=50).map(|tenths| 1.0 - 10_f64.powf(f64::from(-tenths) / 10.0));
        let known = quantiles.take_while(|quantile| (1.0 - quantile) * count as f64 >= 0.5);
        Some(Percentiles {
            count,
            mean: self.0.mean() / SCALE,
            p50: self.at(0.5)?,
            p90: self.at(0.9)?,
            p99: self.at(0.99)?,
            p999: self.at(0.999)?,
            max: self.at(1.0)?,
            curve: known.filter_map(|quantile| Some((quantile, self.at(quantile)?))).collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_in_milliseconds_and_absent_without_samples() {
        let mut times = Distribution::default();
        assert!(times.percentiles().is_none());
        (1..=1000).for_each(|ms| times.record_time(Duration::from_millis(ms)));
        let Percentiles { count, p50, p99, max, .. } = times.percentiles().unwrap();
        assert_eq!((count, p50.round(), p99.round(), max.round()), (1000, 500.0, 990.0, 1000.0));
    }
}
