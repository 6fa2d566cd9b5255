//! Waiting for something to happen, with a deadline that only a broken run reaches.

use std::time::Duration;

pub const PATIENCE: Duration = Duration::from_secs(60);

/// Awaits `work`, and panics naming `what` if it never ends.
pub fn within<T>(what: &str, work: impl Future<Output = T>) -> impl Future<Output = T> {
    // Boxed, or nested waits pass the compiler's depth limit.
    let work = Box::pin(work);
    async move {
        tokio::time::timeout(PATIENCE, work).await.unwrap_or_else(|_| panic!("timed out waiting for {what}"))
    }
}

/// Polls until `probe` gives a value.
pub async fn eventually<T>(what: &str, mut probe: impl AsyncFnMut() -> Option<T>) -> T {
    within(what, async {
        let mut pause = Duration::from_millis(5);
        loop {
            if let Some(found) = probe().await {
                return found;
            }
            tokio::time::sleep(pause).await;
            pause = (pause * 2).min(Duration::from_millis(100));
        }
    })
    .await
}

/// Polls until `holds` is true.
pub async fn until(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    eventually(what, async || holds().await.then_some(())).await;
}
