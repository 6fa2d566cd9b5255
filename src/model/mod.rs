//! Values that every other module shares. Nothing here does I/O.

mod build;
mod ids;
mod name;
mod player;
pub mod rating;
mod record;
mod silence;
mod time;

pub(crate) use build::BuildId;
pub use ids::{InviteId, MatchId, NodeId, PlayerId, TicketId, UnknownId};
pub use name::{InvalidName, Name};
pub use player::{Activity, LastMatch, Player, Seating, Ticket};
pub use record::{Away, Entrant, Finished, Live, MatchRecord, Outcome, Reason, Setup, Status, Uncounted};
pub(crate) use silence::Silence;
pub use time::Millis;
