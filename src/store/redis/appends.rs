//! Sends all the appends that are ready together. Those that arrive while a call is out, or before
//! the pacer's next tick, make up the next one.

use std::{cell::RefCell, rc::Rc, time::Duration};

use foldhash::HashMap;
use futures_util::future::join_all;
use redis::{cluster_routing::Slot, from_redis_value};
use tokio::{
    sync::{Notify, oneshot},
    time::Instant,
};

use super::{link::Link, scripts::Call};
use crate::store::{Result, Splice};

/// Keeps one script short enough not to delay Redis's other clients.
const MAX_BATCH: usize = 256;

/// The numbers, from 1, of a call's splices that did not find their end. `None` if nothing was run, since their slot
/// is moving and they are on two servers.
type Refused = Option<Vec<usize>>;

struct Append {
    splice: Splice,
    answer: oneshot::Sender<Result<bool>>,
    since: Instant,
}

pub struct Appends {
    link: Rc<Link>,
    /// With its colon.
    prefix: String,
    waiting: RefCell<Vec<Append>>,
    ready: Notify,
}

impl Appends {
    pub fn new(link: Rc<Link>, prefix: String) -> Self {
        Self { link, prefix, waiting: RefCell::default(), ready: Notify::new() }
    }

    pub fn push(&self, splice: Splice) -> oneshot::Receiver<Result<bool>> {
        let (answer, answered) = oneshot::channel();
        self.waiting.borrow_mut().push(Append { splice, answer, since: Instant::now() });
        self.link.pacer.add();
        self.ready.notify_one();
        answered
    }

    /// Runs for as long as the store is open.
    pub async fn flush(self: Rc<Self>) {
        loop {
            while self.waiting.borrow().is_empty() {
                self.ready.notified().await;
            }
            if self.waiting.borrow().len() < MAX_BATCH {
                self.link.pacer.wait().await;
            }
            let count = self.waiting.borrow().len().min(MAX_BATCH);
            let batch = self.waiting.borrow_mut().drain(..count).collect();
            if self.link.has_slots() {
                // A script may touch only one slot, and a shard that hangs must not hold up the others.
                by_slot(batch).for_each(|batch| drop(actix::spawn(self.clone().send(batch))));
            } else {
                self.clone().send(batch).await;
            }
        }
    }

    async fn send(self: Rc<Self>, batch: Vec<Append>) {
        let (now, mut splices, mut answers) =
            (Instant::now(), Vec::with_capacity(batch.len()), Vec::with_capacity(batch.len()));
        for Append { splice, answer, since } in batch {
            // What waited behind a call that timed out has no time left for its own.
            if now - since < self.link.timeout {
                splices.push(splice);
                answers.push(answer);
            } else {
                answer.send(Err(self.link.unavailable(&"it is too slow"))).ok();
            }
        }
        if splices.is_empty() {
            return;
        }
        let outcome = self.call(&splices).await;
        if let Ok(None) = outcome {
            let send_alone = async |(splice, answer): (Splice, oneshot::Sender<_>)| {
                answer.send(outcome_of(&self.call(&[splice]).await, 1)).ok();
            };
            join_all(splices.into_iter().zip(answers).map(send_alone)).await;
            return;
        }
        for (answer, number) in answers.into_iter().zip(1..) {
            answer.send(outcome_of(&outcome, number)).ok();
        }
    }

    async fn call(&self, splices: &[Splice]) -> Result<Refused> {
        let Self { link, prefix, .. } = self;
        link.run(Duration::ZERO, async |connections| {
            let send = async |command| connections.call(&command).await;
            Ok(from_redis_value(Call::Splices(splices).send(prefix, &link.quirks, send).await?)?)
        })
        .await
    }
}

fn by_slot(batch: Vec<Append>) -> impl Iterator<Item = Vec<Append>> {
    let mut slots = HashMap::<_, Vec<_>>::default();
    for append in batch {
        slots.entry(Slot::for_key(&append.splice.key.0)).or_default().push(append);
    }
    slots.into_values()
}

fn outcome_of(outcome: &Result<Refused>, number: usize) -> Result<bool> {
    let refused = outcome.as_ref().map_err(Clone::clone)?;
    Ok(refused.as_ref().is_some_and(|refused| !refused.contains(&number)))
}
