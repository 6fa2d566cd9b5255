//! Keeps a session open: gives every call a deadline, fails fast while Redis is away, and finds the
//! primary again after any doubt.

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
    session::{CONNECT_TIMEOUT, Session},
    target::{Target, Topology},
};
use crate::{
    settings,
    store::{Result, StoreError},
};

const SURVEY_EVERY: Duration = Duration::from_secs(1);
/// One missed survey may be this node's own stall, which is not worth everybody's new countdown.
const SILENCES_OF_AN_OUTAGE: u32 = 2;
const RETRY_AFTER: Duration = Duration::from_millis(200);

pub struct Link {
    pub target: Target,
    pub timeout: Duration,
    pool_size: usize,
    /// The session, or why there is none.
    current: RefCell<Result<Rc<Session>, String>>,
    interruptions: Cell<u64>,
    doubted: Cell<bool>,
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
            doubted: Cell::new(false),
            wake: Notify::new(),
            attempted: Notify::new(),
        }
    }

    pub fn interruptions(&self) -> u64 {
        self.interruptions.get()
    }

    pub fn session(&self) -> Result<Rc<Session>> {
        self.current.borrow().as_ref().cloned().map_err(|cause| self.unavailable(cause))
    }

    pub async fn reach(&self) -> Result<()> {
        if self.current.borrow().is_err() {
            self.attempted.notified().await;
        }
        self.session().map(drop)
    }

    pub fn unavailable(&self, cause: &dyn std::fmt::Display) -> StoreError {
        StoreError::Unavailable(format!("cannot use Redis at {}: {cause}", self.target))
    }

    /// Runs `call` on the session, within the timeout and `longer`.
    pub async fn run<T>(
        &self,
        longer: Duration,
        call: impl AsyncFnOnce(&Session) -> RedisResult<T>,
    ) -> Result<T> {
        let session = self.session()?;
        within(self.timeout + longer, call(&session)).await.map_err(|error| {
            self.interruptions.set(self.interruptions.get() + 1);
            if needs_new_session(&error) && self.session().is_ok_and(|current| Rc::ptr_eq(&current, &session))
            {
                self.doubt(&error);
            }
            self.unavailable(&error)
        })
    }

    fn doubt(&self, error: &RedisError) {
        // A cluster's other shards go on serving through the old session.
        if self.target.topology != Topology::Cluster {
            *self.current.borrow_mut() = Err(error.to_string());
        }
        self.doubted.set(true);
        self.wake.notify_one();
    }

    /// Runs for as long as the store is open.
    pub async fn maintain(self: Rc<Self>) {
        let mut advised = false;
        loop {
            let connecting = Session::connect(&self.target, self.pool_size, self.timeout);
            let outcome = within(2 * CONNECT_TIMEOUT, connecting).await.map(Rc::new);
            if let (Ok(session), false) = (&outcome, advised) {
                advised = timeout(self.timeout, advice::warn_of_risks(session)).await.is_ok();
            }
            if outcome.is_ok() || self.current.borrow().is_err() {
                *self.current.borrow_mut() = outcome.as_ref().cloned().map_err(RedisError::to_string);
            }
            self.attempted.notify_waiters();
            match outcome {
                Ok(session) => self.watch(&session).await,
                Err(_) => sleep(RETRY_AFTER).await,
            }
        }
    }

    /// Returns when the session should be replaced.
    async fn watch(&self, session: &Session) {
        self.doubted.set(false);
        let holders = || session.primaries().into_iter().map(|primary| primary.address).collect::<Vec<_>>();
        let surveys = async {
            let mut silences = 0;
            loop {
                silences = if session.is_whole() { 0 } else { silences + 1 };
                sleep(SURVEY_EVERY).await;
                let before = holders();
                let survey = within(self.timeout + 2 * CONNECT_TIMEOUT, session.survey(&self.target));
                if let Err(error) = survey.await {
                    return self.doubt(&error);
                }
                // A shard may have failed over, or been away, while this node had no call to make on it.
                if holders() != before || silences >= SILENCES_OF_AN_OUTAGE && session.is_whole() {
                    self.interruptions.set(self.interruptions.get() + 1);
                }
            }
        };
        let doubts = async {
            while !self.doubted.get() {
                self.wake.notified().await;
            }
        };
        tokio::select! {
            () = surveys => {}
            () = doubts => {}
        }
        self.interruptions.set(self.interruptions.get() + 1);
        if self.target.topology == Topology::Cluster {
            sleep(RETRY_AFTER).await;
        }
    }
}

pub async fn within<T>(limit: Duration, call: impl Future<Output = RedisResult<T>>) -> RedisResult<T> {
    timeout(limit, call)
        .await
        .unwrap_or_else(|_| Err(std::io::Error::from(std::io::ErrorKind::TimedOut).into()))
}

/// A server that answers "out of memory" or "loading" is still the right server.
fn needs_new_session(error: &RedisError) -> bool {
    error.code().is_none() || error.kind() == ErrorKind::Server(ServerErrorKind::ReadOnly)
}
