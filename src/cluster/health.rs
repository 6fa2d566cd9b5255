//! What this node knows of the store's health, and so what it may safely conclude from a read.

use std::{cell::Cell, time::Duration};

use tokio::{
    sync::watch,
    time::{Instant, sleep},
};

use crate::store::Store;

const RENEWALS_PER_LEASE: u32 = 5;
/// Beyond a renewal, the time that nodes take to notice a failover and to write back what it lost.
const REPAIR_GRACE: Duration = Duration::from_millis(1500);

pub fn renewal_period(lease: Duration) -> Duration {
    lease / RENEWALS_PER_LEASE
}

/// A node that has missed two renewals in a row may be in trouble.
pub fn overdue_after(lease: Duration) -> Duration {
    3 * renewal_period(lease)
}

pub struct Health {
    store: Store,
    lease: Duration,
    /// When the last renewal began, if it worked.
    renewed: Cell<Option<Instant>>,
    /// When we last came back from trouble with the store.
    recovered: Cell<Option<Instant>>,
    /// The store's count of interruptions when the last renewal began.
    interruptions: Cell<u64>,
    faults: Cell<u64>,
    disturbed: watch::Sender<()>,
}

/// How things stood when a renewal of the lease began.
pub struct Renewal {
    began: Instant,
    interruptions: u64,
}

impl Health {
    pub fn new(store: Store, lease: Duration) -> Self {
        Self {
            store,
            lease,
            renewed: Cell::new(None),
            recovered: Cell::new(None),
            interruptions: Cell::new(0),
            faults: Cell::new(0),
            disturbed: watch::Sender::new(()),
        }
    }

    /// Counts the service's own faults as this node saw them. Each restarts the countdowns of away seats.
    pub fn faults(&self) -> u64 {
        self.faults.get()
    }

    /// Grows whenever the store may have gone back in time, or missed a write.
    pub fn interruptions(&self) -> u64 {
        self.store.backend().interruptions()
    }

    /// Whether this node has had the store without a break since its last renewal.
    pub fn is_steady(&self) -> bool {
        self.renewed.get().is_some_and(|at| at.elapsed() < overdue_after(self.lease))
            && self.interruptions.get() == self.interruptions()
    }

    /// Whether this node may declare another dead. After an outage of the store, the others need a
    /// whole lease to show that they are alive.
    pub fn can_judge(&self) -> bool {
        self.has_been_steady_for(self.lease)
    }

    /// Whether what the store lacks is really not there. Just after a failover, a match may be missing
    /// and its players look free.
    pub fn is_repaired(&self) -> bool {
        self.store.backend().is_exclusive()
            || self.has_been_steady_for(renewal_period(self.lease) + REPAIR_GRACE)
    }

    fn has_been_steady_for(&self, time: Duration) -> bool {
        self.is_steady() && self.recovered.get().is_none_or(|at| at.elapsed() >= time)
    }

    /// Returns once every renewal has failed for this many leases.
    pub async fn cut_off_for(&self, leases: u32) {
        let mut failed = 0;
        while failed < leases * RENEWALS_PER_LEASE {
            sleep(renewal_period(self.lease)).await;
            failed = if self.renewed.get().is_none() { failed + 1 } else { 0 };
        }
    }

    /// Fires when this node may have missed something: a gap on the bus, a node that died or left,
    /// or trouble with the store. Whoever listens reads the store again.
    pub fn disturbances(&self) -> watch::Receiver<()> {
        self.disturbed.subscribe()
    }

    pub(super) fn report_disturbance(&self) {
        self.disturbed.send_replace(());
    }

    pub(super) fn report_fault(&self) {
        self.faults.set(self.faults.get() + 1);
        self.report_disturbance();
    }

    /// A node that joins has missed nothing, so its first renewal is no recovery.
    pub(super) fn start(&self) {
        self.interruptions.set(self.interruptions());
        self.renewed.set(Some(Instant::now()));
    }

    pub(super) fn begin_renewal(&self) -> Renewal {
        Renewal { began: Instant::now(), interruptions: self.interruptions() }
    }

    pub(super) fn end_renewal(&self, renewal: Renewal, has_worked: bool) {
        if has_worked && !self.is_steady() {
            self.recovered.set(Some(Instant::now()));
            self.report_fault();
        }
        self.interruptions.set(renewal.interruptions);
        self.renewed.set(has_worked.then_some(renewal.began));
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::advance;

    use super::*;
    use crate::cluster::testing::TestStore;

    const LEASE: Duration = Duration::from_secs(5);

    fn started(store: &TestStore) -> Health {
        let health = Health::new(Store::clone(store), LEASE);
        health.start();
        health
    }

    async fn renew(health: &Health, times: u32, has_worked: bool) {
        for _ in 0..times {
            advance(renewal_period(LEASE)).await;
            health.end_renewal(health.begin_renewal(), has_worked);
        }
    }

    #[tokio::test(start_paused = true)]
    async fn after_an_outage_nobody_is_judged_for_a_whole_lease() {
        let store = TestStore::open();
        let health = started(&store);
        let disturbances = health.disturbances();
        renew(&health, 3, true).await;
        assert!(health.can_judge() && !disturbances.has_changed().unwrap());

        renew(&health, 2, false).await;
        assert_eq!((health.is_steady(), health.faults()), (false, 0));
        renew(&health, 5, true).await;
        assert_eq!((health.is_steady(), health.can_judge(), health.faults()), (true, false, 1));
        assert!(disturbances.has_changed().unwrap());
        renew(&health, 1, true).await;
        assert!(health.can_judge());
    }

    #[tokio::test(start_paused = true)]
    async fn a_pause_of_the_node_counts_as_a_fault() {
        let store = TestStore::open();
        let health = started(&store);
        advance(overdue_after(LEASE)).await;
        assert!(!health.is_steady());
        renew(&health, 1, true).await;
        assert_eq!((health.is_steady(), health.faults()), (true, 1));
    }
}
