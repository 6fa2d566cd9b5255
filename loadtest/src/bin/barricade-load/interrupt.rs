//! Turns Ctrl-C, SIGTERM and SIGHUP into a count that can be awaited, so that a run can report and clean up first.

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

#[derive(Debug, thiserror::Error)]
#[error("interrupted before the test began, so there is no report")]
pub struct Interrupted;

/// Counts the signals so far.
pub struct Interrupts(watch::Sender<u32>);

impl Interrupts {
    pub fn listen() -> std::io::Result<Self> {
        let count = watch::Sender::new(0);
        for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
            let (mut signals, count) = (signal(kind)?, count.clone());
            tokio::spawn(async move {
                while signals.recv().await.is_some() {
                    count.send_modify(|count| *count += 1);
                }
            });
        }
        Ok(Self(count))
    }

    pub fn count(&self) -> u32 {
        *self.0.borrow()
    }

    /// Runs `work`, and cancels it at the first signal, including one that came earlier.
    pub async fn cancellable<T>(&self, work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
        let mut count = self.0.subscribe();
        tokio::select! {
            biased;
            _ = count.wait_for(|&count| count > 0) => Err(Interrupted.into()),
            result = work => result,
        }
    }
}
