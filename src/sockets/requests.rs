//! What each message from a client does.

use std::{rc::Rc, time::Duration};

use tokio::task::yield_now;

use super::{
    costs::{Cost, Costs},
    player_sync::PlayerSync,
    readers::Readers,
    registry::SocketRegistry,
    socket::Socket,
};
use crate::{
    cluster::{Clock, ClusterParts, Command},
    matchmaking::{Invitations, MatchmakingParts, Queue, RematchOffers, Rematches},
    metrics::Limit,
    model::{MatchId, PlayerId},
    protocol::{Act, ClientMessage, Code, Refusal, ServerMessage},
    store::{Priority, job_has_written},
};

/// Well above what the message rate lets a client pile up while the store is slow.
const MAX_IN_FLIGHT: u32 = 256;
/// A ticket, an invitation or an offer is written, and its player is told.
const CHANGE: Cost = Cost::store_calls(8);
/// It may start a match.
const SEATING: Cost = Cost::store_calls(32);

/// A socket's requests of these kinds are handled one at a time, since each depends on the one before.
enum SocketRequest {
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

fn parse_id(text: &str) -> Result<MatchId, Refusal> {
    text.parse().map_err(|_| Refusal::no_such_match())
}

pub struct RequestHandler {
    clock: Rc<Clock>,
    queue: Rc<Queue>,
    invitations: Rc<Invitations>,
    rematches: Rc<Rematches>,
    offers: Rc<RematchOffers>,
    registry: Rc<SocketRegistry>,
    readers: Rc<Readers>,
    costs: Rc<Costs>,
    sync: Rc<PlayerSync>,
}

impl RequestHandler {
    pub(super) fn new(
        cluster: &ClusterParts,
        matchmaking: &MatchmakingParts,
        registry: Rc<SocketRegistry>,
        readers: Rc<Readers>,
        costs: Rc<Costs>,
        sync: Rc<PlayerSync>,
    ) -> Self {
        Self {
            clock: cluster.clock.clone(),
            queue: matchmaking.queue.clone(),
            invitations: matchmaking.invitations.clone(),
            rematches: matchmaking.rematches.clone(),
            offers: matchmaking.offers.clone(),
            registry,
            readers,
            costs,
            sync,
        }
    }

    pub fn on_text(self: &Rc<Self>, socket: &Rc<Socket>, text: &[u8]) {
        let message = ClientMessage::parse(text, self.registry.limits().json_depth);
        if let Err(refusal) = message.and_then(|message| self.dispatch(socket, message)) {
            socket.refuse_here(refusal, ClientMessage::match_named(text));
        }
    }

    fn dispatch(self: &Rc<Self>, socket: &Rc<Socket>, message: ClientMessage) -> Result<(), Refusal> {
        if !socket.is_attached.get() {
            return Err(Refusal::unavailable());
        }
        if socket.in_flight.get() >= MAX_IN_FLIGHT {
            return Err(Refusal::limited(
                Limit::Messages,
                "Wait for the answers first.",
                Duration::from_secs(1),
            ));
        }
        let player = || socket.player.ok_or_else(Refusal::sign_in_required);
        let own_match = |id: &str| player().and_then(|_| parse_id(id));
        let forward = |id, command| self.readers.forward(socket, id, command);
        let enqueue = |request| self.enqueue(socket, request);
        match message {
            ClientMessage::Act(Act { match_id, version, action }) => {
                forward(own_match(&match_id)?, Command::Act { version, action })?;
            }
            ClientMessage::Resign { match_id } => forward(own_match(&match_id)?, Command::Resign)?,
            ClientMessage::Nudge { match_id } => forward(own_match(&match_id)?, Command::Nudge)?,
            ClientMessage::Here { match_id } => forward(own_match(&match_id)?, Command::Here)?,
            ClientMessage::WalkAway { match_id } => forward(own_match(&match_id)?, Command::WalkAway)?,
            ClientMessage::Sync { match_id } => self.sync_match(socket, parse_id(&match_id)?),
            ClientMessage::Ping => socket.send(&ServerMessage::Pong),
            ClientMessage::Watch { match_id } => self.watch(socket, parse_id(&match_id)?),
            ClientMessage::Unwatch => enqueue(SocketRequest::Unwatch),
            ClientMessage::Queue => enqueue(SocketRequest::Queue(player()?)),
            ClientMessage::Unqueue => enqueue(SocketRequest::Unqueue(player()?)),
            ClientMessage::Invite => enqueue(SocketRequest::Invite(player()?)),
            ClientMessage::Uninvite => enqueue(SocketRequest::Uninvite(player()?)),
            ClientMessage::Accept { invite } => enqueue(SocketRequest::Accept(player()?, invite)),
            ClientMessage::Rematch { match_id } => {
                enqueue(SocketRequest::Rematch(player()?, parse_id(&match_id)?))
            }
            ClientMessage::Unrematch { match_id } => {
                enqueue(SocketRequest::Unrematch(player()?, parse_id(&match_id)?))
            }
        }
        Ok(())
    }

