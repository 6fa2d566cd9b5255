//! Stays connected to Redis: gives every call a deadline, fails fast while Redis is away, and finds the
//! primary again after any failure that may mean it has moved.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    time::Duration,
};

use redis::{ErrorKind, RedisError, RedisResult, ServerErrorKind};
use tokio::{
    sync::Notify,
    time::{sleep, timeout},
};

use super::{
    advice,
    connections::{CONNECT_TIMEOUT, Connections},
    errors::within,
    target::{Target, Topology},
};
use crate::{
    retry::Backoff,
    settings,
    store::{Result, StoreError},
};

const SURVEY_EVERY: Duration = Duration::from_secs(1);
/// One missed survey may be this node's own stall, which is no reason to restart every countdown.
const MAX_MISSED_SURVEYS: u32 = 2;

pub struct Link {
    pub target: Target,
    pub timeout: Duration,
    pool_size: usize,
    /// The connections, or why there are none.
    current: RefCell<Result<Rc<Connections>, String>>,
    interruptions: Cell<u64>,
    must_reconnect: Cell<bool>,
    wake: Notify,
    attempted: Notify,
}

impl Link {
    pub fn new(target: Target, settings: &settings::Store) -> Self {
        Self {
            target,
            timeout: Duration::from_millis(settings.timeout_ms),
            pool_size: settings.pool_size,
            current: RefCell::new(Err("not connected yet".into())),
            interruptions: Cell::new(0),
            must_reconnect: Cell::new(false),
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

    /// Runs `call` on the connections, within the timeout and `longer`.
    pub async fn run<T>(
        &self,
        longer: Duration,
        call: impl AsyncFnOnce(&Connections) -> RedisResult<T>,
    ) -> Result<T> {
        let connections = self.connections()?;
        within(self.timeout + longer, call(&connections)).await.map_err(|error| {
            self.interruptions.set(self.interruptions.get() + 1);
            if needs_reconnect(&error)
                && self.connections().is_ok_and(|current| Rc::ptr_eq(&current, &connections))
            {
                self.reconnect(&error);
            }
            self.unavailable(&error)
        })
    }

    fn reconnect(&self, error: &RedisError) {
        // A cluster's other shards go on serving through the old connections.
        if self.target.topology != Topology::Cluster {
            *self.current.borrow_mut() = Err(error.to_string());
        }
        self.must_reconnect.set(true);
        self.wake.notify_one();
    }

    /// Runs for as long as the store is open.
    pub async fn maintain(self: Rc<Self>) {
        let (mut advised, mut backoff) = (false, Backoff::default());
        loop {
            let connecting = Connections::connect(&self.target, self.pool_size, self.timeout);
            let outcome = within(2 * CONNECT_TIMEOUT, connecting).await.map(Rc::new);
            if let (Ok(connections), false) = (&outcome, advised) {
                advised = timeout(self.timeout, advice::warn_of_risks(connections)).await.is_ok();
            }
            if outcome.is_ok() || self.current.borrow().is_err() {
                *self.current.borrow_mut() = outcome.as_ref().cloned().map_err(RedisError::to_string);
            }
            self.attempted.notify_waiters();
            match outcome {
                Ok(connections) => {
                    backoff = Backoff::default();
                    self.watch(&connections).await;
                    // The old connections still serve a cluster, and one bad shard must not make this spin.
                    if self.target.topology == Topology::Cluster {
                        backoff.wait().await;
                    }
                }
                Err(_) => backoff.wait().await,
            }
        }
    }

    /// Returns when the connections should be replaced.
    async fn watch(&self, connections: &Connections) {
        self.must_reconnect.set(false);
        let holders =
            || connections.primaries().into_iter().map(|primary| primary.address).collect::<Vec<_>>();
        let surveys = async {
            let mut silences = 0;
            loop {
                silences = if connections.is_whole() { 0 } else { silences + 1 };
                sleep(SURVEY_EVERY).await;
                let before = holders();
                let survey = within(self.timeout + 2 * CONNECT_TIMEOUT, connections.survey(&self.target));
                if let Err(error) = survey.await {
                    return self.reconnect(&error);
                }
                // A shard may have failed over, or been away, while this node had no call to make on it.
                if holders() != before || silences >= MAX_MISSED_SURVEYS && connections.is_whole() {
                    self.interruptions.set(self.interruptions.get() + 1);
                }
            }
        };
        let failures = async {
            while !self.must_reconnect.get() {
                self.wake.notified().await;
            }
        };
        tokio::select! {
            () = surveys => {}
            () = failures => {}
        }
        self.interruptions.set(self.interruptions.get() + 1);
    }
}

/// A server that answers "out of memory" or "loading" is still the right server.
fn needs_reconnect(error: &RedisError) -> bool {
    error.code().is_none() || error.kind() == ErrorKind::Server(ServerErrorKind::ReadOnly)
}
