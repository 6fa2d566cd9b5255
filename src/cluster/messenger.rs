//! Sends messages to any node, this one included. Delivery is in order, and any message may be lost.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    time::Duration,
};

use foldhash::HashMap;
use tokio::{
    sync::{Notify, mpsc, oneshot},
    time::{Instant, sleep, timeout},
};

use super::{Membership, NodeMessage, batch::Header, exchange::Exchange};
use crate::{metrics::METRICS, model::NodeId, retry::Backoff, store::Store, supervisor::Supervisor};

/// How often a node sends itself a batch, and another node one if a receipt is due between them.
pub const HEARTBEAT: Duration = Duration::from_secs(1);
/// A node may be heard from before its lease is read, so one without a lease is kept this many heartbeats.
const MAX_UNLISTED_HEARTBEATS: u32 = 10;
/// A batch that has been under way for this long is held up by the store.
const HELD_UP_AFTER: Duration = Duration::from_millis(250);

/// Each message with its sender, which may be this node, in the order of arrival.
pub type Inbox = mpsc::UnboundedReceiver<(NodeId, NodeMessage)>;
pub type InboxSender = mpsc::UnboundedSender<(NodeId, NodeMessage)>;

pub struct Messenger {
    store: Store,
    membership: Rc<Membership>,
    supervisor: Supervisor,
    own_inbox: InboxSender,
    outboxes: RefCell<HashMap<NodeId, Outbox>>,
    emptied: Notify,
    awaiting_reply: RefCell<HashMap<u64, oneshot::Sender<bool>>>,
    last_question: Cell<u64>,
}

#[derive(Default)]
struct Outbox {
    exchange: Exchange,
    /// When the batch that is under way, or waits for the store, was begun.
    sending_since: Option<Instant>,
    unlisted_heartbeats: u32,
    /// The receiver's count of rejoins when we last forced a gap on it.
    rejoins: u64,
}

impl Messenger {
    pub(super) fn new(
        store: Store,
        membership: Rc<Membership>,
        supervisor: Supervisor,
        own_inbox: InboxSender,
    ) -> Self {
        Self {
            store,
            membership,
            supervisor,
            own_inbox,
            outboxes: RefCell::default(),
            emptied: Notify::new(),
            awaiting_reply: RefCell::default(),
            last_question: Cell::new(0),
        }
    }

    /// A message to this node goes straight into its inbox, and is handled after the caller yields.
    pub fn send(self: &Rc<Self>, to: NodeId, message: NodeMessage) {
        if to == self.membership.id() {
            self.own_inbox.send((to, message)).ok();
        } else {
            self.enqueue(to, Some(&message));
        }
    }

    /// Sends a message that is answered by `Reply`. `None` if no reply came in time.
    pub async fn ask(
        self: &Rc<Self>,
        to: NodeId,
        within: Duration,
        question: impl FnOnce(u64) -> NodeMessage,
    ) -> Option<bool> {
        let (id, (asker, reply)) = (self.last_question.get() + 1, oneshot::channel());
        self.last_question.set(id);
        self.awaiting_reply.borrow_mut().insert(id, asker);
        self.send(to, question(id));
        let reply = timeout(within, reply).await;
        self.awaiting_reply.borrow_mut().remove(&id);
        reply.ok()?.ok()
    }

    pub fn on_reply(&self, id: u64, yes: bool) {
        if let Some(asker) = self.awaiting_reply.borrow_mut().remove(&id) {
            asker.send(yes).ok();
        }
    }

    /// False while messages to other nodes wait for the store to come back.
    pub fn is_reachable(&self) -> bool {
        self.store.is_reachable()
    }

    /// Whether a message to this node would only wait behind others.
    pub fn is_held_up(&self, to: NodeId) -> bool {
        let sending_since = || self.outboxes.borrow().get(&to)?.sending_since;
        to != self.membership.id()
            && (!self.store.is_reachable() || sending_since().is_some_and(|at| at.elapsed() > HELD_UP_AFTER))
    }

    /// Returns whether messages were lost before this batch.
    pub(super) fn on_batch(self: &Rc<Self>, header: &Header) -> bool {
        if header.from == self.membership.id() {
            return false;
        }
        let (is_gap, has_messages) = {
            let mut outboxes = self.outboxes.borrow_mut();
            let exchange = &mut outboxes.entry(header.from).or_default().exchange;
            (exchange.receive(header), !exchange.is_empty())
        };
        if has_messages || is_gap && header.receipt.is_some() {
            self.enqueue(header.from, None);
        }
        is_gap
    }

    /// With no message, this is a heartbeat.
    fn enqueue(self: &Rc<Self>, to: NodeId, message: Option<&NodeMessage>) {
        let mut outboxes = self.outboxes.borrow_mut();
        let outbox = outboxes.entry(to).or_default();
        if let Some(message) = message {
            outbox.exchange.push(message);
            self.store.pacer().add();
        }
        if outbox.sending_since.is_none() {
            outbox.sending_since = Some(Instant::now());
            self.supervisor.spawn_finite("outbox", self.clone().empty_outbox(to));
        }
    }

