//! The database's file. After a failed write it serves reads alone, until the disk has room again.

use std::{
    io::{Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    sync::{
        Mutex, MutexGuard, PoisonError, RwLock,
        atomic::{AtomicU64, Ordering},
    },
};

use redb::{Builder, Database, ReadTransaction, ReadableDatabase};

use super::{
    ladders::Ladders,
    overlay::Overlay,
    tables::{self, Tables},
};
use crate::store::{Commit, Result, Splice, StoreError};

const CACHE_BYTES: usize = 64 << 20;
/// Writing starts again once there is this much room, which is enough for many commits.
const ROOM_BYTES: usize = 256 << 10;

pub enum Change {
    Commit(Commit),
    Splice(Splice),
    Clear,
}

pub fn unavailable(error: impl std::fmt::Display) -> StoreError {
    StoreError::Unavailable(format!("the embedded store failed: {error}"))
}

pub struct File {
    path: PathBuf,
    /// `None` after a failure, until the file opens again.
    database: RwLock<Option<Database>>,
    ladders: Mutex<Ladders>,
    failures: AtomicU64,
    /// Keeps other processes out, also while the database is closed.
    _lock: std::fs::File,
}

fn builder() -> Builder {
    let mut builder = Database::builder();
    builder.set_cache_size(CACHE_BYTES);
    builder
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
        let database = builder().create(&path).map_err(|error| unusable(&error))?;
        let database = RwLock::new(Some(database));
        let file = Self { path, database, ladders: Mutex::default(), failures: 0.into(), _lock: lock };
        // Makes the tables, which a read cannot.
        file.write(&[]).and_then(|_| file.load_ladders()).map_err(|error| unusable(&error))?;
        Ok(file)
    }

    pub fn failures(&self) -> u64 {
        self.failures.load(Ordering::Relaxed)
    }

    pub fn ladders(&self) -> MutexGuard<'_, Ladders> {
        self.ladders.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn load_ladders(&self) -> Result<()> {
        let loaded = self.read(tables::ladders)?;
        // Dropped after the lock, which the event loop takes too.
        let _old = std::mem::replace(&mut *self.ladders(), loaded);
        Ok(())
    }

    fn with_database<T>(&self, work: impl FnOnce(&Database) -> Result<T, redb::Error>) -> Result<T> {
        let guard = self.database.try_read().ok();
        let database = guard.as_ref().and_then(|guard| guard.as_ref());
        work(database.ok_or_else(|| unavailable("it is being opened again"))?).map_err(unavailable)
    }

    pub fn read<T>(&self, read: impl FnOnce(&ReadTransaction) -> Result<T, redb::Error>) -> Result<T> {
        self.with_database(|database| read(&database.begin_read()?))
    }

    pub fn write(&self, changes: &[Change]) -> Result<Vec<bool>> {
        self.with_database(|database| {
            let write = database.begin_write()?;
            let mut tables = Tables::open(&write)?;
            let apply = |change: &Change| match change {
                Change::Commit(commit) => tables.commit(commit),
                Change::Splice(splice) => tables.splice(splice),
                Change::Clear => tables.clear().map(|()| true),
            };
            let applied = changes.iter().map(apply).collect::<Result<_, _>>()?;
            tables.expire()?;
            let edits = tables.close();
            write.commit()?;
            let mut ladders = self.ladders();
            edits.into_iter().for_each(|edit| ladders.apply(edit));
            Ok(applied)
        })
    }

    fn replace_database(&self, database: Option<Database>) -> Option<Database> {
        std::mem::replace(&mut self.database.write().unwrap_or_else(PoisonError::into_inner), database)
    }

    /// After an I/O error, such as a full disk, redb refuses everything until it is opened again. Nothing may
    /// be written from now until [`File::reopen_for_writing`] works, since it would not reach the disk.
    pub fn reopen_for_reading(&self) {
        self.failures.fetch_add(1, Ordering::Relaxed);
        drop(self.replace_database(None));
        let open = || anyhow::Ok(builder().create_with_backend(Overlay::on(&self.path)?)?);
        let database = open().inspect_err(|error| tracing::error!(%error, "cannot read the embedded store"));
        self.replace_database(database.ok());
    }

    /// Reads go on meanwhile: the repair moves none of the pages that they use.
    pub fn reopen_for_writing(&self) -> Result<()> {
        self.check_room().map_err(unavailable)?;
        // Not `create`, which would take a deleted file for a new store.
        drop(self.replace_database(Some(builder().open(&self.path).map_err(unavailable)?)));
        // The write that failed may have reached the disk after all.
        self.load_ladders().inspect_err(|_| self.reopen_for_reading())
    }

    /// Writes where the file would grow, so that a limit on its size shows too.
    fn check_room(&self) -> std::io::Result<()> {
        let mut scratch = tempfile::tempfile_in(self.path.with_file_name("."))?;
        scratch.seek(SeekFrom::Start(self.path.metadata()?.len()))?;
        // Random, or a file system that compresses would need no room for it.
        let mut bytes = vec![0; ROOM_BYTES];
        rand::fill(&mut bytes[..]);
        scratch.write_all(&bytes).and_then(|()| scratch.sync_data())
    }
}
