//! This node among the others: who is alive, what time it is, and getting a message to any of them.

mod clock;
mod membership;
mod message;
mod post;

use std::{
    cell::{Cell, OnceCell, RefCell},
    rc::Rc,
    time::Duration,
};

use foldhash::HashMap;
pub use message::{Answer, Command, Event, News, NodeMessage, Request, Snapshot};
use tokio::sync::{oneshot, watch};

use crate::{
    model::{NodeId, PlayerId},
    store::{Lease, Result, Store},
};

type Receiver = Box<dyn Fn(NodeId, NodeMessage)>;

pub struct Cluster {
    pub id: NodeId,
    pub store: Store,
    members: membership::Membership,
    post: post::Post,
    receiver: OnceCell<Receiver>,
    questions: RefCell<HashMap<u64, oneshot::Sender<bool>>>,
    last_question: Cell<u64>,
    disturbed: watch::Sender<()>,
}

impl Cluster {
    /// `about` is what the node's lease says about it.
    pub fn new(store: Store, lease: Duration, about: Lease) -> Rc<Self> {
        Rc::new(Self {
            id: NodeId::random(),
            store,
            members: membership::Membership::new(lease, about),
            post: post::Post::default(),
            receiver: OnceCell::new(),
            questions: RefCell::default(),
            last_question: Cell::new(0),
            disturbed: watch::Sender::new(()),
        })
    }

    /// Subscribes, and only then takes a lease, so that no message to this node is missed.
    /// `receiver` is called for each message, local ones included, and may itself send.
    pub async fn join(self: &Rc<Self>, receiver: impl Fn(NodeId, NodeMessage) + 'static) -> Result<()> {
        self.receiver.get_or_init(|| Box::new(receiver));
        let inbox = self.store.bus().subscribe(self.id).await?;
        self.take_lease().await?;
        actix::spawn(self.clone().keep_lease());
        actix::spawn(self.clone().listen(inbox));
        actix::spawn(self.clone().send_heartbeats());
        Ok(())
    }

    /// Fires when this node may have missed something: a gap on the bus, a node that died or left,
    /// or trouble with the store. Whoever listens reads the store again.
    pub fn disturbances(&self) -> watch::Receiver<()> {
        self.disturbed.subscribe()
    }

    fn disturb(&self) {
        self.disturbed.send_replace(());
    }

    /// Delivers at once to this node, and over the bus to any other.
    pub fn send(self: &Rc<Self>, to: NodeId, message: NodeMessage) {
        if to == self.id { self.receive(to, message) } else { self.post(to, Some(&message)) }
    }

    fn receive(&self, from: NodeId, message: NodeMessage) {
        if let NodeMessage::Reply { id, yes } = message {
            if let Some(asker) = self.questions.borrow_mut().remove(&id) {
                asker.send(yes).ok();
            }
        } else if let Some(receiver) = self.receiver.get() {
            receiver(from, message);
        }
    }

    /// Sends a message that is answered by `Reply`. `None` if no reply came in time.
    pub async fn ask(
        self: &Rc<Self>,
        to: NodeId,
        patience: Duration,
        question: impl FnOnce(u64) -> NodeMessage,
    ) -> Option<bool> {
        let (id, (asker, reply)) = (self.last_question.get() + 1, oneshot::channel());
        self.last_question.set(id);
        self.questions.borrow_mut().insert(id, asker);
        self.send(to, question(id));
        let reply = tokio::time::timeout(patience, reply).await;
        self.questions.borrow_mut().remove(&id);
        reply.ok()?.ok()
    }

    /// Sends to every node on which the player has a socket.
    pub async fn send_to_player(self: &Rc<Self>, player: PlayerId, message: NodeMessage) -> Result<()> {
        for node in self.nodes_of(player).await? {
            self.send(node, message.clone());
        }
        Ok(())
    }

    /// Has the player's sockets, wherever they are, catch up with the store.
    pub async fn refresh(self: &Rc<Self>, player: PlayerId) -> Result<()> {
        self.send_to_player(player, NodeMessage::Refresh { player }).await
    }
}
