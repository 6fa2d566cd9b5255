//! The Redis store: one server, Sentinel or Redis Cluster.

mod advice;
mod appends;
mod bus;
mod clear;
mod commands;
mod connections;
mod errors;
mod link;
mod match_ids;
mod memory;
mod quirks;
mod rewinds;
mod scripts;
mod sentinel;
mod shard;
mod target;
mod trial;

use std::{rc::Rc, time::Duration};

use async_trait::async_trait;
use deadpool_redis::{Connection, Pool, PoolError};
use redis::{Cmd, FromRedisValue, RedisResult, Value, aio::ConnectionLike, cmd, from_redis_value};
use tokio::task::AbortHandle;

use self::{
    appends::Appends, commands::commands, link::Link, match_ids::MatchIds, quirks::is_refusal, scripts::Call,
    target::Target,
};
use super::{Backend, Commit, Durability, Key, Memory, Pacer, Result, Span, Splice, driver::Driver};
use crate::{
    metrics::METRICS,
    model::{MatchId, Millis},
    settings,
    supervisor::Supervisor,
};

pub(super) struct Redis {
    link: Rc<Link>,
    appends: Rc<Appends>,
    match_ids: MatchIds,
    /// With its colon.
    prefix: String,
    replica_wait: Duration,
    tasks: [AbortHandle; 2],
}

impl Redis {
    pub fn open(
        url: &str,
        settings: &settings::Store,
        pacer: Rc<Pacer>,
        supervisor: &Supervisor,
    ) -> Result<Self> {
        // Fails only if a provider is installed already.
        #[allow(
            deprecated,
            reason = "ring lacks post-quantum key exchange, but builds in a fraction of the time"
        )]
        rustls::crypto::ring::default_provider().install_default().ok();
        let link = Rc::new(Link::new(Target::new(url, settings)?, settings, pacer));
        let prefix = format!("{}:", settings.prefix);
        let appends = Rc::new(Appends::new(link.clone(), prefix.clone()));
        let tasks = [
            supervisor.spawn("Redis connection", link.clone().maintain()),
            supervisor.spawn("Redis appends", appends.clone().flush()),
        ];
        Ok(Self {
            link,
            appends,
            match_ids: MatchIds::default(),
            prefix,
            replica_wait: Duration::from_millis(settings.replica_wait_ms),
            tasks,
        })
    }

    fn name(&self, key: &Key) -> String {
        [&self.prefix, key.0.as_str()].concat()
    }

    async fn call<T: FromRedisValue>(&self, command: &Cmd) -> Result<T> {
        self.link
            .run(Duration::ZERO, async |connections| Ok(from_redis_value(connections.call(command).await?)?))
            .await
    }

    /// The pool of the key's primary, if a write to it has a replica to wait for.
    fn waiting_pool(&self, key: &Key, durability: Durability) -> Option<Pool> {
        if durability == Durability::Primary
            || self.replica_wait.is_zero()
            || self.link.quirks.refuses_wait.is_known()
        {
            return None;
        }
        let connections = self.link.connections().ok()?;
        connections
            .with_primary_of(&self.name(key), |primary| primary.has_replica.then(|| primary.pool.clone()))
    }

    async fn script<T: FromRedisValue>(&self, call: Call<'_>, waiting_pool: Option<Pool>) -> Result<T> {
        let longer = if waiting_pool.is_some() { self.replica_wait } else { Duration::ZERO };
        let run = async |connections: &connections::Connections| {
            if let Some(pool) = waiting_pool {
                match self.script_and_wait(call, &pool).await {
                    // The slot is moving, and only the shared connection can follow it.
                    Err(error) if error.is_cluster_error() => METRICS.replica_timeouts.inc(),
                    answer => return Ok(from_redis_value(answer?)?),
                }
            }
            Ok(from_redis_value(
                call.send(&self.prefix, &self.link.quirks, async |command| connections.call(&command).await)
                    .await?,
            )?)
        };
        self.link.run(longer, run).await
    }

    /// False if there is one, which may yet be the same.
    async fn create_log(&self, Splice { key, replacement, durability, .. }: &Splice) -> Result<bool> {
        let commit = Commit::new(*durability).expect(key, None).set(key, replacement.clone());
        self.commit(commit).await.inspect_err(|_| self.match_ids.change_slot())
    }

    /// WAIT blocks its connection and speaks only for that connection's writes, hence the pool.
    async fn script_and_wait(&self, call: Call<'_>, pool: &Pool) -> RedisResult<Value> {
        let mut connection = check_out(pool).await?;
        let send = async |command| connection.req_packed_command(&command).await?.extract_error();
        let answer = call.send(&self.prefix, &self.link.quirks, send).await?;
        let wait_ms = self.replica_wait.as_millis() as u64;
        match cmd("WAIT").arg(1).arg(wait_ms).query_async::<u32>(&mut connection).await {
            Ok(0) => METRICS.replica_timeouts.inc(),
            Ok(_) => {}
            Err(error) if !is_refusal(&error) => return Err(error),
            Err(error) if self.link.quirks.refuses_wait.learn() => tracing::warn!(
                %error,
                "Redis refuses WAIT, so a failover can lose the newest accounts and results; going on without it"
            ),
            Err(_) => {}
        }
        Ok(answer)
    }
}

async fn check_out(pool: &Pool) -> RedisResult<Connection> {
    pool.get().await.map_err(|error| match error {
        PoolError::Backend(error) => error,
        other => std::io::Error::other(other.to_string()).into(),
    })
}

impl Drop for Redis {
    fn drop(&mut self) {
        self.tasks.iter().for_each(AbortHandle::abort);
    }
}

