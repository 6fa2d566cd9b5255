//! Bounds the store calls of the routes that anybody may read. In a surge those requests wait here, and
//! not on the store's connection, in front of actions and the lease.

use std::{sync::Arc, time::Duration};

use actix_web::{FromRequest, HttpRequest, dev::Payload};
use futures_util::future::{LocalBoxFuture, OptionFuture};
use tokio::{
    sync::{Mutex, OwnedSemaphorePermit, Semaphore},
    time::{Instant, sleep, sleep_until},
};

use super::{caller::network, costs::Costs, service::settings};
use crate::{
    accounts::{FairLimiter, Slot},
    metrics::Limit,
    protocol::Refusal,
    settings::{FromLimits, Limits},
};

/// How many records one request asks the store for at a time.
pub const READ_AHEAD: usize = 10;
/// Between the starts of costly requests on the embedded store. Its reads run on the event loop without yielding, so
/// a burst of pages would all go in front of the next action.
const EMBEDDED_GAP: Duration = Duration::from_millis(2);

pub struct ReadPermits {
    running: Arc<Semaphore>,
    running_or_waiting: FairLimiter,
    next_start: Arc<Mutex<Instant>>,
}

impl ReadPermits {
    pub fn new(limits: &Limits) -> Self {
        let running_or_waiting = FairLimiter::new(limits.reads + limits.reads_waiting, limits.per_ip);
        Self {
            running: Arc::new(Semaphore::new(limits.reads)),
            running_or_waiting,
            next_start: Arc::new(Mutex::new(Instant::now())),
        }
    }
}

/// A handler that takes one runs only while it holds it.
pub struct ReadPermit {
    _slot: Slot,
    running: OwnedSemaphorePermit,
    next_start: Arc<Mutex<Instant>>,
    request: HttpRequest,
}

impl ReadPermit {
    /// Pays for costly work before it is done. If that must wait, cheaper requests run meanwhile.
    pub async fn pay(mut self, units: u64) -> Result<Self, Refusal> {
        if units == 0 {
            return Ok(self);
        }
        let wait = Costs::of(&self.request).reserve(network(&self.request), units)?;
        let is_embedded = settings(&self.request).store.redis_url.is_none();
        if wait.is_some() || is_embedded {
            let semaphore = self.running.semaphore().clone();
            drop(self.running);
            OptionFuture::from(wait.map(sleep)).await;
            if is_embedded {
                let mut next_start = self.next_start.lock().await;
                sleep_until(*next_start).await;
                *next_start = Instant::now() + EMBEDDED_GAP;
            }
            self.running = semaphore.acquire_owned().await.map_err(|_| Refusal::unavailable())?;
        }
        Ok(self)
    }

    /// Pays for work whose cost was not known before.
    pub fn pay_afterwards(self, units: u64) {
        Costs::of(&self.request).charge(network(&self.request), units);
    }
}

impl FromRequest for ReadPermit {
    type Error = Refusal;
    type Future = LocalBoxFuture<'static, Result<Self, Refusal>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        let request = request.clone();
        Box::pin(async move {
            Costs::of(&request).admit(network(&request))?;
            let permits = request.app_data::<FromLimits<ReadPermits>>();
            let permits = permits.expect("the public listener is given the permits").get();
            let slot = permits.running_or_waiting.try_acquire(Some(network(&request))).ok_or_else(|| {
                let message = "Too many requests are waiting. Try again in a moment.";
                Refusal::limited(Limit::Reads, message, Duration::from_secs(1))
            })?;
            let running =
                permits.running.clone().acquire_owned().await.map_err(|_| Refusal::unavailable())?;
            Ok(Self { _slot: slot, running, next_start: permits.next_start.clone(), request })
        })
    }
}
