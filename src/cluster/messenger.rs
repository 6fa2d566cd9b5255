//! Sends messages to any node, this one included. Delivery is in order, and any message may be lost.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    time::Duration,
};

use foldhash::HashMap;
use tokio::{
    sync::{Notify, oneshot},
    time::{Instant, sleep, timeout},
};

use super::{
    Membership, NodeMessage,
    batch::BatchBuilder,
    inbox::{HEARTBEAT, InboxSender},
};
use crate::{metrics::METRICS, model::NodeId, store::Store, supervisor::Supervisor};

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
    waiting: BatchBuilder,
    is_sending: bool,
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

    /// With no message, this is a heartbeat.
    fn enqueue(self: &Rc<Self>, to: NodeId, message: Option<&NodeMessage>) {
        let mut outboxes = self.outboxes.borrow_mut();
        let outbox = outboxes.entry(to).or_default();
        if let Some(message) = message {
            outbox.waiting.push(message);
        }
        if !std::mem::replace(&mut outbox.is_sending, true) {
            self.supervisor.spawn_finite("outbox", self.clone().empty_outbox(to));
        }
    }

    /// One batch is under way at a time, which keeps them in order.
    async fn empty_outbox(self: Rc<Self>, to: NodeId) {
        let mut is_first = true;
        while let Some((batch, messages)) = self.next_batch(to, std::mem::take(&mut is_first)) {
            let began = Instant::now();
            if self.store.bus().publish(to, batch).await.is_err() {
                METRICS.store_errors.with_label_values(&["publish"]).inc();
            }
            self.store.beat.wait(began, messages).await;
        }
        self.emptied.notify_waiters();
    }

    fn next_batch(&self, to: NodeId, even_if_empty: bool) -> Option<(Vec<u8>, usize)> {
        let mut outboxes = self.outboxes.borrow_mut();
        let outbox = outboxes.get_mut(&to)?;
        // A node was sent nothing while we took it for dead, and may not know that we did.
        let rejoins = self.membership.rejoins(to);
        if std::mem::replace(&mut outbox.rejoins, rejoins) < rejoins {
            outbox.waiting.skip_number();
        }
        outbox.is_sending = even_if_empty || !outbox.waiting.is_empty();
        outbox.is_sending.then(|| outbox.waiting.take(self.membership.id()))
    }

    /// Waits until nothing is left to send.
    pub(super) async fn flushed(&self) {
        while self.outboxes.borrow().values().any(|outbox| outbox.is_sending) {
            self.emptied.notified().await;
        }
    }

    /// This node gets one too, over the bus, which proves that its subscription works.
    pub(super) async fn send_heartbeats(self: Rc<Self>) {
        let (membership, own) = (&self.membership, self.membership.id());
        loop {
            self.outboxes
                .borrow_mut()
                .retain(|&node, outbox| outbox.is_sending || membership.is_listed(node));
            for node in membership.living().into_iter().filter(|&node| node != own).chain([own]) {
                self.enqueue(node, None);
            }
            sleep(HEARTBEAT).await;
        }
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
        let mut send_and_read_number = async || {
            node.messenger.send(OTHER, NodeMessage::Queued);
            batch::decode(&batches.next().await.unwrap()).unwrap().0.number
        };
        node.put_lease(OTHER, Lease::default()).await;
        assert_eq!(send_and_read_number().await, 1);
        node.put_lease(OTHER, node.good_lease()).await;
        assert_eq!(send_and_read_number().await, 3);
    }
}
