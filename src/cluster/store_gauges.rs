//! How full the store is, and how old its last backup. One node reports them.

use std::{rc::Rc, time::Duration};

use super::{MODERATION, Membership};
use crate::{
    metrics::METRICS,
    store::{Memory, Priority, Store},
};

const EVERY: Duration = Duration::from_secs(5);

fn report(memory: Memory) {
    METRICS.store_memory.set(memory.used as i64);
    METRICS.store_memory_limit.set(memory.limit as i64);
}

/// A read that fails leaves the last value, so that an alert goes on firing while a full Redis refuses calls.
pub async fn keep_reporting(store: Store, membership: Rc<Membership>) {
    loop {
        if membership.leads_in(MODERATION) {
            store.memory().await.map(report).ok();
            if let Ok(taken_at) = Priority::Read.run(store.last_backup()).await {
                METRICS.backup_timestamp.set(taken_at.unwrap_or_default() as i64 / 1000);
            }
        } else {
            report(Memory::default());
            METRICS.backup_timestamp.set(0);
        }
        tokio::time::sleep(EVERY).await;
    }
}
