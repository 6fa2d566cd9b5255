//! Facts about a match that its log has no room for: its current turn, and why it is friendly.

use super::{Commit, Result, Store, codec, keys};
use crate::model::{DAY_MS, FriendlyBecause, MatchId, NodeId, Turn, TurnAge};

/// Longer than a held countdown, and than any outage that players would come back after.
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

    /// As [`Store::turn`], none if they cannot be read.
    pub(crate) async fn turn_ages(&self, node: NodeId) -> Result<Vec<(MatchId, TurnAge)>> {
        let bytes = self.backend.get(&keys::turn_ages(node)).await?;
        Ok(bytes.and_then(|bytes| postcard::from_bytes(&bytes).ok()).unwrap_or_default())
    }

    pub(crate) async fn put_turn_ages(&self, node: NodeId, ages: &[(MatchId, TurnAge)]) -> Result<()> {
        let commit = Commit::default().set_for(&keys::turn_ages(node), codec::to_binary(&ages), TURN_KEPT_MS);
        self.backend.write(commit).await
    }

    /// Also of an archived match.
    pub(crate) async fn friendly_because(&self, id: MatchId) -> Result<Option<FriendlyBecause>> {
        self.or_archived(id, self.stored_friendly_because(id).await?, |notes| notes.friendly_because).await
    }

    /// A reason of a later release counts as none.
    pub(crate) async fn stored_friendly_because(&self, id: MatchId) -> Result<Option<FriendlyBecause>> {
        Ok(self.backend.get(&keys::friendly(id)).await?.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
    }

    pub(crate) async fn put_friendly_because(&self, id: MatchId, why: FriendlyBecause) -> Result<()> {
        self.backend.write(Commit::default().set(&keys::friendly(id), codec::to_json(&why))).await
    }
}
