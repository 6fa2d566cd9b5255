//! Finds what no outbox lists, and reports how much waits. That is every match, ban and deletion from before the archive,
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
    metrics::METRICS,
    model::{Millis, PlayerId},
    store::{HistoryCursor, OutboxEntry, Priority, Result, Store, retry_while_unavailable},
};

const LOOK_EVERY: Duration = Duration::from_millis(250);
const WALK_EVERY: Duration = Duration::from_secs(6 * 3600);
const LOG_EVERY: Duration = Duration::from_secs(10);
const ACCOUNTS_PER_PAGE: usize = 1000;
/// So many are listed at a time, which bounds what the outbox adds to a Redis that may be nearly full.
const ROUND: usize = 20 * BATCH;
/// Later than any match has ended.
const ALL_TIME: Millis = 1 << 52;

pub struct Backlog {
    store: Store,
    health: Rc<Health>,
    clearance: Rc<Clearance>,
    /// About how many matches the walk has yet to list.
    unlisted: Cell<u64>,
    /// When the last walk that ended began, and after how many faults.
    walked: Cell<Option<(Instant, u64)>>,
    /// When the log last told of a backlog, and how many had moved by then.
    logged: Cell<Option<(Instant, u64)>>,
}

async fn patiently<T>(call: impl AsyncFn() -> Result<T>) -> Result<T> {
    retry_while_unavailable(Priority::Archive, call).await
}

impl Backlog {
    pub fn new(store: Store, health: Rc<Health>, clearance: Rc<Clearance>) -> Self {
        Self {
            store,
            health,
            clearance,
            unlisted: Cell::new(0),
            walked: Cell::new(None),
            logged: Cell::new(None),
        }
    }

    pub async fn run(self) {
        tokio::join!(self.keep_walking(), self.keep_reporting());
    }

    async fn waiting(&self) -> Result<u64> {
        self.store.waiting_for_archive(self.clearance.due()).await
    }

    /// Whether all that waits has only just come to wait.
    async fn is_current(&self) -> Result<bool> {
        let long_due = self.clearance.due().saturating_sub(LOG_EVERY.as_millis() as u64);
        let (new, copied) = tokio::try_join!(self.store.outbox(1), self.store.copied(long_due, 1))?;
        Ok(copied.is_empty() && new.iter().all(|entry| entry.at > long_due))
    }

    async fn keep_reporting(&self) {
        loop {
            sleep(2 * LOOK_EVERY).await;
            if !self.clearance.is_mover() {
                METRICS.archive_backlog.set(0);
                continue;
            }
            let read = async { tokio::try_join!(self.waiting(), self.is_current()) };
            let Ok((waiting, is_current)) = Priority::Archive.run(read).await else { continue };
            let (left, moved) = (waiting + self.unlisted.get(), METRICS.archive_moved.get());
            let holder = self.clearance.holder();
            METRICS.archive_backlog.set(left as i64);
            if holder.is_none() && self.walked.get().is_some() && is_current {
                self.logged.take().inspect(|_| tracing::info!(left, moved, "the archive has caught up"));
            } else if (holder.is_some() || self.unlisted.get() > 0 || left > ROUND as u64)
                && self.logged.get().is_none_or(|(at, _)| at.elapsed() >= LOG_EVERY)
            {
                let is_stuck = self
                    .logged
                    .replace(Some((Instant::now(), moved)))
                    .is_some_and(|(_, before)| before == moved);
                match holder {
                    Some((host, true)) => {
                        tracing::info!(
                            left,
                            host,
                            "no match leaves Redis while a node without the archive lives"
                        );
                    }
                    Some((host, false)) => tracing::info!(
                        left,
                        host,
                        "a node without the archive was killed; later matches stay in Redis until its lease is forgotten"
                    ),
                    None if is_stuck => tracing::warn!(left, "the backlog waits for the archive"),
                    None => tracing::info!(left, moved, "moving the backlog to the archive"),
                }
            }
        }
    }

    async fn keep_walking(&self) {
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
            self.logged.set(Some((Instant::now(), METRICS.archive_moved.get())));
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
        while patiently(async || self.waiting().await).await? > 4 * BATCH as u64 {
            sleep(LOOK_EVERY).await;
        }
        sleep(began.elapsed().min(LOG_EVERY)).await;
        Ok(())
    }
}
