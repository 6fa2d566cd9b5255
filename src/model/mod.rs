//! Values that every other module shares. Nothing here does I/O.

mod access;
mod account_state;
mod account_status;
mod audit;
mod build;
mod fair_play;
mod ids;
mod moderation;
mod name;
mod notice;
mod player;
pub mod rating;
mod record;
mod report;
mod score_change;
mod silence;
mod time;
mod timeline;
mod turn;
mod undo;
mod visit;
mod whole_match;

pub(crate) use access::{Access, EarlierName, ExternalId, Link, RecoveryHash};
pub(crate) use account_state::AccountState;
pub(crate) use account_status::{AccountStatus, STATUS_MESSAGE};
pub(crate) use audit::{AuditEntry, CREATE_PLAYER};
pub(crate) use build::BuildId;
pub(crate) use fair_play::{DAY_MS, FairPlay, MAX_BLOCKS, QueueTerms, Strike, StrikeCause, Strikes};
pub(crate) use ids::{ArchiveId, EntryId};
pub use ids::{InviteId, MatchId, NodeId, PlayerId, ReportId, TicketId, UnknownId};
pub(crate) use moderation::{Ban, Grant, Message, Moderation, Role, Sanction};
pub use name::{InvalidName, Name};
pub use notice::Notice;
pub use player::{Activity, LastMatch, Player, Seating, Ticket};
pub use record::{
    Away, Entrant, Finished, FriendlyBecause, Live, MatchRecord, Outcome, Reason, Setup, Status, Uncounted,
};
pub(crate) use report::{ClosedReport, Report, ReportReason};
pub(crate) use score_change::ScoreChange;
pub(crate) use silence::Silence;
pub use time::Millis;
pub(crate) use timeline::{
    AdoptionCause, EndingCause, Happening, MAX_SEGMENTS, MAX_TIMED_ACTIONS, Segment, SegmentEnd, Timeline,
};
pub(crate) use turn::{Turn, TurnAge};
pub(crate) use undo::{UndoJob, UndoScope, Voided};
pub(crate) use visit::{CloseCause, Departure, Sighting};
pub(crate) use whole_match::{MatchNotes, WholeMatch};
