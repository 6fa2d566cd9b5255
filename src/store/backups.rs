//! What the store knows of its backups: when the last was taken, and whether one is still being imported.

use super::{Commit, Result, Store, codec, keys};
use crate::model::Millis;

impl Store {
    pub(crate) async fn last_backup(&self) -> Result<Option<Millis>> {
        self.get_json(&keys::last_backup()).await
    }

    pub(crate) async fn set_last_backup(&self, taken_at: Millis) -> Result<()> {
        self.backend.write(Commit::default().set(&keys::last_backup(), codec::to_json(&taken_at))).await
    }

    /// The id of the backup whose accounts are served, and whose matches are not all in yet.
    pub(crate) async fn restoring(&self) -> Result<Option<String>> {
        self.get_json(&keys::restoring()).await
    }

    pub(crate) async fn set_restoring(&self, backup: Option<&str>) -> Result<()> {
        let (commit, key) = (Commit::default(), keys::restoring());
        let commit = match backup {
            Some(id) => commit.set(&key, codec::to_json(&id)),
            None => commit.delete(&key),
        };
        self.backend.write(commit).await
    }
}