    /// One batch is under way at a time, which keeps them in order.
    async fn empty_outbox(self: Rc<Self>, to: NodeId) {
        loop {
            self.store.pacer().wait().await;
            // A batch sent now would be lost for certain, and its gap would cost a repair.
            if !self.store.is_reachable() {
                let mut backoff = Backoff::default();
                while self.store.reach().await.is_err() {
                    backoff.wait().await;
                }
            }
            let Some(batch) = self.next_batch(to) else { break };
            if self.store.bus().publish(to, batch).await.is_err() {
                METRICS.store_errors.with_label_values(&["publish"]).inc();
            }
            if self.stop_if_empty(to) {
                break;
            }
        }
        self.emptied.notify_waiters();
    }

    fn next_batch(&self, to: NodeId) -> Option<Vec<u8>> {
        let mut outboxes = self.outboxes.borrow_mut();
        let outbox = outboxes.get_mut(&to)?;
        outbox.sending_since = Some(Instant::now());
        Some(outbox.exchange.take(self.membership.id()))
    }

    fn stop_if_empty(&self, to: NodeId) -> bool {
        self.outboxes.borrow_mut().get_mut(&to).is_none_or(|outbox| {
            outbox.sending_since = (!outbox.exchange.is_empty()).then(Instant::now);
            outbox.sending_since.is_none()
        })
    }

    /// Waits until nothing is left to send, or the store is away.
    pub(super) async fn flushed(&self) {
        while self.store.is_reachable()
            && self.outboxes.borrow().values().any(|outbox| outbox.sending_since.is_some())
        {
            timeout(HELD_UP_AFTER, self.emptied.notified()).await.ok();
        }
    }

    pub(super) async fn send_heartbeats(self: Rc<Self>) {
        loop {
            self.send_heartbeat();
            sleep(HEARTBEAT).await;
        }
    }

    /// To each node with which a receipt is due, and to this one, which proves that its subscription works.
    fn send_heartbeat(self: &Rc<Self>) {
        let (membership, own) = (&self.membership, self.membership.id());
        self.outboxes.borrow_mut().retain(|&node, outbox| {
            outbox.exchange.forget_heard();
            outbox.unlisted_heartbeats =
                if membership.is_listed(node) { 0 } else { outbox.unlisted_heartbeats + 1 };
            outbox.sending_since.is_some() || outbox.unlisted_heartbeats <= MAX_UNLISTED_HEARTBEATS
        });
        for node in membership.living().into_iter().filter(|&node| node != own && self.is_due(node)) {
            self.enqueue(node, None);
        }
        self.enqueue(own, None);
    }

    fn is_due(&self, node: NodeId) -> bool {
        let (mut outboxes, rejoins) = (self.outboxes.borrow_mut(), self.membership.rejoins(node));
        let outbox = outboxes.entry(node).or_default();
        // It was sent nothing while it was taken for dead, and if it is of the first release, may not know.
        if std::mem::replace(&mut outbox.rejoins, rejoins) < rejoins {
            outbox.exchange.force_gap();
        }
        outbox.exchange.is_open()
    }
}

#[cfg(test)]
mod tests {
    use futures_util::StreamExt;

    use super::*;
    use crate::{
        cluster::{batch, testing::TestNode},
        store::Lease,
    };

    const OTHER: NodeId = NodeId(1);

    #[actix_web::test]
    async fn a_question_gets_its_own_reply_or_none() {
        let mut node = TestNode::join().await;
        let (messenger, own) = (node.messenger.clone(), node.membership.id());
        let question = |id| NodeMessage::Reply { id, yes: true };
        assert_eq!(messenger.ask(own, Duration::ZERO, question).await, None);

        let replying = async {
            for yes in [false, true] {
                let (_, NodeMessage::Reply { id, .. }) = node.next_message().await else { panic!() };
                messenger.on_reply(id, yes);
            }
        };
        let (reply, ()) = tokio::join!(messenger.ask(own, Duration::from_secs(60), question), replying);
        assert_eq!(reply, Some(true), "the late reply to the first question was taken for this one's");
    }

    #[actix_web::test]
    async fn a_node_that_was_taken_for_dead_is_shown_a_gap() {
        let node = TestNode::join().await;
        let mut batches = node.store.bus().subscribe(OTHER).await.unwrap();
        node.put_lease(OTHER, Lease::default()).await;
        node.put_lease(OTHER, node.good_lease()).await;
        node.messenger.send_heartbeat();
        let header = batch::decode(&batches.next().await.unwrap()).unwrap().0;
        assert_eq!((header.number, Exchange::default().receive(&header)), (2, true));
    }
}
