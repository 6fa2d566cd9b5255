//! Opens the store with settings that suit bulk work.

use std::time::Duration;

use crate::{archive::Archive, settings, store::Store};

/// How many store calls are under way at once: enough to hide the round trips, and to share disk commits.
pub const BATCH: usize = 256;

/// Longer than a node's timeout: a call may queue behind its whole batch, and no player is waiting.
const MIN_TIMEOUT_MS: u64 = 15_000;
/// The pool's connections all open at once, and with more of them the TLS handshakes may time out.
const MAX_CONNECTIONS: usize = 4;
const CONNECT_TRIES: usize = 5;
/// For the one query that adds up every result since a backup.
const ARCHIVE_TIMEOUT: Duration = Duration::from_secs(1800);

pub struct Target {
    pub store: settings::Store,
    pub archive: settings::Archive,
}

pub async fn connect(Target { store: mut settings, mut archive }: Target) -> anyhow::Result<Store> {
    settings.timeout_ms = settings.timeout_ms.max(MIN_TIMEOUT_MS);
    archive.timeout_ms = archive.timeout_ms.max(MIN_TIMEOUT_MS);
    // No need to wait for replicas. They apply writes in order, so one that has only part of an import
    // is still marked as importing, and no node serves it.
    settings.replica_wait_ms = 0;
    settings.pool_size = settings.pool_size.min(MAX_CONNECTIONS);
    connect_as_node(Target { store: settings, archive }).await
}

/// With the settings as they are. The archive is not connected to yet.
pub async fn connect_as_node(target: Target) -> anyhow::Result<Store> {
    let archive = Archive::open(&target.archive, ARCHIVE_TIMEOUT)?;
    let store = Store::open(&target.store)?.with_archive(archive);
    // Each call waits for the next attempt to connect, which the store spaces out by the retry policy.
    for _ in 1..CONNECT_TRIES {
        if store.reach().await.is_ok() {
            break;
        }
    }
    store.reach().await?;
    Ok(store)
}

pub async fn check_no_loss(store: &Store) -> anyhow::Result<()> {
    anyhow::ensure!(
        !store.shows_loss().await?,
        "the store has lost its data; restore a backup, or accept the loss"
    );
    Ok(())
}
