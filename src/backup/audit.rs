//! The audit log in a backup. An entry goes into the line of the player whom it is about, and the rest into the last
//! line, so that the file has no kind of line that the first release would refuse.

use std::collections::HashMap;

use super::connection::BATCH;
use crate::{
    model::{AuditEntry, PlayerId},
    store::{Result, Store},
};

pub struct AuditByPlayer(HashMap<Option<PlayerId>, Vec<AuditEntry>>);

impl AuditByPlayer {
    pub async fn read(store: &Store) -> Result<Self> {
        let (mut grouped, mut after) = (HashMap::<_, Vec<_>>::new(), None);
        loop {
            let (entries, next) = store.audit_entries(true, after, BATCH).await?;
            entries.into_iter().for_each(|entry| grouped.entry(entry.player).or_default().push(entry));
            after = next;
            if after.is_none() {
                return Ok(Self(grouped));
            }
        }
    }

    pub fn take(&mut self, player: PlayerId) -> Vec<AuditEntry> {
        self.0.remove(&Some(player)).unwrap_or_default()
    }

    /// Newest first.
    pub fn rest(self) -> Vec<AuditEntry> {
        let mut rest: Vec<_> = self.0.into_values().flatten().collect();
        rest.sort_by_key(|entry| std::cmp::Reverse((entry.at, entry.id)));
        rest
    }
}
