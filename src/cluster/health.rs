//! What this node knows of the store's health, and so what it may safely conclude from a read. The renewals
//! of its lease are its probe: they come at a steady pace, and wait behind nothing.

use std::{cell::Cell, time::Duration};

use tokio::{
    sync::{broadcast, watch},
    time::{Instant, sleep},
};

use super::{Disturbance, Disturbances};
use crate::{metrics::METRICS, store::Store};

const RENEWALS_PER_LEASE: u32 = 5;
/// Beyond a renewal, the time that nodes take to notice a failover and to write back what it lost.
const REPAIR_GRACE: Duration = Duration::from_millis(1500);
/// A renewal that is later than this shows a stall.
const STALL: Duration = Duration::from_millis(500);
const MAX_UNREAD_DISTURBANCES: usize = 1024;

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
    /// The last renewal that worked.
    renewed: Cell<Renewal>,
    is_failing: Cell<bool>,
    /// Another node has revoked our lease, or the store has lost it, and no renewal has worked since.
    is_lease_lost: Cell<bool>,
    /// When a renewal last worked while every shard answered.
    served_at: Cell<Instant>,
    paused: Cell<Duration>,
    judges_from: Cell<Instant>,
    repaired_from: Cell<Instant>,
    /// How many of the store's rewinds have been reported.
    rewinds: Cell<u64>,
    faults: Cell<u64>,
    disturbances: broadcast::Sender<Disturbance>,
    disturbed: watch::Sender<()>,
}

#[derive(Clone, Copy)]
struct Renewal {
    began: Instant,
    ended: Instant,
}

impl Health {
    pub fn new(store: Store, lease: Duration) -> Self {
        let now = Instant::now();
        Self {
            store,
            lease,
            renewed: Cell::new(Renewal { began: now, ended: now }),
            is_failing: Cell::new(true),
            is_lease_lost: Cell::new(false),
            served_at: Cell::new(now),
            paused: Cell::default(),
            judges_from: Cell::new(now),
            repaired_from: Cell::new(now),
            rewinds: Cell::new(0),
            faults: Cell::new(0),
            disturbances: broadcast::Sender::new(MAX_UNREAD_DISTURBANCES),
            disturbed: watch::Sender::new(()),
        }
    }

    /// Counts the faults that touched the whole node: the store went back in time, or the others took this
    /// node for dead. Each restarts every countdown.
    pub fn faults(&self) -> u64 {
        self.faults.get()
    }

    /// For how long, in all, this node has been without the whole store. Countdowns do not run meanwhile.
    pub fn paused(&self) -> Duration {
        self.paused.get()
    }

    /// Whether no other node can have taken this one's matches.
    pub fn holds_lease(&self) -> bool {
        !self.is_lease_lost.get() && self.renewed.get().began.elapsed() < self.lease
    }

    /// Whether the store is known to be the one that it was, or its rewind has been reported.
    fn knows_store(&self) -> bool {
        self.store.is_confirmed() && self.store.rewinds() == self.rewinds.get()
    }

    /// Whether the whole store answers, and every stall so far is counted in [`Health::paused`].
    pub fn is_steady(&self) -> bool {
        !self.is_failing.get() && self.holds_lease() && self.knows_store() && self.stall().is_none()
    }

    /// How late the next renewal is, if that shows a stall.
    fn stall(&self) -> Option<Duration> {
        let period = renewal_period(self.lease);
        self.served_at.get().elapsed().checked_sub(period).filter(|&late| late > STALL.min(2 * period))
    }

    /// Whether this node may declare another dead. After an outage of the store, the others need time to
    /// show that they are alive.
    pub fn can_judge(&self) -> bool {
        !self.is_failing.get()
            && self.renewed.get().ended.elapsed() < overdue_after(self.lease)
            && self.store.rewinds() == self.rewinds.get()
            && Instant::now() >= self.judges_from.get()
    }

    /// Whether what the store lacks is really not there. Just after a failover, a match may be missing
    /// and its players look free.
    pub fn is_repaired(&self) -> bool {
        self.store.backend().is_exclusive()
            || self.holds_lease() && self.knows_store() && Instant::now() >= self.repaired_from.get()
    }

    /// Returns once every renewal has failed for this many leases.
    pub async fn cut_off_for(&self, leases: u32) {
        let mut failed = 0;
        while failed < leases * RENEWALS_PER_LEASE {
            sleep(renewal_period(self.lease)).await;
            failed = if self.is_failing.get() { failed + 1 } else { 0 };
        }
    }

