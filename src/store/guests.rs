//! The list of guests, by which idle ones are found. It may still name some who have since signed up.

use super::{Commit, Durability, Result, Span, Store, codec, keys};
use crate::model::{Millis, PlayerId};

impl Store {
    pub(crate) async fn list_guest(&self, id: PlayerId, active_at: Millis) -> Result<()> {
        let commit = Commit::new(Durability::Replicated).add(&keys::guests(), id.to_bytes(), active_at);
        self.backend.write(commit).await
    }

    pub(crate) async fn unlist_guest(&self, id: PlayerId) -> Result<()> {
        self.backend.write(Commit::default().remove(&keys::guests(), id.to_bytes())).await
    }

    /// Those who are not known to have been active after `cutoff`.
    pub(crate) async fn quiet_guests(&self, cutoff: Millis, limit: usize) -> Result<Vec<PlayerId>> {
        let key = keys::guests();
        let found = self.backend.range(&key, Span { most: cutoff, ..Span::lowest(limit) }).await?;
        found.iter().map(|(id, _)| PlayerId::from_bytes(id).map_err(|_| codec::damaged(&key))).collect()
    }
}
