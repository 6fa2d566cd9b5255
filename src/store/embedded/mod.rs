//! The embedded store: one redb file, for one node, with nothing to install.

mod file;
mod ladders;
mod overlay;
mod tables;
mod writer;

use std::{
    cell::RefCell,
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use async_trait::async_trait;
use futures_util::{
    StreamExt,
    stream::{self, LocalBoxStream},
};
use tokio::sync::mpsc;

use self::{
    file::{Change, File, unavailable},
    ladders::ladder_at,
    writer::Writer,
};
use super::{Backend, Bus, Commit, Key, Result, Span, Splice, driver::Driver};
use crate::{
    model::{Millis, NodeId},
    supervisor::Supervisor,
};

pub(super) struct Embedded {
    folder: PathBuf,
    file: Arc<File>,
    writer: Writer,
    inboxes: RefCell<HashMap<NodeId, mpsc::UnboundedSender<Vec<u8>>>>,
}

impl Embedded {
    pub fn open(folder: &Path, supervisor: &Supervisor) -> Result<Self> {
        let file = Arc::new(File::open(folder)?);
        let folder = std::path::absolute(folder).map_err(unavailable)?;
        Ok(Self {
            folder,
            writer: Writer::start(file.clone(), supervisor)?,
            file,
            inboxes: RefCell::default(),
        })
    }

    /// A read that meets a failed write waits until the writer has opened the file again.
    async fn retrying<T>(&self, attempt: impl AsyncFn() -> Result<T>) -> Result<T> {
        if let Ok(answer) = attempt().await {
            return Ok(answer);
        }
        self.writer.write(Change::Commit(Commit::default())).await.ok();
        attempt().await
    }

    async fn read<T>(&self, read: impl Fn(&redb::ReadTransaction) -> Result<T, redb::Error>) -> Result<T> {
        self.retrying(async || self.file.read(&read)).await
    }

    /// For reads that may walk many entries, which the event loop must not wait for.
    async fn walk<T: Send + 'static>(
        &self,
        read: impl Fn(&redb::ReadTransaction) -> Result<T, redb::Error> + Clone + Send + 'static,
    ) -> Result<T> {
        self.retrying(async || {
            let (file, read) = (self.file.clone(), read.clone());
            tokio::task::spawn_blocking(move || file.read(read)).await.map_err(unavailable)?
        })
        .await
    }
}

#[async_trait(?Send)]
impl Driver for Embedded {
    fn describe(&self) -> String {
        format!("the embedded store in {}", self.folder.display())
    }

    async fn get_all(&self, keys: &[Key]) -> Result<Vec<Option<Vec<u8>>>> {
        self.read(|read| {
            let values = read.open_table(tables::VALUES)?;
            keys.iter().map(|key| tables::value(&values, &key.0)).collect()
        })
        .await
    }

    async fn clear(&self) -> Result<()> {
        self.writer.write(Change::Clear).await.map(drop)
    }
}

#[async_trait(?Send)]
impl Backend for Embedded {
    async fn reach(&self) -> Result<()> {
        Ok(())
    }

    fn is_exclusive(&self) -> bool {
        true
    }

    fn interruptions(&self) -> u64 {
        self.file.failures()
    }

    fn is_whole(&self) -> bool {
        true
    }

    async fn now(&self) -> Result<Millis> {
        Ok(tables::now())
    }

    async fn get(&self, key: &Key) -> Result<Option<Vec<u8>>> {
        self.read(|read| tables::value(&read.open_table(tables::VALUES)?, &key.0)).await
    }

    async fn field(&self, key: &Key, field: &[u8]) -> Result<Option<Vec<u8>>> {
        self.read(|read| tables::field(&read.open_table(tables::FIELDS)?, &key.0, field)).await
    }

    async fn fields(&self, key: &Key) -> Result<Vec<(Vec<u8>, Vec<u8>)>> {
        self.read(|read| tables::fields(read, &key.0)).await
    }

    async fn range(&self, key: &Key, span: Span) -> Result<Vec<(Vec<u8>, u64)>> {
        if let Some(ladder) = ladder_at(&key.0) {
            return Ok(self.file.ladders().range(ladder, span));
        }
        let key = key.0.clone();
        self.walk(move |read| tables::range(read, &key, span)).await
    }

    async fn count(&self, key: &Key, least: u64) -> Result<u64> {
        if let Some(ladder) = ladder_at(&key.0) {
            return Ok(self.file.ladders().count(ladder, least));
        }
        let key = key.0.clone();
        self.walk(move |read| tables::count(read, &key, least)).await
    }

    async fn commit(&self, commit: Commit) -> Result<bool> {
        self.writer.write(Change::Commit(commit)).await
    }

    async fn log(&self, key: &Key) -> Result<Option<Vec<u8>>> {
        let log = self.read(|read| tables::log_from(&read.open_table(tables::LOGS)?, &key.0, 0)).await?;
        Ok(Some(log).filter(|log| !log.is_empty()))
    }

    async fn splice(&self, splice: Splice) -> Result<bool> {
        self.writer.write(Change::Splice(splice)).await
    }
}

#[async_trait(?Send)]
impl Bus for Embedded {
    async fn publish(&self, to: NodeId, batch: Vec<u8>) -> Result<()> {
        if let Some(inbox) = self.inboxes.borrow().get(&to) {
            inbox.send(batch).ok();
        }
        Ok(())
    }

    async fn subscribe(&self, node: NodeId) -> Result<LocalBoxStream<'static, Vec<u8>>> {
        let (sender, mut receiver) = mpsc::unbounded_channel();
        self.inboxes.borrow_mut().insert(node, sender);
        Ok(stream::poll_fn(move |cx| receiver.poll_recv(cx)).boxed_local())
    }
}
