//! Values that every other module shares. Nothing here does I/O.

mod build;
mod fair_play;
mod ids;
mod name;
mod player;
pub mod rating;
mod record;
mod report;
mod silence;
mod time;
mod turn;

pub(crate) use build::BuildId;
pub(crate) use fair_play::{DAY_MS, FairPlay, MAX_BLOCKS, QueueTerms, Strike, StrikeCause, Strikes};
pub use ids::{InviteId, MatchId, NodeId, PlayerId, ReportId, TicketId, UnknownId};
pub use name::{InvalidName, Name};
pub use player::{Activity, LastMatch, Player, Seating, Ticket};
pub use record::{
    Away, Entrant, Finished, FriendlyBecause, Live, MatchRecord, Outcome, Reason, Setup, Status, Uncounted,
};
pub(crate) use report::{Report, ReportReason};
pub(crate) use silence::Silence;
pub use time::Millis;
pub(crate) use turn::{Turn, TurnAge};
