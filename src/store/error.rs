//! How a store call fails, and which failures are worth a retry.

use backon::Retryable;

use super::job::Priority;
use crate::{archive::ArchiveError, protocol::Refusal, retry};

pub type Result<T, E = StoreError> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum StoreError {
    /// The call may or may not have been applied.
    #[error("{0}")]
    Unavailable(String),
    #[error("the store holds a damaged {0}")]
    Damaged(String),
    /// Trying again will not help.
    #[error("{0}")]
    Unusable(String),
}

/// Whatever ails the archive, an operator can mend it under a running node.
impl From<ArchiveError> for StoreError {
    fn from(error: ArchiveError) -> Self {
        Self::Unavailable(error.to_string())
    }
}

impl From<StoreError> for Refusal {
    fn from(error: StoreError) -> Self {
        match error {
            // An outage is logged once, by whoever renews the lease.
            StoreError::Unavailable(_) => tracing::debug!(%error, "store call failed"),
            _ => tracing::error!(%error, "store call failed"),
        }
        Self::unavailable()
    }
}

/// Repeats `attempt`, as a new job each time, for as long as the store is unavailable. Any other error is
/// returned.
pub(crate) async fn retry_while_unavailable<T>(
    priority: Priority,
    attempt: impl AsyncFn() -> Result<T>,
) -> Result<T> {
    (|| priority.run(attempt()))
        .retry(retry::POLICY)
        .when(|error| matches!(error, StoreError::Unavailable(_)))
        .await
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn only_an_unavailable_store_is_tried_again() {
        let away = || Err(StoreError::Unavailable(String::new()));
        let answers = RefCell::new(vec![Ok(2), Err(StoreError::Damaged("x".into())), Ok(1), away(), away()]);
        let attempt = async || answers.borrow_mut().pop().unwrap();
        assert_eq!(retry_while_unavailable(Priority::Read, attempt).await.unwrap(), 1);
        assert!(matches!(
            retry_while_unavailable(Priority::Read, attempt).await,
            Err(StoreError::Damaged(_))
        ));
    }
}
