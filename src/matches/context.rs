//! What all of a node's match actors share.

use std::{cell::Cell, rc::Rc};

use crate::{
    cluster::{Clock, ClusterParts, Health, Membership, Messenger, Tracker},
    store::{Priority, Store},
};

pub struct MatchContext {
    pub store: Store,
    pub clock: Rc<Clock>,
    pub health: Rc<Health>,
    pub membership: Rc<Membership>,
    pub messenger: Rc<Messenger>,
    pub tracker: Rc<Tracker>,
    /// The node is about to close its sockets and exit.
    pub is_closing: Cell<bool>,
}

impl MatchContext {
    pub fn new(cluster: &ClusterParts) -> Self {
        Self {
            store: cluster.store.clone(),
            clock: cluster.clock.clone(),
            health: cluster.health.clone(),
            membership: cluster.membership.clone(),
            messenger: cluster.messenger.clone(),
            tracker: cluster.tracker.clone(),
            is_closing: Cell::new(false),
        }
    }

    /// No countdown ends while a fault may be under way, while this node is closing sockets, or while
    /// players who have come back may still wait to be recorded.
    pub fn may_forfeit(&self) -> bool {
        !self.is_closing.get()
            && self.membership.all_look_healthy()
            && !self.store.has_backlog(Priority::Presence)
    }
}
