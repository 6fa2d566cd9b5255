//! Which nodes are alive, judged by their leases, and which of them leads.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
    time::Duration,
};

use super::{Clock, Health, health::overdue_after};
use crate::{
    model::{Millis, NodeId},
    store::{Lease, Result, Store},
};

/// A roster this fresh is good enough to say that an expired lease is still expired.
const FRESH_MS: u64 = 200;

pub struct Membership {
    id: NodeId,
    store: Store,
    clock: Rc<Clock>,
    health: Rc<Health>,
    is_draining: Cell<bool>,
    roster: RefCell<Roster>,
    /// Nodes that were looked for and had no lease. Players' presence may name them for long after.
    missing: RefCell<BTreeSet<NodeId>>,
}

/// The leases as they were last read.
#[derive(Default)]
struct Roster {
    read_at: Millis,
    leases: BTreeMap<NodeId, Lease>,
    alive: BTreeSet<NodeId>,
    /// How often each listed node has come back after we took it for dead.
    rejoins: BTreeMap<NodeId, u64>,
}

impl Membership {
    pub fn new(id: NodeId, store: Store, clock: Rc<Clock>, health: Rc<Health>) -> Self {
        Self {
            id,
            store,
            clock,
            health,
            is_draining: Cell::new(false),
            roster: RefCell::default(),
            missing: RefCell::default(),
        }
    }

    /// This node.
    pub fn id(&self) -> NodeId {
        self.id
    }

    pub fn is_draining(&self) -> bool {
        self.is_draining.get()
    }

    pub(super) fn set_draining(&self) {
        self.is_draining.set(true);
    }

    /// As of the last renewal.
    pub fn is_alive(&self, node: NodeId) -> bool {
        node == self.id || self.roster.borrow().alive.contains(&node)
    }

    /// Whether the node's work may be taken from it.
    pub async fn is_dead(&self, node: NodeId) -> Result<bool> {
        self.refresh_unless_alive(&[node]).await?;
        Ok(self.health.can_judge() && !self.is_alive(node))
    }

    /// Whether the node has a lease, even an expired one.
    pub fn is_listed(&self, node: NodeId) -> bool {
        self.roster.borrow().leases.contains_key(&node)
    }

    /// Whether the node is dead, and even its expired lease is gone.
    pub(super) fn is_forgotten(&self, node: NodeId) -> bool {
        self.health.can_judge() && !self.is_alive(node) && !self.is_listed(node)
    }

    /// Every lease in the store, expired ones too.
    pub fn leases(&self) -> Vec<(NodeId, Lease)> {
        self.roster.borrow().leases.iter().map(|(&node, lease)| (node, lease.clone())).collect()
    }

    pub(super) fn living(&self) -> Vec<NodeId> {
        self.roster.borrow().alive.iter().copied().collect()
    }

    pub(super) fn rejoins(&self, node: NodeId) -> u64 {
        self.roster.borrow().rejoins.get(&node).copied().unwrap_or(0)
    }

    fn with_living<T>(&self, read: impl FnOnce(&mut dyn Iterator<Item = (&NodeId, &Lease)>) -> T) -> T {
        read(&mut self.roster.borrow().leases.iter().filter(|&(&node, _)| self.is_alive(node)))
    }

    /// The living nodes that are not draining, oldest first.
    pub fn hosts(&self) -> Vec<NodeId> {
        let takes_work =
            |&(&node, lease): &(&NodeId, &Lease)| !(lease.draining || node == self.id && self.is_draining());
        let mut hosts: Vec<_> = self.with_living(|living| {
            living.filter(takes_work).map(|(&node, lease)| (lease.started_at, node)).collect()
        });
        hosts.sort_unstable();
        hosts.into_iter().map(|(_, node)| node).collect()
    }

    /// The node that runs the matchmaker and reassigns dead nodes' matches. It is harmless if two
    /// nodes both take themselves for the leader.
    pub fn leader(&self) -> Option<NodeId> {
        self.hosts().first().copied()
    }

    pub fn is_leader(&self) -> bool {
        self.leader() == Some(self.id)
    }

    /// What every living node can do. A feature that needs them all waits until its name is here.
    pub fn shared_abilities(&self) -> BTreeSet<String> {
        self.with_living(|living| {
            let each = living.map(|(_, lease)| lease.abilities.iter().cloned().collect::<BTreeSet<_>>());
            each.reduce(|shared, abilities| &shared & &abilities).unwrap_or_default()
        })
    }

    /// Whether nothing hints at a fault: the store is steady, every shard answers, and no living node
    /// is late with its lease.
    pub fn all_look_healthy(&self) -> bool {
        let read_at = self.roster.borrow().read_at;
        let is_late = |lease: &Lease| {
            let length = Duration::from_millis(lease.expires_at.saturating_sub(lease.renewed_at));
            Duration::from_millis(read_at.saturating_sub(lease.renewed_at)) >= overdue_after(length)
        };
        self.health.is_steady()
            && self.store.backend().is_whole()
            && self.with_living(|living| living.filter(|(_, lease)| is_late(lease)).count() == 0)
    }

