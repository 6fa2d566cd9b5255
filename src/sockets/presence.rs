//! Stores that a player has left this node, and ends what they cannot keep while they are away.

use std::{cell::RefCell, rc::Rc, time::Duration};

use futures_util::future::join_all;
use tokio::time::{Instant, sleep_until, timeout};

use super::{
    liveness,
    match_client::{MatchClient, Origin},
    outage::OutageWatch,
    outbox::{Closing, Outgoing},
    registry::{PlayerSockets, SocketRegistry},
    socket::Socket,
    spectators::Spectators,
};
use crate::{
    cluster::{Clock, ClusterParts, Command, Tracker},
    matchmaking::{MatchmakingParts, Queue, RematchOffers},
    model::{CloseCause, Departure, NodeId, PlayerId},
    protocol::WithdrawalReason,
    recent::Recent,
    store::{Priority, Result, Store, retry_while_unavailable},
};

/// A few sockets need not be spread over the whole time.
const MAX_BETWEEN_CLOSES: Duration = Duration::from_millis(20);
const DEPARTURE_TIMEOUT: Duration = Duration::from_secs(1);

/// For work on a player that nobody waits for: it outlasts an outage, and logs any other failure.
pub(super) async fn retry_or_log(priority: Priority, attempt: impl AsyncFn() -> Result<()>) {
    if let Err(error) = retry_while_unavailable(priority, attempt).await {
        tracing::error!(%error, "cannot bring a player up to date");
    }
}

pub struct Presence {
    node: NodeId,
    store: Store,
    clock: Rc<Clock>,
    tracker: Rc<Tracker>,
    queue: Rc<Queue>,
    offers: Rc<RematchOffers>,
    registry: Rc<SocketRegistry>,
    client: Rc<MatchClient>,
    spectators: Rc<Spectators>,
    outage: Rc<OutageWatch>,
    max_silence: Duration,
    /// Who left lately, in case a failover brings their presence back.
    departed: RefCell<Recent<PlayerId, ()>>,
}

impl Presence {
    pub(super) fn new(
        cluster: &ClusterParts,
        matchmaking: &MatchmakingParts,
        registry: Rc<SocketRegistry>,
        client: Rc<MatchClient>,
        spectators: Rc<Spectators>,
        outage: Rc<OutageWatch>,
        max_silence: Duration,
    ) -> Self {
        Self {
            node: cluster.membership.id(),
            store: cluster.store.clone(),
            clock: cluster.clock.clone(),
            tracker: cluster.tracker.clone(),
            queue: matchmaking.queue.clone(),
            offers: matchmaking.offers.clone(),
            registry,
            client,
            spectators,
            outage,
            max_silence,
            departed: RefCell::default(),
        }
    }

    pub(super) fn on_arrival(&self, player: &PlayerSockets) {
        player.vanished.take();
        self.outage.on_arrival(player.id);
    }

    /// As [`Presence::on_disconnect`], for a connection that ended by itself.
    pub(super) fn on_connection_lost(self: &Rc<Self>, socket: &Socket) {
        if self.on_disconnect(socket).is_some()
            && let Some(player) = socket.player.and_then(|id| self.registry.player(id))
        {
            player.vanished.set(Some((Instant::now(), liveness::silence_of(socket, self.max_silence))));
        }
    }

    /// Takes the socket off the node. If it was its player's last, their departure is stored in the
    /// background, by the task that is returned.
    pub(super) fn on_disconnect(self: &Rc<Self>, socket: &Socket) -> Option<tokio::task::JoinHandle<()>> {
        self.spectators.remove(socket);
        let (player, presence) = (self.registry.remove(socket)?, self.clone());
        player.departure.set(Some(Departure {
            at: self.clock.now(),
            node: self.node,
            cause: socket.outbox.cause(),
        }));
        self.departed.borrow_mut().insert(player.id, (), std::time::Instant::now());
        Some(actix::spawn(async move {
            retry_or_log(Priority::Presence, async || presence.store_departure(&player).await).await
        }))
    }

    /// Does nothing if the player has a socket here again.
    pub(super) async fn store_departure(&self, player_sockets: &Rc<PlayerSockets>) -> Result<()> {
        let (id, _lock) = (player_sockets.id, player_sockets.lock.lock().await);
        let is_gone = || {
            player_sockets.is_empty()
                && self.registry.player(id).is_some_and(|now| Rc::ptr_eq(&now, player_sockets))
        };
        if !is_gone() {
            return Ok(());
        }
        let is_away = self.tracker.untrack(id, player_sockets.departure.get()).await?.is_empty() && is_gone();
        let player = if is_away { self.queue.leave(id).await? } else { self.store.player(id).await? };
        match player.as_ref().map(|player| (player, player.seated_in())) {
            Some((_, Some(match_id))) => {
                if let Some((at, silence)) = player_sockets.vanished.get().filter(|_| is_away) {
                    self.store.set_silence(id, silence).await?;
                    self.outage.on_vanished(id, match_id, at);
                }
                self.client.send(match_id, None, Command::Recheck, Origin::Nobody, None)
            }
            Some((player, None)) if is_away => self.offers.withdraw(player, WithdrawalReason::Left).await?,
            _ => {}
        }
        if is_gone() {
            self.registry.remove_player(id);
        }
        Ok(())
    }

    pub(super) fn lately_departed(&self) -> Vec<PlayerId> {
        self.departed.borrow().keys(std::time::Instant::now())
    }

    /// Tells every client to reconnect, one after another over at most `spread`.
    pub async fn close_all(self: &Rc<Self>, spread: Duration, cause: CloseCause) {
        let (mut sockets, began) = (self.registry.sockets(|_| true), Instant::now());
        // A match's seats go together, or our order would decide which of them left first, and forfeits.
        sockets.sort_by_cached_key(|socket| {
            socket.cursors.borrow().iter().find(|cursor| cursor.is_seated).map(|cursor| cursor.match_id.0)
        });
        let gap = (spread / sockets.len().max(1) as u32).min(MAX_BETWEEN_CLOSES);
        let close = async |(socket, index): (Rc<Socket>, u32)| {
            sleep_until(began + gap * index).await;
            socket.outbox.set_cause(cause);
            // Leaving is stored first, or it could end the ticket that the player takes at the next node.
            if let Some(departure) = self.on_disconnect(&socket) {
                timeout(DEPARTURE_TIMEOUT, departure).await.ok();
            }
            socket.outbox.push(Outgoing::Close(Closing::Restart));
        };
        join_all(sockets.into_iter().zip(0..).map(close)).await;
    }
}
