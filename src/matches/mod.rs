//! The matches that this node runs, one actor each.

mod actor;
mod allowance;
mod audience;
mod context;
mod finished;
mod input;
mod journal;
mod labels;
mod leaver;
mod metrics;
mod reader;
mod registry;
pub mod retention;
mod runner;
mod segment_saver;
pub mod state;
mod turn_ages;
mod turn_timer;
mod turn_watch;

pub(crate) use labels::Labels;
pub(crate) use reader::{Found, MatchReader};
pub use registry::{Matches, Route};
pub(crate) use turn_timer::TurnRules;

#[allow(deprecated)]
pub use crate::deprecated::{seats, settlement};
pub use crate::lifecycle::Claim;
