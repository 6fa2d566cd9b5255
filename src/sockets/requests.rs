//! What each message from a client does.

use std::{rc::Rc, time::Duration};

use super::{Socket, Sockets, relay::Asker};
use crate::{
    cluster::{Answer, Command, Request},
    matches::Route,
    metrics::Limit,
    model::{MatchId, PlayerId},
    protocol::{Act, ClientMessage, Refusal, ServerMessage},
};

/// Well above what the message rate lets a client pile up while the store is slow.
const MOST_IN_FLIGHT: u32 = 256;

/// What a socket asks for in its turn, since each depends on the one before.
enum Wish {
    Watch(MatchId),
    Unwatch,
    Queue(PlayerId),
    Unqueue(PlayerId),
    Invite(PlayerId),
    Uninvite(PlayerId),
    Accept(PlayerId, String),
    Rematch(PlayerId, MatchId),
    Unrematch(PlayerId, MatchId),
}

fn match_id(text: &str) -> Result<MatchId, Refusal> {
    text.parse().map_err(|_| Refusal::no_such_match())
}

impl Sockets {
    pub fn receive(self: &Rc<Self>, socket: &Rc<Socket>, text: &[u8]) {
        let message = ClientMessage::parse(text, self.settings.limits.json_depth);
        if let Err(refusal) = message.and_then(|message| self.dispatch(socket, message)) {
            socket.refuse_here(refusal, ClientMessage::match_named(text));
        }
    }

    fn dispatch(self: &Rc<Self>, socket: &Rc<Socket>, message: ClientMessage) -> Result<(), Refusal> {
        if !socket.is_attached.get() {
            return Err(Refusal::unavailable());
        }
        if socket.in_flight.get() >= MOST_IN_FLIGHT {
            return Err(Refusal::limited(
                Limit::Messages,
                "Wait for the answers first.",
                Duration::from_secs(1),
            ));
        }
        let player = || socket.player.ok_or_else(Refusal::sign_in_required);
        let seated = |id: &str| player().and_then(|_| match_id(id));
        let send = |id, command| {
            let owner = socket.cursor(id).map(|cursor| cursor.owner);
            self.forward(id, socket.player, command, Asker::Client(socket.clone()), owner);
        };
        match message {
            ClientMessage::Act(Act { match_id, version, action }) => {
                send(seated(&match_id)?, Command::Act { version, action });
            }
            ClientMessage::Resign { match_id } => send(seated(&match_id)?, Command::Resign),
            ClientMessage::Sync { match_id: id } => send(match_id(&id)?, Command::Sync),
            ClientMessage::Watch { match_id: id } => self.wish(socket, Wish::Watch(match_id(&id)?)),
            ClientMessage::Unwatch => self.wish(socket, Wish::Unwatch),
            ClientMessage::Ping => socket.tell(&ServerMessage::Pong),
            ClientMessage::Queue => self.wish(socket, Wish::Queue(player()?)),
            ClientMessage::Unqueue => self.wish(socket, Wish::Unqueue(player()?)),
            ClientMessage::Invite => self.wish(socket, Wish::Invite(player()?)),
            ClientMessage::Uninvite => self.wish(socket, Wish::Uninvite(player()?)),
            ClientMessage::Accept { invite } => self.wish(socket, Wish::Accept(player()?, invite)),
            ClientMessage::Rematch { match_id: id } => {
                self.wish(socket, Wish::Rematch(player()?, match_id(&id)?))
            }
            ClientMessage::Unrematch { match_id: id } => {
                self.wish(socket, Wish::Unrematch(player()?, match_id(&id)?))
            }
        }
        Ok(())
    }

    fn wish(self: &Rc<Self>, socket: &Rc<Socket>, wish: Wish) {
        let (sockets, socket) = (self.clone(), socket.clone());
        socket.in_flight.set(socket.in_flight.get() + 1);
        actix::spawn(async move {
            let _turn = socket.turn.lock().await;
            if socket.is_attached.get()
                && let Err(refusal) = sockets.grant(&socket, &wish).await
            {
                let about = match wish {
                    Wish::Watch(id) | Wish::Rematch(_, id) | Wish::Unrematch(_, id) => Some(id),
                    _ => refusal.seated_in,
                };
                socket.refuse_here(refusal, about);
            }
            socket.in_flight.set(socket.in_flight.get() - 1);
        });
    }

    async fn grant(self: &Rc<Self>, socket: &Rc<Socket>, wish: &Wish) -> Result<(), Refusal> {
        let matchmaking = &self.matchmaking;
        match *wish {
            Wish::Watch(id) => self.watch(socket, id).await,
            Wish::Unwatch => {
                self.stop_watching(socket);
                Ok(())
            }
            Wish::Queue(player) => self.change_ticket(socket, player, true).await,
            Wish::Unqueue(player) => self.change_ticket(socket, player, false).await,
            Wish::Invite(player) => matchmaking.invite(player).await,
            Wish::Uninvite(player) => matchmaking.uninvite(player).await,
            Wish::Accept(player, ref invite) => matchmaking.accept(player, invite).await,
            Wish::Rematch(player, id) => matchmaking.rematch(player, id).await,
            Wish::Unrematch(player, id) => Ok(matchmaking.unrematch(player, id).await?),
        }
    }

    async fn watch(self: &Rc<Self>, socket: &Rc<Socket>, match_id: MatchId) -> Result<(), Refusal> {
        let (player, command) = (socket.player, Command::Watch);
        // A refusal must leave the socket with the match that it is watching.
        if socket.watching.get().is_some_and(|other| other != match_id)
            && let Route::Answered(Answer::Refused { refusal, .. }) =
                self.matches.route(Request { id: self.next_id(), match_id, player, command }).await?
        {
            return Err(refusal);
        }
        if socket.is_attached.get() {
            self.start_watching(socket, match_id);
            let owner = socket.cursor(match_id).map(|cursor| cursor.owner);
            self.forward(match_id, player, command, Asker::Client(socket.clone()), owner);
        }
        Ok(())
    }

    async fn change_ticket(
        self: &Rc<Self>,
        socket: &Socket,
        player: PlayerId,
        wanted: bool,
    ) -> Result<(), Refusal> {
        let Some(tabs) = self.tabs(player) else { return Ok(()) };
        let _turn = tabs.turn.lock().await;
        let _errand = self.errand().await;
        // A ticket taken now would outlive the socket.
        while socket.is_attached.get() {
            let states = tabs.states.get();
            let ticket = if wanted {
                Some(self.matchmaking.queue(player).await?)
            } else if let Some(id) =
                self.matchmaking.unqueue(player).await?.and_then(|player| player.seated_in())
            {
                return Err(Refusal::already_playing(id));
            } else {
                None
            };
            if tabs.states.get() == states {
                // The asker hears even if nothing changed.
                socket.is_queued.set(!wanted);
                tabs.sockets().iter().for_each(|tab| self.show_ticket(tab, ticket));
                break;
            }
        }
        Ok(())
    }
}
