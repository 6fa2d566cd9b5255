//! How long a name or an identity is kept for an account whose own record does not show it yet.

use std::time::Instant;

use crate::failpoint;

pub(crate) struct ClaimTime(Instant);

impl ClaimTime {
    /// After this, the write that was to follow the claim was cut short, and another may take it.
    pub fn lasts_ms() -> u64 {
        failpoint::number("claim.lasts_ms").unwrap_or(60_000)
    }

    pub fn start() -> Self {
        Self(Instant::now())
    }

    /// Whether a write that starts now lands while the claim stands. A node that wakes from a pause must ask.
    pub fn is_safe(&self) -> bool {
        self.0.elapsed().as_millis() < u128::from(Self::lasts_ms() / 2)
    }
}
