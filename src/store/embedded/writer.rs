//! The file, and the thread that commits to it. Whatever is waiting shares one sync to disk.

use std::{
    path::{Path, PathBuf},
    sync::{
        Arc, PoisonError, RwLock,
        atomic::{AtomicU64, Ordering},
        mpsc,
    },
    thread::JoinHandle,
    time::Duration,
};

use redb::{Database, DatabaseError, ReadTransaction, ReadableDatabase};
use tokio::sync::oneshot;

use super::tables::Tables;
use crate::{
    store::{Commit, Result, Splice, StoreError},
    supervisor::Supervisor,
};

const CACHE_BYTES: usize = 64 << 20;
const MAX_BATCH: usize = 1024;
/// A disk that hangs must become `unavailable`, like one that fails.
const DEADLINE: Duration = Duration::from_secs(10);

pub fn unavailable(error: impl std::fmt::Display) -> StoreError {
    StoreError::Unavailable(format!("the embedded store failed: {error}"))
}

pub struct File {
    path: PathBuf,
    /// `None` after a failure, until the file opens again.
    database: RwLock<Option<Database>>,
    failures: AtomicU64,
    /// Keeps other processes out, also while the database is closed.
    _lock: std::fs::File,
}

fn open_database(path: &Path) -> Result<Database, DatabaseError> {
    Database::builder().set_cache_size(CACHE_BYTES).create(path)
}

impl File {
    pub fn open(folder: &Path) -> Result<Self> {
        let unusable = |cause: &dyn std::fmt::Display| {
            StoreError::Unusable(format!("cannot use the data folder {}: {cause}", folder.display()))
        };
        let mut private = std::fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut private, 0o700);
        private.recursive(true).create(folder).map_err(|error| unusable(&error))?;
        let lock = std::fs::File::create(folder.join("lock")).map_err(|error| unusable(&error))?;
        lock.try_lock().map_err(|error| match error {
            std::fs::TryLockError::WouldBlock => {
                unusable(&"it is locked, in use by another process; stop that, or choose another --data-dir")
            }
            std::fs::TryLockError::Error(error) => unusable(&error),
        })?;
        let path = folder.join("barricade.redb");
        let database = open_database(&path).map_err(|error| unusable(&error))?;
        let file = Self { path, database: RwLock::new(Some(database)), failures: 0.into(), _lock: lock };
        // Makes the tables, which a read cannot.
        file.write(&[]).map_err(|error| unusable(&error))?;
        Ok(file)
    }

    pub fn failures(&self) -> u64 {
        self.failures.load(Ordering::Relaxed)
    }

    fn with_database<T>(&self, work: impl FnOnce(&Database) -> Result<T, redb::Error>) -> Result<T> {
        let guard = self.database.try_read().ok();
        let database = guard.as_ref().and_then(|guard| guard.as_ref());
        work(database.ok_or_else(|| unavailable("it is being opened again"))?).map_err(unavailable)
    }

    pub fn read<T>(&self, read: impl FnOnce(&ReadTransaction) -> Result<T, redb::Error>) -> Result<T> {
        self.with_database(|database| read(&database.begin_read()?))
    }

    fn write(&self, changes: &[Change]) -> Result<Vec<bool>> {
        self.with_database(|database| {
            let write = database.begin_write()?;
            let mut tables = Tables::open(&write)?;
            let apply = |change: &Change| match change {
                Change::Commit(commit) => tables.commit(commit),
                Change::Splice(splice) => tables.splice(splice),
            };
            let applied = changes.iter().map(apply).collect::<Result<_, _>>()?;
            tables.expire()?;
            drop(tables);
            write.commit()?;
            Ok(applied)
        })
    }

    /// After an I/O error, such as a full disk, redb refuses everything until it is opened again.
    fn reopen(&self) {
        self.failures.fetch_add(1, Ordering::Relaxed);
        *self.database.write().unwrap_or_else(PoisonError::into_inner) = None;
        let database = open_database(&self.path).ok();
        *self.database.write().unwrap_or_else(PoisonError::into_inner) = database;
    }
}

pub enum Change {
    Commit(Commit),
    Splice(Splice),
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
            let _guard = guard;
            while let Ok(first) = waiting.recv() {
                let group = std::iter::once(first).chain(waiting.try_iter().take(MAX_BATCH));
                let (changes, answers): (Vec<_>, Vec<_>) = group.unzip();
                let outcome = file.write(&changes);
                for (i, answer) in answers.into_iter().enumerate() {
                    answer.send(outcome.as_ref().map(|applied| applied[i]).map_err(Clone::clone)).ok();
                }
                if outcome.is_err() {
                    file.reopen();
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
