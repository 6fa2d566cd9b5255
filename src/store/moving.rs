//! A match's keys as the archiver sees them: read together, and deleted only if they are still as they were read.

use super::{Commit, Result, Store, codec, keys, stored::Stored};
use crate::model::{FriendlyBecause, MatchId, MatchNotes, MatchRecord, PlayerId, Voided};

pub(crate) struct StoredMatch {
    pub id: MatchId,
    /// Without it, the rest was written after the match had left.
    pub record: Option<MatchRecord>,
    friendly_because: Option<FriendlyBecause>,
    voided: Stored<Option<Voided>>,
    timeline: Option<Vec<u8>>,
}

impl StoredMatch {
    pub fn notes(&self) -> MatchNotes {
        let (friendly_because, voided) = (self.friendly_because, self.voided.record);
        MatchNotes { friendly_because, voided, timeline: self.timeline.clone() }
    }
}

impl Store {
    /// It never looks in the archive.
    pub(crate) async fn stored_match(&self, id: MatchId) -> Result<StoredMatch> {
        let (voided_key, timeline_key) = (keys::voided(id), keys::timeline(id));
        let (record, voided, timeline) =
            tokio::try_join!(self.record(id), self.stored(&voided_key), self.backend.get(&timeline_key))?;
        let is_friendly = record.as_ref().is_some_and(|record| !record.setup.ranked);
        let friendly_because = if is_friendly { self.stored_friendly_because(id).await? } else { None };
        Ok(StoredMatch { id, record, friendly_because, voided: voided.unwrap_or_default(), timeline })
    }

    /// What was taken back from the player stays, since it keeps a second void from counting.
    pub(crate) async fn drop_history_entry(&self, player: PlayerId, id: MatchId) -> Result<()> {
        self.backend.write(Commit::default().remove(&keys::history(player), id.to_bytes())).await
    }

    /// False if the match has changed since it was read. Only for Redis, which deletes a key of any kind.
    pub(crate) async fn delete_if_unchanged(&self, stored: &StoredMatch) -> Result<bool> {
        let (id, record) = (stored.id, stored.record.as_ref().map(codec::encode_match));
        let commit = Commit::default()
            .expect(&keys::record(id), record)
            .expect(&keys::timeline(id), stored.timeline.clone());
        let commit = stored.voided.expect(commit, &keys::voided(id));
        let all = [keys::record, keys::uncounted, keys::friendly, keys::timeline, keys::voided, keys::turn];
        self.backend.commit(all.iter().fold(commit, |commit, key| commit.delete(&key(id)))).await
    }
}