    /// Every disturbance from now on.
    pub fn subscribe(&self) -> Disturbances {
        Disturbances(self.disturbances.subscribe())
    }

    /// Fires at any disturbance, without saying which.
    pub fn disturbances(&self) -> watch::Receiver<()> {
        self.disturbed.subscribe()
    }

    pub(super) fn report(&self, disturbance: Disturbance) {
        self.disturbances.send(disturbance).ok();
        self.disturbed.send_replace(());
    }

    /// A node that joins has missed nothing, so its first renewal is no recovery.
    pub(super) fn start(&self) {
        let now = Instant::now();
        self.rewinds.set(self.store.rewinds());
        self.renewed.set(Renewal { began: now, ended: now });
        self.served_at.set(now);
    }

    pub(super) fn on_lease_lost(&self) {
        self.is_lease_lost.set(true);
    }

    pub(super) fn on_renewal_failed(&self) {
        self.is_failing.set(true);
    }

    pub(super) fn on_renewed(&self, began: Instant) {
        let (now, period) = (Instant::now(), renewal_period(self.lease));
        let silence = now - self.renewed.replace(Renewal { began, ended: now }).ended;
        self.is_failing.set(false);
        if silence >= overdue_after(self.lease) {
            self.judges_from.update(|from| from.max(now + silence.min(self.lease)));
        }
        let has_rewound = self.rewinds.replace(self.store.rewinds()) != self.store.rewinds();
        if self.is_lease_lost.take() || has_rewound {
            self.faults.update(|faults| faults + 1);
            self.judges_from.set(now + self.lease);
            self.repaired_from.set(now + period + REPAIR_GRACE);
            METRICS.full_repairs.inc();
            self.report(Disturbance::Anything);
        }
        if self.store.backend().is_whole() {
            if let Some(late) = self.stall() {
                // The stall began at some time between two renewals.
                let pause = late + period / 2;
                self.paused.update(|paused| paused + pause);
                METRICS.paused_seconds.inc_by(pause.as_secs_f64());
                self.report(Disturbance::Shift);
            }
            self.served_at.set(now);
        }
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
        health.on_renewed(Instant::now());
        health
    }

    async fn renew(health: &Health, times: u32, has_worked: bool) {
        for _ in 0..times {
            advance(renewal_period(LEASE)).await;
            if has_worked { health.on_renewed(Instant::now()) } else { health.on_renewal_failed() }
        }
    }

    #[tokio::test(start_paused = true)]
    async fn an_outage_only_pauses_countdowns_and_nobody_is_judged_for_a_lease_after_it() {
        let store = TestStore::open();
        let health = started(&store);
        let mut disturbances = health.subscribe();
        renew(&health, 3, true).await;
        assert!(health.can_judge() && disturbances.take().is_empty());

        renew(&health, 8, false).await;
        assert!(!health.is_steady() && !health.holds_lease());
        renew(&health, 5, true).await;
        assert_eq!((health.is_steady(), health.can_judge(), health.faults()), (true, false, 0));
        assert_eq!((disturbances.take(), health.paused().as_millis()), ([Disturbance::Shift].into(), 8500));
        renew(&health, 1, true).await;
        assert!(health.can_judge());
    }

    #[tokio::test(start_paused = true)]
    async fn a_stall_is_unsteady_until_it_is_counted() {
        let store = TestStore::open();
        let health = started(&store);
        advance(Duration::from_millis(1500)).await;
        assert!(health.is_steady());
        advance(Duration::from_millis(1000)).await;
        assert!(!health.is_steady() && health.holds_lease());
        health.on_renewed(Instant::now());
        assert_eq!((health.is_steady(), health.can_judge(), health.paused().as_millis()), (true, true, 2000));
    }

    #[tokio::test(start_paused = true)]
    async fn a_lost_lease_is_a_fault_once_it_is_regained() {
        let store = TestStore::open();
        let health = started(&store);
        let mut disturbances = health.subscribe();
        health.on_lease_lost();
        assert_eq!((health.holds_lease(), health.faults()), (false, 0));
        renew(&health, 2, true).await;
        assert_eq!((health.holds_lease(), health.faults()), (true, 1));
        assert_eq!(disturbances.take(), [Disturbance::Anything].into());
    }
}
