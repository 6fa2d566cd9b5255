//! Every node's watch on its archive: it connects again after a failure, and notices one before a reader does.

use std::{rc::Rc, time::Duration};

use tokio::time::sleep;

use super::trouble::Trouble;
use crate::{
    archive::Archive,
    metrics::METRICS,
    store::{Priority, Store},
};

const EVERY_MS: std::ops::Range<u64> = 500..1000;

pub async fn keep_connected(store: Store, archive: Rc<Archive>) {
    let (mut trouble, mut replacements) =
        (Trouble::with("use the archive"), store.loss_guard().replacements());
    loop {
        // A restore may have linked the store to another archive.
        let now = store.loss_guard().replacements();
        let is_same_store = std::mem::replace(&mut replacements, now) == now;
        if !is_same_store || archive.ping().await.is_err() {
            // If that failed for want of Redis, the lease has said so, and the archive's own trouble stands.
            Priority::Request.run(store.connect_archive()).await.ok();
        }
        METRICS.archive_down.set(trouble.note(archive.id()).is_none().into());
        sleep(Duration::from_millis(rand::random_range(EVERY_MS))).await;
    }
}
