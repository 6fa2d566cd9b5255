//! The one policy for trying again. Jitter keeps thousands of waiting tasks from retrying in step.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};

/// 100 to 200 ms at first, then 200 to 400 ms, without end. The longest pause must stay well under
/// the time that `Health` allows for repairs after a failover.
pub const POLICY: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(100))
    .with_max_delay(Duration::from_millis(200))
    .with_jitter()
    .without_max_times();

/// The pauses of one run of failures, for loops that do more than repeat one call.
pub struct Backoff(ExponentialBackoff);

impl Default for Backoff {
    fn default() -> Self {
        Self(POLICY.build())
    }
}

impl Backoff {
    pub fn next_delay(&mut self) -> Duration {
        self.0.next().expect("the policy never gives up")
    }

    pub async fn wait(&mut self) {
        tokio::time::sleep(self.next_delay()).await;
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn pauses_grow_to_a_bound_and_are_spread_out() {
        let mut backoff = Backoff::default();
        let first = backoff.next_delay().as_millis();
        let later: BTreeSet<_> = (0..1000).map(|_| backoff.next_delay().as_millis()).collect();
        assert!((100..=200).contains(&first), "{first}");
        assert!(later.iter().all(|ms| (200..=400).contains(ms)), "{later:?}");
        assert!(later.len() > 100, "{later:?}");
    }
}
