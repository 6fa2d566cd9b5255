//! Each match's spectators on this node. They are sent events after the seats, a few sockets at a time,
//! so that a large audience never delays a player.

use std::{
    cell::{Cell, OnceCell, RefCell},
    collections::VecDeque,
    rc::Rc,
};

use bytestring::ByteString;
use foldhash::HashMap;
use tokio::task::yield_now;

use super::{
    delivery::{self, EncodedEvent, Gap, Progress, Source},
    match_client::{MatchClient, Origin},
    socket::Socket,
};
use crate::{
    cluster::{Command, Event, Snapshot},
    model::{MatchId, NodeId},
};

const SOCKETS_PER_YIELD: usize = 32;
/// Spectators who fall further behind lose the oldest events, and then get the state.
const MAX_BACKLOG: usize = 256;

pub struct Spectators {
    client: Rc<MatchClient>,
    groups: RefCell<HashMap<MatchId, Rc<Group>>>,
}

/// The spectators of one match.
#[derive(Default)]
struct Group {
    sockets: RefCell<HashMap<u64, Rc<Socket>>>,
    backlog: RefCell<VecDeque<Update>>,
    is_sending: Cell<bool>,
    is_awaiting_state: Cell<bool>,
}

enum Update {
    Event(EncodedEvent),
    State(Snapshot, Source, OnceCell<ByteString>),
}

impl Spectators {
    pub fn new(client: Rc<MatchClient>) -> Self {
        Self { client, groups: RefCell::default() }
    }

    fn group(&self, id: MatchId) -> Option<Rc<Group>> {
        self.groups.borrow().get(&id).cloned()
    }

    /// The socket watches this match, in place of any other.
    pub fn add(&self, socket: &Rc<Socket>, id: MatchId) {
        if socket.watching.get() != Some(id) {
            self.remove(socket);
            socket.watching.set(Some(id));
            let group = self.groups.borrow_mut().entry(id).or_default().clone();
            group.sockets.borrow_mut().insert(socket.id, socket.clone());
        }
    }

    pub fn remove(&self, socket: &Socket) {
        let Some(id) = socket.watching.take() else { return };
        if socket.cursor(id).is_some_and(|cursor| !cursor.is_seated) {
            socket.drop_cursor(id);
        }
        if let Some(group) = self.group(id) {
            group.sockets.borrow_mut().remove(&socket.id);
            if group.sockets.borrow().is_empty() {
                self.groups.borrow_mut().remove(&id);
            }
        }
    }

    pub fn remove_from(&self, socket: &Socket, id: MatchId) {
        if socket.watching.get() == Some(id) {
            self.remove(socket);
        }
    }

    pub fn remove_if_ended(&self, socket: &Socket, id: MatchId, progress: Progress) {
        if progress == Progress::Ended {
            self.remove_from(socket, id);
        }
    }

    /// Returns whether anybody here watches the match.
    pub fn on_event(self: &Rc<Self>, event: EncodedEvent) -> bool {
        let id = event.news.match_id;
        let Some(group) = self.group(id) else { return false };
        match event.news.event {
            Event::Moved => self.rewatch(id),
            _ => self.enqueue(id, group, Update::Event(event)),
        }
        true
    }

    /// Asks for the state once for the whole group, which also makes this node known to a new owner.
    fn rewatch(&self, id: MatchId) {
        if self.group(id).is_some_and(|group| !group.is_awaiting_state.replace(true)) {
            self.client.send(id, None, Command::Watch, Origin::Spectators, None);
        }
    }

    /// Those matches whose last known owner is wanted.
    pub fn rewatch_where(&self, is_wanted: impl Fn(NodeId) -> bool) {
        let groups: Vec<_> = self.groups.borrow().iter().map(|(&id, group)| (id, group.clone())).collect();
        for (id, group) in groups {
            let has_heard = |socket: &Rc<Socket>| socket.cursor(id).is_some_and(|at| is_wanted(at.owner));
            if group.sockets.borrow().values().any(has_heard) {
                self.rewatch(id);
            }
        }
    }

