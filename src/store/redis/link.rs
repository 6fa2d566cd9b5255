//! Stays connected to Redis: gives every call a deadline, fails fast while Redis is away, and finds the
//! primary again after any failure that may mean it has moved. A Redis that only stalled keeps its
//! connections, so that it does not wake to a crowd of new ones.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    time::Duration,
};

use redis::{ErrorKind, RedisError, RedisResult, ServerErrorKind};
use tokio::{
    sync::Notify,
    time::{Instant, sleep, timeout},
};

use super::{
    advice,
    connections::{CONNECT_TIMEOUT, Connections},
    errors::{failure, within},
    quirks::Quirks,
    rewinds::Rewinds,
    target::{Target, Topology},
};
use crate::{
    retry::Backoff,
    settings,
    store::{Pacer, Result, StoreError},
};

const SURVEY_EVERY: Duration = Duration::from_secs(1);
/// How long silent connections are waited for before new ones are tried beside them.
const PATIENCE: Duration = Duration::from_secs(1);
/// A Redis that wakes answers old and new connections at about the same time, and the old should win.
const HEAD_START: Duration = Duration::from_millis(200);

pub struct Link {
    pub target: Target,
    pub timeout: Duration,
    pool_size: usize,
    prefix: String,
    pub quirks: Quirks,
    pub pacer: Rc<Pacer>,
    /// Whether the latest connections are a cluster's.
    is_cluster: Cell<bool>,
    /// The connections, or why there are none.
    current: RefCell<Result<Rc<Connections>, String>>,
    interruptions: Cell<u64>,
    pub rewinds: Rewinds,
    /// A call's failure that puts the connections in question.
    trouble: Cell<Option<RedisError>>,
    wake: Notify,
    attempted: Notify,
}

impl Link {
    pub fn new(target: Target, settings: &settings::Store, pacer: Rc<Pacer>) -> Self {
        Self {
            is_cluster: Cell::new(target.topology == Topology::Cluster),
            prefix: settings.prefix.clone(),
            quirks: Quirks::default(),
            pacer,
            target,
            timeout: Duration::from_millis(settings.timeout_ms),
            pool_size: settings.pool_size,
            current: RefCell::new(Err("not connected yet".into())),
            interruptions: Cell::new(0),
            rewinds: Rewinds::default(),
            trouble: Cell::new(None),
            wake: Notify::new(),
            attempted: Notify::new(),
        }
    }

    pub fn interruptions(&self) -> u64 {
        self.interruptions.get()
    }

    pub fn connections(&self) -> Result<Rc<Connections>> {
        self.current.borrow().as_ref().cloned().map_err(|cause| self.unavailable(cause))
    }

    pub async fn reach(&self) -> Result<()> {
        if self.current.borrow().is_err() {
            self.attempted.notified().await;
        }
        self.connections().map(drop)
    }

    pub fn unavailable(&self, cause: &dyn std::fmt::Display) -> StoreError {
        StoreError::Unavailable(format!("cannot use Redis at {}: {cause}", self.target))
    }

    pub fn is_cluster(&self) -> bool {
        self.is_cluster.get()
    }

    /// Whether the keys of one call must be in one hash slot.
    pub fn has_slots(&self) -> bool {
        self.is_cluster() || self.quirks.has_slots.is_known()
    }

    /// Runs `call` on the connections, within the timeout and `longer`.
    pub async fn run<T>(
        &self,
        longer: Duration,
        call: impl AsyncFnOnce(&Connections) -> RedisResult<T>,
    ) -> Result<T> {
        let (connections, _out) = (self.connections()?, self.pacer.call_out());
        within(self.timeout + longer, call(&connections)).await.map_err(|error| {
            self.interruptions.update(|count| count + 1);
            // A cluster's client reconnects, and follows a failover, without saying so.
            if self.is_cluster() {
                self.rewinds.doubt();
            } else {
                self.quirks.note(&error);
            }
            let is_only_slow = |at: Instant| error.is_timeout() && at.elapsed() < self.timeout / 2;
            let unavailable = self.unavailable(&error);
            if (needs_reconnect(&error) || self.quirks.redirects.is_known() && !self.is_cluster())
                && !connections.answered_at().is_some_and(is_only_slow)
                && self.connections().is_ok_and(|current| Rc::ptr_eq(&current, &connections))
            {
                self.suspend(&error);
                self.trouble.set(Some(error));
                self.wake.notify_one();
            }
            unavailable
        })
    }

    fn suspend(&self, error: &RedisError) {
        self.rewinds.doubt();
        // A cluster's other shards go on serving through the old connections.
        if !self.is_cluster() {
            *self.current.borrow_mut() = Err(error.to_string());
        }
    }

