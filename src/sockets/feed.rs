//! Passes what comes back from matches, events and answers, to the sockets that it concerns.

use std::{cell::OnceCell, rc::Rc};

use super::{
    delivery::{self, EncodedEvent, Gap},
    match_client::{Completion, Completions, MatchClient, Origin},
    readers::Readers,
    registry::SocketRegistry,
    socket::Socket,
    spectators::Spectators,
};
use crate::{
    cluster::{Answer, Command, Event, Messenger, News, NodeMessage, Request},
    model::NodeId,
};

pub struct MatchFeed {
    messenger: Rc<Messenger>,
    registry: Rc<SocketRegistry>,
    client: Rc<MatchClient>,
    spectators: Rc<Spectators>,
    readers: Rc<Readers>,
}

impl MatchFeed {
    pub(super) fn new(
        messenger: Rc<Messenger>,
        registry: Rc<SocketRegistry>,
        client: Rc<MatchClient>,
        spectators: Rc<Spectators>,
        readers: Rc<Readers>,
    ) -> Self {
        Self { messenger, registry, client, spectators, readers }
    }

    pub fn on_news(&self, from: NodeId, news: News) {
        let (match_id, mut has_seat_here) = (news.match_id, false);
        if let Some(id) = news.answers {
            self.client.on_acted(id);
        }
        let event = EncodedEvent::new(from, news);
        for player in event.news.seats.0.into_iter().filter_map(|id| self.registry.player(id)) {
            has_seat_here = true;
            if matches!(event.news.event, Event::State(_)) {
                player.states_received.set(player.states_received.get().wrapping_add(1));
            }
            for socket in player.sockets.borrow().iter().filter(|socket| socket.is_greeted.get()) {
                match delivery::send_event(socket, &event) {
                    Ok(progress) => self.spectators.remove_if_ended(socket, match_id, progress),
                    Err(Gap) => self.client.resync(socket, match_id),
                }
            }
        }
        if matches!(event.news.event, Event::Ended { .. }) {
            self.client.reroute_all(match_id);
        }
        if !self.spectators.on_event(event) && !has_seat_here {
            self.messenger.send(from, NodeMessage::Unwatch { match_id });
        }
    }

    pub fn on_answer(&self, from: NodeId, id: u64, answer: Answer) {
        if let Some(completion) = self.client.on_answer(from, id, answer) {
            self.complete(completion);
        }
    }

    pub(super) async fn keep_completing(self: Rc<Self>, mut completions: Completions) {
        let mut ready = Vec::new();
        while completions.recv_many(&mut ready, usize::MAX).await > 0 {
            ready.drain(..).for_each(|completion| self.complete(completion));
        }
    }

    fn complete(&self, Completion { request, origin, answer, source }: Completion) {
        let Request { match_id, command, .. } = request;
        let then = |socket: &Socket, progress| self.spectators.remove_if_ended(socket, match_id, progress);
        let answer = match &origin {
            Origin::Client(socket) => self.readers.charge_answer(socket, command, answer),
            _ => answer,
        };
        match (origin, answer) {
            (Origin::Caller(caller), answer) => drop(caller.send(answer)),
            (Origin::Spectators, Answer::State(state)) => {
                self.spectators.on_rewatched(match_id, Some((state, source)))
            }
            (Origin::Spectators, _) => self.spectators.on_rewatched(match_id, None),
            (Origin::Readers, answer) => self.readers.on_answer(match_id, answer, source),
            (Origin::Resync(socket), answer) => {
                socket.syncing.set(None);
                match answer {
                    Answer::State(state) => {
                        then(&socket, delivery::send_state_if_new(&socket, &state, source, &OnceCell::new()))
                    }
                    _ => socket.drop_cursor(match_id),
                }
            }
            (Origin::Client(socket), Answer::State(state)) => {
                then(&socket, delivery::send_state(&socket, &state, source))
            }
            (Origin::Client(socket), Answer::Refused { refusal, version, state }) => {
                socket.refuse(refusal, Some(match_id), version);
                if let Some(state) = state {
                    then(&socket, delivery::send_state(&socket, &state, source));
                }
                if command == Command::Watch {
                    self.spectators.remove_from(&socket, match_id);
                }
            }
            (Origin::Client(_) | Origin::Nobody, _) => {}
        }
    }
}