    /// A node that seems dead may have joined, or woken, since the last renewal.
    pub(super) async fn refresh_unless_alive(&self, nodes: &[NodeId]) -> Result<()> {
        let is_fresh = self.clock.now().saturating_sub(self.roster.borrow().read_at) < FRESH_MS;
        let is_known = |node| self.is_listed(node) || self.missing.borrow().contains(&node);
        if nodes.iter().any(|&node| !(self.is_alive(node) || is_fresh && is_known(node))) {
            self.refresh().await?;
            self.missing.borrow_mut().extend(nodes.iter().filter(|&&node| self.is_forgotten(node)));
        }
        Ok(())
    }

    /// Reads the leases again, and reports to [`Health`] any node that died, left or came back.
    pub async fn refresh(&self) -> Result<()> {
        let read_at = self.clock.now();
        let leases: BTreeMap<_, _> = self.store.leases().await?.into_iter().collect();
        let mut next = Roster { read_at, ..Roster::default() };
        let (mut died, mut came_back) = (false, false);
        for (&node, lease) in &leases {
            let was_alive = self.is_alive(node);
            let is_alive = lease.expires_at > read_at || was_alive && !self.health.can_judge();
            let is_back = is_alive && !was_alive && self.is_listed(node);
            next.alive.extend(is_alive.then_some(node));
            next.rejoins.insert(node, self.rejoins(node) + u64::from(is_back));
            came_back |= is_back;
            if was_alive && !is_alive && node != self.id {
                tracing::warn!(%node, host = lease.host, "a node's lease ran out");
                died = true;
            }
        }
        let is_anybody_gone = !self.roster.borrow().alive.is_subset(&next.alive);
        self.roster.replace(Roster { leases, ..next });
        if died {
            self.health.report_fault();
        } else if came_back || is_anybody_gone {
            self.health.report_disturbance();
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::testing::TestNode;

    const OLDER: NodeId = NodeId(1);
    const OLDEST: NodeId = NodeId(2);

    #[actix_web::test]
    async fn the_oldest_living_node_that_is_not_draining_leads() {
        let node = TestNode::join().await;
        let own = node.membership.id();
        node.put_lease(OLDER, Lease { started_at: 2, ..node.good_lease() }).await;
        node.put_lease(OLDEST, Lease { started_at: 1, ..node.good_lease() }).await;
        assert_eq!(node.membership.hosts(), [OLDEST, OLDER, own]);

        node.put_lease(OLDEST, Lease { started_at: 1, draining: true, ..node.good_lease() }).await;
        assert_eq!(node.membership.leader(), Some(OLDER));
        node.put_lease(OLDER, Lease::default()).await;
        assert!(node.membership.is_leader());
    }

    #[actix_web::test]
    async fn a_death_is_a_fault_and_leaving_is_only_a_disturbance() {
        let node = TestNode::join().await;
        let mut disturbances = node.health.disturbances();
        node.put_lease(OLDER, node.good_lease()).await;
        node.put_lease(OLDEST, node.good_lease()).await;
        assert!(!disturbances.has_changed().unwrap(), "a node that joins has missed nothing");

        node.store.drop_lease(OLDER).await.unwrap();
        node.membership.refresh().await.unwrap();
        assert_eq!((disturbances.borrow_and_update().has_changed(), node.health.faults()), (true, 0));
        node.put_lease(OLDEST, Lease::default()).await;
        assert_eq!((disturbances.has_changed().unwrap(), node.health.faults()), (true, 1));
        assert!(node.membership.is_dead(OLDEST).await.unwrap());
    }

    #[actix_web::test]
    async fn a_new_node_is_looked_for_at_once_and_a_missing_one_only_now_and_then() {
        let node = TestNode::join().await;
        assert!(node.membership.is_dead(OLDEST).await.unwrap());
        node.store.put_lease(OLDER, &node.good_lease()).await.unwrap();
        // Keeps the roster fresh, however slowly this test runs.
        node.membership.roster.borrow_mut().read_at = Millis::MAX;
        assert!(node.membership.is_dead(OLDEST).await.unwrap() && !node.membership.is_listed(OLDER));
        assert!(!node.membership.is_dead(OLDER).await.unwrap());
    }

    #[actix_web::test]
    async fn a_living_node_that_is_late_with_its_lease_does_not_look_healthy() {
        let node = TestNode::join().await;
        node.put_lease(OLDER, node.good_lease()).await;
        assert!(node.membership.all_look_healthy());
        node.put_lease(OLDER, Lease { renewed_at: 0, ..node.good_lease() }).await;
        assert!(node.membership.is_alive(OLDER) && !node.membership.all_look_healthy());
    }

    #[actix_web::test]
    async fn an_ability_is_shared_once_no_living_node_lacks_it() {
        let node = TestNode::join().await;
        let able = |names: &[&str]| Lease {
            abilities: names.iter().map(ToString::to_string).collect(),
            ..node.good_lease()
        };
        node.put_lease(node.membership.id(), able(&["archive", "nudge"])).await;
        node.put_lease(OLDER, able(&["nudge", "tournaments"])).await;
        node.put_lease(OLDEST, able(&[])).await;
        assert_eq!(node.membership.shared_abilities(), BTreeSet::new());
        node.put_lease(OLDEST, Lease::default()).await;
        assert_eq!(node.membership.shared_abilities(), ["nudge".to_owned()].into());
    }
}
