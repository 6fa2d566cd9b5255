//! Every sequence of writes that spans keys: forming a match, changing its owner, settling it, voiding a
//! pairing, taking a result back, and finishing any of those for a node that died half way. Each step is conditional, so any node may
//! repeat any sequence at any time.
//!
//! A settlement starts in three places: the match's owner ([`settle_as_owner`]), [`Recovery`], and
//! [`resolve_player`].

mod erase;
mod form;
mod heal;
mod host;
mod orphans;
mod ownership;
mod reconcile;
mod recovery;
mod repair;
mod resolve;
pub mod settlement;
mod status;
mod take_back;
pub mod void;

pub use erase::erase_account;
pub use form::{Pairing, Right, form};
pub use heal::Healer;
pub use host::MatchHost;
pub use orphans::share_out_orphans;
pub use ownership::{host_for, transfer};
pub use reconcile::{Verdict, reconcile};
pub use recovery::{Claim, MAX_CONCURRENT, Recovery};
pub use repair::settle_as_owner;
pub use resolve::{preview_player, resolve_player};
pub use status::change_status;
pub use take_back::{RESTORED_WITHIN_MS, void_result};
