//! How far a match's countdowns have been moved for the service's own troubles.

use super::context::MatchContext;
use crate::model::Millis;

/// The node's totals at one moment. A match keeps the ones that its countdowns allow for.
#[derive(Clone, Copy, PartialEq)]
pub struct Allowance {
    pub faults: u64,
    paused_ms: i64,
    stepped_ms: i64,
}

impl Allowance {
    pub fn current(context: &MatchContext) -> Self {
        Self {
            faults: context.health.faults(),
            paused_ms: context.health.paused().as_millis() as i64,
            stepped_ms: context.clock.stepped(),
        }
    }

    /// How far countdowns must move to get from `earlier` to this.
    pub fn shift_since(self, earlier: Self) -> i64 {
        self.paused_ms - earlier.paused_ms + self.stepped_ms - earlier.stepped_ms
    }

    pub fn has_paused_since(self, earlier: Self) -> bool {
        self.paused_ms != earlier.paused_ms
    }

    pub fn take_shift_of(&mut self, other: Self) {
        *self = Self { faults: self.faults, ..other };
    }

    /// The store's time, without any step that the countdowns have yet to follow.
    pub fn now(self, context: &MatchContext) -> Millis {
        context.clock.now().saturating_add_signed(self.stepped_ms - context.clock.stepped())
    }
}
