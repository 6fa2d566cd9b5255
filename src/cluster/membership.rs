//! Leases: keeping our own, judging the others', and the clock that comes with them.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
    time::{Duration, Instant},
};

use tokio::{sync::Mutex, time::sleep};

use super::{Cluster, clock::Clock};
use crate::{
    metrics::METRICS,
    model::{Millis, NodeId, PlayerId},
    store::{Lease, Result},
};

const RENEWALS_PER_LEASE: u32 = 5;
const RETRY_AFTER: Duration = Duration::from_millis(200);
/// A dead node's lease is kept this long, for operators to see.
const FORGET_AFTER_MS: u64 = 600_000;
/// A roster this fresh is good enough to say that an expired lease is still expired.
const FRESH_MS: u64 = 200;
/// Beyond a renewal, the time that nodes take to notice a failover and to write back what it lost.
const REPAIR_TAKES: Duration = Duration::from_millis(1500);

pub(super) struct Membership {
    lease: Duration,
    own: RefCell<Lease>,
    /// Held while our lease is being written, so that leaving is the last word. True once we left.
    left: Mutex<bool>,
    clock: Clock,
    /// When the last renewal began, if it worked.
    renewed: Cell<Option<Instant>>,
    /// When we last came back from trouble with the store.
    recovered: Cell<Option<Instant>>,
    interruptions: Cell<u64>,
    faults: Cell<u64>,
    roster: RefCell<BTreeMap<NodeId, Lease>>,
    roster_at: Cell<Millis>,
    alive: RefCell<BTreeSet<NodeId>>,
}

impl Membership {
    pub fn new(lease: Duration, own: Lease) -> Self {
        Self {
            lease,
            own: RefCell::new(own),
            left: Mutex::new(false),
            clock: Clock::new(Instant::now()),
            renewed: Cell::new(None),
            recovered: Cell::new(None),
            interruptions: Cell::new(0),
            faults: Cell::new(0),
            roster: RefCell::default(),
            roster_at: Cell::new(0),
            alive: RefCell::default(),
        }
    }
}

/// A node that has missed two renewals in a row may be in trouble.
fn overdue(lease: Duration) -> Duration {
    lease * 3 / RENEWALS_PER_LEASE
}

impl Cluster {
    /// The store's clock, carried forward from the last renewal.
    pub fn now(&self) -> Millis {
        self.members.clock.at(Instant::now())
    }

    async fn read_clock(&self) -> Result<Millis> {
        let (asked, reading) = (Instant::now(), self.store.now().await?);
        self.members.clock.correct(reading, asked, Instant::now());
        Ok(reading)
    }

    /// Counts the service's own faults as this node saw them: each earns away seats a new countdown.
    pub fn faults(&self) -> u64 {
        self.members.faults.get()
    }

    /// Whether this node has had the store without a break since its last renewal.
    pub fn is_steady(&self) -> bool {
        let members = &self.members;
        members.renewed.get().is_some_and(|at| at.elapsed() < overdue(members.lease))
            && members.interruptions.get() == self.store.backend().interruptions()
    }

    /// Returns once every renewal has failed for this many leases.
    pub async fn cut_off_for(&self, leases: u32) {
        let mut failed = 0;
        while failed < leases * RENEWALS_PER_LEASE {
            sleep(self.members.lease / RENEWALS_PER_LEASE).await;
            failed = if self.members.renewed.get().is_none() { failed + 1 } else { 0 };
        }
    }

    /// After losing the store, the others need a whole lease to show that they are alive.
    pub fn can_judge(&self) -> bool {
        self.is_steady() && self.members.recovered.get().is_none_or(|at| at.elapsed() >= self.members.lease)
    }

    /// Whether what the store lacks is really not there. Just after a failover, a match may be missing
    /// and its players look free.
    pub fn is_repaired(&self) -> bool {
        let repair = self.members.lease / RENEWALS_PER_LEASE + REPAIR_TAKES;
        self.store.backend().is_exclusive()
            || self.is_steady() && self.members.recovered.get().is_none_or(|at| at.elapsed() >= repair)
    }

    /// Whether no fault is in the making: we are steady, every shard answers, and no living node is overdue.
    pub fn is_calm(&self) -> bool {
        let is_prompt = |lease: &Lease| {
            let length = Duration::from_millis(lease.expires_at.saturating_sub(lease.renewed_at));
            Duration::from_millis(self.members.roster_at.get().saturating_sub(lease.renewed_at))
                < overdue(length)
        };
        self.is_steady()
            && self.store.backend().is_whole()
            && self.roster().iter().all(|(node, lease)| !self.is_alive(*node) || is_prompt(lease))
    }

    /// As of the last renewal.
    pub fn is_alive(&self, node: NodeId) -> bool {
        node == self.id || self.members.alive.borrow().contains(&node)
    }

    /// Whether the node's work may be taken from it.
    pub async fn is_dead(&self, node: NodeId) -> Result<bool> {
        self.look_again_for(&[node]).await?;
        Ok(self.can_judge() && !self.is_alive(node))
    }

    pub fn is_draining(&self) -> bool {
        self.members.own.borrow().draining
    }

    /// Every lease in the store, expired ones too.
    pub fn roster(&self) -> Vec<(NodeId, Lease)> {
        self.members.roster.borrow().iter().map(|(&node, lease)| (node, lease.clone())).collect()
    }

    /// Whether the node has a lease, even an expired one.
    pub fn is_listed(&self, node: NodeId) -> bool {
        self.members.roster.borrow().contains_key(&node)
    }

    pub(super) fn living(&self) -> Vec<NodeId> {
        self.members.alive.borrow().iter().copied().collect()
    }

