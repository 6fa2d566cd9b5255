//! A player's pauses between retries. Jitter keeps thousands of players from retrying in step.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};

/// The pauses of one run of failures. Each is twice the last, up to a bound, plus up to as much again in jitter.
pub(super) struct Backoff(ExponentialBackoff);

impl Backoff {
    /// Starts short, because another node can usually take the player at once.
    pub fn reconnect(seed: u64) -> Self {
        Self::new(Duration::from_millis(40), Duration::from_millis(640), seed)
    }

    /// Stays short, because the pause counts toward the latency of a refused action.
    pub fn resend(seed: u64) -> Self {
        Self::new(Duration::from_millis(100), Duration::from_millis(200), seed)
    }

    /// Grows longer than `resend`, because seating yields to live play on a busy node.
    pub fn requeue(seed: u64) -> Self {
        Self::new(Duration::from_millis(100), Duration::from_millis(800), seed)
    }

    fn new(first: Duration, longest: Duration, seed: u64) -> Self {
        let policy = ExponentialBuilder::new().with_min_delay(first).with_max_delay(longest);
        Self(policy.with_jitter().with_jitter_seed(seed).without_max_times().build())
    }

    pub fn next_delay(&mut self) -> Duration {
        self.0.next().expect("the policy never gives up")
    }
}
