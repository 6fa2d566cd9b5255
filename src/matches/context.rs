//! What all of a node's match actors share.

use std::{cell::Cell, rc::Rc};

use tokio::sync::Semaphore;

use crate::{
    cluster::{Clock, ClusterParts, Health, Membership, Messenger, Tracker},
    store::Store,
};

/// When thousands of matches end together, more settlements would queue in front of actions.
const MAX_CONCURRENT_SETTLEMENTS: usize = 64;

pub struct MatchContext {
    pub store: Store,
    pub clock: Rc<Clock>,
    pub health: Rc<Health>,
    pub membership: Rc<Membership>,
    pub messenger: Rc<Messenger>,
    pub tracker: Rc<Tracker>,
    pub settlement_permits: Semaphore,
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
            settlement_permits: Semaphore::new(MAX_CONCURRENT_SETTLEMENTS),
            is_closing: Cell::new(false),
        }
    }

    /// No countdown ends while a fault may be under way, or while this node is closing sockets.
    pub fn may_forfeit(&self) -> bool {
        !self.is_closing.get() && self.membership.all_look_healthy()
    }
}
