//! The matches that this node runs, one actor each.

mod actor;
mod allowance;
mod audience;
mod context;
mod finished;
mod leaver;
mod reader;
mod registry;
pub mod retention;
mod runner;
pub mod state;

pub(crate) use reader::{Found, MatchReader};
pub use registry::{Matches, Route};

#[allow(deprecated)]
pub use crate::deprecated::{seats, settlement};
pub use crate::lifecycle::Claim;
