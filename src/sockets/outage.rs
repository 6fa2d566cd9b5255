//! Holds the countdowns of this node's seated players when most of them vanish at once, as they do when the proxy
//! in front fails. Their matches may run on any node.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    time::Duration,
};

use foldhash::HashSet;
use futures_util::{StreamExt, future::join_all, stream};
use tokio::time::{Instant, sleep};

use super::{
    liveness,
    match_client::MatchClient,
    registry::SocketRegistry,
    vanished::{Remaining, Vanished},
};
use crate::{
    cluster::{Answer, Command, Tracker},
    metrics::METRICS,
    model::{MatchId, PlayerId},
    protocol::Code,
    settings::Settings,
    store::Priority,
};

/// How many players a tick of a hold looks for on other nodes at least, and at most.
const VISITS: (usize, usize) = (64, 2048);
const MAX_CONCURRENT: usize = 256;
/// Players are arriving again once this share of those who vanished has, and at least two. After a long outage
/// many have given up, and one alone may have another way in.
const RETURNING_SHARE: usize = 20;
const RELEASE_TRIES: usize = 3;

pub struct OutageWatch {
    tracker: Rc<Tracker>,
    registry: Rc<SocketRegistry>,
    client: Rc<MatchClient>,
    max_hold: Duration,
    window: Duration,
    countdown: Duration,
    vanished: RefCell<Vanished>,
    has_grown: Cell<bool>,
    /// `Some` during a hold.
    arrived: RefCell<Option<HashSet<PlayerId>>>,
}

impl OutageWatch {
    pub fn new(
        tracker: Rc<Tracker>,
        registry: Rc<SocketRegistry>,
        client: Rc<MatchClient>,
        settings: &Settings,
    ) -> Self {
        Self {
            tracker,
            registry,
            client,
            max_hold: Duration::from_secs(settings.matches.outage_hold_secs),
            window: Duration::from_secs(settings.socket.timeout_secs),
            countdown: Duration::from_secs(settings.matches.abandon_secs),
            vanished: RefCell::default(),
            has_grown: Cell::new(false),
            arrived: RefCell::default(),
        }
    }

    /// For a seated player who has no socket left on any node, once that is stored.
    pub fn on_vanished(&self, player: PlayerId, match_id: MatchId, at: Instant) {
        if !self.max_hold.is_zero() {
            self.vanished.borrow_mut().insert(player, match_id, at);
            self.has_grown.set(true);
        }
    }

    pub fn on_arrival(&self, player: PlayerId) {
        self.vanished.borrow_mut().remove(player);
        self.arrived.borrow_mut().iter_mut().for_each(|arrived| _ = arrived.insert(player));
    }

    /// Well within the shortest countdown.
    fn tick(&self) -> Duration {
        (self.countdown / 8).min(Duration::from_secs(1))
    }

    pub async fn run(self: Rc<Self>) {
        loop {
            sleep(self.tick()).await;
            if self.has_grown.take() && self.is_outage().await {
                self.hold().await;
            }
        }
    }

    fn remaining(&self) -> Remaining {
        let mut remaining = Remaining::default();
        for player in self.registry.players() {
            let sockets = player.sockets.borrow();
            if sockets.iter().any(|socket| socket.cursors.borrow().iter().any(|cursor| cursor.is_seated)) {
                let is_silent = sockets.iter().all(|socket| liveness::is_silent(socket));
                *(if is_silent { &mut remaining.silent } else { &mut remaining.answering }) += 1;
            }
        }
        remaining
    }

    async fn is_outage(&self) -> bool {
        self.vanished.borrow_mut().keep_latest(self.window);
        let looks_so = || self.vanished.borrow().is_outage(self.remaining());
        if !looks_so() {
            return false;
        }
        // They may only have moved to other nodes, as when a proxy is replaced.
        let all = stream::iter(self.vanished.borrow().all());
        all.for_each_concurrent(MAX_CONCURRENT, async |(player, _)| _ = self.is_away(player).await).await;
        looks_so()
    }

    /// Takes one who is found on another node for an arrival.
    async fn is_away(&self, player: PlayerId) -> bool {
        let is_back = matches!(Priority::Presence.run(self.tracker.is_online(player)).await, Ok(true));
        if is_back {
            self.on_arrival(player);
        }
        !is_back
    }

    /// Returns when the hold is over.
    async fn hold(&self) {
        let (began, players) = (Instant::now(), self.vanished.borrow().len() + self.remaining().silent);
        let until = began + self.max_hold;
        tracing::error!(
            players,
            max_secs = self.max_hold.as_secs(),
            "most of this node's seated players vanished at once; holding their countdowns. Check the proxy"
        );
        METRICS.countdowns_held.set(1);
        self.arrived.replace(Some(HashSet::default()));
        let are_arriving = || {
            self.arrived.borrow().iter().any(|arrived| arrived.len() >= (players / RETURNING_SHARE).max(2))
        };
        while !are_arriving() && Instant::now() < until && self.vanished.borrow().len() > 0 {
            // Again and again, since a seat that comes and goes ends its match's hold.
            let visited = self.vanished.borrow_mut().visit(self.countdown / 3, VISITS.0, VISITS.1);
            join_all(visited.into_iter().map(|(player, id)| self.hold_for(player, id, until))).await;
            sleep(self.tick()).await;
        }
        self.arrived.take();
        let (still_away, held_secs) = (self.vanished.take().all(), began.elapsed().as_secs());
        if Instant::now() < until {
            self.release(still_away.iter().map(|&(_, id)| id).collect()).await;
            tracing::info!(
                held_secs,
                still_away = still_away.len(),
                "the hold is over; countdowns start afresh"
            );
        } else {
            tracing::error!(
                held_secs,
                still_away = still_away.len(),
                "match.outage_hold_secs is over; countdowns start afresh"
            );
        }
        METRICS.countdowns_held.set(0);
    }

    async fn hold_for(&self, player: PlayerId, id: MatchId, until: Instant) {
        if !self.is_away(player).await {
            return;
        }
        let ms = until.saturating_duration_since(Instant::now()).as_millis() as u64;
        match self.client.call(id, None, Command::Hold { ms }).await {
            Answer::Refused { refusal, .. } if refusal.code == Code::Unavailable => {
                self.vanished.borrow_mut().visit_again(player);
            }
            // The match is over.
            Answer::Refused { .. } => self.vanished.borrow_mut().remove(player),
            _ => {}
        }
    }

    /// A match that does not hear of it starts its countdowns when a seat returns, or when the hold would have ended.
    async fn release(&self, matches: HashSet<MatchId>) {
        let release = async |id| {
            for _ in 0..RELEASE_TRIES {
                match self.client.call(id, None, Command::Hold { ms: 0 }).await {
                    Answer::Refused { refusal, .. } if refusal.code == Code::Unavailable => {
                        sleep(self.tick()).await
                    }
                    _ => return,
                }
            }
        };
        stream::iter(matches).for_each_concurrent(VISITS.1, release).await;
    }
}
