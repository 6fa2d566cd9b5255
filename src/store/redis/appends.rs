//! Sends all the appends that are ready together. Those that arrive while a call is out, or before
//! the timer's next tick, make up the next one, so batches grow with load.

use std::{cell::RefCell, rc::Rc, time::Duration};

use redis::from_redis_value;
use tokio::{
    sync::{Notify, oneshot},
    time::Instant,
};

use super::{link::Link, scripts::Call};
use crate::store::{BatchTimer, Result, Splice};

/// Keeps one script short enough not to delay Redis's other clients.
const MAX_BATCH: usize = 256;

struct Append {
    splice: Splice,
    answer: oneshot::Sender<Result<bool>>,
    since: Instant,
}

#[derive(Default)]
pub struct Appends {
    waiting: RefCell<Vec<Append>>,
    ready: Notify,
}

impl Appends {
    pub fn push(&self, splice: Splice) -> oneshot::Receiver<Result<bool>> {
        let (answer, answered) = oneshot::channel();
        self.waiting.borrow_mut().push(Append { splice, answer, since: Instant::now() });
        self.ready.notify_one();
        answered
    }

    /// Runs for as long as the store is open.
    pub async fn flush(self: Rc<Self>, link: Rc<Link>, prefix: Rc<str>, timer: BatchTimer) {
        loop {
            while self.waiting.borrow().is_empty() {
                self.ready.notified().await;
            }
            let (began, carried) = (Instant::now(), self.waiting.borrow().len().min(MAX_BATCH));
            let batch: Vec<_> = self.waiting.borrow_mut().drain(..carried).collect();
            if link.is_cluster() || link.quirks.has_slots.is_known() {
                // A script may touch only one slot, and a shard that hangs must not hold up the others.
                for append in batch {
                    actix::spawn(send(link.clone(), prefix.clone(), vec![append]));
                }
            } else {
                send(link.clone(), prefix.clone(), batch).await;
            }
            if carried < MAX_BATCH {
                timer.wait(began, carried).await;
            }
        }
    }
}

async fn send(link: Rc<Link>, prefix: Rc<str>, batch: Vec<Append>) {
    // What waited behind a call that timed out has no time left for its own.
    let (batch, late): (Vec<_>, Vec<_>) =
        batch.into_iter().partition(|append| append.since.elapsed() < link.timeout);
    for append in late {
        append.answer.send(Err(link.unavailable(&"it is too slow"))).ok();
    }
    if batch.is_empty() {
        return;
    }
    let (splices, answers): (Vec<_>, Vec<_>) =
        batch.into_iter().map(|append| (append.splice, append.answer)).unzip();
    let outcome: Result<Vec<bool>> = link
        .run(Duration::ZERO, async |connections| {
            let send = async |command| connections.call(&command).await;
            Ok(from_redis_value(Call::Splices(&splices).send(&prefix, &link.quirks, send).await?)?)
        })
        .await;
    for (i, answer) in answers.into_iter().enumerate() {
        answer.send(outcome.as_ref().map(|done| done.get(i) == Some(&true)).map_err(Clone::clone)).ok();
    }
}
