//! Wires this folder's types together. Only the node keeps all of them: a constructor that takes
//! [`ClusterParts`], because it needs several, copies out the ones that its type uses.

use std::{rc::Rc, time::Duration};

use tokio::sync::mpsc;

use super::{
    Clock, Health, Inbox, Load, Membership, Messenger, NoticeBoard, Tracker, inbox::Listener,
    lease::LeaseKeeper, messenger::InboxSender,
};
use crate::{
    model::NodeId,
    store::{Lease, Result, Store},
    supervisor::Supervisor,
};

pub struct ClusterParts {
    pub store: Store,
    pub clock: Rc<Clock>,
    pub health: Rc<Health>,
    pub membership: Rc<Membership>,
    pub messenger: Rc<Messenger>,
    pub tracker: Rc<Tracker>,
    pub notices: Rc<NoticeBoard>,
    pub lease: Rc<LeaseKeeper>,
    pub supervisor: Supervisor,
    inbox: InboxSender,
}

impl ClusterParts {
    /// `about` is what the node's lease says about it. The caller handles what comes into the inbox.
    pub fn new(store: Store, lease: Duration, about: Lease, supervisor: Supervisor) -> (Self, Inbox) {
        let (inbox, messages) = mpsc::unbounded_channel();
        let (clock, health) = (Rc::new(Clock::default()), Rc::new(Health::new(store.clone(), lease)));
        let membership =
            Rc::new(Membership::new(NodeId::random(), store.clone(), clock.clone(), health.clone()));
        let messenger =
            Rc::new(Messenger::new(store.clone(), membership.clone(), supervisor.clone(), inbox.clone()));
        let tracker = Rc::new(Tracker::new(store.clone(), membership.clone(), messenger.clone()));
        let notices =
            Rc::new(NoticeBoard::new(store.clone(), health.clone(), membership.clone(), messenger.clone()));
        let lease =
            LeaseKeeper::new(store.clone(), clock.clone(), health.clone(), membership.clone(), lease, about);
        let lease = Rc::new(lease);
        (
            Self { store, clock, health, membership, messenger, tracker, notices, lease, supervisor, inbox },
            messages,
        )
    }

    /// Subscribes, and only then takes a lease, so that no message to this node is missed. Each renewal
    /// of the lease publishes what `measure` returns.
    pub async fn join(&self, measure: impl Fn() -> Load + 'static) -> Result<()> {
        let listener = Listener {
            node: self.membership.id(),
            store: self.store.clone(),
            health: self.health.clone(),
            messenger: self.messenger.clone(),
            inbox: self.inbox.clone(),
        };
        let batches = listener.subscribe().await?;
        self.lease.take().await?;
        self.supervisor.spawn("lease", self.lease.clone().keep_renewing(measure));
        self.supervisor.spawn("inbox", listener.run(batches));
        self.supervisor.spawn("heartbeats", self.messenger.clone().send_heartbeats());
        self.supervisor.spawn("late refreshes", self.tracker.clone().keep_refreshing());
        Ok(())
    }

    /// Sends what is still waiting, and gives up the lease.
    pub async fn leave(&self) -> Result<()> {
        self.messenger.flushed().await;
        self.lease.give_up().await
    }
}
