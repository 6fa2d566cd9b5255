//! Keeps this node's lease: its claim to be alive, and what it tells the others about itself.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    time::Duration,
};

use tokio::{
    sync::Mutex,
    time::{Instant, sleep},
};

use super::{
    Clock, Disturbance, Health, Membership,
    health::renewal_period,
    membership::{ARCHIVE, BOTH_LEFT, BUILDS, FAIR_PLAY, GUESTS, MODERATION, RECEIPTS},
};
use crate::{
    metrics::METRICS,
    model::Millis,
    retry::Backoff,
    store::{Lease, Priority, Result, Store, StoredLease},
};

/// What this release can do that an earlier one cannot. Add a name here for a feature that needs every
/// node, and use that feature only while [`Membership::shared_abilities`] has the name.
const ABILITIES: &[&str] = &[BOTH_LEFT, BUILDS, FAIR_PLAY, GUESTS, MODERATION, RECEIPTS];
/// A dead node's lease is kept this long, for operators to see.
const FORGET_AFTER_MS: u64 = 600_000;

/// How busy the node is, for `/admin/nodes`.
#[derive(Clone, Copy, Default)]
pub struct Load {
    pub sockets: usize,
    pub matches: usize,
}

pub struct LeaseKeeper {
    store: Store,
    clock: Rc<Clock>,
    health: Rc<Health>,
    membership: Rc<Membership>,
    length: Duration,
    own: RefCell<Lease>,
    /// The `renewed_at` that the store must hold. `None` while a write's outcome is unknown.
    written: Cell<Option<Millis>>,
    /// Locked while the lease is being written, so that no renewal lands after it was given up.
    is_given_up: Mutex<bool>,
}

impl LeaseKeeper {
    /// `about` holds the fields that never change, such as the host.
    pub fn new(
        store: Store,
        clock: Rc<Clock>,
        health: Rc<Health>,
        membership: Rc<Membership>,
        length: Duration,
        mut about: Lease,
    ) -> Self {
        about.abilities =
            store.archive().map(|_| &ARCHIVE).into_iter().chain(ABILITIES).map(ToString::to_string).collect();
        let (own, is_given_up) = (RefCell::new(about), Mutex::new(false));
        Self { store, clock, health, membership, length, own, written: Cell::new(None), is_given_up }
    }

    pub fn set_ops_address(&self, address: String) {
        self.own.borrow_mut().ops = address;
    }

    pub(super) async fn take(&self) -> Result<()> {
        if self.store.backend().is_exclusive() {
            for (earlier_run, _) in self.store.leases().await? {
                self.store.drop_lease(earlier_run).await?;
            }
        }
        let now = self.clock.sync(&self.store).await?;
        self.own.borrow_mut().started_at = now;
        self.health.start();
        self.store.put_lease(self.membership.id(), &self.lease_at(now)).await?;
        self.renew().await
    }

    pub(super) async fn keep_renewing(self: Rc<Self>, measure: impl Fn() -> Load) {
        let period = renewal_period(self.length);
        // `Some` during an outage.
        let mut backoff: Option<Backoff> = None;
        loop {
            sleep(backoff.as_mut().map_or(period, |backoff| backoff.next_delay().min(period))).await;
            self.set_load(measure());
            match self.renew().await {
                Ok(()) if backoff.take().is_some() => tracing::info!("the store is back"),
                Err(error) if backoff.is_none() => {
                    tracing::error!(%error, "lost the store; actions are refused until it is back");
                    backoff = Some(Backoff::default());
                }
                _ => {}
            }
        }
    }

    fn set_load(&self, load: Load) {
        let mut own = self.own.borrow_mut();
        (own.sockets, own.matches) = (load.sockets as i64, load.matches as i64);
    }

    async fn renew(&self) -> Result<()> {
        let is_given_up = self.is_given_up.lock().await;
        if *is_given_up {
            return Ok(());
        }
        let began = Instant::now();
        let outcome = Priority::Lease.run(self.write()).await;
        METRICS.store_up.set(outcome.is_ok().into());
        self.store.log_failures(outcome.is_ok());
        match outcome {
            Ok(()) => self.health.on_renewed(began),
            Err(_) => self.health.on_renewal_failed(),
        }
        outcome
    }

    fn lease_at(&self, now: Millis) -> Lease {
        Lease {
            renewed_at: now,
            expires_at: now + self.length.as_millis() as Millis,
            draining: self.membership.is_draining(),
            arrivals_waiting: self.store.has_backlog(Priority::Presence),
            ..self.own.borrow().clone()
        }
    }

    /// The write is conditional, so this node cannot miss that another has revoked its lease.
    async fn write(&self) -> Result<()> {
        let (membership, own) = (&self.membership, self.membership.id());
        let (now, before) = tokio::try_join!(self.sync_clock(), membership.read_leases())?;
        let (lease, written) = (StoredLease::from(self.lease_at(now)), self.written.take());
        let is_ours = |before: &StoredLease| {
            !before.is_revoked() && written.is_none_or(|at| at == before.lease.renewed_at)
        };
        let is_kept = match before.filter(is_ours) {
            Some(before) => self.store.replace_lease(own, &before, &lease).await?,
            None => false,
        };
        if !is_kept {
            self.health.on_lease_lost();
            self.store.retake_lease(own, &lease.lease).await?;
            tracing::warn!("this node had lost its lease; checking everything that it holds");
        }
        self.written.set(Some(now));
        membership.on_own_lease(lease);
        for (node, lease) in membership.leases() {
            if !membership.is_alive(node) && lease.expires_at + FORGET_AFTER_MS < now {
                self.store.drop_lease(node).await?;
            }
        }
        Ok(())
    }

    async fn sync_clock(&self) -> Result<Millis> {
        let (before, now) = (self.clock.stepped(), self.clock.sync(&self.store).await?);
        if self.clock.stepped() != before {
            tracing::warn!(by_ms = self.clock.stepped() - before, "the store's clock stepped");
            self.health.report(Disturbance::Shift);
        }
        Ok(now)
    }

    /// Tells the others to send no more work here.
    pub async fn start_draining(&self) -> Result<()> {
        self.membership.set_draining();
        self.renew().await
    }

    /// Deletes the lease, so that nobody waits for it to run out or takes this for a fault.
    pub(super) async fn give_up(&self) -> Result<()> {
        *self.is_given_up.lock().await = true;
        self.store.drop_lease(self.membership.id()).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::testing::TestNode;

    #[actix_web::test]
    async fn a_renewal_publishes_the_load_and_none_follows_leaving() {
        let node = TestNode::join().await;
        node.lease.set_load(Load { sockets: 7, matches: 3 });
        node.lease.start_draining().await.unwrap();
        let (_, lease) = node.store.leases().await.unwrap().remove(0);
        assert_eq!((lease.sockets, lease.matches, lease.draining), (7, 3, true));

        node.leave().await.unwrap();
        node.lease.renew().await.unwrap();
        assert_eq!(node.store.leases().await.unwrap(), []);
    }

    #[actix_web::test]
    async fn a_node_whose_lease_was_revoked_takes_it_again_and_knows_it() {
        let node = TestNode::join().await;
        node.lease.renew().await.unwrap();
        assert_eq!(node.health.faults(), 0);

        let (own, lease) = node.store.stored_leases().await.unwrap().remove(0);
        node.store.revoke_lease(own, &lease).await.unwrap();
        node.lease.renew().await.unwrap();
        assert_eq!(node.health.faults(), 1);
        assert!(!node.store.stored_leases().await.unwrap()[0].1.is_revoked());
    }
}
