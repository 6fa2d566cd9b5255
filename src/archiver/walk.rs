//! Goes through the accounts, and finds what no outbox lists: every match, ban and deletion from before the archive,
//! those of nodes without it, and any whose entry a failover lost.

use std::{cell::Cell, rc::Rc, time::Duration};

use tokio::time::{Instant, sleep};

use super::{
    batch::{for_each, unless_damaged},
    clearance::Clearance,
    mover::BATCH,
};
use crate::{
    cluster::Health,
    model::{Millis, PlayerId},
    store::{HistoryCursor, OutboxEntry, Priority, Result, Store, retry_while_unavailable},
};

const LOOK_EVERY: Duration = Duration::from_millis(250);
const WALK_EVERY: Duration = Duration::from_secs(6 * 3600);
/// A round that waited out an outage has not been at work for all that time.
const LONGEST_REST: Duration = Duration::from_secs(10);
const ACCOUNTS_PER_PAGE: usize = 1000;
/// So many are listed at a time, which bounds what the outbox adds to a Redis that may be nearly full.
pub const ROUND: usize = 20 * BATCH;
/// Later than any match has ended.
const ALL_TIME: Millis = 1 << 52;

pub struct Walk {
    store: Store,
    health: Rc<Health>,
    clearance: Rc<Clearance>,
    unlisted: Cell<u64>,
    has_found: Cell<bool>,
    /// When the last walk that ended began, and after how many faults.
    walked: Cell<Option<(Instant, u64)>>,
}

async fn patiently<T>(call: impl AsyncFn() -> Result<T>) -> Result<T> {
    retry_while_unavailable(Priority::Archive, call).await
}

impl Walk {
    pub fn new(store: Store, health: Rc<Health>, clearance: Rc<Clearance>) -> Self {
        Self {
            store,
            health,
            clearance,
            unlisted: Cell::new(0),
            has_found: Cell::new(false),
            walked: Cell::new(None),
        }
    }

    /// About how many matches it has yet to list.
    pub fn unlisted(&self) -> u64 {
        self.unlisted.get()
    }

    pub fn is_done(&self) -> bool {
        self.walked.get().is_some()
    }

    /// Whether it has found matches since this was last asked.
    pub fn take_news(&self) -> bool {
        self.has_found.take()
    }

    pub async fn run(self: Rc<Self>) {
        let may_walk = || self.clearance.is_mover() && self.clearance.do_all_have_it();
        let stopped = async || {
            while may_walk() {
                sleep(LOOK_EVERY).await;
            }
        };
        loop {
            let now = (Instant::now(), self.health.faults());
            if !may_walk() {
                self.walked.set(None);
            } else if self
                .walked
                .get()
                .is_none_or(|(at, faults)| at.elapsed() >= WALK_EVERY || faults != now.1)
            {
                self.walked.set(None);
                tokio::select! {
                    outcome = self.walk() => {
                        self.walked.set(Some(now));
                        if let Err(error) = outcome {
                            tracing::error!(%error, "cannot look for matches to move to the archive");
                        }
                    }
                    () = stopped() => {}
                }
                self.unlisted.set(0);
            }
            sleep(LOOK_EVERY).await;
        }
    }

    async fn walk(&self) -> Result<()> {
        let (players, entries) = self.survey().await?;
        let listed = patiently(async || self.store.waiting_for_archive(ALL_TIME).await).await?;
        let found = (entries / 2).saturating_sub(listed);
        self.unlisted.set(found);
        if found > 0 {
            tracing::info!(matches = found, "found matches in Redis to move to the archive");
            self.has_found.set(true);
        }
        let mut round = 0;
        for player in players {
            let mut after = None;
            loop {
                if round >= ROUND {
                    self.rest().await?;
                    round = 0;
                }
                let (listed, last) = patiently(async || self.list_page(player, after).await).await?;
                self.unlisted.update(|unlisted| unlisted.saturating_sub(listed as u64));
                (round, after) = (round + listed, last);
                if after.is_none() {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Returns the players who have a history in Redis, and how many entries those have in all. On its way it has
    /// the status of each banned or deleted account copied.
    async fn survey(&self) -> Result<(Vec<PlayerId>, u64)> {
        let store = &self.store;
        let look_at = async |id| {
            let (player, length) = tokio::join!(store.player(id), store.history_length(id));
            if unless_damaged(player)?.is_some_and(|player| player.banned || player.is_deleted()) {
                store.add_status_entry(id, 0, 0).await?;
            }
            Ok((id, length?))
        };
        let (mut players, mut entries, mut after) = (Vec::new(), 0, None);
        loop {
            let (began, ids) =
                (Instant::now(), patiently(async || store.player_ids(after, ACCOUNTS_PER_PAGE).await).await?);
            for (id, length) in patiently(async || for_each(ids.iter().copied(), look_at).await).await? {
                players.extend((length > 0).then_some(id));
                entries += length;
            }
            after = ids.last().copied();
            if ids.len() < ACCOUNTS_PER_PAGE {
                return Ok((players, entries));
            }
            sleep(began.elapsed().min(LOOK_EVERY)).await;
        }
    }

    /// Returns how many it listed, and where to go on if there may be more.
    async fn list_page(
        &self,
        player: PlayerId,
        after: Option<HistoryCursor>,
    ) -> Result<(usize, Option<HistoryCursor>)> {
        let page = self.store.history(player, after, BATCH).await?;
        let entries = page.iter().map(|entry| OutboxEntry::ended(entry.match_id, entry.ended_at));
        let unless_copied = async |entry| Ok((!self.store.is_copied(entry).await?).then_some(entry));
        let new: Vec<_> = for_each(entries, unless_copied).await?.into_iter().flatten().collect();
        self.store.add_to_outbox(&new).await?;
        Ok((new.len(), page.last().copied().filter(|_| page.len() == BATCH)))
    }

    /// Waits until the round has been moved, and then as long again, so that the backlog has half of the time at most.
    async fn rest(&self) -> Result<()> {
        let began = Instant::now();
        while patiently(async || self.store.waiting_for_archive(self.clearance.due()).await).await?
            > 4 * BATCH as u64
        {
            sleep(LOOK_EVERY).await;
        }
        sleep(began.elapsed().min(LONGEST_REST)).await;
        Ok(())
    }
}