    /// It refuses by itself, which spares a flood the second parsing that finds a refusal's match.
    fn sync_match(&self, socket: &Rc<Socket>, id: MatchId) {
        if let Err(refusal) = self.readers.sync(socket, id) {
            socket.refuse_here(refusal, Some(id));
        }
    }

    /// With nothing to wait for, it needs no task, which would be most of what a refusal costs.
    fn watch(self: &Rc<Self>, socket: &Rc<Socket>, id: MatchId) {
        if socket.in_flight.get() > 0 || self.readers.needs_look_up(socket, id) {
            self.enqueue(socket, SocketRequest::Watch(id));
        } else if let Err(refusal) = self.readers.watch_now(socket, id) {
            socket.refuse_here(refusal, Some(id));
        }
    }

    fn enqueue(self: &Rc<Self>, socket: &Rc<Socket>, request: SocketRequest) {
        let (handler, socket) = (self.clone(), socket.clone());
        socket.in_flight.set(socket.in_flight.get() + 1);
        actix::spawn(async move {
            let _lock = socket.request_lock.lock().await;
            if socket.is_attached.get()
                && let Err(refusal) = handler.run(&socket, &request).await
            {
                let about = match request {
                    SocketRequest::Watch(id)
                    | SocketRequest::Rematch(_, id)
                    | SocketRequest::Unrematch(_, id) => Some(id),
                    _ => refusal.seated_in,
                };
                socket.refuse_here(refusal, about);
            }
            socket.in_flight.set(socket.in_flight.get() - 1);
        });
    }

    async fn run(&self, socket: &Rc<Socket>, request: &SocketRequest) -> Result<(), Refusal> {
        let job = async {
            let outcome = self.handle(socket, request).await;
            let has_failed = outcome.as_ref().is_err_and(|refusal| refusal.code == Code::Unavailable);
            if let Some(player) = socket.player.filter(|_| has_failed && job_has_written()) {
                self.sync.recheck(player);
            }
            outcome
        };
        let is_spectator = matches!(request, SocketRequest::Watch(_));
        if is_spectator { Priority::Read } else { Priority::Request }.run(job).await
    }

    async fn handle(&self, socket: &Rc<Socket>, request: &SocketRequest) -> Result<(), Refusal> {
        self.charge(socket, request)?;
        match *request {
            SocketRequest::Watch(id) => self.readers.watch(socket, id).await,
            SocketRequest::Unwatch => {
                self.readers.unwatch(socket);
                Ok(())
            }
            SocketRequest::Queue(player) => {
                self.set_queued(socket, player, true).await.inspect_err(|refusal| {
                    // That was our failure, so trying again is no flood.
                    socket.may_queue_free.set(refusal.code == Code::Unavailable);
                })
            }
            SocketRequest::Unqueue(player) => self.set_queued(socket, player, false).await,
            SocketRequest::Invite(player) => self.invitations.create(player).await,
            SocketRequest::Uninvite(player) => self.invitations.withdraw(player).await,
            SocketRequest::Accept(player, ref invite) => self.invitations.accept(player, invite).await,
            SocketRequest::Rematch(player, id) => self.rematches.request(player, id).await,
            SocketRequest::Unrematch(player, id) => Ok(self.offers.cancel(player, id).await?),
        }
    }

    fn charge(&self, socket: &Socket, request: &SocketRequest) -> Result<(), Refusal> {
        let cost = match request {
            // Its cost depends on the match, which the readers know.
            SocketRequest::Watch(_) | SocketRequest::Unwatch => return Ok(()),
            SocketRequest::Queue(_) if socket.may_queue_free.take() => return Ok(()),
            SocketRequest::Accept(..) | SocketRequest::Rematch(..) => SEATING,
            _ => CHANGE,
        };
        self.costs.admit(socket, cost, true).map(drop)
    }

    async fn set_queued(&self, socket: &Socket, id: PlayerId, is_wanted: bool) -> Result<(), Refusal> {
        let Some(player_sockets) = self.registry.player(id) else { return Ok(()) };
        let _lock = player_sockets.lock.lock().await;
        // A ticket that is taken after the socket has left would outlive it.
        while socket.is_attached.get() {
            let states_received = player_sockets.states_received.get();
            let ticket = if is_wanted {
                Some(self.queue.join(id).await?)
            } else if let Some(match_id) = self.queue.leave(id).await?.and_then(|player| player.seated_in()) {
                return Err(Refusal::already_playing(match_id));
            } else {
                None
            };
            // Lets the inbox deliver `rematch_withdrawn` first, even on a store whose calls never yield.
            yield_now().await;
            if player_sockets.states_received.get() == states_received {
                // The socket that asked is answered even if nothing changed.
                socket.is_queued.set(!is_wanted);
                player_sockets.list().iter().for_each(|socket| socket.send_ticket(ticket, self.clock.now()));
                break;
            }
        }
        Ok(())
    }
}
