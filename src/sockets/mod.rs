//! This node's sockets: who holds them, what they ask for, and what each has been told.
//! The bytes on the wire are `http::socket`'s business.

mod delivery;
mod galleries;
mod liveness;
mod presence;
mod relay;
mod requests;
mod socket;

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    time::Duration,
};

use foldhash::HashMap;
pub use socket::{Closing, Outgoing, Socket};
use tokio::sync::{Mutex, Semaphore, SemaphorePermit, oneshot};

use crate::{
    accounts::{Accounts, Network},
    cluster::Cluster,
    matches::Matches,
    matchmaking::Matchmaking,
    metrics::{Limit, METRICS},
    model::PlayerId,
    protocol::{Code, Refusal, ServerMessage},
    recent::Recent,
    settings::Settings,
    store::TokenHash,
};

const RETRY_WHEN_FULL: Duration = Duration::from_secs(5);
/// Arrivals, departures and tickets that use the store at a time. In a surge the rest wait here,
/// and not on the store's connection, in front of actions and the lease.
const ERRANDS_AT_ONCE: usize = 32;

pub struct Sockets {
    cluster: Rc<Cluster>,
    matches: Rc<Matches>,
    matchmaking: Rc<Matchmaking>,
    accounts: Rc<Accounts>,
    settings: Rc<Settings>,
    errands: Semaphore,
    last_id: Cell<u64>,
    is_closing: Cell<bool>,
    all: RefCell<HashMap<u64, Rc<Socket>>>,
    players: RefCell<HashMap<PlayerId, Rc<Tabs>>>,
    networks: RefCell<HashMap<Network, usize>>,
    /// Who left lately, in case a failover brings their presence back.
    departed: RefCell<Recent<PlayerId, ()>>,
    probes: RefCell<HashMap<u64, oneshot::Sender<()>>>,
    galleries: galleries::Galleries,
    pending: relay::PendingCommands,
}

/// One player's sockets on this node.
struct Tabs {
    player: PlayerId,
    sockets: RefCell<Vec<Rc<Socket>>>,
    /// Held while their presence or ticket is written, or their record is being passed on.
    turn: Mutex<()>,
    is_refresh_due: Cell<bool>,
    /// Counts the states that arrived, so that a record read before one is known to be old.
    states: Cell<u32>,
}

impl Tabs {
    fn new(player: PlayerId) -> Rc<Self> {
        Rc::new(Self {
            player,
            sockets: RefCell::new(Vec::with_capacity(1)),
            turn: Mutex::new(()),
            is_refresh_due: Cell::new(false),
            states: Cell::new(0),
        })
    }

    fn sockets(&self) -> Vec<Rc<Socket>> {
        self.sockets.borrow().clone()
    }
}

/// A socket's place on the node, given up on drop.
pub struct Attached {
    pub sockets: Rc<Sockets>,
    pub socket: Rc<Socket>,
}

impl Drop for Attached {
    fn drop(&mut self) {
        self.sockets.detach(&self.socket);
    }
}

impl Sockets {
    pub fn new(
        cluster: Rc<Cluster>,
        matches: Rc<Matches>,
        matchmaking: Rc<Matchmaking>,
        accounts: Rc<Accounts>,
        settings: Rc<Settings>,
    ) -> Rc<Self> {
        Rc::new(Self {
            cluster,
            matches,
            matchmaking,
            accounts,
            settings,
            errands: Semaphore::new(ERRANDS_AT_ONCE),
            last_id: Cell::new(0),
            is_closing: Cell::new(false),
            all: RefCell::default(),
            players: RefCell::default(),
            networks: RefCell::default(),
            departed: RefCell::default(),
            probes: RefCell::default(),
            galleries: RefCell::default(),
            pending: RefCell::default(),
        })
    }

    fn next_id(&self) -> u64 {
        self.last_id.replace(self.last_id.get() + 1)
    }

    /// Waits for a place among the errands. Take it after any turn, never before.
    pub async fn errand(&self) -> Option<SemaphorePermit<'_>> {
        self.errands.acquire().await.ok()
    }

    fn tabs(&self, player: PlayerId) -> Option<Rc<Tabs>> {
        self.players.borrow().get(&player).cloned()
    }

    /// Takes a socket in, with `hello` waiting in its outbox.
    pub async fn attach(
        self: &Rc<Self>,
        holder: Option<(PlayerId, TokenHash)>,
        network: Network,
    ) -> Result<Attached, Refusal> {
        self.admit(holder.map(|(player, _)| player), network)?;
        let socket = Rc::new(Socket::new(self.next_id(), holder, network, &self.settings.limits));
        self.all.borrow_mut().insert(socket.id, socket.clone());
        *self.networks.borrow_mut().entry(network).or_default() += 1;
        METRICS.sockets.inc();
        let attached = Attached { sockets: self.clone(), socket: socket.clone() };
        match socket.player {
            Some(player) => {
                let tabs =
                    self.players.borrow_mut().entry(player).or_insert_with(|| Tabs::new(player)).clone();
                tabs.sockets.borrow_mut().push(socket);
                self.catch_up(&tabs, presence::Occasion::Arrival).await?;
            }
            None => socket.tell(&ServerMessage::Hello {
                player: None,
                match_id: None,
                queued: false,
                waited_ms: None,
            }),
        }
        Ok(attached)
    }

    fn admit(&self, player: Option<PlayerId>, network: Network) -> Result<(), Refusal> {
        let limits = &self.settings.limits;
        let from_network = self.networks.borrow().get(&network).copied().unwrap_or(0);
        let of_player =
            player.and_then(|player| self.tabs(player)).map_or(0, |tabs| tabs.sockets.borrow().len());
        if self.is_closing.get() {
            Err(Refusal::unavailable())
        } else if self.all.borrow().len() >= limits.sockets_per_node {
            Limit::SocketsPerNode.hit();
            Err(Refusal::new(Code::Unavailable, "This node is full.").retry_after(RETRY_WHEN_FULL))
        } else if limits.per_ip && from_network >= limits.sockets_per_ip {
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

    fn detach(self: &Rc<Self>, socket: &Socket) {
        if let Some(tabs) = self.remove(socket) {
            actix::spawn(self.clone().see_off(tabs));
        }
    }

    /// Returns the player's tabs, if this was the last of them.
    fn remove(&self, socket: &Socket) -> Option<Rc<Tabs>> {
        self.all.borrow_mut().remove(&socket.id)?;
        METRICS.sockets.dec();
        socket.is_attached.set(false);
        self.stop_watching(socket);
        let mut networks = self.networks.borrow_mut();
        match networks.get_mut(&socket.network) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(networks.remove(&socket.network)),
        }
        let tabs = self.tabs(socket.player?)?;
        tabs.sockets.borrow_mut().retain(|other| other.id != socket.id);
        let is_last = tabs.sockets.borrow().is_empty();
        is_last.then_some(tabs)
    }

    /// Passes a message on to the player's sockets.
    pub fn tell(&self, player: PlayerId, message: &ServerMessage) {
        for socket in self.tabs(player).iter().flat_map(|tabs| tabs.sockets()) {
            if socket.is_greeted.get() {
                socket.tell(message);
            }
        }
    }
}
