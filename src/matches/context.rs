//! What all of a node's match actors share.

use std::{cell::Cell, rc::Rc, time::Duration};

use super::{turn_ages::TurnAges, turn_timer::TurnRules};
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
    /// `limits.match_actions`, once a reload has replaced the one that each match started with.
    pub quick_actions: Cell<Option<u64>>,
    pub turn_rules: TurnRules,
    pub turn_ages: TurnAges,
}

impl MatchContext {
    pub fn new(cluster: &ClusterParts, turn_rules: TurnRules) -> Self {
        Self {
            store: cluster.store.clone(),
            clock: cluster.clock.clone(),
            health: cluster.health.clone(),
            membership: cluster.membership.clone(),
            messenger: cluster.messenger.clone(),
            tracker: cluster.tracker.clone(),
            is_closing: Cell::new(false),
            quick_actions: Cell::new(None),
            turn_rules,
            turn_ages: TurnAges::new(cluster, turn_rules),
        }
    }

    /// No countdown ends while a fault may be under way, or while this node is closing sockets. Nor does
    /// one while a player who came back in time may still wait in some node's line.
    pub fn may_forfeit(&self, overdue_ms: u64) -> bool {
        let may_be_waiting = || {
            Duration::from_millis(overdue_ms) < Priority::Presence.max_wait()
                && (self.store.has_backlog(Priority::Presence) || self.membership.are_arrivals_waiting())
        };
        !self.is_closing.get() && self.membership.all_look_healthy() && !may_be_waiting()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{cluster::testing::TestNode, model::NodeId, store::Lease};

    #[actix_web::test]
    async fn arrivals_that_wait_on_another_node_hold_a_forfeit_for_as_long_as_they_can_wait() {
        let node = TestNode::join().await;
        let context = MatchContext::new(&node, TurnRules::default());
        assert!(context.may_forfeit(0));
        node.put_lease(NodeId(1), Lease { arrivals_waiting: true, ..node.good_lease() }).await;
        assert_eq!([9_999, 10_000].map(|overdue_ms| context.may_forfeit(overdue_ms)), [false, true]);
    }
}
