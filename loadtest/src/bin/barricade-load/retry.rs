//! The policy for retrying the steps before and after play.

use std::time::Duration;

use backon::ExponentialBuilder;
use barricade_load::retry_hint::Hinted;

/// From 100 ms to 1 s between tries, with jitter. It never gives up, so each caller sets its own limit.
pub const POLICY: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(100))
    .with_max_delay(Duration::from_millis(500))
    .with_jitter()
    .without_max_times();

/// For `adjust`: puts the policy's pause on top of the wait that the node asked for.
pub fn after_hint<E>(failure: &Hinted<E>, pause: Option<Duration>) -> Option<Duration> {
    pause.map(|pause| failure.retry_in + pause)
}
