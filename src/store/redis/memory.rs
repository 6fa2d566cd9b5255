//! How full Redis is.

use futures_util::future::try_join_all;
use redis::InfoDict;

use super::Redis;
use crate::store::{Memory, Result};

/// Redis holds against `maxmemory` all but its buffers for replicas and the append-only file.
fn read(info: &InfoDict) -> Memory {
    let bytes = |field| info.get::<u64>(field).unwrap_or_default();
    let limit = Some(bytes("maxmemory")).filter(|&limit| limit > 0).unwrap_or(bytes("total_system_memory"));
    Memory { used: bytes("used_memory").saturating_sub(bytes("mem_not_counted_for_evict")), limit }
}

impl Redis {
    pub(super) async fn fullest_primary(&self) -> Result<Memory> {
        let connections = self.link.connections()?;
        let ask =
            connections.primaries().into_iter().map(|primary| connections.info(primary.address, "memory"));
        // Not through the link, which would take a refused INFO for trouble with the store.
        let answers = tokio::time::timeout(self.link.timeout, try_join_all(ask)).await;
        let answers = answers
            .map_err(|late| self.link.unavailable(&late))?
            .map_err(|error| self.link.unavailable(&error))?;
        let share = |memory: &Memory| memory.used as f64 / memory.limit.max(1) as f64;
        Ok(answers.iter().map(read).max_by(|a, b| share(a).total_cmp(&share(b))).unwrap_or_default())
    }
}
