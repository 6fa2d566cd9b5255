//! Reports how many matches wait for the archive, and why: in a metric, and in the log while they are many.

use std::{rc::Rc, time::Duration};

use tokio::time::{Instant, sleep};

use super::{
    clearance::Clearance,
    walk::{ROUND, Walk},
};
use crate::{
    metrics::METRICS,
    store::{Priority, Result, Store},
};

const LOOK_EVERY: Duration = Duration::from_millis(500);
const LOG_EVERY: Duration = Duration::from_secs(10);

pub struct Backlog {
    store: Store,
    clearance: Rc<Clearance>,
    walk: Rc<Walk>,
    /// When the log last told of a backlog, and how many had moved by then.
    logged: Option<(Instant, u64)>,
}

impl Backlog {
    pub fn new(store: Store, clearance: Rc<Clearance>, walk: Rc<Walk>) -> Self {
        Self { store, clearance, walk, logged: None }
    }

    pub async fn keep_reporting(mut self) {
        loop {
            sleep(LOOK_EVERY).await;
            if self.clearance.is_mover() {
                Priority::Archive.run(self.report()).await.ok();
            } else {
                METRICS.archive_backlog.set(0);
            }
        }
    }

    async fn report(&mut self) -> Result<()> {
        // Read before the store, which so has all that a finished walk listed.
        let (is_walked, unlisted) = (self.walk.is_done(), self.walk.unlisted());
        let (waiting, is_current) =
            tokio::try_join!(self.store.waiting_for_archive(self.clearance.due()), self.is_current())?;
        let (left, moved, holder) =
            (waiting + unlisted, METRICS.archive_moved.get(), self.clearance.holder());
        METRICS.archive_backlog.set(left as i64);
        if self.walk.take_news() {
            self.logged = Some((Instant::now(), moved));
        } else if holder.is_none() && is_walked && is_current {
            self.logged.take().inspect(|_| tracing::info!(left, moved, "the archive has caught up"));
        } else if holder.is_some() || unlisted > 0 || left > ROUND as u64 {
            self.log(left, moved, holder);
        }
        Ok(())
    }

    /// Whether nothing that waits is long overdue.
    async fn is_current(&self) -> Result<bool> {
        let long_due = self.clearance.due().saturating_sub(LOG_EVERY.as_millis() as u64);
        let (new, copied) = tokio::try_join!(self.store.outbox(1), self.store.copied(long_due, 1))?;
        Ok(copied.is_empty() && new.iter().all(|entry| entry.at > long_due))
    }

    fn log(&mut self, left: u64, moved: u64, holder: Option<(String, bool)>) {
        if self.logged.is_some_and(|(at, _)| at.elapsed() < LOG_EVERY) {
            return;
        }
        let is_stuck =
            self.logged.replace((Instant::now(), moved)).is_some_and(|(_, before)| before == moved);
        match holder {
            Some((host, true)) => {
                tracing::info!(left, host, "no match leaves Redis while a node without the archive lives");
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
