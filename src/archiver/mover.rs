//! The loops that empty the outboxes. A match is copied as soon as it is settled, so that the archive has it if Redis
//! is lost. When its time is up it is copied again, as it then stands, and deleted.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    time::{Duration, Instant},
};

use tokio::time::sleep;

use super::{
    batch::{Batch, for_each, unless_damaged},
    clearance::Clearance,
    trouble::Trouble,
};
use crate::{
    archive::Archive,
    cluster::Clock,
    failpoint,
    metrics::METRICS,
    model::{AccountStatus, MatchId, Millis},
    recent::Recent,
    store::{OutboxEntry, Priority, Result, StatusEntry, Store},
};

/// Small, since Redis runs nothing else during the script that updates the outbox.
pub const BATCH: usize = 256;
const IDLE: Duration = Duration::from_millis(250);
const AFTER_FAILURE_MS: std::ops::Range<u64> = 500..1500;

pub struct Mover {
    store: Store,
    archive: Rc<Archive>,
    clock: Rc<Clock>,
    clearance: Rc<Clearance>,
    /// With their entries' times, in case a failover brings some of their keys back.
    lately_deleted: RefCell<Recent<MatchId, Millis>>,
    /// The store's count of rewinds when those were last listed again.
    rewinds: Cell<u64>,
}

impl Mover {
    pub fn new(store: Store, archive: Rc<Archive>, clock: Rc<Clock>, clearance: Rc<Clearance>) -> Self {
        Self {
            rewinds: store.rewinds().into(),
            store,
            archive,
            clock,
            clearance,
            lately_deleted: RefCell::default(),
        }
    }

    pub async fn run(self) {
        tokio::join!(
            self.repeat("copy matches to the archive", Self::copy),
            self.repeat("move matches to the archive", Self::remove),
            self.repeat("copy bans and deletions to the archive", Self::copy_statuses),
        );
    }

    /// `step` returns how many entries it took.
    async fn repeat(&self, task: &'static str, step: impl AsyncFn(&Self) -> Result<usize>) {
        let mut trouble = Trouble::with(task);
        loop {
            // The watch and the lease log it when either side is out of reach.
            if !self.clearance.is_mover() || self.archive.id().is_err() || !self.store.is_reachable() {
                sleep(IDLE).await;
                continue;
            }
            match trouble.note(Priority::Archive.run(step(self)).await) {
                Some(BATCH) => {}
                Some(_) => sleep(IDLE).await,
                None => sleep(Duration::from_millis(rand::random_range(AFTER_FAILURE_MS))).await,
            }
        }
    }

    async fn list_again_after_a_rewind(&self) -> Result<()> {
        let rewinds = self.store.rewinds();
        if self.rewinds.get() != rewinds {
            let entries: Vec<_> = {
                let (deleted, now) = (self.lately_deleted.borrow(), Instant::now());
                deleted
                    .keys(now)
                    .into_iter()
                    .filter_map(|id| Some(OutboxEntry::ended(id, *deleted.get(id, now)?)))
                    .collect()
            };
            for some in entries.chunks(BATCH) {
                self.store.add_to_outbox(some).await?;
            }
            self.rewinds.set(rewinds);
        }
        Ok(())
    }

    async fn copy(&self) -> Result<usize> {
        self.list_again_after_a_rewind().await?;
        let entries = self.store.outbox(BATCH).await?;
        if entries.is_empty() {
            return Ok(0);
        }
        let batch = Batch::read(&self.store, &self.archive, &entries).await?;
        batch.commit(&self.archive).await?;
        failpoint::reach("archive.copied");
        self.store.mark_copied(&entries).await?;
        METRICS.archive_copied.inc_by(batch.len() as u64);
        Ok(entries.len())
    }

    async fn remove(&self) -> Result<usize> {
        let Some(cutoff) = self.clearance.cutoff() else { return Ok(0) };
        let mut entries = self.store.copied(cutoff, BATCH).await?;
        let (count, id) = (entries.len(), self.archive.id()?);
        if count == 0 || !self.clearance.announce(id, cutoff).await? {
            return Ok(0);
        }
        let mut batch = Batch::read(&self.store, &self.archive, &entries).await?;
        let later = batch.split_later(cutoff);
        self.store.add_to_outbox(&later).await?;
        batch.commit(&self.archive).await?;
        failpoint::reach("archive.confirmed");
        // The commit may have taken long.
        if self.archive.id()? != id || self.clearance.cutoff().is_none_or(|now| now < cutoff) {
            return Ok(0);
        }
        for entry in &entries {
            self.lately_deleted.borrow_mut().insert(entry.id, entry.at, Instant::now());
        }
        let changed = batch.delete(&self.store).await?;
        entries
            .retain(|entry| !changed.contains(&entry.id) && later.iter().all(|later| later.id != entry.id));
        self.store.forget_copied(&entries).await?;
        Ok(count)
    }

    async fn copy_statuses(&self) -> Result<usize> {
        let now = self.clock.now();
        let entries = self.store.status_entries(now, BATCH).await?;
        if entries.is_empty() {
            return Ok(0);
        }
        let records = for_each(&entries, async |entry: &StatusEntry| {
            unless_damaged(self.store.records(entry.player).await)
        })
        .await?;
        let statuses = records.iter().flatten().map(|it| AccountStatus::of(&it.player, &it.moderation, now));
        self.archive.put_statuses(&Vec::from_iter(statuses)).await?;
        let count = entries.len();
        self.store.forget_status_entries(entries).await.map(|()| count)
    }
}
