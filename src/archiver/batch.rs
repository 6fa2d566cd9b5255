//! One batch of matches on its way: read from Redis, committed to the archive, and then perhaps deleted.

use barricade_engine::BySeat;
use foldhash::{HashMap, HashSet};
use futures_util::{StreamExt, TryStreamExt, stream};

use crate::{
    archive::{Archive, ArchivedMatch},
    failpoint,
    lifecycle::settlement,
    metrics::METRICS,
    model::{MatchId, MatchRecord, Millis, WholeMatch},
    store::{OutboxEntry, Result, Store, StoreError, StoredMatch},
};

const AT_ONCE: usize = 32;

/// Runs `call` for each item, a few at a time, so that the event loop is never long away from play.
pub async fn for_each<I, T>(
    items: impl IntoIterator<Item = I>,
    call: impl AsyncFn(I) -> Result<T>,
) -> Result<Vec<T>> {
    stream::iter(items).map(|item| call(item)).buffer_unordered(AT_ONCE).try_collect().await
}

/// One damaged record must not hold up all the others.
pub fn unless_damaged<T>(read: Result<Option<T>>) -> Result<Option<T>> {
    match read {
        Err(error @ StoreError::Damaged(_)) => {
            tracing::error!(%error, "the archiver passes over what it cannot read, which stays in Redis");
            Ok(None)
        }
        read => read,
    }
}

/// The finished matches among some entries, each as Redis holds it and as the archive is to.
pub struct Batch(Vec<(StoredMatch, ArchivedMatch)>);

impl Batch {
    pub async fn read(store: &Store, archive: &Archive, entries: &[OutboxEntry]) -> Result<Self> {
        let ids: HashSet<_> = entries.iter().map(|entry| entry.id).collect();
        let (mut matches, mut gone) = (Vec::new(), HashMap::default());
        for (stored, has_result) in
            for_each(ids, async |id| unless_damaged(read_one(store, id).await)).await?.into_iter().flatten()
        {
            match stored.record.clone() {
                Some(record) => {
                    let whole = WholeMatch { record, notes: stored.notes() };
                    matches.push((stored, ArchivedMatch { whole, has_result }));
                }
                None => _ = gone.insert(stored.id, stored),
            }
        }
        // A move that was cut short, or a void after it, leaves keys without a record.
        for mut found in archive.find_all(&Vec::from_iter(gone.keys().copied())).await? {
            if let Some(stored) = gone.remove(&found.id()) {
                found.whole.notes.voided = found.whole.notes.voided.or(stored.notes().voided);
                matches.push((stored, found));
            }
        }
        failpoint::reach("archive.read");
        Ok(Self(matches))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub async fn commit(&self, archive: &Archive) -> Result<()> {
        Ok(archive.put_matches(self.0.iter().map(|(_, archived)| archived)).await?)
    }

    /// Takes out the matches that ended after `cutoff`, as one does that a failover made end twice.
    pub fn split_later(&mut self, cutoff: Millis) -> Vec<OutboxEntry> {
        let later = self.0.extract_if(.., |(_, archived)| archived.ended_at() > cutoff);
        later.map(|(stored, archived)| OutboxEntry::ended(stored.id, archived.ended_at())).collect()
    }

    /// Only after [`Batch::commit`]. Returns the matches that have changed since they were read, and so stay.
    pub async fn delete(&self, store: &Store) -> Result<HashSet<MatchId>> {
        // The histories first: a record without them can still be read, and has its entry among the copied.
        let seats = self.0.iter().flat_map(|(stored, archived)| {
            archived.whole.record.setup.players().0.map(|player| (player, stored.id))
        });
        for_each(seats, async |(player, id)| store.drop_history_entry(player, id).await).await?;
        failpoint::reach("archive.unlisted");
        let delete = async |(stored, _): &(StoredMatch, _)| {
            let is_deleted = store.delete_if_unchanged(stored).await?;
            METRICS.archive_moved.inc_by((is_deleted && stored.record.is_some()).into());
            Ok((!is_deleted).then_some(stored.id))
        };
        let changed = for_each(&self.0, delete).await?;
        failpoint::reach("archive.deleted");
        Ok(changed.into_iter().flatten().collect())
    }
}

/// With whether each player has its result. `None` for a match that must stay: one that a failover has made live again
/// gets another entry when it ends.
async fn read_one(store: &Store, id: MatchId) -> Result<Option<(StoredMatch, BySeat<bool>)>> {
    let stored = store.stored_match(id).await?;
    let has_result = match &stored.record {
        None => BySeat::default(),
        Some(record) if record.finished().is_none() => return Ok(None),
        Some(record) => match who_has_result(store, record).await? {
            both @ BySeat([true, true]) => both,
            // No player may be left seated in a match that Redis no longer holds.
            _ => {
                Box::pin(settlement::settle(store, record)).await?;
                who_has_result(store, record).await?
            }
        },
    };
    Ok(Some((stored, has_result)))
}

async fn who_has_result(store: &Store, record: &MatchRecord) -> Result<BySeat<bool>> {
    let [first, second] = record.setup.players().0.map(|player| store.has_stored_result(player, record));
    Ok(BySeat(tokio::try_join!(first, second)?.into()))
}
