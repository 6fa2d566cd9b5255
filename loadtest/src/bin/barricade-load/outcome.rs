//! The result of a command, which is also its exit status.

/// A command that could not run at all has no outcome, and exits with 2.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passed = 0,
    Failed = 1,
    Interrupted = 130,
}
