//! Why a step with a provider failed, in words for the operator.

use std::time::Duration;

use tokio::time::timeout;

#[derive(Clone)]
pub enum Failure {
    /// The provider is down or slow, or answers wrongly.
    Unavailable(String),
    /// No sign-in can work until the operator mends the settings.
    Misconfigured(String),
    /// This one sign-in is no good.
    Refused(String),
}

pub fn with_causes(error: impl Into<anyhow::Error>) -> String {
    format!("{:#}", error.into())
}

pub async fn within<T>(
    limit: Duration,
    step: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Failure> {
    let late = |_| Failure::Unavailable(format!("no answer in {} ms", limit.as_millis()));
    timeout(limit, step).await.map_err(late)?
}
