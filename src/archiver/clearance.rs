//! Decides which matches may leave Redis now: none that some node could still need to find there.

use std::{cell::Cell, rc::Rc, time::Duration};

use tokio::time::Instant;

use crate::{
    cluster::{ARCHIVE, Clock, ClusterParts, Health, Membership},
    failpoint,
    model::{ArchiveId, Millis, NodeId},
    settings::REPAIR_WINDOW_SECS,
    store::{Lease, Result, Store},
};

/// The horizon is kept up to this far ahead of what leaves, so that a failover cannot put it behind.
const MAX_LEAD_MS: u64 = 60_000;
/// A node that read the format just before it was raised has taken its lease by then.
const JOINING_TAKES: Duration = Duration::from_secs(2);

pub struct Clearance {
    store: Store,
    clock: Rc<Clock>,
    health: Rc<Health>,
    membership: Rc<Membership>,
    after_ms: u64,
    repair_window: Duration,
    /// The counts of faults and of the clock's steps, as last seen.
    upsets: Cell<(u64, i64)>,
    wait_until: Cell<Instant>,
}

impl Clearance {
    pub fn new(cluster: &ClusterParts, after_secs: u64) -> Self {
        let hurried = failpoint::number("archive.after_ms");
        Self {
            store: cluster.store.clone(),
            clock: cluster.clock.clone(),
            health: cluster.health.clone(),
            membership: cluster.membership.clone(),
            after_ms: hurried.unwrap_or(after_secs * 1000),
            repair_window: Duration::from_millis(hurried.unwrap_or(REPAIR_WINDOW_SECS * 1000)),
            upsets: Cell::new((cluster.health.faults(), cluster.clock.stepped())),
            wait_until: Cell::new(Instant::now()),
        }
    }

    /// Whether this node is the one that moves matches.
    pub fn is_mover(&self) -> bool {
        self.membership.leads_in(ARCHIVE)
    }

    pub fn do_all_have_it(&self) -> bool {
        self.membership.shared_abilities().contains(ARCHIVE)
    }

    /// Matches that ended by this time have been in Redis for long enough.
    pub fn due(&self) -> Millis {
        self.clock.now().saturating_sub(self.after_ms)
    }

    /// Matches that ended by the time that it returns may leave, once [`Clearance::announce`] agrees.
    pub fn cutoff(&self) -> Option<Millis> {
        let upsets = (self.health.faults(), self.clock.stepped());
        // Repairs start anew after a fault, and a step of the clock can make a fresh match look old.
        if self.upsets.replace(upsets) != upsets {
            self.wait(self.repair_window);
        }
        if Instant::now() < self.wait_until.get() || !self.health.is_steady() || !self.do_all_have_it() {
            return None;
        }
        // A node that is taken for dead may wake, and would write back the matches that it knew as live.
        self.nodes_without_it().map(|(_, lease)| lease.renewed_at).chain([self.due()]).min()
    }

    fn nodes_without_it(&self) -> impl Iterator<Item = (NodeId, Lease)> {
        self.membership.leases().into_iter().filter(|&(node, _)| !self.membership.is_able(node, ARCHIVE))
    }

    /// The host of a node that holds matches back, and whether it is alive.
    pub fn holder(&self) -> Option<(String, bool)> {
        let nodes = self.nodes_without_it().map(|(node, lease)| (self.membership.is_alive(node), lease));
        let holding = nodes.filter(|(is_alive, lease)| *is_alive || lease.renewed_at < self.due());
        holding.max_by_key(|&(is_alive, _)| is_alive).map(|(is_alive, lease)| (lease.host, is_alive))
    }

    fn wait(&self, time: Duration) {
        self.wait_until.update(|until| until.max(Instant::now() + time));
    }

    /// Tells every node, present or future, that matches up to `cutoff` may be missing. False if they must wait yet.
    pub async fn announce(&self, archive: ArchiveId, cutoff: Millis) -> Result<bool> {
        self.membership.refresh().await?;
        if self.cutoff().is_none_or(|now| now < cutoff) {
            return Ok(false);
        }
        if self.store.require_archive().await? {
            tracing::info!(
                "matches are about to leave Redis; from now on no node starts without this archive"
            );
            self.wait(JOINING_TAKES);
        }
        let lead = MAX_LEAD_MS.min(self.after_ms / 3);
        if self
            .store
            .archive_link()
            .await?
            .is_none_or(|link| link.id != archive || link.horizon < cutoff + lead / 2)
        {
            self.store.link_archive(archive, cutoff + lead).await?;
        }
        failpoint::reach("archive.linked");
        Ok(self.cutoff().is_some())
    }
}
