//! When a countdown can end, given the faults that it met.

use super::evidence::{Effect, Evidence};

/// How far a player's or the test's note of a moment may be from the service's.
pub const SLACK_MS: u64 = 1000;

/// A node notices a stall only at its next call, so the start of one is not owed.
pub fn earliest_forfeit(evidence: &Evidence, left: u64) -> u64 {
    let holds = evidence.faults.iter().map(|fault| match fault.at_least {
        Effect::Pause => (Effect::Pause, fault.from + SLACK_MS, fault.to),
        effect => (effect, fault.from, fault.to),
    });
    countdown_end(left, evidence.abandon_ms - SLACK_MS, holds)
}

/// A fault can restart a countdown well after it is undone: when a match is adopted, or a second tab
/// times out. So this allows one countdown more for that, and half of one for a busy machine.
pub fn latest_forfeit(evidence: &Evidence, left: u64) -> u64 {
    let holds =
        evidence.faults.iter().map(|fault| (fault.at_most, fault.from, fault.to.saturating_add(SLACK_MS)));
    countdown_end(left, evidence.abandon_ms * 5 / 2, holds)
}

/// When a countdown ends that meets these holds, each an effect from one time to another, in order.
pub fn countdown_end(start: u64, length: u64, holds: impl Iterator<Item = (Effect, u64, u64)>) -> u64 {
    let (mut now, mut rest) = (start, length);
    for (effect, from, to) in holds {
        if effect != Effect::Run && from < now.saturating_add(rest) && to > now.max(from) {
            rest = if effect == Effect::Restart { length } else { rest - from.saturating_sub(now) };
            now = to;
        }
    }
    now.saturating_add(rest)
}
