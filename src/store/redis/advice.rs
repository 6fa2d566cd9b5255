//! Warns of Redis settings under which stored matches could vanish.

use redis::{RedisResult, cmd};

use super::connections::{Connections, Primary};

pub async fn warn_of_risks(connections: &Connections) {
    for primary in connections.primaries() {
        if let Err(error) = check(connections, &primary).await {
            tracing::info!(redis = %primary.address, %error, "cannot check Redis's persistence and eviction");
        }
    }
}

async fn check(connections: &Connections, primary: &Primary) -> RedisResult<()> {
    let redis = &primary.address;
    if connections.info(redis.clone(), "persistence").await?.get("aof_enabled") != Some(1) {
        match takes_snapshots(primary).await {
            Some(false) => tracing::warn!(
                %redis,
                "Redis has no persistence, so a restart loses every account and match; set appendonly yes"
            ),
            _ => tracing::warn!(
                %redis,
                "Redis has no append-only persistence, so a restart loses all since its last snapshot; \
                 set appendonly yes"
            ),
        }
    }
    let policy: Option<String> = connections.info(redis.clone(), "memory").await?.get("maxmemory_policy");
    if let Some(policy) = policy.filter(|policy| policy != "noeviction") {
        tracing::warn!(%redis, policy, "Redis's eviction policy can drop our keys; set maxmemory-policy noeviction");
    }
    Ok(())
}

/// `None` where CONFIG is forbidden, as on most managed services.
async fn takes_snapshots(primary: &Primary) -> Option<bool> {
    let mut connection = primary.pool.get().await.ok()?;
    let (_, schedule): (String, String) =
        cmd("CONFIG").arg("GET").arg("save").query_async(&mut connection).await.ok()?;
    Some(!schedule.is_empty())
}
