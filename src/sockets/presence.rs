//! Keeps the store's idea of who is here, and the sockets' idea of the store, true.

use std::{
    rc::Rc,
    time::{Duration, Instant},
};

use futures_util::{StreamExt, stream};
use tokio::time::sleep;

use super::{Closing, Outgoing, Socket, Sockets, Tabs, relay::Asker};
use crate::{
    cluster::Command,
    matches::seats,
    model::{Player, PlayerId, Ticket},
    protocol::ServerMessage,
    store::{Result, StoreError},
};

const RETRY_AFTER: Duration = Duration::from_millis(400);
/// Leaves room among the errands for those who arrive meanwhile.
const HEALED_AT_ONCE: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Occasion {
    Arrival,
    /// The player's record or tokens changed.
    Change,
    /// Any write or message may have been lost.
    Disturbance,
}

async fn until_done(attempt: impl AsyncFn() -> Result<()>) {
    loop {
        match attempt().await {
            Ok(()) => return,
            Err(StoreError::Unavailable(_)) => sleep(RETRY_AFTER).await,
            Err(error) => return tracing::error!(%error, "cannot bring a player up to date"),
        }
    }
}

impl Sockets {
    pub fn refresh(self: &Rc<Self>, player: PlayerId) {
        if let Some(tabs) = self.tabs(player).filter(|tabs| !tabs.is_refresh_due.replace(true)) {
            let sockets = self.clone();
            actix::spawn(async move {
                until_done(async || sockets.catch_up(&tabs, Occasion::Change).await).await
            });
        }
    }

    /// Tells the player's sockets what their record says and they do not know.
    pub(super) async fn catch_up(self: &Rc<Self>, tabs: &Tabs, occasion: Occasion) -> Result<()> {
        let (_turn, store) = (tabs.turn.lock().await, &self.cluster.store);
        let _errand = self.errand().await;
        tabs.is_refresh_due.set(false);
        let sockets = tabs.sockets();
        if sockets.is_empty() {
            return Ok(());
        }
        // Presence comes first: whoever changes the record after our read then knows to tell us.
        if occasion != Occasion::Change {
            store.set_presence(tabs.player, self.cluster.id, true).await?;
        }
        for socket in
            sockets.iter().filter(|socket| occasion != Occasion::Arrival || !socket.is_greeted.get())
        {
            if let Some(token) = socket.token
                && self.accounts.authenticate(token).await?.is_none()
            {
                self.detach(socket);
                socket.send(Outgoing::Close(Closing::SignedOut));
            }
        }
        let player = loop {
            let states = tabs.states.get();
            let player = seats::standing(store, tabs.player).await?;
            if tabs.states.get() == states {
                break player;
            }
        };
        let Some(player) = player else { return Ok(()) };
        let is_first_here = sockets.iter().all(|socket| !socket.is_greeted.get());
        for socket in sockets.iter().filter(|socket| socket.is_attached.get()) {
            self.show_record(socket, &player, occasion);
        }
        // A node that dies cannot withdraw its players' offers, and looks alive for a lease.
        if is_first_here && player.rematch_offer().is_some() {
            self.matchmaking.withdraw_rematch(&player).await?;
        }
        match player.ticket() {
            // A node can die between giving a player a ticket and listing it.
            Some(ticket) if occasion != Occasion::Change => self.matchmaking.list(&ticket).await,
            _ => Ok(()),
        }
    }

    fn show_record(self: &Rc<Self>, socket: &Rc<Socket>, player: &Player, occasion: Occasion) {
        let (ticket, match_id) = (player.ticket(), player.seated_in());
        if !socket.is_greeted.replace(true) {
            let (queued, waited_ms) = (ticket.is_some(), ticket.map(|ticket| self.waited_ms(&ticket)));
            socket.is_queued.set(queued);
            socket.tell(&ServerMessage::Hello { player: Some(player.into()), match_id, queued, waited_ms });
        } else if match_id.is_none() {
            self.show_ticket(socket, ticket);
        }
        let cursors = socket.cursors.borrow().clone();
        for cursor in cursors.iter().filter(|cursor| cursor.is_seated && Some(cursor.match_id) != match_id) {
            self.resync(socket, cursor.match_id);
        }
        if let Some(id) =
            match_id.filter(|&id| occasion == Occasion::Disturbance || socket.cursor(id).is_none())
        {
            self.resync(socket, id);
        }
    }

    fn waited_ms(&self, ticket: &Ticket) -> u64 {
        self.cluster.now().saturating_sub(ticket.since)
    }

    pub(super) fn show_ticket(&self, socket: &Socket, ticket: Option<Ticket>) {
        if socket.is_greeted.get() && socket.is_queued.replace(ticket.is_some()) != ticket.is_some() {
            socket.tell(&match ticket {
                Some(ticket) => ServerMessage::Queued { waited_ms: self.waited_ms(&ticket) },
                None => ServerMessage::Unqueued,
            });
        }
    }

    /// After a player's last socket here has gone.
    pub(super) async fn see_off(self: Rc<Self>, tabs: Rc<Tabs>) {
        self.departed.borrow_mut().insert(tabs.player, (), Instant::now());
        until_done(async || self.depart(&tabs).await).await;
    }

    async fn depart(self: &Rc<Self>, tabs: &Rc<Tabs>) -> Result<()> {
        let (cluster, id) = (&self.cluster, tabs.player);
        let _turn = tabs.turn.lock().await;
        let is_gone =
            || tabs.sockets.borrow().is_empty() && self.tabs(id).is_some_and(|now| Rc::ptr_eq(&now, tabs));
        if !is_gone() {
            return Ok(());
        }
        let _errand = self.errand().await;
        cluster.store.set_presence(id, cluster.id, false).await?;
        let is_away = cluster.nodes_of(id).await?.is_empty() && is_gone();
        let player = match is_away {
            true => self.matchmaking.unqueue(id).await?,
            false => cluster.store.player(id).await?,
        };
        match player.as_ref().map(|player| (player, player.seated_in())) {
            Some((_, Some(match_id))) => self.forward(match_id, None, Command::Recheck, Asker::Nobody, None),
            Some((player, None)) if is_away => self.matchmaking.withdraw_rematch(player).await?,
            _ => {}
        }
        if is_gone() {
            self.players.borrow_mut().remove(&id);
        }
        Ok(())
    }

    /// After each disturbance, goes through everybody who is here, or was a moment ago.
    pub async fn heal(self: Rc<Self>) {
        let (mut disturbances, backend) = (self.cluster.disturbances(), self.cluster.store.backend());
        let mut interruptions = backend.interruptions();
        while disturbances.changed().await.is_ok() {
            self.watch_all_again();
            if std::mem::replace(&mut interruptions, backend.interruptions()) != interruptions {
                let mut players = self.players.borrow_mut();
                for id in self.departed.borrow().keys(Instant::now()) {
                    players.entry(id).or_insert_with(|| Tabs::new(id));
                }
            }
            let everybody: Vec<_> = self.players.borrow().values().cloned().collect();
            let heal = async |tabs: Rc<Tabs>| {
                until_done(async || {
                    self.catch_up(&tabs, Occasion::Disturbance).await.and(self.depart(&tabs).await)
                })
                .await;
            };
            stream::iter(everybody).for_each_concurrent(HEALED_AT_ONCE, heal).await;
        }
    }
}
