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
    let mut trouble = Trouble::with("use the archive");
    loop {
        // Another node, or a restore, may have linked the store to another archive.
        let link = Priority::Request.run(store.archive_link()).await.ok().flatten();
        if archive.ping(link.map(|link| link.id)).await.is_err() {
            // If that failed for want of Redis, the lease has said so, and the archive's own trouble stands.
            Priority::Request.run(store.connect_archive()).await.ok();
        }
        METRICS.archive_down.set(trouble.note(archive.id()).is_none().into());
        sleep(Duration::from_millis(rand::random_range(EVERY_MS))).await;
    }
}
