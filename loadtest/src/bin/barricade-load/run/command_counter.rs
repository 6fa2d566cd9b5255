//! Keeps reading how many commands Redis has run, into the trace.

use std::time::Duration;

use tokio::task::JoinSet;

use super::recorder::SharedRecorder;
use crate::redis_info::RedisInfo;

const EVERY: Duration = Duration::from_millis(200);

/// Reads until it is dropped.
pub struct CommandCounter {
    recorder: SharedRecorder,
    primaries: Vec<RedisInfo>,
    _task: JoinSet<()>,
}

impl CommandCounter {
    pub async fn start(recorder: SharedRecorder, primaries: Vec<RedisInfo>) -> Self {
        read(&recorder, &primaries).await;
        let (mut task, into, from) = (JoinSet::new(), recorder.clone(), primaries.clone());
        task.spawn(async move {
            loop {
                tokio::time::sleep(EVERY).await;
                read(&into, &from).await;
            }
        });
        Self { recorder, primaries, _task: task }
    }

    /// Takes a last reading, so that all that came before lies between two.
    pub async fn finish(self) {
        read(&self.recorder, &self.primaries).await;
    }
}

async fn read(recorder: &SharedRecorder, primaries: &[RedisInfo]) {
    let totals = futures_util::future::try_join_all(primaries.iter().map(RedisInfo::commands)).await;
    // A reading that a long stall timed out is left out: its neighbours span the gap.
    if let Ok(totals) = totals {
        let mut recorder = recorder.lock();
        let trace = recorder.trace();
        trace.commands.push((trace.now(), totals.iter().sum()));
    }
}
