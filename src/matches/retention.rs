//! Deletes finished matches that are older than `store.retention_days`.

use std::{rc::Rc, time::Duration};

#[allow(deprecated)]
pub use crate::deprecated::keep_deleting;
use crate::{
    archive::Archive,
    cluster::{Clock, Membership},
    model::{DAY_MS, MatchId, Millis},
    store::{HistoryCursor, Priority, Result, Store},
};

const PAGE: usize = 256;
const ARCHIVE_PAGE: usize = 1000;

/// The leader does this when it starts, and then four times a day.
pub(crate) async fn enforce(store: Store, clock: Rc<Clock>, membership: Rc<Membership>, days: u64) {
    let cutoff = || clock.now().saturating_sub(days * DAY_MS);
    let stored = repeat(&membership, async || {
        let entries = delete_older(&store, cutoff()).await?;
        tracing::info!(entries, days, "deleted old matches from histories");
        Ok(())
    });
    // Apart from the store's, so that neither is done again because the other failed.
    let archived = repeat(&membership, async || {
        let Some(archive) = store.archive() else { return Ok(()) };
        let matches = delete_archived(&store, archive, cutoff()).await?;
        tracing::info!(matches, days, "deleted old matches from the archive");
        Ok(())
    });
    tokio::join!(stored, archived);
}

async fn repeat(membership: &Membership, delete: impl AsyncFn() -> Result<()>) {
    loop {
        let mut pause = Duration::from_secs(60);
        if membership.is_leader() {
            match Priority::Read.run(delete()).await {
                Ok(()) => pause = Duration::from_millis(DAY_MS / 4),
                Err(error) => tracing::warn!(%error, "could not delete old matches; will try again"),
            }
        }
        tokio::time::sleep(pause).await;
    }
}

async fn delete_archived(store: &Store, archive: &Archive, cutoff: Millis) -> Result<usize> {
    let mut count = 0;
    loop {
        let deleted = archive.delete_older(cutoff, ARCHIVE_PAGE).await?;
        // Of an archived match, the store holds only what a void has left.
        for found in deleted.iter().filter(|found| found.whole.notes.voided.is_some()) {
            store.delete_record(found.id()).await?;
            for player in found.whole.record.setup.players().0 {
                store.remove_from_history(player, found.id()).await?;
            }
        }
        count += deleted.len();
        if deleted.len() < ARCHIVE_PAGE {
            return Ok(count);
        }
    }
}

/// Walks the histories, one call at a time, so that a match needs no index for this alone.
pub async fn delete_older(store: &Store, cutoff: Millis) -> Result<u64> {
    let older = Some(HistoryCursor { ended_at: cutoff, match_id: MatchId(0) });
    let (mut after, mut deleted) = (None, 0);
    loop {
        let players = store.player_ids(after, PAGE).await?;
        for &player in &players {
            loop {
                let entries = store.history(player, older, PAGE).await?;
                for entry in &entries {
                    store.delete_record(entry.match_id).await?;
                    store.remove_from_history(player, entry.match_id).await?;
                    deleted += 1;
                }
                if entries.len() < PAGE {
                    break;
                }
            }
        }
        after = players.last().copied();
        if players.len() < PAGE {
            return Ok(deleted);
        }
    }
}
