//! Reads one Redis server's `INFO`.

use anyhow::Context;
use redis::aio::MultiplexedConnection;

#[derive(Clone)]
pub struct RedisInfo(pub MultiplexedConnection);

impl RedisInfo {
    /// Asks for one section only, which is cheap enough to ask of a throttled Redis several times a second.
    pub async fn commands(&self) -> anyhow::Result<f64> {
        let info: redis::InfoDict = redis::cmd("INFO").arg("stats").query_async(&mut self.0.clone()).await?;
        info.get("total_commands_processed").context("Redis's INFO has no count of commands")
    }

    pub async fn number(&self, name: &str) -> anyhow::Result<f64> {
        let info: redis::InfoDict = redis::cmd("INFO").query_async(&mut self.0.clone()).await?;
        info.get(name).with_context(|| format!("Redis's INFO has no {name}"))
    }
}
