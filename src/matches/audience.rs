//! Who hears of a match: the nodes that hold its seats, and then those that hold spectators.

use std::{rc::Rc, time::Duration};

use barricade_engine::{BySeat, Seat};
use futures_util::{StreamExt, future::join_all, stream::FuturesUnordered};

use super::{context::MatchContext, state::MatchState};
use crate::{
    cluster::{Event, News, NodeMessage, Snapshot},
    model::{Live, MatchId, MatchRecord, Millis, NodeId, PlayerId, Silence},
    protocol::{Acted, ServerMessage},
    store::Result,
};

const PROBE_TIMEOUT: Duration = Duration::from_secs(3);

/// The node that sent a command, and its id for it.
pub type ReplyTo = (NodeId, u64);

/// What a read of presence found, besides where the seats are now.
pub struct PresenceRead {
    pub before: BySeat<Vec<NodeId>>,
    /// Nodes that died with a socket of the seat.
    pub dead: BySeat<Vec<NodeId>>,
    /// One of them has died since the last read.
    pub has_died: bool,
}

pub struct Audience {
    context: Rc<MatchContext>,
    match_id: MatchId,
    players: BySeat<PlayerId>,
    seats: BySeat<Vec<NodeId>>,
    /// Nodes that died with a socket of a seat. `None` until presence has been read.
    dead: Option<Box<[NodeId]>>,
    spectators: Vec<NodeId>,
}

impl Audience {
    pub fn new(context: Rc<MatchContext>, record: &MatchRecord) -> Self {
        let (match_id, players) = (record.id, record.setup.players());
        Self { context, match_id, players, seats: BySeat::default(), dead: None, spectators: Vec::new() }
    }

    /// Reads from the store where the seats are.
    pub async fn read_presence(&mut self) -> Result<PresenceRead> {
        let [first, second] = self.players.0.map(|player| self.context.tracker.living_and_dead(player));
        let (first, second) = tokio::try_join!(first, second)?;
        let dead: Box<[_]> = [&first.1[..], &second.1].concat().into();
        let has_died = self.dead.as_ref().is_some_and(|known| dead.iter().any(|node| !known.contains(node)));
        self.dead = Some(dead);
        let before = std::mem::replace(&mut self.seats, BySeat([first.0, second.0]));
        Ok(PresenceRead { before, dead: BySeat([first.1, second.1]), has_died })
    }

    pub fn seats(&self) -> &BySeat<Vec<NodeId>> {
        &self.seats
    }

    /// It matters only for which of two absent seats left first.
    pub async fn read_silences(&self) -> Result<BySeat<Option<Silence>>> {
        if self.seat_nodes().next().is_some() {
            return Ok(BySeat::default());
        }
        let [first, second] = self.players.0.map(|player| self.context.store.silence(player));
        Ok(BySeat(tokio::try_join!(first, second)?.into()))
    }

    pub fn present(&self) -> BySeat<bool> {
        BySeat::from_fn(|seat| !self.seats[seat].is_empty())
    }

    pub fn nodes_of(&self, seat: Seat) -> &[NodeId] {
        &self.seats[seat]
    }

    /// Whether the way from this seat is open now: each of its nodes replies, and a socket of either seat answers
    /// a ping. A node that has just died, or a hung proxy, leaves a seat looking present.
    pub async fn is_in_reach(&self, seat: Seat) -> bool {
        let messenger = &self.context.messenger;
        let probe = |seat: Seat| {
            let question = move |id| NodeMessage::Probe { id, player: self.players[seat] };
            self.seats[seat].iter().map(move |&node| messenger.ask(node, PROBE_TIMEOUT, question))
        };
        let pongs: FuturesUnordered<_> = Seat::BOTH.into_iter().flat_map(probe).collect();
        let ping = |&node: &NodeId| messenger.ask(node, PROBE_TIMEOUT, |id| NodeMessage::Ping { id });
        let (has_pong, replies) = tokio::join!(
            pongs.any(async |pong| pong == Some(true)),
            join_all(self.seats[seat].iter().map(ping))
        );
        has_pong && replies.iter().all(Option::is_some)
    }

    /// Whether a seat's presence names the node, living or dead.
    pub fn involves(&self, node: NodeId) -> bool {
        self.seat_nodes().any(|other| other == node) || self.dead.iter().any(|dead| dead.contains(&node))
    }

    /// Whether the player has a seat, and was not known to be on this node.
    pub fn is_on_new_node(&self, player: Option<PlayerId>, node: NodeId) -> bool {
        Seat::BOTH
            .into_iter()
            .any(|seat| Some(self.players[seat]) == player && !self.seats[seat].contains(&node))
    }

    pub fn seat_nodes(&self) -> impl Iterator<Item = NodeId> + Clone {
        self.seats.0.iter().flatten().copied()
    }

    pub fn set_watching(&mut self, node: NodeId, watching: bool) {
        self.spectators.retain(|&other| other != node);
        self.spectators.extend(watching.then_some(node));
    }

    /// Sends the event once to each node, however many sockets it has there.
    pub fn announce(&self, event: &Event, reply_to: Option<ReplyTo>) {
        let nodes =
            self.seat_nodes().chain(reply_to.map(|(node, _)| node)).chain(self.spectators.iter().copied());
        for (i, node) in nodes.clone().enumerate() {
            if !nodes.clone().take(i).any(|earlier| earlier == node) {
                self.send(node, event.clone(), reply_to.filter(|&(from, _)| from == node).map(|(_, id)| id));
            }
        }
    }

    fn send(&self, node: NodeId, event: Event, answers: Option<u64>) {
        let news = News { match_id: self.match_id, seats: self.players, event, answers };
        self.context.messenger.send(node, NodeMessage::News(news));
    }

    /// The next owner does not know the spectators, so they must ask it to watch again.
    pub fn announce_move_away(&self) {
        self.spectators.iter().for_each(|&node| self.send(node, Event::Moved, None));
    }

    pub fn announce_action(&self, state: &MatchState, seat: Seat, reply_to: Option<ReplyTo>) {
        let Some(&action) = state.record().actions.last() else { return };
        let (version, barricades_left) = (state.record().version(), state.position().barricades_left());
        self.announce(
            &Event::Acted(Acted { match_id: self.match_id, version, seat, action, barricades_left }),
            reply_to,
        );
    }

    /// Announces each countdown that differs from `before`.
    pub fn announce_countdowns(
        &self,
        before: &Live,
        state: &MatchState,
        now: Millis,
        snapshot: impl Fn() -> Snapshot,
    ) {
        let Some(live) = state.record().live().filter(|live| live != before) else { return };
        let match_id = self.match_id;
        let announce = |message| self.announce(&Event::Countdown(Box::new(message)), None);
        for seat in Seat::BOTH.into_iter().filter(|&seat| live.away[seat] != before.away[seat]) {
            let forfeit_in_ms = live.away[seat].map(|away| away.deadline.saturating_sub(now));
            announce(ServerMessage::Presence { match_id, seat, forfeit_in_ms });
        }
        match live.idle_deadline {
            same if same == before.idle_deadline => {}
            Some(at) => {
                let seat = state.position().turn();
                announce(ServerMessage::Idle {
                    match_id,
                    seat,
                    forfeit_in_ms: at.saturating_sub(now),
                    for_nudge: false,
                });
            }
            None => self.announce(&Event::State(snapshot()), None),
        }
    }
}
