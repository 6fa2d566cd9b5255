//! The leader's connection to one worker. It answers pings at once, whatever the run is busy with.

use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;

use super::admission::Admitted;
use super::clock::Clock;
use super::wire::{Batch, ToLeader, ToWorker};
use crate::monitored::{Kind, MonitoredProcess};

pub struct Link {
    pub process: MonitoredProcess,
    pub outbox: mpsc::UnboundedSender<ToWorker>,
    /// Ends with the reason why the connection did.
    pub inbox: mpsc::UnboundedReceiver<anyhow::Result<Batch>>,
    pub clock_error: Duration,
    _task: JoinSet<()>,
}

impl Link {
    pub fn start(name: String, worker: Admitted, clock: Clock, silence: Duration) -> Self {
        let Admitted { address, pid, mut reader, mut writer } = worker;
        let (outbox, mut unsent) = mpsc::unbounded_channel();
        let (received, inbox) = mpsc::unbounded_channel();
        let (usage, reported) = watch::channel(None);
        let (answers, loss) = (outbox.clone(), format!("lost {name} (process {pid} on {})", address.ip()));
        let mut task = JoinSet::new();
        task.spawn(async move {
            let reading = async {
                loop {
                    match reader.receive(silence).await? {
                        ToLeader::Ping { sent, usage: used } => {
                            usage.send_replace(used);
                            let answered = clock.leader_time(Instant::now());
                            answers
                                .send(ToWorker::Pong { sent, answered })
                                .ok()
                                .context("the run is over")?;
                        }
                        ToLeader::Batch(batch) => received.send(Ok(batch)).ok().context("the run is over")?,
                        ToLeader::Failed(cause) => bail!(cause),
                    }
                }
            };
            // A failed write is left to the reader, which may yet hear the worker's reason.
            let writing = async {
                while let Some(message) = unsent.recv().await {
                    let _ = writer.send(&message).await;
                }
                std::future::pending().await
            };
            let ended: anyhow::Result<Batch> = tokio::select! {
                ended = reading => ended,
                never = writing => never,
            };
            let _ = received.send(ended.context(loss));
        });
        let process = MonitoredProcess { name, pid, kind: Kind::Worker(reported) };
        Self { process, outbox, inbox, clock_error: Duration::ZERO, _task: task }
    }
}