    /// Runs for as long as the store is open.
    pub async fn maintain(self: Rc<Self>) {
        let (mut connections, mut advised) = (self.connect().await, false);
        loop {
            if !advised {
                advised = timeout(self.timeout, advice::warn_of_risks(&connections)).await.is_ok();
            }
            *self.current.borrow_mut() = Ok(connections.clone());
            self.attempted.notify_waiters();
            let error = self.watch(&connections).await;
            self.interruptions.update(|count| count + 1);
            self.suspend(&error);
            // The old connections still serve a cluster, and one bad shard must not make this spin.
            if self.is_cluster() {
                Backoff::default().wait().await;
            }
            connections = match error.is_timeout() {
                true => self.outlast_silence(connections).await,
                false => self.connect().await,
            };
        }
    }

    async fn connect(&self) -> Rc<Connections> {
        let mut backoff = Backoff::default();
        loop {
            let doubts = self.rewinds.doubts();
            match within(2 * CONNECT_TIMEOUT, self.connect_once()).await {
                Ok(connections) => {
                    self.rewinds.compare(connections.sightings(), connections.is_whole().then_some(doubts));
                    return Rc::new(connections);
                }
                Err(error) if self.current.borrow().is_err() => {
                    *self.current.borrow_mut() = Err(error.to_string());
                }
                Err(_) => {}
            }
            self.attempted.notify_waiters();
            backoff.wait().await;
        }
    }

    async fn connect_once(&self) -> RedisResult<Connections> {
        let (target, quirks) = (&self.target, &self.quirks);
        if target.topology != Topology::Cluster && !quirks.redirects.is_known() {
            let connections = Connections::to_one_server(target, self.pool_size).await?;
            if target.topology == Topology::Single {
                connections.find_quirks(&self.prefix, quirks).await;
            }
            if !quirks.redirects.is_known() {
                return Ok(connections);
            }
        }
        let connections = Connections::to_cluster(target, self.pool_size, self.timeout).await?;
        self.is_cluster.set(true);
        Ok(connections)
    }

    /// The silent connections if they answer again, or new ones if those answer first.
    async fn outlast_silence(&self, silent: Rc<Connections>) -> Rc<Connections> {
        let old = async {
            silent.ping().await?;
            let mut backoff = Backoff::default();
            loop {
                self.survey(&silent).await?;
                if silent.is_whole() {
                    return RedisResult::Ok(());
                }
                backoff.wait().await;
            }
        };
        let new = async {
            // Sentinel may have named another primary by now.
            if !matches!(self.target.topology, Topology::Sentinel { .. }) {
                sleep(PATIENCE).await;
            }
            let connections = self.connect().await;
            sleep(HEAD_START).await;
            connections
        };
        tokio::select! {
            biased;
            answer = old => if answer.is_ok() { silent.clone() } else { self.connect().await },
            connections = new => connections,
        }
    }

    /// Fails if the connections should be replaced, or are silent.
    async fn survey(&self, connections: &Connections) -> RedisResult<()> {
        let holders = || connections.sightings().into_iter().map(|found| found.address).collect::<Vec<_>>();
        let (before, doubts) = (holders(), self.rewinds.doubts());
        within(self.timeout + 2 * CONNECT_TIMEOUT, connections.survey(&self.target)).await?;
        self.rewinds.compare(connections.sightings(), connections.is_whole().then_some(doubts));
        // The client may go on calling a primary that hangs, long after another has taken its slots.
        match holders() {
            after if after == before => Ok(()),
            after => Err(failure("the cluster has other primaries", after.join(", "))),
        }
    }

    /// Returns the first failure that puts the connections in question.
    async fn watch(&self, connections: &Connections) -> RedisError {
        self.trouble.set(None);
        let surveys = async {
            loop {
                sleep(SURVEY_EVERY).await;
                let rewinds = self.rewinds.count();
                if let Err(error) = self.survey(connections).await {
                    return error;
                }
                self.interruptions.update(|count| count + self.rewinds.count() - rewinds);
            }
        };
        let failures = async {
            loop {
                match self.trouble.take() {
                    Some(error) => return error,
                    None => self.wake.notified().await,
                }
            }
        };
        tokio::select! {
            biased;
            error = failures => error,
            error = surveys => error,
        }
    }
}

/// A server that answers "out of memory" or "loading" is still the right server.
fn needs_reconnect(error: &RedisError) -> bool {
    error.code().is_none() || error.kind() == ErrorKind::Server(ServerErrorKind::ReadOnly)
}
