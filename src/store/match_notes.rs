//! Facts about a match that its log has no room for: its current turn, and why it is friendly.

use super::{Commit, Result, Store, codec, keys};
use crate::model::{DAY_MS, FriendlyBecause, MatchId, Turn};

/// It is deleted with its match's settlement, unless another release or recovery settles that.
const TURN_KEPT_MS: u64 = 3 * DAY_MS;

impl Store {
    /// One that cannot be read counts as none, since its match can go on without it.
    pub(crate) async fn turn(&self, id: MatchId) -> Result<Option<Turn>> {
        Ok(self.backend.get(&keys::turn(id)).await?.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
    }

    pub(crate) async fn put_turn(&self, id: MatchId, turn: &Turn) -> Result<()> {
        self.backend
            .write(Commit::default().set_for(&keys::turn(id), codec::to_json(turn), TURN_KEPT_MS))
            .await
    }

    pub(crate) async fn delete_turn(&self, id: MatchId) -> Result<()> {
        self.backend.write(Commit::default().delete(&keys::turn(id))).await
    }

    /// A reason of a later release counts as none.
    pub(crate) async fn friendly_because(&self, id: MatchId) -> Result<Option<FriendlyBecause>> {
        Ok(self.backend.get(&keys::friendly(id)).await?.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
    }

    pub(crate) async fn put_friendly_because(&self, id: MatchId, why: FriendlyBecause) -> Result<()> {
        self.backend.write(Commit::default().set(&keys::friendly(id), codec::to_json(&why))).await
    }
}
