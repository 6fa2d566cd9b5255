//! Brings a player's sockets up to date with their record: their token, their ticket and their match.

use std::{cell::RefCell, rc::Rc};

use foldhash::HashMap;

use super::{
    match_client::MatchClient,
    outbox::{Closing, Outgoing},
    presence::{Presence, retry_or_log},
    registry::{PlayerSockets, SocketRegistry},
    socket::Socket,
    visitors::Visitors,
};
use crate::{
    accounts::Tokens,
    cluster::{Clock, ClusterParts, Tracker},
    lifecycle::resolve_player,
    matchmaking::{MatchmakingParts, Queue, RematchOffers},
    model::{CloseCause, FairPlay, Player, PlayerId},
    protocol::{PlayerView, ServerMessage, WithdrawalReason},
    store::{Priority, Result, Store},
};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cause {
    Arrival,
    /// The player's record or tokens changed.
    Change,
    /// Any write or message may have been lost.
    Disturbance,
}

pub struct PlayerSync {
    store: Store,
    clock: Rc<Clock>,
    tracker: Rc<Tracker>,
    queue: Rc<Queue>,
    offers: Rc<RematchOffers>,
    tokens: Rc<Tokens>,
    registry: Rc<SocketRegistry>,
    client: Rc<MatchClient>,
    presence: Rc<Presence>,
    visitors: Rc<Visitors>,
    /// Players who are being rechecked, and whether that was asked for again meanwhile.
    rechecks: RefCell<HashMap<PlayerId, bool>>,
}

impl PlayerSync {
    pub(super) fn new(
        cluster: &ClusterParts,
        matchmaking: &MatchmakingParts,
        tokens: Rc<Tokens>,
        registry: Rc<SocketRegistry>,
        client: Rc<MatchClient>,
        presence: Rc<Presence>,
        visitors: Rc<Visitors>,
    ) -> Self {
        Self {
            store: cluster.store.clone(),
            clock: cluster.clock.clone(),
            tracker: cluster.tracker.clone(),
            queue: matchmaking.queue.clone(),
            offers: matchmaking.offers.clone(),
            tokens,
            registry,
            client,
            presence,
            visitors,
            rechecks: RefCell::default(),
        }
    }

    /// Syncs in the background. Requests that come before it starts share one sync.
    pub fn on_refresh(self: &Rc<Self>, id: PlayerId) {
        if let Some(player_sockets) =
            self.registry.player(id).filter(|player_sockets| !player_sockets.is_refresh_due.replace(true))
        {
            let this = self.clone();
            actix::spawn(async move {
                retry_or_log(Priority::Presence, async || this.sync(&player_sockets, Cause::Change).await)
                    .await
            });
        }
    }

    /// For a player whose request failed after a write, which may or may not stand. However many fail, a
    /// player has one task.
    pub(super) fn recheck(self: &Rc<Self>, id: PlayerId) {
        if self.rechecks.borrow_mut().insert(id, true).is_some() {
            return;
        }
        let this = self.clone();
        actix::spawn(async move {
            let attempt = async || {
                this.rechecks.borrow_mut().insert(id, false);
                if let Some(player_sockets) = this.registry.player(id) {
                    this.sync(&player_sockets, Cause::Disturbance).await?;
                }
                this.tracker.refresh_elsewhere(id).await
            };
            while this.rechecks.borrow().get(&id) == Some(&true) {
                // It holds the player's lock, so it must not wait longer than their next arrival would.
                retry_or_log(Priority::Presence, &attempt).await;
            }
            this.rechecks.borrow_mut().remove(&id);
        });
    }

    pub(super) async fn sync(&self, player_sockets: &PlayerSockets, cause: Cause) -> Result<()> {
        let _lock = player_sockets.lock.lock().await;
        player_sockets.is_refresh_due.set(false);
        let sockets = player_sockets.list();
        if sockets.is_empty() {
            return Ok(());
        }
        // Presence comes first: whoever changes the record after our read then knows to tell us.
        if cause != Cause::Change {
            let newest = sockets.last().filter(|_| cause == Cause::Arrival);
            let from = newest.and_then(|socket| self.visitors.on_arrival(player_sockets.id, socket.network));
            self.tracker.track(player_sockets.id, from).await?;
        }
        for socket in sockets.iter().filter(|socket| cause != Cause::Arrival || !socket.is_greeted.get()) {
            self.close_if_signed_out(socket).await?;
        }
        let (player, fair_play) = loop {
            let states_received = player_sockets.states_received.get();
            // Only `hello` needs it.
            let fair_play = async {
                match sockets.iter().any(|socket| !socket.is_greeted.get()) {
                    true => self.store.fair_play(player_sockets.id).await,
                    false => Ok(FairPlay::default()),
                }
            };
            let found = tokio::try_join!(resolve_player(&self.store, player_sockets.id), fair_play)?;
            if player_sockets.states_received.get() == states_received {
                break found;
            }
        };
        let Some(player) = player else { return Ok(()) };
        let is_first_here = sockets.iter().all(|socket| !socket.is_greeted.get());
        for socket in sockets.iter().filter(|socket| socket.is_attached.get()) {
            self.send_record(socket, &player, &fair_play, cause);
        }
        // A node that dies cannot withdraw its players' offers, and looks alive for a lease.
        if is_first_here && player.rematch_offer().is_some() {
            self.offers.withdraw(&player, WithdrawalReason::Left).await?;
        }
        match player.ticket() {
            // A node can die between giving a player a ticket and listing it.
            Some(ticket) if cause != Cause::Change => self.queue.list(&ticket).await,
            _ => Ok(()),
        }
    }

    async fn close_if_signed_out(&self, socket: &Socket) -> Result<()> {
        if let Some(token) = socket.token
            && self.tokens.authenticate(token).await?.is_none()
        {
            socket.outbox.set_cause(CloseCause::SignedOut);
            self.presence.on_disconnect(socket);
            socket.outbox.push(Outgoing::Close(Closing::SignedOut));
        }
        Ok(())
    }

    fn send_record(&self, socket: &Rc<Socket>, player: &Player, fair_play: &FairPlay, cause: Cause) {
        let (ticket, match_id, now) = (player.ticket(), player.seated_in(), self.clock.now());
        if !socket.is_greeted.replace(true) {
            let (queued, waited_ms) =
                (ticket.is_some(), ticket.map(|ticket| now.saturating_sub(ticket.since)));
            socket.is_queued.set(queued);
            let player = Some(PlayerView::new(player, fair_play));
            socket.send(&ServerMessage::Hello { player, match_id, queued, waited_ms });
        } else if match_id.is_none() {
            socket.send_ticket(ticket, now);
        }
        let cursors = socket.cursors.borrow().clone();
        for cursor in cursors.iter().filter(|cursor| cursor.is_seated && Some(cursor.match_id) != match_id) {
            self.client.resync(socket, cursor.match_id);
        }
        if let Some(id) = match_id.filter(|&id| cause != Cause::Arrival || socket.cursor(id).is_none()) {
            self.client.resync(socket, id);
        }
    }
}
