//! Taking results back.

use serde::{Deserialize, Serialize};

use super::{EntryId, MatchId, Millis, NodeId, PlayerId, Reason};

/// Marks a match's result as void. The match's log stays as it was.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Voided {
    pub at: Millis,
    /// Of the audit log, which says who did it and why.
    pub entry: Option<EntryId>,
}

/// Which finished matches to void. Times include both ends.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum UndoScope {
    Match(MatchId),
    Span {
        from: Millis,
        to: Millis,
        ended_by: Option<Reason>,
    },
    /// The player's counted wins.
    Wins {
        player: PlayerId,
        from: Millis,
        to: Millis,
    },
}

/// An undo that has begun. It stays in the store until it is done, so that any node can finish it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct UndoJob {
    pub entry: EntryId,
    pub at: Millis,
    pub node: NodeId,
    pub scope: UndoScope,
}