#[async_trait(?Send)]
impl Driver for Redis {
    fn describe(&self) -> String {
        format!(
            "Redis at {}, with the prefix {}",
            self.link.target.without_login(),
            self.prefix.trim_end_matches(':')
        )
    }

    fn server(&self) -> Option<(String, u16)> {
        let primary = self.link.connections().ok()?.primaries().pop()?;
        Some((primary.address.host, primary.address.port))
    }

    async fn memory(&self) -> Result<Memory> {
        self.fullest_primary().await
    }

    async fn try_commands(&self) -> Result<()> {
        self.try_all_commands().await
    }

    async fn clear(&self) -> Result<()> {
        self.delete_data().await
    }

    fn is_sharded(&self) -> bool {
        self.link.is_cluster()
    }

    fn has_slots(&self) -> bool {
        self.link.has_slots()
    }

    fn new_match_id(&self) -> MatchId {
        if self.link.has_slots() { self.match_ids.next() } else { MatchId::random() }
    }

    async fn get_all(&self, keys: &[Key]) -> Result<Vec<Option<Vec<u8>>>> {
        self.call(cmd("MGET").arg(keys.iter().map(|key| self.name(key)).collect::<Vec<_>>())).await
    }

    fn shard_of(&self, key: &Key) -> usize {
        let connections = self.link.is_cluster().then(|| self.link.connections().ok()).flatten();
        connections.map_or(0, |connections| connections.shard_of(&self.name(key)))
    }

    fn check_reachable(&self) -> Result<()> {
        self.link.connections().map(drop)
    }

    fn rewinds(&self) -> u64 {
        self.link.rewinds.count()
    }

    fn is_confirmed(&self) -> bool {
        self.link.rewinds.is_confirmed()
    }
}

#[async_trait(?Send)]
impl Backend for Redis {
    async fn reach(&self) -> Result<()> {
        self.link.reach().await
    }

    fn is_exclusive(&self) -> bool {
        false
    }

    fn interruptions(&self) -> u64 {
        self.link.interruptions()
    }

    fn is_whole(&self) -> bool {
        self.link.connections().is_ok_and(|connections| connections.is_whole())
    }

    async fn now(&self) -> Result<Millis> {
        // The key makes every node of ours ask the same server of a cluster.
        let key = self.name(&super::keys::nodes());
        let (seconds, micros): (u64, u64) =
            self.link.run(Duration::ZERO, async |connections| connections.time_at(&key).await).await?;
        Ok(seconds * 1000 + micros / 1000)
    }

    async fn get(&self, key: &Key) -> Result<Option<Vec<u8>>> {
        self.call(cmd("GET").arg(self.name(key))).await
    }

    async fn field(&self, key: &Key, field: &[u8]) -> Result<Option<Vec<u8>>> {
        self.call(cmd("HGET").arg(self.name(key)).arg(field)).await
    }

    async fn fields(&self, key: &Key) -> Result<Vec<(Vec<u8>, Vec<u8>)>> {
        self.call(cmd("HGETALL").arg(self.name(key))).await
    }

    async fn range(&self, key: &Key, span: Span) -> Result<Vec<(Vec<u8>, u64)>> {
        let (name, mut command) = (self.name(key), cmd("ZRANGE"));
        let offset = span.offset.min(u32::MAX as usize);
        command.arg(&name);
        if span.limit == 0 {
            return Ok(Vec::new());
        } else if (span.least, span.most) == (0, super::backend::MAX_SCORE) {
            // By index Redis jumps to the offset; by score it would walk there.
            command.arg(offset).arg(offset + span.limit - 1);
        } else {
            let ends = if span.descending { [span.most, span.least] } else { [span.least, span.most] };
            command.arg(&ends).arg("BYSCORE").arg("LIMIT").arg(offset).arg(span.limit);
        }
        command.arg(span.descending.then_some("REV")).arg("WITHSCORES");
        let read = async |connections: &connections::Connections| {
            // Descending ranges are pages for HTTP, which must not queue in front of appends.
            let is_page = span.descending && !self.link.is_cluster();
            match connections.with_primary_of(&name, |primary| is_page.then(|| primary.pool.clone())) {
                Some(pool) => command.query_async(&mut check_out(&pool).await?).await,
                None => Ok(from_redis_value(connections.call(&command).await?)?),
            }
        };
        let entries: Vec<(Vec<u8>, f64)> = self.link.run(Duration::ZERO, read).await?;
        Ok(entries.into_iter().map(|(member, score)| (member, score as u64)).collect())
    }

    async fn count(&self, key: &Key, least: u64) -> Result<u64> {
        self.call(cmd("ZCOUNT").arg(self.name(key)).arg(least).arg("+inf")).await
    }

    async fn commit(&self, commit: Commit) -> Result<bool> {
        let Some((key, _)) = commit.ops.first() else { return Ok(true) };
        self.script(Call::Commit(&commands(&commit)), self.waiting_pool(key, commit.durability)).await
    }

    async fn log(&self, key: &Key) -> Result<Option<Vec<u8>>> {
        self.get(key).await
    }

    async fn splice(&self, splice: Splice) -> Result<bool> {
        if splice.offset == 0 && splice.expected.is_empty() && Box::pin(self.create_log(&splice)).await? {
            return Ok(true);
        }
        let pool = self.waiting_pool(&splice.key, splice.durability);
        if pool.is_some() {
            let refused: Option<Vec<usize>> = Box::pin(self.script(Call::Splices(&[splice]), pool)).await?;
            return Ok(refused.is_some_and(|refused| refused.is_empty()));
        }
        self.appends.push(splice).await.map_err(|error| self.link.unavailable(&error))?
    }
}
