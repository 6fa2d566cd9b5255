//! What the store knows of its backups: when the last was taken, and whether one is still being imported.

use super::{Commit, Result, Store, codec, keys};
use crate::{model::Millis, protocol::Refusal};

pub(crate) const UNFINISHED_RESTORE: &str = "the store lacks some matches of the backup that it was restored from; \
    unless that import is still running, run `barricade import` again with the same file";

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

    /// The answer for a finished match that was not found, which a restore may be yet to bring.
    pub(crate) async fn no_such_match(&self) -> Refusal {
        match self.restoring().await {
            Ok(None) => Refusal::no_such_match(),
            Ok(Some(_)) => Refusal::restoring(),
            Err(error) => error.into(),
        }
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