    pub fn on_rewatched(self: &Rc<Self>, id: MatchId, state: Option<(Snapshot, Source)>) {
        let Some(group) = self.group(id) else { return };
        group.is_awaiting_state.set(false);
        if let Some((snapshot, source)) = state {
            self.enqueue(id, group, Update::State(snapshot, source, OnceCell::new()));
        }
    }

    fn enqueue(self: &Rc<Self>, id: MatchId, group: Rc<Group>, update: Update) {
        if group.backlog.borrow().len() >= MAX_BACKLOG {
            group.backlog.borrow_mut().pop_front();
        }
        group.backlog.borrow_mut().push_back(update);
        if !group.is_sending.replace(true) {
            actix::spawn(self.clone().send_backlog(id, group));
        }
    }

    async fn send_backlog(self: Rc<Self>, id: MatchId, group: Rc<Group>) {
        while !group.backlog.borrow().is_empty() {
            let updates = group.backlog.take();
            let sockets: Vec<_> = group.sockets.borrow().values().cloned().collect();
            for some in sockets.chunks(SOCKETS_PER_YIELD) {
                yield_now().await;
                for socket in some {
                    updates.iter().for_each(|update| self.send(socket, id, update));
                }
            }
        }
        group.is_sending.set(false);
    }

    fn send(&self, socket: &Socket, id: MatchId, update: &Update) {
        // A seat has heard already, and a socket with no cursor is about to get its own answer.
        if socket.cursor(id).is_none_or(|cursor| cursor.is_seated) {
            return;
        }
        let sent = match update {
            Update::State(snapshot, source, text) => {
                Ok(delivery::send_state_if_new(socket, snapshot, *source, text))
            }
            Update::Event(event) => delivery::send_event(socket, event),
        };
        match sent {
            Ok(progress) => self.remove_if_ended(socket, id, progress),
            Err(Gap) => self.rewatch(id),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        cluster::testing::{TestNode, soon, until},
        sockets::{
            match_client::Completions,
            testing::{MATCH, OWNER, acted, ended, event, match_client, sent, snapshot, socket},
        },
    };

    /// A hundred spectators who have been sent version 0.
    fn watching(node: &TestNode) -> (Rc<Spectators>, Vec<Rc<Socket>>, Completions) {
        let (client, completions) = match_client(node);
        let (spectators, sockets) =
            (Rc::new(Spectators::new(client)), Vec::from_iter((0..100).map(|_| socket(None))));
        for socket in &sockets {
            spectators.add(socket, MATCH);
            _ = delivery::send_state(socket, &snapshot(0, 1), Source::Owner(OWNER));
            assert_eq!(sent(socket), ["state"]);
        }
        (spectators, sockets, completions)
    }

    #[actix_web::test]
    async fn spectators_hear_later_and_in_order_and_stop_watching_at_the_end() {
        let node = TestNode::join().await;
        let (spectators, sockets, _) = watching(&node);
        assert!(spectators.on_event(event(acted(1))) && spectators.on_event(event(ended(1))));
        assert!(sockets.iter().all(|socket| sent(socket).is_empty()));
        until(|| spectators.group(MATCH).is_none()).await;
        assert!(sockets.iter().all(|socket| sent(socket) == ["acted", "ended"]));
        assert!(!spectators.on_event(event(acted(2))));
    }

    #[actix_web::test]
    async fn after_a_gap_the_state_is_asked_for_once_for_all() {
        let node = TestNode::join().await;
        let (spectators, _sockets, mut completions) = watching(&node);
        spectators.on_event(event(acted(2)));
        assert!(matches!(soon(completions.recv()).await.unwrap().origin, Origin::Spectators));
        drop(spectators);
        assert!(soon(completions.recv()).await.is_none());
    }
}
