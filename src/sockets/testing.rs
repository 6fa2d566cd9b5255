//! For unit tests: sockets with no connection, and the events of one match.

use std::{
    future::poll_fn,
    net::IpAddr,
    rc::Rc,
    task::{Context, Poll, Waker},
};

use barricade_engine::{BySeat, Seat};
use tokio::sync::mpsc;

use super::{
    delivery::EncodedEvent,
    match_client::{Completions, MatchClient},
    outbox::{Outbox, Outgoing},
    socket::Socket,
};
use crate::{
    accounts::Network,
    cluster::{
        Event, News, Snapshot,
        testing::{TestNode, settings, soon},
    },
    matches::{Matches, state::MatchState},
    model::{Entrant, Live, MatchId, MatchRecord, NodeId, PlayerId, Reason, Setup, Status},
    protocol::Acted,
    store::TokenHash,
};

pub const MATCH: MatchId = MatchId(1);
pub const OWNER: NodeId = NodeId(1);
pub const ADA: PlayerId = PlayerId(1);
const SEATS: BySeat<PlayerId> = BySeat([ADA, PlayerId(2)]);
const ACTIONS: [&str; 3] = ["e2", "e8", "e3"];

pub fn network(host: u8) -> Network {
    IpAddr::from([192, 0, 2, host]).into()
}

pub fn socket(player: Option<PlayerId>) -> Rc<Socket> {
    Rc::new(Socket::new(
        rand::random(),
        player.map(|id| (id, TokenHash([0; 32]))),
        network(1),
        Outbox::new(99),
    ))
}

pub fn match_client(node: &TestNode) -> (Rc<MatchClient>, Completions) {
    let (completed, completions) = mpsc::unbounded_channel();
    (
        Rc::new(MatchClient::new(
            node.membership.clone(),
            node.messenger.clone(),
            Matches::from_parts(node, &settings(&[])),
            completed,
        )),
        completions,
    )
}

/// A message's type, `ping`, or the reason for closing.
fn describe(outgoing: Outgoing) -> String {
    match outgoing {
        Outgoing::Text(text) => {
            serde_json::from_str::<serde_json::Value>(&text).unwrap()["type"].as_str().unwrap().into()
        }
        Outgoing::Ping(_) => "ping".into(),
        Outgoing::Close(closing) => format!("{closing:?}"),
    }
}

/// Empties the socket's outbox.
pub fn sent(socket: &Socket) -> Vec<String> {
    let next = || match socket.outbox.poll_next(&Context::from_waker(Waker::noop())) {
        Poll::Ready(outgoing) => Some(describe(outgoing)),
        Poll::Pending => None,
    };
    std::iter::from_fn(next).collect()
}

pub async fn next_sent(socket: &Socket) -> String {
    // An outbox keeps its first waker, which here may be the one from `sent`.
    let poll = |cx: &mut Context| {
        cx.waker().wake_by_ref();
        socket.outbox.poll_next(cx)
    };
    describe(soon(poll_fn(poll)).await)
}

fn setup() -> Setup {
    let entrants = SEATS.map(|id| Entrant { id, rating: 1200, trophies: 0, provisional: false });
    Setup { ranked: true, started_at: 0, entrants }
}

pub fn snapshot(version: usize, epoch: u32) -> Snapshot {
    let actions = ACTIONS[..version].iter().map(|action| action.parse().unwrap()).collect();
    let status = Status::Live(Live { epoch, ..Live::new(OWNER) });
    let record = MatchRecord { id: MATCH, setup: setup(), actions, status };
    MatchState::new(record, BySeat::default(), (&settings(&[])).into(), 0).unwrap().snapshot(0)
}

pub fn acted(version: u64) -> Event {
    let (action, barricades_left) = (ACTIONS[0].parse().unwrap(), BySeat([10; 2]));
    Event::Acted(Acted { match_id: MATCH, version, seat: Seat::First, action, barricades_left })
}

pub fn ended(version: u64) -> Event {
    Event::Ended { version, result: setup().outcome(Seat::First, Reason::Resignation) }
}

pub fn event(event: Event) -> EncodedEvent {
    EncodedEvent::new(OWNER, News { match_id: MATCH, seats: SEATS, event, answers: None })
}
