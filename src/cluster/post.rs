//! Messages between nodes. The bus may drop any parcel, so parcels are numbered for each pair of
//! nodes, and an empty one each second shows up even the loss of the last.
//!
//! A parcel is JSON Lines: a header, then the messages that were ready together.

use std::{cell::RefCell, rc::Rc, time::Duration};

use foldhash::HashMap;
use futures_util::{StreamExt, stream::LocalBoxStream};
use serde::{Deserialize, Serialize};
use tokio::{
    sync::Notify,
    time::{Instant, MissedTickBehavior, interval, sleep},
};

use super::{Cluster, NodeMessage};
use crate::{metrics::METRICS, model::NodeId};

const HEARTBEAT: Duration = Duration::from_secs(1);
/// The inbox is checked twice a heartbeat, and given up after this many silent checks.
const MOST_SILENT_CHECKS: u32 = 4;
const RETRY_AFTER: Duration = Duration::from_millis(200);
/// Past this, what waits for a node is dropped, and that node sees a gap.
const MOST_WAITING_BYTES: usize = 4 << 20;

#[derive(Serialize, Deserialize)]
struct Header {
    from: NodeId,
    number: u64,
}

#[derive(Default)]
struct Outbox {
    last_number: u64,
    waiting: Vec<u8>,
    /// How many messages `waiting` holds.
    messages: usize,
    sending: bool,
}

#[derive(Default)]
pub(super) struct Post {
    outboxes: RefCell<HashMap<NodeId, Outbox>>,
    last_heard: RefCell<HashMap<NodeId, u64>>,
    sent: Notify,
}

fn write_line(bytes: &mut Vec<u8>, value: &impl Serialize) {
    serde_json::to_writer(&mut *bytes, value).expect("messages have only string keys");
    bytes.push(b'\n');
}

impl Cluster {
    /// With no message, this is a heartbeat.
    pub(super) fn post(self: &Rc<Self>, to: NodeId, message: Option<&NodeMessage>) {
        let mut outboxes = self.post.outboxes.borrow_mut();
        let outbox = outboxes.entry(to).or_default();
        if outbox.waiting.len() > MOST_WAITING_BYTES {
            outbox.waiting.clear();
            outbox.messages = 0;
            outbox.last_number += 1;
        }
        if let Some(message) = message {
            write_line(&mut outbox.waiting, message);
            outbox.messages += 1;
        }
        if !std::mem::replace(&mut outbox.sending, true) {
            actix::spawn(self.clone().empty_outbox(to));
        }
    }

    /// Skips a number, so that the node reads the store again.
    pub(super) fn leave_gap(&self, to: NodeId) {
        self.post.outboxes.borrow_mut().entry(to).or_default().last_number += 1;
    }

    /// One parcel is under way at a time, which keeps them in order.
    async fn empty_outbox(self: Rc<Self>, to: NodeId) {
        let mut is_first = true;
        while let Some((parcel, messages)) = self.next_parcel(to, std::mem::take(&mut is_first)) {
            let began = Instant::now();
            if self.store.bus().publish(to, parcel).await.is_err() {
                METRICS.store_errors.with_label_values(&["publish"]).inc();
            }
            self.store.beat.wait(began, messages).await;
        }
        self.post.sent.notify_waiters();
    }

    fn next_parcel(&self, to: NodeId, even_if_empty: bool) -> Option<(Vec<u8>, usize)> {
        let mut outboxes = self.post.outboxes.borrow_mut();
        let outbox = outboxes.get_mut(&to)?;
        outbox.sending = even_if_empty || !outbox.waiting.is_empty();
        outbox.sending.then(|| {
            outbox.last_number += 1;
            let mut parcel = Vec::with_capacity(64 + outbox.waiting.len());
            write_line(&mut parcel, &Header { from: self.id, number: outbox.last_number });
            parcel.append(&mut outbox.waiting);
            (parcel, std::mem::take(&mut outbox.messages))
        })
    }

    /// Waits until nothing is left to send.
    pub(super) async fn flushed(&self) {
        while self.post.outboxes.borrow().values().any(|outbox| outbox.sending) {
            self.post.sent.notified().await;
        }
    }

    /// Ourselves included: hearing our own proves that the inbox is alive.
    pub(super) async fn send_heartbeats(self: Rc<Self>) {
        loop {
            self.post.outboxes.borrow_mut().retain(|&node, outbox| outbox.sending || self.is_listed(node));
            self.living().into_iter().filter(|&node| node != self.id).for_each(|node| self.post(node, None));
            self.post(self.id, None);
            sleep(HEARTBEAT).await;
        }
    }

    pub(super) async fn listen(self: Rc<Self>, mut inbox: LocalBoxStream<'static, Vec<u8>>) {
        loop {
            self.read_until_silent(inbox).await;
            tracing::warn!("the inbox went silent; subscribing again");
            inbox = loop {
                sleep(RETRY_AFTER).await;
                if let Ok(inbox) = self.store.bus().subscribe(self.id).await {
                    break inbox;
                }
            };
            self.note_gap();
        }
    }

    async fn read_until_silent(&self, mut inbox: LocalBoxStream<'static, Vec<u8>>) {
        let (mut checks, mut silent) = (interval(HEARTBEAT / 2), 0);
        checks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        while silent <= MOST_SILENT_CHECKS {
            tokio::select! {
                biased;
                parcel = inbox.next() => {
                    let Some(parcel) = parcel else { return };
                    silent = 0;
                    self.open(&parcel);
                }
                _ = checks.tick() => silent += 1,
            }
        }
    }

    fn open(&self, parcel: &[u8]) {
        let mut lines = str::from_utf8(parcel).unwrap_or_default().lines();
        let Some(Header { from, number }) = lines.next().and_then(|line| serde_json::from_str(line).ok())
        else {
            return tracing::debug!("ignored a parcel without a header");
        };
        let before = self.post.last_heard.borrow_mut().insert(from, number);
        if before.is_none() {
            self.post.last_heard.borrow_mut().retain(|&node, _| node == from || self.is_listed(node));
        }
        if number.wrapping_sub(before.unwrap_or(0)) != 1 {
            self.note_gap();
        }
        for line in lines {
            match serde_json::from_str(line) {
                Ok(message) => self.receive(from, message),
                Err(error) => {
                    tracing::debug!(%from, %error, "ignored a message that this release does not know")
                }
            }
        }
    }

    fn note_gap(&self) {
        METRICS.bus_gaps.inc();
        self.disturb();
    }
}
