//! Taking results back.

use serde::{Deserialize, Serialize};

use super::{EntryId, MatchId, Millis, NodeId, Player, PlayerId, Reason, rating};

/// What is added to a player's scores.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ScoreChange {
    pub rating: i32,
    pub trophies: i32,
}

impl ScoreChange {
    pub fn reversed(self) -> Self {
        Self { rating: self.rating.saturating_neg(), trophies: self.trophies.saturating_neg() }
    }

    /// Returns what was added, which the floors can make less.
    pub fn apply_to(self, player: &mut Player) -> Self {
        let rating = player.rating.saturating_add_signed(self.rating).max(rating::FLOOR.min(player.rating));
        let trophies = player.trophies.saturating_add_signed(self.trophies);
        Self {
            rating: rating.wrapping_sub(std::mem::replace(&mut player.rating, rating)) as i32,
            trophies: trophies.wrapping_sub(std::mem::replace(&mut player.trophies, trophies)) as i32,
        }
    }
}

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
