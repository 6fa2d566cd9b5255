//! The counts that are the whole service's, and so are reported by one node.

use std::{rc::Rc, time::Duration};

use serde::Serialize;
use tokio::time::{Instant, sleep};

use crate::{
    cluster::{Clock, MODERATION, Membership},
    metrics::METRICS,
    model::{DAY_MS, Millis},
    store::{Priority, Result, Store},
};

const MONTH_MS: u64 = 30 * DAY_MS;
const PAUSES: (Duration, Duration) = (Duration::from_secs(2), Duration::from_secs(60));
/// The embedded store counts row by row, so the pause is this many times as long as the count took.
const PAUSE_FACTOR: u32 = 200;

#[derive(Clone, Copy, Default, Serialize)]
pub struct Counts {
    /// In the last 24 hours.
    active_today: u64,
    active_this_month: u64,
    open_reports: u64,
    undos_pending: u64,
}

impl Counts {
    pub async fn read(store: &Store, now: Millis) -> Result<Self> {
        let [today, month] = [DAY_MS, MONTH_MS].map(|window| store.active_since(now.saturating_sub(window)));
        let (active_today, active_this_month, open_reports, undos) =
            tokio::try_join!(today, month, store.open_report_count(), store.undo_jobs())?;
        Ok(Self { active_today, active_this_month, open_reports, undos_pending: undos.len() as u64 })
    }

    fn report(self) {
        METRICS.players_active.with_label_values(&["day"]).set(self.active_today as i64);
        METRICS.players_active.with_label_values(&["month"]).set(self.active_this_month as i64);
        METRICS.reports_open.set(self.open_reports as i64);
        METRICS.undos_pending.set(self.undos_pending as i64);
    }
}

pub(super) async fn keep_counting(store: Store, clock: Rc<Clock>, membership: Rc<Membership>) {
    loop {
        let began = Instant::now();
        if membership.leads_in(MODERATION) {
            let count = async {
                Counts::read(&store, clock.now()).await?.report();
                store.trim_active(clock.now().saturating_sub(MONTH_MS)).await
            };
            Priority::Read.run(count).await.ok();
        } else {
            Counts::default().report();
        }
        sleep((began.elapsed() * PAUSE_FACTOR).clamp(PAUSES.0, PAUSES.1)).await;
    }
}
