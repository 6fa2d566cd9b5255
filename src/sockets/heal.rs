//! What the sockets do when the store or the bus has had trouble.

use std::{rc::Rc, time::Duration};

use futures_util::{StreamExt, stream};

use super::{
    player_sync::{Cause, PlayerSync},
    presence::{Presence, retry_or_log},
    registry::{PlayerSockets, SocketRegistry},
    spectators::Spectators,
};
use crate::{cluster::Health, store::Priority};

/// Each holds its player's lock, so few may wait in the store's line at a time.
const MAX_CONCURRENT: usize = 16;
/// A minute by default: longer than a failover, and shorter than a countdown.
const CUT_OFF_LEASES: u32 = 12;

/// After each disturbance, syncs everybody who is here, or was a moment ago.
pub async fn sync_after_disturbances(
    health: Rc<Health>,
    registry: Rc<SocketRegistry>,
    spectators: Rc<Spectators>,
    sync: Rc<PlayerSync>,
    presence: Rc<Presence>,
) {
    let (mut disturbances, mut interruptions) = (health.disturbances(), health.interruptions());
    while disturbances.changed().await.is_ok() {
        spectators.rewatch_all();
        if std::mem::replace(&mut interruptions, health.interruptions()) != interruptions {
            // The store may have lost their departures, so these are stored again.
            presence.lately_departed().into_iter().for_each(|id| drop(registry.add_player(id)));
        }
        let heal = async |player: Rc<PlayerSockets>| {
            let attempt = async || {
                sync.sync(&player, Cause::Disturbance).await.and(presence.store_departure(&player).await)
            };
            retry_or_log(Priority::Repair, attempt).await;
        };
        stream::iter(registry.players()).for_each_concurrent(MAX_CONCURRENT, heal).await;
    }
}

/// The store may be away for this node alone. The others then count its players as away, so they must
/// look for another node before their countdowns end.
pub async fn evacuate_when_cut_off(health: Rc<Health>, presence: Rc<Presence>, spread: Duration) {
    loop {
        health.cut_off_for(CUT_OFF_LEASES).await;
        tracing::warn!("the store is still away; sending every client to look for another node");
        presence.close_all(spread).await;
    }
}
