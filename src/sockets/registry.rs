//! Every socket on this node, by id and by player, within the limits on how many there may be.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    time::Duration,
};

use foldhash::HashMap;
use smallvec::SmallVec;
use tokio::{sync::Mutex, time::Instant};

use super::{
    outbox::{Outbox, Outgoing},
    socket::{Credentials, Socket},
};
use crate::{
    accounts::Network,
    cost::Spent,
    keyed_count::KeyedCount,
    metrics::{Limit, METRICS},
    model::{Departure, PlayerId, Silence},
    protocol::{Code, Refusal, ServerMessage},
    settings::{Limits, LiveLimits},
};

/// What a refused client is told to wait.
const RETRY_WHEN_FULL: Duration = Duration::from_secs(5);

pub struct SocketRegistry {
    limits: LiveLimits,
    last_id: Cell<u64>,
    is_closed: Cell<bool>,
    /// Every socket whose connection is open, those that are closing included.
    sockets: RefCell<HashMap<u64, Rc<Socket>>>,
    /// A player stays here after their last socket, until their departure is stored.
    players: RefCell<HashMap<PlayerId, Rc<PlayerSockets>>>,
    networks: RefCell<KeyedCount<Network>>,
    open_per_player: RefCell<KeyedCount<PlayerId>>,
}

/// One player's sockets on this node.
pub(super) struct PlayerSockets {
    pub id: PlayerId,
    pub sockets: RefCell<SmallVec<[Rc<Socket>; 1]>>,
    /// Held while their presence or ticket is written, or their record is being sent to their sockets.
    pub lock: Mutex<()>,
    pub is_refresh_due: Cell<bool>,
    /// Counts the match states that arrived, so that a record read before one is known to be old.
    pub states_received: Cell<u32>,
    pub costly_requests: Spent,
    /// How their last socket ended, unless this node closed it, until their departure is stored.
    pub vanished: Cell<Option<(Instant, Option<Silence>)>>,
    /// When and why their last socket ended.
    pub departure: Cell<Option<Departure>>,
}

impl PlayerSockets {
    fn new(id: PlayerId) -> Rc<Self> {
        Rc::new(Self {
            id,
            sockets: RefCell::default(),
            lock: Mutex::new(()),
            is_refresh_due: Cell::new(false),
            states_received: Cell::new(0),
            costly_requests: Spent::default(),
            vanished: Cell::new(None),
            departure: Cell::new(None),
        })
    }

    /// A copy, which may be held across an await.
    pub fn list(&self) -> Vec<Rc<Socket>> {
        self.sockets.borrow().to_vec()
    }

    pub fn is_empty(&self) -> bool {
        self.sockets.borrow().is_empty()
    }
}

impl SocketRegistry {
    pub(super) fn new(limits: impl Into<LiveLimits>) -> Self {
        Self {
            limits: limits.into(),
            last_id: Cell::new(0),
            is_closed: Cell::new(false),
            sockets: RefCell::default(),
            players: RefCell::default(),
            networks: RefCell::default(),
            open_per_player: RefCell::default(),
        }
    }

    pub(super) fn limits(&self) -> Rc<Limits> {
        self.limits.get()
    }

    /// Refuses every new socket from now on.
    pub fn close(&self) {
        self.is_closed.set(true);
    }

    pub fn count(&self) -> usize {
        self.sockets.borrow().len()
    }

    pub(super) fn add(
        &self,
        credentials: Option<Credentials>,
        network: Network,
    ) -> Result<Rc<Socket>, Refusal> {
        self.check_limits(credentials.map(|(player, _)| player), network)?;
        let (id, outbox) = (self.last_id.get(), Outbox::new(self.limits().unsent_messages as usize));
        self.last_id.set(id + 1);
        let socket = Rc::new(Socket::new(id, credentials, network, outbox));
        self.sockets.borrow_mut().insert(id, socket.clone());
        self.networks.borrow_mut().increment(network);
        if let Some(player) = socket.player {
            self.open_per_player.borrow_mut().increment(player);
            self.add_player(player).sockets.borrow_mut().push(socket.clone());
        }
        METRICS.sockets.inc();
        Ok(socket)
    }

    fn check_limits(&self, player: Option<PlayerId>, network: Network) -> Result<(), Refusal> {
        let limits = self.limits();
        let of_player = player.map_or(0, |id| self.open_per_player.borrow().get(id));
        if self.is_closed.get() {
            Err(Refusal::unavailable())
        } else if self.count() >= limits.sockets_per_node {
            Limit::SocketsPerNode.hit();
            Err(Refusal::new(Code::Unavailable, "This node is full.").retry_after(RETRY_WHEN_FULL))
        } else if limits.per_ip && self.networks.borrow().get(network) >= limits.sockets_per_ip {
            Err(Refusal::limited(
                Limit::SocketsPerIp,
                "Too many connections from your address.",
                RETRY_WHEN_FULL,
            ))
        } else if of_player >= limits.sockets_per_player {
            Err(Refusal::limited(Limit::SocketsPerPlayer, "You have too many tabs open.", RETRY_WHEN_FULL))
        } else {
            Ok(())
        }
    }

