//! The thread that commits to the file. Whatever is waiting shares one sync to disk.

use std::{
    sync::{Arc, mpsc},
    thread::JoinHandle,
    time::{Duration, Instant},
};

use tokio::sync::oneshot;

use super::file::{Change, File, unavailable};
use crate::{
    store::{Result, StoreError},
    supervisor::Supervisor,
};

const MAX_BATCH: usize = 1024;
/// A disk that hangs must become `unavailable`, like one that fails.
const DEADLINE: Duration = Duration::from_secs(10);
const LOOK_FOR_ROOM_EVERY: Duration = Duration::from_millis(500);
/// A write that fails again holds reads up for a repair, so tries are this many repairs apart.
const PAUSE_PER_REPAIR: u32 = 20;

/// Why the file takes no writes, and when to try it again.
struct ReadOnly {
    cause: StoreError,
    retry_at: Instant,
}

fn commit(file: &File, read_only: &mut Option<ReadOnly>, changes: &[Change]) -> Result<Vec<bool>> {
    if let Some(ReadOnly { cause, retry_at }) = read_only {
        if Instant::now() < *retry_at {
            return Err(cause.clone());
        }
        file.reopen_for_writing().inspect_err(|_| *retry_at = Instant::now() + LOOK_FOR_ROOM_EVERY)?;
        *read_only = None;
        tracing::info!("the embedded store takes writes again");
    }
    file.write(changes).inspect_err(|error| {
        tracing::error!(%error, "the embedded store serves only reads until its disk has room");
        let began = Instant::now();
        file.reopen_for_reading();
        let pause = (began.elapsed() * PAUSE_PER_REPAIR).clamp(LOOK_FOR_ROOM_EVERY, DEADLINE * 3);
        *read_only = Some(ReadOnly { cause: error.clone(), retry_at: Instant::now() + pause });
    })
}

type Job = (Change, oneshot::Sender<Result<bool>>);

pub struct Writer {
    jobs: Option<mpsc::Sender<Job>>,
    thread: Option<JoinHandle<()>>,
}

impl Writer {
    pub fn start(file: Arc<File>, supervisor: &Supervisor) -> Result<Self> {
        let (jobs, waiting) = mpsc::channel::<Job>();
        let guard = supervisor.guard("store writer");
        let run = move || {
            let (_guard, mut read_only) = (guard, None);
            while let Ok(first) = waiting.recv() {
                let group = std::iter::once(first).chain(waiting.try_iter().take(MAX_BATCH));
                let (changes, answers): (Vec<_>, Vec<_>) = group.unzip();
                let outcome = commit(&file, &mut read_only, &changes);
                for (i, answer) in answers.into_iter().enumerate() {
                    answer.send(outcome.as_ref().map(|applied| applied[i]).map_err(Clone::clone)).ok();
                }
            }
        };
        let thread = std::thread::Builder::new().name("store".into()).spawn(run).map_err(unavailable)?;
        Ok(Self { jobs: Some(jobs), thread: Some(thread) })
    }

    /// Returns once the change is on disk.
    pub async fn write(&self, change: Change) -> Result<bool> {
        let (answer, answered) = oneshot::channel();
        if let Some(jobs) = &self.jobs {
            jobs.send((change, answer)).map_err(unavailable)?;
        }
        tokio::time::timeout(DEADLINE, answered).await.map_err(unavailable)?.map_err(unavailable)?
    }
}

impl Drop for Writer {
    /// Waits for the thread, so that the folder can be opened again at once.
    fn drop(&mut self) {
        self.jobs = None;
        self.thread.take().map(JoinHandle::join);
    }
}
