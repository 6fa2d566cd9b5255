//! The kinds of load that a run can apply.

use clap::ValueEnum;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Scenario {
    /// Players think, act, and queue again when their match ends
    Steady,
    /// Actions are due at a fixed total rate, however the server keeps up
    Rate,
    /// Everyone queues at the same moment, beside matches that are already live
    Surge,
    /// Like steady, but players also drop and return, resign and abandon
    Churn,
    /// Redis is throttled, and is offered more actions than it carries (local only)
    Overload,
    /// Like rate, while anonymous sockets send ping, and sync and watch a long match (local only)
    Flood,
    /// Long matches at people's pace, with spectators, ladder reads and reconnections
    Human,
}