    /// The living nodes that are not draining, oldest first.
    pub fn hosts(&self) -> Vec<NodeId> {
        let roster = self.members.roster.borrow();
        let takes_work = |&(&node, lease): &(&NodeId, &Lease)| {
            self.is_alive(node) && !lease.draining && !(node == self.id && self.is_draining())
        };
        let mut hosts: Vec<_> =
            roster.iter().filter(takes_work).map(|(&n, lease)| (lease.started_at, n)).collect();
        hosts.sort_unstable();
        hosts.into_iter().map(|(_, node)| node).collect()
    }

    /// The node that does the cluster's chores. Two that both think so do no harm.
    pub fn leader(&self) -> Option<NodeId> {
        self.hosts().first().copied()
    }

    pub fn is_leader(&self) -> bool {
        self.leader() == Some(self.id)
    }

    /// The living nodes on which the player has a socket.
    pub async fn nodes_of(&self, player: PlayerId) -> Result<Vec<NodeId>> {
        let mut nodes = self.store.presence(player).await?;
        self.look_again_for(&nodes).await?;
        for &node in &nodes {
            if self.can_judge() && !self.is_alive(node) && !self.is_listed(node) {
                self.store.set_presence(player, node, false).await?;
            }
        }
        nodes.retain(|&node| self.is_alive(node));
        Ok(nodes)
    }

    /// A node that seems dead may have joined, or woken, since the last renewal.
    async fn look_again_for(&self, nodes: &[NodeId]) -> Result<()> {
        let is_fresh = self.now().saturating_sub(self.members.roster_at.get()) < FRESH_MS;
        if nodes.iter().any(|&node| !(self.is_alive(node) || is_fresh && self.is_listed(node))) {
            self.read_roster().await?;
        }
        Ok(())
    }

    pub async fn read_roster(&self) -> Result<()> {
        let (members, asked_at) = (&self.members, self.now());
        let roster: BTreeMap<_, _> = self.store.leases().await?.into_iter().collect();
        let (mut alive, mut died, mut changed) = (BTreeSet::new(), false, false);
        for (&node, lease) in &roster {
            let was_alive = self.is_alive(node);
            if lease.expires_at > asked_at || was_alive && !self.can_judge() {
                alive.insert(node);
                if !was_alive && self.is_listed(node) {
                    // It was sent nothing while we took it for dead, and may not know that we did.
                    self.leave_gap(node);
                    changed = true;
                }
            } else if was_alive && node != self.id {
                tracing::warn!(%node, host = lease.host, "a node's lease ran out");
                died = true;
            }
        }
        changed |= !members.alive.borrow().is_subset(&alive);
        members.roster.replace(roster);
        members.roster_at.set(asked_at);
        members.alive.replace(alive);
        members.faults.set(members.faults.get() + u64::from(died));
        if changed {
            self.disturb();
        }
        Ok(())
    }

    pub(super) async fn take_lease(&self) -> Result<()> {
        if self.store.backend().is_exclusive() {
            for (earlier_run, _) in self.store.leases().await? {
                self.store.drop_lease(earlier_run).await?;
            }
        }
        self.members.own.borrow_mut().started_at = self.read_clock().await?;
        self.members.interruptions.set(self.store.backend().interruptions());
        self.members.renewed.set(Some(Instant::now()));
        self.renew().await
    }

    pub(super) async fn keep_lease(self: Rc<Self>) {
        let (members, mut failing) = (&self.members, false);
        loop {
            let pause = members.lease / RENEWALS_PER_LEASE;
            sleep(if failing { pause.min(RETRY_AFTER) } else { pause }).await;
            match self.renew().await {
                Ok(()) if failing => tracing::info!("the store is back"),
                Ok(()) => {}
                Err(error) if !failing => {
                    tracing::error!(%error, "lost the store; actions are refused until it is back")
                }
                Err(_) => {}
            }
            failing = members.renewed.get().is_none();
        }
    }

    async fn renew(&self) -> Result<()> {
        let members = &self.members;
        let left = members.left.lock().await;
        if *left {
            return Ok(());
        }
        let (began, interruptions) = (Instant::now(), self.store.backend().interruptions());
        let outcome = self.write_lease().await;
        METRICS.store_up.set(outcome.is_ok().into());
        self.store.log_failures(outcome.is_ok());
        if outcome.is_ok() && !self.is_steady() {
            members.recovered.set(Some(Instant::now()));
            members.faults.set(members.faults.get() + 1);
            self.disturb();
        }
        members.interruptions.set(interruptions);
        members.renewed.set(outcome.is_ok().then_some(began));
        outcome
    }

    async fn write_lease(&self) -> Result<()> {
        let members = &self.members;
        let now = self.read_clock().await?;
        let lease = Lease {
            renewed_at: now,
            expires_at: now + members.lease.as_millis() as Millis,
            sockets: METRICS.sockets.get(),
            matches: METRICS.matches_active.get(),
            ..members.own.borrow().clone()
        };
        self.store.put_lease(self.id, &lease).await?;
        self.read_roster().await?;
        for (node, lease) in self.roster() {
            if !self.is_alive(node) && lease.expires_at + FORGET_AFTER_MS < now {
                self.store.drop_lease(node).await?;
            }
        }
        Ok(())
    }

    /// Tells the others to send no more work here.
    pub async fn start_draining(&self) -> Result<()> {
        self.members.own.borrow_mut().draining = true;
        self.renew().await
    }

    /// Gives up the lease, so that nobody waits for it to run out or takes this for a fault.
    pub async fn leave(&self) -> Result<()> {
        *self.members.left.lock().await = true;
        self.flushed().await;
        self.store.drop_lease(self.id).await
    }
}
