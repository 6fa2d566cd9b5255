//! Turns at the store for the routes that anybody may read, so that a crowd waits here, and not on the
//! store's connection in front of actions and the lease.

use std::{ops::Deref, sync::Arc, time::Duration};

use actix_web::{FromRequest, HttpRequest, dev::Payload};
use futures_util::future::LocalBoxFuture;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::{Node, caller::network};
use crate::{
    accounts::{FairLimiter, Slot},
    metrics::Limit,
    protocol::Refusal,
    settings::Limits,
};

/// How many records one request asks the store for at a time.
pub const READ_AHEAD: usize = 10;

pub struct Turns {
    reading: Arc<Semaphore>,
    /// Of those who read and those who wait.
    line: FairLimiter,
}

impl Turns {
    pub fn new(limits: &Limits) -> Self {
        let line = FairLimiter::new(limits.reads + limits.reads_waiting, limits.per_ip);
        Self { reading: Arc::new(Semaphore::new(limits.reads)), line }
    }
}

/// The services, for a request whose turn has come.
pub struct Reader {
    node: Node,
    _place: Slot,
    _turn: OwnedSemaphorePermit,
}

impl Deref for Reader {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.node
    }
}

impl FromRequest for Reader {
    type Error = Refusal;
    type Future = LocalBoxFuture<'static, Result<Self, Refusal>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        let request = request.clone();
        Box::pin(async move {
            let node = Node::of(&request)?;
            let turns: &Turns = request.app_data().expect("the public listener is given the turns");
            let place = turns.line.try_acquire(Some(network(&request))).ok_or_else(|| {
                let message = "Too many requests are waiting. Try again in a moment.";
                Refusal::limited(Limit::Reads, message, Duration::from_secs(1))
            })?;
            let turn = turns.reading.clone().acquire_owned().await.map_err(|_| Refusal::unavailable())?;
            Ok(Self { node, _place: place, _turn: turn })
        })
    }
}
