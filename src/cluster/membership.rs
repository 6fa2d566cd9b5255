//! Which nodes are alive, judged by their leases, and which of them leads.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeSet,
    rc::Rc,
    time::Duration,
};

use tokio::{sync::Mutex, time::Instant};

use super::{Clock, Disturbance, Health, roster::Roster};
use crate::{
    model::NodeId,
    protocol::{Code, Refusal},
    store::{Lease, Priority, Result, Store, StoreError, StoredLease},
};

/// A roster this fresh is good enough to say that a dead node is still dead. So this long after a node has
/// taken its lease again, no other passes it over.
pub const ROSTER_FRESH_FOR: Duration = Duration::from_millis(200);
/// The ability to acknowledge messages, and to leave word of what a death may keep from being announced.
pub(super) const RECEIPTS: &str = "receipts";
/// The ability to settle a result that is uncounted because both players left.
pub const BOTH_LEFT: &str = "both_left";
/// The ability to pass a nudge on, and to settle a result that is uncounted because a player walked away.
pub const FAIR_PLAY: &str = "fair_play";
/// The ability to keep the page's files in the store, and to serve those of other builds from there.
pub const BUILDS: &str = "builds";
/// The ability to keep timelines, to show a result as voided, and to heed a notice and its pause.
pub const MODERATION: &str = "moderation";
/// The ability to keep guests out of the queue, and to remove idle ones.
pub const GUESTS: &str = "guests";
/// The ability to read the archive, which only a node with `archive.url` has.
pub const ARCHIVE: &str = "archive";

