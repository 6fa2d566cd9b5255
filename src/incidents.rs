//! Which events get a log line of their own, and how many such lines a storm may write.

use std::{
    num::NonZeroU32,
    sync::{
        LazyLock,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use strum::{IntoStaticStr, VariantArray};

const BURST: NonZeroU32 = NonZeroU32::new(100).expect("it is not 0");
const PER_SECOND: NonZeroU32 = NonZeroU32::new(10).expect("it is not 0");
const SUMMARY_EVERY: Duration = Duration::from_secs(5);

/// Each kind has a budget of its own, so a storm of one hides no other.
#[derive(Clone, Copy, Debug, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Incident {
    Forfeit,
    Departure,
    Adoption,
    Hold,
    Ban,
    Deletion,
    AdminChange,
    AdminRefused,
    LockOut,
    Recovery,
    Provider,
}

struct Budget {
    rate: DefaultDirectRateLimiter,
    suppressed: AtomicU64,
}

static BUDGETS: LazyLock<Vec<Budget>> = LazyLock::new(|| {
    let rate = || RateLimiter::direct(Quota::per_second(PER_SECOND).allow_burst(BURST));
    Incident::VARIANTS.iter().map(|_| Budget { rate: rate(), suppressed: AtomicU64::new(0) }).collect()
});

impl Incident {
    /// The line's `event`, if it may be written.
    pub fn admit(self) -> Option<&'static str> {
        let budget = &BUDGETS[self as usize];
        let is_within = budget.rate.check().is_ok();
        budget.suppressed.fetch_add(u64::from(!is_within), Ordering::Relaxed);
        is_within.then(|| self.into())
    }
}

/// Says how many lines of each kind were left out since the last call.
pub fn log_suppressed() {
    for (&incident, budget) in Incident::VARIANTS.iter().zip(BUDGETS.iter()) {
        let count = budget.suppressed.swap(0, Ordering::Relaxed);
        if count > 0 {
            tracing::warn!(event = "suppressed", of = <&str>::from(incident), count, "too many lines to log");
        }
    }
}

pub async fn keep_logging_suppressed() {
    loop {
        tokio::time::sleep(SUMMARY_EVERY).await;
        log_suppressed();
    }
}
