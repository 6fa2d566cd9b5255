//! Connections whose every call ends in time, on this node and on the server.

use std::time::Duration;

use prometheus::{Histogram, IntCounter};
use sqlx::{
    PgConnection, PgPool, Postgres,
    pool::PoolConnection,
    postgres::{PgConnectOptions, PgPoolOptions},
};

use super::error::{ArchiveError, Result};
use crate::metrics::METRICS;

/// Rows travel as JSON, whose text depends on two of these. Redis's copy of a match is deleted on the word of a
/// commit, so that must be on disk.
const SESSION: &str =
    "SELECT set_config('statement_timeout', $1, false), set_config('TimeZone', 'UTC', false),
    set_config('bytea_output', 'hex', false),
    set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false)";

pub struct Pool {
    connections: PgPool,
    timeout: Duration,
    seconds: Histogram,
    errors: IntCounter,
}

/// Closes the connection if its call is given up. Back in the pool, it would wait for the answer for ever.
struct InUse(Option<PoolConnection<Postgres>>);

impl Drop for InUse {
    fn drop(&mut self) {
        drop(self.0.take().map(PoolConnection::detach));
    }
}

pub async fn within<T>(timeout: Duration, call: impl Future<Output = Result<T>>) -> Result<T> {
    let late = |_| ArchiveError::Unreachable(format!("no answer within {} ms", timeout.as_millis()));
    tokio::time::timeout(timeout, call).await.map_err(late)?
}

impl Pool {
    /// `op` labels its metrics. It connects when it is first used.
    pub fn new(op: &str, options: PgConnectOptions, size: u32, timeout: Duration) -> Self {
        let connections = PgPoolOptions::new()
            .max_connections(size)
            .acquire_timeout(2 * timeout)
            .after_connect(move |connection, _| {
                let prepare = sqlx::query(SESSION).bind(timeout.as_millis().to_string());
                Box::pin(async move { prepare.execute(connection).await.map(drop) })
            })
            .connect_lazy_with(options);
        let seconds = METRICS.archive_seconds.with_label_values(&[op]);
        Self { connections, timeout, seconds, errors: METRICS.archive_errors.with_label_values(&[op]) }
    }

    pub async fn run<T>(&self, call: impl AsyncFnOnce(&mut PgConnection) -> Result<T>) -> Result<T> {
        let _timer = self.seconds.start_timer();
        let run = async {
            let mut in_use = InUse(None);
            let outcome = call(in_use.0.insert(self.connections.acquire().await?)).await;
            if !matches!(outcome, Err(ArchiveError::Unreachable(_))) {
                drop(in_use.0.take());
            }
            outcome
        };
        // Boxed, so that the driver's large futures do not enlarge those of every read of the store.
        Box::pin(within(self.timeout, run)).await.inspect_err(|_| self.errors.inc())
    }
}
