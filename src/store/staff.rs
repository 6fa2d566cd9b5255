//! The list of staff, which is an index of the players' records, and the staff's own tokens.

use serde::{Deserialize, Serialize};

use super::{Commit, Durability, Result, Span, Store, TokenHash, codec, keys};
use crate::model::{EntryId, PlayerId};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct StaffSession {
    pub player: PlayerId,
    pub generation: u32,
    pub grant: EntryId,
}

impl Store {
    /// Nobody is taken off the list, so that ending a role cannot unlist the next.
    pub(crate) async fn list_staff(&self, player: PlayerId) -> Result<()> {
        self.backend
            .write(Commit::new(Durability::Replicated).add(&keys::staff(), player.to_bytes(), 0))
            .await
    }

    /// Everybody who has ever had a role.
    pub(crate) async fn listed_staff(&self) -> Result<Vec<PlayerId>> {
        let found = self.backend.range(&keys::staff(), Span::all()).await?;
        Ok(found.iter().filter_map(|(id, _)| PlayerId::from_bytes(id).ok()).collect())
    }

    pub(crate) async fn staff_session(&self, token: TokenHash) -> Result<Option<StaffSession>> {
        self.get_json(&keys::staff_session(&token.0)).await
    }

    pub(crate) async fn put_staff_session(
        &self,
        token: TokenHash,
        session: &StaffSession,
        lifetime_ms: u64,
    ) -> Result<()> {
        let (key, value) = (keys::staff_session(&token.0), codec::to_json(session));
        self.backend.write(Commit::new(Durability::Replicated).set_for(&key, value, lifetime_ms)).await
    }

    pub(crate) async fn end_staff_session(&self, token: TokenHash) -> Result<()> {
        self.backend.write(Commit::new(Durability::Replicated).delete(&keys::staff_session(&token.0))).await
    }
}
