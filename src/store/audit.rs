//! The audit log. Entries are only ever added.

use futures_util::future::try_join_all;

use super::{Commit, Cursor, Durability, Result, Store, codec, keys, undo::add_job};
use crate::model::{AuditEntry, CREATE_PLAYER, EntryId, UndoJob};

impl Store {
    /// Stores the entry, and with it the undo that it orders. It does nothing if the entry is there already.
    pub(crate) async fn add_audit_entry(&self, entry: &AuditEntry, job: Option<&UndoJob>) -> Result<()> {
        let (key, id) = (keys::audit_entries(), entry.id.to_bytes());
        let mut commit = Commit::new(Durability::Replicated)
            .expect_field(&key, id, None)
            .set_field(&key, id, codec::to_json(entry))
            .add(&keys::audit_order(true), id, entry.at);
        if entry.action != CREATE_PLAYER {
            commit = commit.add(&keys::audit_order(false), id, entry.at);
        }
        self.backend.commit(job.into_iter().fold(commit, add_job)).await.map(drop)
    }

    pub(crate) async fn audit_entry(&self, id: EntryId) -> Result<Option<AuditEntry>> {
        let key = keys::audit_entries();
        self.backend
            .field(&key, &id.to_bytes())
            .await?
            .map(|bytes| codec::from_json(&bytes, &key))
            .transpose()
    }

    /// Newest first.
    pub(crate) async fn audit_entries(
        &self,
        with_new_accounts: bool,
        after: Option<Cursor>,
        limit: usize,
    ) -> Result<(Vec<AuditEntry>, Option<Cursor>)> {
        let (page, next) = self.page(&keys::audit_order(with_new_accounts), true, after, limit).await?;
        let entries = try_join_all(page.iter().map(|found| self.audit_entry(EntryId(found.id)))).await?;
        Ok((entries.into_iter().flatten().collect(), next))
    }
}
