//! Times and counts the calls to a backend.

use std::{
    cell::Cell,
    rc::Rc,
    time::{Duration, Instant},
};

use prometheus::{Histogram, IntCounter};

use super::{Backend, Commit, Key, Result, Span, Splice, StoreError};
use crate::{metrics::METRICS, model::Millis};

const WARN_EVERY: Duration = Duration::from_secs(10);

struct Meter {
    seconds: Histogram,
    errors: IntCounter,
    logs_failures: Cell<bool>,
    warned: Cell<Option<Instant>>,
}

impl Meter {
    fn new(op: &str) -> Self {
        Self {
            seconds: METRICS.store_seconds.with_label_values(&[op]),
            errors: METRICS.store_errors.with_label_values(&[op]),
            logs_failures: Cell::new(false),
            warned: Cell::new(None),
        }
    }

    async fn time<T>(&self, call: impl Future<Output = Result<T>>) -> Result<T> {
        let started = Instant::now();
        let result = call.await;
        self.seconds.observe(started.elapsed().as_secs_f64());
        result.inspect_err(|error| self.failed(error))
    }

    /// Nothing else logs a fault that spares the lease, such as a missing permission for one key.
    fn failed(&self, error: &StoreError) {
        self.errors.inc();
        if self.logs_failures.get() && self.warned.get().is_none_or(|at| at.elapsed() >= WARN_EVERY) {
            self.warned.set(Some(Instant::now()));
            tracing::warn!(%error, "a store call failed");
        }
    }
}

pub(super) struct Timed {
    inner: Rc<dyn Backend>,
    read: Meter,
    range: Meter,
    write: Meter,
    append: Meter,
}

impl Timed {
    pub fn new(inner: Rc<dyn Backend>) -> Self {
        let [read, range, write, append] = ["read", "range", "write", "append"].map(Meter::new);
        Self { inner, read, range, write, append }
    }

    pub fn inner(&self) -> &dyn Backend {
        &*self.inner
    }

    pub fn log_failures(&self, is_on: bool) {
        for meter in [&self.read, &self.range, &self.write, &self.append] {
            meter.logs_failures.set(is_on);
        }
    }

    pub async fn now(&self) -> Result<Millis> {
        self.read.time(self.inner.now()).await
    }

    pub async fn get(&self, key: &Key) -> Result<Option<Vec<u8>>> {
        self.read.time(self.inner.get(key)).await
    }

    pub async fn field(&self, key: &Key, field: &[u8]) -> Result<Option<Vec<u8>>> {
        self.read.time(self.inner.field(key, field)).await
    }

    pub async fn fields(&self, key: &Key) -> Result<Vec<(Vec<u8>, Vec<u8>)>> {
        self.read.time(self.inner.fields(key)).await
    }

    pub async fn log(&self, key: &Key) -> Result<Option<Vec<u8>>> {
        self.read.time(self.inner.log(key)).await
    }

    pub async fn range(&self, key: &Key, span: Span) -> Result<Vec<(Vec<u8>, u64)>> {
        self.range.time(self.inner.range(key, span)).await
    }

    pub async fn count(&self, key: &Key, least: u64) -> Result<u64> {
        self.range.time(self.inner.count(key, least)).await
    }

    pub async fn commit(&self, commit: Commit) -> Result<bool> {
        self.write.time(self.inner.commit(commit)).await
    }

    /// A commit without expectations.
    pub async fn write(&self, commit: Commit) -> Result<()> {
        self.commit(commit).await.map(drop)
    }

    pub async fn splice(&self, splice: Splice) -> Result<bool> {
        self.append.time(self.inner.splice(splice)).await
    }
}
