//! The policy for retrying the steps that set a run up.

use std::time::Duration;

use backon::ExponentialBuilder;

/// From 100 ms to 1 s between tries, with jitter. It never gives up, so each caller sets its own limit.
pub const POLICY: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(100))
    .with_max_delay(Duration::from_millis(500))
    .with_jitter()
    .without_max_times();
