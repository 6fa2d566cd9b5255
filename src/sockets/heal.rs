//! What the sockets do when the store, the bus or another node has had trouble.

use std::{rc::Rc, time::Duration};

use foldhash::HashSet;
use futures_util::{StreamExt, stream};
use tokio::time::sleep;

use super::{
    match_client::MatchClient,
    player_sync::{Cause, PlayerSync},
    presence::{Presence, retry_or_log},
    registry::{PlayerSockets, SocketRegistry},
    spectators::Spectators,
};
use crate::{
    accounts::Tokens,
    cluster::{Disturbance, Health, ROSTER_FRESH_FOR},
    model::{CloseCause, NodeId},
    store::{Priority, Result, Store},
};

/// Each holds its player's lock, so few may wait in the store's line at a time.
const MAX_CONCURRENT: usize = 16;
/// A minute by default: longer than a failover, and shorter than a countdown.
const CUT_OFF_LEASES: u32 = 12;

pub(super) struct SocketHealer {
    pub store: Store,
    pub health: Rc<Health>,
    pub tokens: Rc<Tokens>,
    pub registry: Rc<SocketRegistry>,
    pub client: Rc<MatchClient>,
    pub spectators: Rc<Spectators>,
    pub sync: Rc<PlayerSync>,
    pub presence: Rc<Presence>,
}

impl SocketHealer {
    pub async fn run(self) {
        tokio::join!(self.heal_everybody(), self.heal_around_nodes(), self.heal_after_departures());
    }

    /// When anything may be lost, syncs everybody who is here, or was a moment ago.
    async fn heal_everybody(&self) {
        let (mut disturbances, mut faults) = (self.health.subscribe(), self.health.faults());
        loop {
            disturbances.anything().await;
            // Until then another node may still take this one for dead, and not tell it of a change.
            sleep(ROSTER_FRESH_FOR).await;
            self.spectators.rewatch_where(|_| true);
            if std::mem::replace(&mut faults, self.health.faults()) != self.health.faults() {
                // The store may have lost their departures, so these are stored again.
                self.presence.lately_departed().into_iter().for_each(|id| drop(self.registry.add_player(id)));
            }
            let heal = async |player: Rc<PlayerSockets>| {
                let attempt = async || {
                    let synced = self.sync.sync(&player, Cause::Disturbance).await;
                    synced.and(self.presence.store_departure(&player).await)
                };
                retry_or_log(Priority::Repair, attempt).await;
            };
            stream::iter(self.registry.players()).for_each_concurrent(MAX_CONCURRENT, heal).await;
        }
    }

    async fn heal_around_nodes(&self) {
        let mut disturbances = self.health.subscribe();
        loop {
            for disturbance in disturbances.next().await {
                if let Disturbance::Gone(node) = disturbance {
                    self.client.reroute_from(node);
                }
                disturbance.node().into_iter().for_each(|node| self.resync_matches_of(node));
            }
        }
    }

    async fn heal_after_departures(&self) {
        let mut disturbances = self.health.subscribe();
        loop {
            if disturbances.next().await.iter().any(|disturbance| matches!(disturbance, Disturbance::Gone(_)))
            {
                retry_or_log(Priority::Repair, async || self.refresh_the_untold().await).await;
            }
        }
    }

    fn resync_matches_of(&self, node: NodeId) {
        self.spectators.rewatch_where(|owner| owner == node);
        for socket in self.registry.sockets(|_| true) {
            let cursors = socket.cursors.borrow().clone();
            for cursor in cursors.iter().filter(|cursor| cursor.is_seated && cursor.owner == node) {
                self.client.resync(&socket, cursor.match_id);
            }
        }
    }

    /// A node may have gone between changing a ticket or ending a token, and saying so. Whom that can
    /// concern is found in a few reads, however many players are here.
    async fn refresh_the_untold(&self) -> Result<()> {
        let (tickets, revoked) =
            tokio::try_join!(self.store.tickets(u32::MAX as usize), self.tokens.lately_revoked())?;
        let queued: HashSet<_> = tickets.iter().map(|ticket| ticket.player).collect();
        let is_misinformed = |player: &Rc<PlayerSockets>| {
            player.sockets.borrow().iter().any(|socket| socket.is_queued.get() != queued.contains(&player.id))
        };
        let misinformed = self.registry.players().into_iter().filter(is_misinformed);
        misinformed.map(|player| player.id).chain(revoked).for_each(|id| self.sync.on_refresh(id));
        Ok(())
    }
}

/// The store may be away for this node alone. The others then count its players as away, so they must
/// look for another node before their countdowns end.
pub async fn evacuate_when_cut_off(health: Rc<Health>, presence: Rc<Presence>, spread: Duration) {
    loop {
        health.cut_off_for(CUT_OFF_LEASES).await;
        tracing::warn!("the store is still away; sending every client to look for another node");
        presence.close_all(spread, CloseCause::CutOff).await;
    }
}
