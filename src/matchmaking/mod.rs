//! Getting two players into a match: by the queue, an invitation or a rematch.

mod eligibility;
mod invitations;
mod matchmaker;
mod offers;
mod pair;
pub mod pairing;
mod parts;
mod queue;
mod ranked;
mod rematch;
mod seating;
#[cfg(test)]
mod tests;
mod wave;

pub(crate) use invitations::Invitations;
pub(crate) use matchmaker::Matchmaker;
pub(crate) use offers::RematchOffers;
pub(crate) use parts::MatchmakingParts;
pub(crate) use queue::Queue;
pub(crate) use ranked::RankedSeater;
pub(crate) use rematch::Rematches;

#[allow(deprecated)]
pub use crate::deprecated::Matchmaking;
