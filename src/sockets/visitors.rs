//! Notes who visits this node: that they were active, and a keyed hash of the network that they came from.

use std::{cell::RefCell, rc::Rc, time::Duration};

use foldhash::HashSet;
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use tokio::time::{Instant, sleep};

use super::registry::SocketRegistry;
use crate::{
    accounts::Network,
    cluster::{Clock, ClusterParts, Health},
    model::{PlayerId, Sighting},
    settings::{Secret, Settings},
    store::{Priority, Store, retry_while_unavailable},
};

const STORE_EVERY: Duration = Duration::from_secs(1);
/// Whoever stays connected counts as active again this often.
const RENEW_EVERY: Duration = Duration::from_secs(3600);

pub struct Visitors {
    store: Store,
    clock: Rc<Clock>,
    health: Rc<Health>,
    registry: Rc<SocketRegistry>,
    given_key: Option<Secret>,
    /// `None` until the store's key has been read.
    hasher: RefCell<Option<Hmac<Sha256>>>,
    /// Those who are yet to be stored as active.
    arrived: RefCell<HashSet<PlayerId>>,
}

impl Visitors {
    pub(super) fn new(cluster: &ClusterParts, registry: Rc<SocketRegistry>, settings: &Settings) -> Self {
        Self {
            store: cluster.store.clone(),
            clock: cluster.clock.clone(),
            health: cluster.health.clone(),
            registry,
            given_key: settings.accounts.network_key.clone(),
            hasher: RefCell::default(),
            arrived: RefCell::default(),
        }
    }

    /// Returns what to store with the player's presence.
    pub(super) fn on_arrival(&self, player: PlayerId, from: Network) -> Option<Sighting> {
        self.arrived.borrow_mut().insert(player);
        let hash = self.hasher.borrow().clone()?.chain_update(from.to_string()).finalize().into_bytes();
        Some(Sighting { network: u64::from_be_bytes(*hash.first_chunk()?), at: self.clock.now() })
    }

    pub(super) async fn run(self: Rc<Self>) {
        tokio::join!(self.keep_key(), self.keep_storing());
    }

    async fn keep_key(&self) {
        let mut disturbances = self.health.subscribe();
        loop {
            let key = match &self.given_key {
                Some(given) => Ok(given.expose().into()),
                None => {
                    retry_while_unavailable(Priority::Repair, async || self.store.network_key().await).await
                }
            };
            self.hasher.replace(key.ok().and_then(|key| Hmac::new_from_slice(&key).ok()));
            // The store may be another one then, with another key.
            disturbances.anything().await;
        }
    }

    async fn keep_storing(&self) {
        let mut renewed = Instant::now();
        loop {
            sleep(STORE_EVERY).await;
            if renewed.elapsed() > RENEW_EVERY {
                renewed = Instant::now();
                self.arrived.borrow_mut().extend(self.registry.players().iter().map(|player| player.id));
            }
            let players: Vec<_> = self.arrived.take().into_iter().collect();
            if Priority::Read.run(self.store.mark_active(&players, self.clock.now())).await.is_err() {
                self.arrived.borrow_mut().extend(players);
            }
        }
    }
}