pub struct Membership {
    id: NodeId,
    store: Store,
    clock: Rc<Clock>,
    health: Rc<Health>,
    is_draining: Cell<bool>,
    roster: RefCell<Roster>,
    /// Locked during a refresh. It holds the last one's failure, for those who waited for it.
    refreshing: Mutex<Option<(Instant, StoreError)>>,
    /// Nodes that were looked for and had no lease. Players' presence may name them for long after.
    missing: RefCell<BTreeSet<NodeId>>,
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
            refreshing: Mutex::default(),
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
        node == self.id || self.roster.borrow().entries.get(&node).is_some_and(|entry| entry.is_alive())
    }

    /// Whether the node's work may be taken from it.
    pub async fn is_dead(&self, node: NodeId) -> Result<bool> {
        self.refresh_unless_alive(&[node]).await?;
        Ok(self.health.can_judge() && !self.is_alive(node))
    }

    /// Whether the node has a lease, even an expired one.
    pub fn is_listed(&self, node: NodeId) -> bool {
        self.roster.borrow().entries.contains_key(&node)
    }

    /// Whether the node is dead, and even its expired lease is gone.
    pub(super) fn is_forgotten(&self, node: NodeId) -> bool {
        self.health.can_judge() && !self.is_alive(node) && !self.is_listed(node)
    }

    /// Every lease in the store, expired ones too.
    pub fn leases(&self) -> Vec<(NodeId, Lease)> {
        self.roster.borrow().entries.iter().map(|(&node, entry)| (node, entry.stored.lease.clone())).collect()
    }

    pub(crate) fn living(&self) -> Vec<NodeId> {
        self.with_living(|living| living.map(|(&node, _)| node).collect())
    }

    /// How often the node has come back after it was taken for dead.
    pub(crate) fn rejoins(&self, node: NodeId) -> u64 {
        self.roster.borrow().entries.get(&node).map_or(0, |entry| entry.rejoins)
    }

    fn with_living<T>(&self, read: impl FnOnce(&mut dyn Iterator<Item = (&NodeId, &Lease)>) -> T) -> T {
        let roster = self.roster.borrow();
        let living = roster.entries.iter().filter(|&(&node, _)| self.is_alive(node));
        read(&mut living.map(|(node, entry)| (node, &entry.stored.lease)))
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

    pub fn is_able(&self, node: NodeId, ability: &str) -> bool {
        let roster = self.roster.borrow();
        roster
            .entries
            .get(&node)
            .is_some_and(|entry| entry.stored.lease.abilities.iter().any(|it| it == ability))
    }

    /// Refuses an operator's request for `what`, which needs this ability of every living node.
    pub async fn require_of_all(&self, ability: &str, what: &str) -> Result<(), Refusal> {
        self.refresh().await?;
        if !self.shared_abilities().contains(ability) {
            let message = format!("{what} needs every node to run this release. Finish the deploy first.");
            return Err(Refusal::new(Code::Unavailable, message));
        }
        Ok(())
    }

    /// As [`Membership::is_leader`], among the nodes that have this ability.
    pub fn leads_in(&self, ability: &str) -> bool {
        self.hosts().into_iter().find(|&node| self.is_able(node, ability)) == Some(self.id)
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
        let roster = self.roster.borrow();
        self.health.is_steady()
            && self.store.backend().is_whole()
            && !roster.entries.iter().any(|(&node, entry)| node != self.id && roster.is_late(entry))
    }

    pub fn are_arrivals_waiting(&self) -> bool {
        self.with_living(|living| living.filter(|(_, lease)| lease.arrivals_waiting).count() > 0)
    }

    /// A node that seems dead may have joined, or woken, since the last renewal.
    pub(super) async fn refresh_unless_alive(&self, nodes: &[NodeId]) -> Result<()> {
        let is_fresh = || self.roster.borrow().read_at.is_some_and(|at| at.elapsed() < ROSTER_FRESH_FOR);
        let is_known = |node| self.is_listed(node) || self.missing.borrow().contains(&node);
        if nodes.iter().any(|&node| !(self.is_alive(node) || is_fresh() && is_known(node))) {
            // Boxed, so that this rare path does not enlarge the future of every read of presence.
            Box::pin(self.refresh()).await?;
            self.missing.borrow_mut().extend(nodes.iter().filter(|&&node| self.is_forgotten(node)));
        }
        Ok(())
    }

    /// Reads the leases again. Callers who come together share one read.
    pub async fn refresh(&self) -> Result<()> {
        let (asked, mut failure) = (Instant::now(), self.refreshing.lock().await);
        if self.roster.borrow().read_at.is_some_and(|at| at > asked) {
            return Ok(());
        }
        if let Some((_, error)) = failure.as_ref().filter(|(at, _)| *at > asked) {
            return Err(error.clone());
        }
        let outcome = Priority::Lease.run(self.read_leases()).await;
        *failure = outcome.as_ref().err().map(|error| (Instant::now(), error.clone()));
        outcome.map(drop)
    }

    /// Reads the leases, revokes those that have run out, and returns this node's own. A node is dead only
    /// once its lease is revoked, so all agree on who is, and a node that wakes finds out.
    pub(super) async fn read_leases(&self) -> Result<Option<StoredLease>> {
        loop {
            let (read_at, leases) = (Instant::now(), self.store.stored_leases().await?);
            let own = leases.iter().find(|(node, _)| *node == self.id).map(|(_, own)| own.clone());
            if self.roster.borrow().read_at.is_none_or(|at| at <= read_at) {
                let next = self.roster.borrow().next(leases, read_at, self.clock.now());
                self.report_changes(&self.roster.replace(next));
            }
            let run_out = self.run_out();
            if run_out.is_empty() {
                return Ok(own);
            }
            for (node, lease) in &run_out {
                self.store.revoke_lease(*node, lease).await?;
            }
        }
    }

    fn run_out(&self) -> Vec<(NodeId, StoredLease)> {
        let roster = self.roster.borrow();
        let others = roster.entries.iter().filter(|&(&node, _)| node != self.id && self.health.can_judge());
        let run_out = others.filter(|(_, entry)| roster.has_run_out(entry));
        run_out.map(|(&node, entry)| (node, entry.stored.clone())).collect()
    }

    fn report_changes(&self, before: &Roster) {
        for (&node, entry) in before.entries.iter().filter(|&(&node, _)| node != self.id) {
            let lease = &entry.stored.lease;
            match (entry.is_alive(), self.is_alive(node)) {
                (false, true) => self.health.report(Disturbance::Back(node)),
                (true, false) => {
                    if self.is_listed(node) {
                        tracing::warn!(%node, host = lease.host, "a node's lease ran out");
                    }
                    self.health.report(Disturbance::Gone(node));
                    if !lease.abilities.iter().any(|ability| ability == RECEIPTS) {
                        self.health.report(Disturbance::Anything);
                    }
                }
                _ => {}
            }
        }
    }

    pub(super) fn on_own_lease(&self, lease: StoredLease) {
        self.roster.borrow_mut().set(self.id, lease);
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
    async fn a_node_that_leaves_dies_or_comes_back_disturbs_only_what_involves_it() {
        let node = TestNode::join().await;
        let mut disturbances = node.health.subscribe();
        node.put_lease(OLDER, node.good_lease()).await;
        node.put_lease(OLDEST, node.good_lease()).await;
        assert!(disturbances.take().is_empty(), "a node that joins has missed nothing");

        node.store.drop_lease(OLDER).await.unwrap();
        node.put_lease(OLDEST, Lease::default()).await;
        assert_eq!(disturbances.take(), [OLDER, OLDEST].map(Disturbance::Gone).into());
        assert!(node.membership.is_dead(OLDEST).await.unwrap());
        node.put_lease(OLDEST, node.good_lease()).await;
        assert_eq!((disturbances.take(), node.health.faults()), ([Disturbance::Back(OLDEST)].into(), 0));
    }

    #[actix_web::test]
    async fn the_death_of_a_node_of_the_first_release_may_have_lost_anything() {
        let node = TestNode::join().await;
        let mut disturbances = node.health.subscribe();
        node.put_lease(OLDER, Lease { abilities: Vec::new(), ..node.good_lease() }).await;
        node.put_lease(OLDER, Lease::default()).await;
        assert_eq!(disturbances.take(), [Disturbance::Anything, Disturbance::Gone(OLDER)].into());
    }

    #[actix_web::test]
    async fn a_missing_node_is_looked_for_only_now_and_then() {
        let node = TestNode::join().await;
        assert!(node.membership.is_dead(OLDEST).await.unwrap());
        node.store.put_lease(OLDER, &node.good_lease()).await.unwrap();
        // Keeps the roster fresh, however slowly this test runs.
        node.membership.roster.borrow_mut().read_at = Some(Instant::now() + Duration::from_secs(3600));
        assert!(node.membership.is_dead(OLDEST).await.unwrap() && !node.membership.is_listed(OLDER));
        node.membership.roster.borrow_mut().read_at = None;
        assert!(!node.membership.is_dead(OLDER).await.unwrap());
    }

    #[actix_web::test]
    async fn a_lease_that_stays_unchanged_is_first_late_and_then_revoked() {
        let node = TestNode::join().await;
        let lease = node.good_lease();
        node.put_lease(OLDER, Lease { expires_at: lease.renewed_at + 5000, ..lease }).await;
        let mut seen = Vec::new();
        for seconds in [0, 3, 2] {
            tokio::time::pause();
            tokio::time::advance(Duration::from_secs(seconds)).await;
            tokio::time::resume();
            node.membership.refresh().await.unwrap();
            seen.push((node.membership.is_alive(OLDER), node.membership.all_look_healthy()));
        }
        assert_eq!(seen, [(true, true), (true, false), (false, true)]);
        let stored = node.store.stored_leases().await.unwrap();
        assert!(stored.iter().all(|(node, lease)| lease.is_revoked() == (*node == OLDER)));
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
