//! Failures that the node itself finds, as errors of the `redis` crate.

use std::time::Duration;

use redis::{ErrorKind, RedisError, RedisResult};
use tokio::time::timeout;

pub fn failure(what: &'static str, detail: String) -> RedisError {
    (ErrorKind::Client, what, detail).into()
}

pub async fn within<T>(limit: Duration, call: impl Future<Output = RedisResult<T>>) -> RedisResult<T> {
    timeout(limit, call)
        .await
        .unwrap_or_else(|_| Err(std::io::Error::from(std::io::ErrorKind::TimedOut).into()))
}