    /// Takes the socket from its player, and returns them if it was their last here. It still counts in the
    /// limits and the gauge, until [`Self::release`].
    pub(super) fn remove(&self, socket: &Socket) -> Option<Rc<PlayerSockets>> {
        let was_attached = socket.is_attached.replace(false);
        let player = self.player(socket.player.filter(|_| was_attached)?)?;
        player.sockets.borrow_mut().retain(|other| other.id != socket.id);
        player.is_empty().then_some(player)
    }

    /// The socket's connection is closed.
    pub(super) fn release(&self, socket: &Socket) {
        self.sockets.borrow_mut().remove(&socket.id);
        self.networks.borrow_mut().decrement(socket.network);
        if let Some(player) = socket.player {
            self.open_per_player.borrow_mut().decrement(player);
        }
        METRICS.sockets.dec();
        METRICS.socket_closes.with_label_values(&[<&str>::from(socket.outbox.cause())]).inc();
    }

    /// Those that are not on their way out.
    pub(super) fn sockets(&self, is_wanted: impl Fn(u64) -> bool) -> Vec<Rc<Socket>> {
        let mut sockets = self.open_sockets(is_wanted);
        sockets.retain(|socket| socket.is_attached.get());
        sockets
    }

    pub(super) fn open_sockets(&self, is_wanted: impl Fn(u64) -> bool) -> Vec<Rc<Socket>> {
        self.sockets
            .borrow()
            .iter()
            .filter(|&(&id, _)| is_wanted(id))
            .map(|(_, socket)| socket.clone())
            .collect()
    }

    pub(super) fn player(&self, id: PlayerId) -> Option<Rc<PlayerSockets>> {
        self.players.borrow().get(&id).cloned()
    }

    pub(super) fn players(&self) -> Vec<Rc<PlayerSockets>> {
        self.players.borrow().values().cloned().collect()
    }

    pub(super) fn add_player(&self, id: PlayerId) -> Rc<PlayerSockets> {
        self.players.borrow_mut().entry(id).or_insert_with(|| PlayerSockets::new(id)).clone()
    }

    pub(super) fn remove_player(&self, id: PlayerId) {
        self.players.borrow_mut().remove(&id);
    }

    pub(super) fn send_to_all(&self, message: &ServerMessage) {
        let text = message.to_text();
        for socket in self.sockets(|_| true).iter().filter(|socket| socket.is_greeted.get()) {
            socket.outbox.push(Outgoing::Text(text.clone()));
        }
    }

    pub fn send_to_player(&self, id: PlayerId, message: &ServerMessage) {
        for socket in self.player(id).iter().flat_map(|player| player.list()) {
            if socket.is_greeted.get() {
                socket.send(message);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{cluster::testing::settings, sockets::testing::network, store::TokenHash};

    fn add(registry: &SocketRegistry, player: u64, host: u8) -> Result<Rc<Socket>, Code> {
        registry
            .add(Some((PlayerId(player), TokenHash([0; 32]))), network(host))
            .map_err(|refusal| refusal.code)
    }

    #[test]
    fn each_limit_refuses_a_socket_until_another_has_closed() {
        for (limit, [player, host], code) in [
            ("limits.sockets_per_player", [1, 2], Code::RateLimited),
            ("limits.sockets_per_ip", [2, 1], Code::RateLimited),
            ("limits.sockets_per_node", [2, 2], Code::Unavailable),
        ] {
            let registry = SocketRegistry::new(settings(&[(limit, "1")]).limits);
            let first = add(&registry, 1, 1).unwrap();
            assert_eq!(add(&registry, player.into(), host).err(), Some(code), "{limit}");
            registry.remove(&first);
            assert_eq!(add(&registry, player.into(), host).err(), Some(code), "{limit}");
            registry.release(&first);
            assert!(add(&registry, player.into(), host).is_ok(), "{limit}");
        }
    }

    #[test]
    fn only_a_players_last_socket_is_a_departure_and_only_once() {
        let registry = SocketRegistry::new(settings(&[]).limits);
        let [first, second] = [1, 2].map(|host| add(&registry, 7, host).unwrap());
        let departures =
            [&first, &second, &second].map(|socket| registry.remove(socket).map(|player| player.id));
        assert_eq!((departures, registry.sockets(|_| true).len()), ([None, Some(PlayerId(7)), None], 0));
    }
}
