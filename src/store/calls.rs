//! The way of every call to a backend: it waits in its line, and is timed and counted.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    time::{Duration, Instant},
};

use prometheus::{Histogram, IntCounter};
use strum::VariantArray;

use super::{
    Commit, Key, Result, Span, Splice, StoreError,
    driver::Driver,
    identity::LossGuard,
    job::{Job, Priority},
    keys,
    lines::{Lines, Permit},
};
use crate::{metrics::METRICS, model::Millis};

const WARN_EVERY: Duration = Duration::from_secs(10);

struct Meter {
    is_write: bool,
    seconds: Histogram,
    errors: IntCounter,
    logs_failures: Cell<bool>,
    warned: Cell<Option<Instant>>,
}

impl Meter {
    fn new(op: &str, is_write: bool) -> Self {
        Self {
            is_write,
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

pub(super) struct Calls {
    driver: Rc<dyn Driver>,
    pub guard: LossGuard,
    /// By shard.
    lines: RefCell<Vec<Rc<Lines>>>,
    read: Meter,
    range: Meter,
    write: Meter,
    append: Meter,
}

impl Calls {
    pub fn new(driver: Rc<dyn Driver>) -> Self {
        let [read, range] = ["read", "range"].map(|op| Meter::new(op, false));
        let [write, append] = ["write", "append"].map(|op| Meter::new(op, true));
        for priority in Priority::VARIANTS {
            METRICS.store_refused.with_label_values(&[<&str>::from(priority)]);
        }
        Self { driver, guard: LossGuard::default(), lines: RefCell::default(), read, range, write, append }
    }

    pub fn driver(&self) -> &dyn Driver {
        &*self.driver
    }

    pub fn without_guard(&self) -> Self {
        Self::new(self.driver.clone())
    }

    pub fn rewinds(&self) -> u64 {
        self.driver.rewinds() + self.guard.replacements()
    }

    pub fn log_failures(&self, is_on: bool) {
        for meter in [&self.read, &self.range, &self.write, &self.append] {
            meter.logs_failures.set(is_on);
        }
    }

    pub fn has_backlog(&self, priority: Priority) -> bool {
        self.lines.borrow().iter().any(|lines| lines.has_backlog(priority))
    }

    fn lines_of(&self, key: &Key) -> Rc<Lines> {
        let (shard, mut lines) = (self.driver.shard_of(key), self.lines.borrow_mut());
        if lines.len() <= shard {
            lines.resize_with(shard + 1, Rc::default);
        }
        lines[shard].clone()
    }

    /// What a job has read or written may be undone by a rewind, so it must start again. A former primary can
    /// confirm a write long after the node has moved on, since the write waits there for a replica.
    fn check_no_rewind(&self) -> Result<()> {
        match Job::has_met_rewind(self.rewinds()) {
            true => Err(StoreError::Unavailable("the store has restarted or failed over".into())),
            false => Ok(()),
        }
    }

    /// Waits until a call for `key` may be sent. After an error it must not be.
    async fn admit(&self, key: &Key, meter: &Meter) -> Result<Option<Permit>> {
        let check = || {
            self.driver.check_reachable().inspect_err(|error| meter.failed(error))?;
            self.guard.check()?;
            self.check_no_rewind()
        };
        check()?;
        let Some(job) = Job::current() else { return Ok(None) };
        let Some(permit) = self.lines_of(key).enter(job).await else {
            METRICS.store_refused.with_label_values(&[<&str>::from(job.priority)]).inc();
            return Err(StoreError::Unavailable("the store has more to do than it can serve".into()));
        };
        check()?;
        Job::note_call(meter.is_write);
        Ok(Some(permit))
    }

    async fn call<T>(&self, key: &Key, meter: &Meter, call: impl Future<Output = Result<T>>) -> Result<T> {
        let _permit = self.admit(key, meter).await?;
        self.send(meter, call).await
    }

    async fn send<T>(&self, meter: &Meter, call: impl Future<Output = Result<T>>) -> Result<T> {
        let answer = meter.time(call).await?;
        self.check_no_rewind().map(|()| answer)
    }

    pub async fn now(&self) -> Result<Millis> {
        self.call(&keys::nodes(), &self.read, self.driver.now()).await
    }

    pub async fn get(&self, key: &Key) -> Result<Option<Vec<u8>>> {
        self.call(key, &self.read, self.driver.get(key)).await
    }

    pub async fn get_all(&self, keys: &[Key]) -> Result<Vec<Option<Vec<u8>>>> {
        let Some(first) = keys.first() else { return Ok(Vec::new()) };
        self.call(first, &self.read, self.driver.get_all(keys)).await
    }

    pub async fn field(&self, key: &Key, field: &[u8]) -> Result<Option<Vec<u8>>> {
        self.call(key, &self.read, self.driver.field(key, field)).await
    }

    pub async fn fields(&self, key: &Key) -> Result<Vec<(Vec<u8>, Vec<u8>)>> {
        self.call(key, &self.read, self.driver.fields(key)).await
    }

    pub async fn log(&self, key: &Key) -> Result<Option<Vec<u8>>> {
        self.call(key, &self.read, self.driver.log(key)).await
    }

    pub async fn range(&self, key: &Key, span: Span) -> Result<Vec<(Vec<u8>, u64)>> {
        self.call(key, &self.range, self.driver.range(key, span)).await
    }

    pub async fn count(&self, key: &Key, least: u64) -> Result<u64> {
        self.call(key, &self.range, self.driver.count(key, least)).await
    }

    pub async fn commit(&self, commit: Commit) -> Result<bool> {
        let Some((key, _)) = commit.ops.first() else { return Ok(true) };
        let _permit = self.admit(key, &self.write).await?;
        self.send(&self.write, self.driver.commit(commit)).await
    }

    /// A commit without expectations.
    pub async fn write(&self, commit: Commit) -> Result<()> {
        self.commit(commit).await.map(drop)
    }

    pub async fn splice(&self, splice: Splice) -> Result<bool> {
        let _permit = self.admit(&splice.key, &self.append).await?;
        self.send(&self.append, self.driver.splice(splice)).await
    }
}
