//! What a match's next owner must know of its current turn, which the match's log has no room for.
//! These are lengths and not points in time, so the time without an owner counts for nothing.

use barricade_engine::BySeat;
use serde::{Deserialize, Serialize};

use super::Millis;

/// The order of its fields is the stored format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TurnAge {
    pub version: u64,
    pub lasted_ms: u64,
    /// Since the turn began, or a nudge was last answered.
    pub since_answer_ms: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Turn {
    pub age: TurnAge,
    /// Since the nudge that is yet to be answered.
    pub since_nudge_ms: Option<u64>,
    /// The seats that are away through a fault of the service, and so get no strike. It outlasts the turn.
    pub excused: BySeat<bool>,
    /// Set by a planned handover.
    pub handed_at: Option<Millis>,
}
