//! Opens the store with settings that suit bulk work.

use crate::{settings, store::Store};

/// How many store calls are under way at once: enough to hide the round trips, and to share disk commits.
pub const BATCH: usize = 256;

/// A call may wait for the rest of its batch, and no player waits for it.
const LEAST_TIMEOUT_MS: u64 = 15_000;
/// They all open at the same moment, and a TLS handshake has little time.
const MOST_CONNECTIONS: usize = 4;
const CONNECT_TRIES: usize = 5;

pub async fn connect(mut settings: settings::Store) -> anyhow::Result<Store> {
    settings.timeout_ms = settings.timeout_ms.max(LEAST_TIMEOUT_MS);
    // Replicas apply writes in order, so one that lacks any of an import still has its mark.
    settings.replica_wait_ms = 0;
    settings.pool_size = settings.pool_size.min(MOST_CONNECTIONS);
    let store = Store::open(&settings)?;
    for _ in 1..CONNECT_TRIES {
        if store.reach().await.is_ok() {
            break;
        }
    }
    store.reach().await?;
    Ok(store)
}
