//! What a fault that was just dealt means for countdowns.

use crate::{checker::evidence::Effect, timing::unix_ms};

pub struct Impact {
    pub at_least: Effect,
    pub at_most: Effect,
    /// When it ended.
    pub to: u64,
}

impl Impact {
    pub fn until_now(at_least: Effect, at_most: Effect) -> Self {
        Self { at_least, at_most, to: unix_ms() }
    }

    /// Of a fault that touches some matches and not others.
    pub fn partial() -> Self {
        Self::until_now(Effect::Run, Effect::Restart)
    }
}
