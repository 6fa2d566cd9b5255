//! Deletes finished matches that are older than `store.retention_days`.

use std::{rc::Rc, time::Duration};

#[allow(deprecated)]
pub use crate::deprecated::keep_deleting;
use crate::{
    cluster::{Clock, Membership},
    model::{DAY_MS, MatchId, Millis},
    store::{HistoryCursor, Priority, Result, Store},
};

const PAGE: usize = 256;

/// The leader does this when it starts, and then four times a day.
pub(crate) async fn enforce(store: Store, clock: Rc<Clock>, membership: Rc<Membership>, days: u64) {
    loop {
        let mut pause = Duration::from_secs(60);
        if membership.is_leader() {
            match Priority::Read.run(delete_older(&store, clock.now().saturating_sub(days * DAY_MS))).await {
                Ok(entries) => {
                    tracing::info!(entries, days, "deleted old matches from histories");
                    pause = Duration::from_millis(DAY_MS / 4);
                }
                Err(error) => tracing::warn!(%error, "could not delete old matches; will try again"),
            }
        }
        tokio::time::sleep(pause).await;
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
