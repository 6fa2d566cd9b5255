//! A match together with what is stored beside its log, as it travels to the archive or a backup.

use super::{FriendlyBecause, MatchRecord, Voided};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct MatchNotes {
    pub friendly_because: Option<FriendlyBecause>,
    pub voided: Option<Voided>,
    /// Encoded, so that what a later release has added is kept.
    pub timeline: Option<Vec<u8>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct WholeMatch {
    pub record: MatchRecord,
    pub notes: MatchNotes,
}
