//! Passes a match's news on, so that each socket sees its versions in order and without a gap.

use std::{cell::OnceCell, rc::Rc};

use bytestring::ByteString;

use super::{Outgoing, Socket, Sockets, socket::Cursor};
use crate::{
    cluster::{Event, News, NodeMessage, Snapshot},
    model::{MatchId, NodeId, Outcome},
    protocol::ServerMessage,
};

/// News with its text, which is made once for all sockets.
pub(super) struct Bulletin {
    pub from: NodeId,
    pub news: News,
    text: OnceCell<ByteString>,
}

impl Bulletin {
    pub fn new(from: NodeId, news: News) -> Self {
        Self { from, news, text: OnceCell::new() }
    }

    fn text(&self, message: impl FnOnce() -> ServerMessage) -> Outgoing {
        Outgoing::Text(self.text.get_or_init(|| message().to_text()).clone())
    }
}

/// Who vouches for a state.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    Owner(NodeId),
    /// The match is finished and settled.
    Store,
}

/// The socket has missed something, and needs the whole state.
pub(super) struct Gap;

impl Sockets {
    pub fn hear(self: &Rc<Self>, from: NodeId, news: News) {
        let (match_id, mut is_wanted) = (news.match_id, false);
        if let Some(id) = news.answers {
            self.note_acted(id);
        }
        let bulletin = Bulletin::new(from, news);
        for tabs in bulletin.news.seats.0.into_iter().filter_map(|player| self.tabs(player)) {
            is_wanted = true;
            if matches!(bulletin.news.event, Event::State(_)) {
                tabs.states.set(tabs.states.get().wrapping_add(1));
            }
            for socket in tabs.sockets.borrow().iter().filter(|socket| socket.is_greeted.get()) {
                if self.deliver(socket, &bulletin).is_err() {
                    self.resync(socket, match_id);
                }
            }
        }
        if matches!(bulletin.news.event, Event::Ended { .. }) {
            self.reroute_all(match_id);
        }
        if !self.offer_to_gallery(bulletin) && !is_wanted {
            self.cluster.send(from, NodeMessage::Unwatch { match_id });
        }
    }

    pub(super) fn deliver(&self, socket: &Socket, bulletin: &Bulletin) -> Result<(), Gap> {
        let (match_id, owner) = (bulletin.news.match_id, bulletin.from);
        match (&bulletin.news.event, socket.cursor(match_id)) {
            (Event::Moved, _) => {}
            (_, None) if socket.last_ended.get() == Some(match_id) => {}
            (Event::State(snapshot), _) => self.show_if_new(socket, snapshot, Source::Owner(owner)),
            (_, None) => return Err(Gap),
            (Event::Acted(acted), Some(cursor)) if acted.version == cursor.version + 1 => {
                socket.set_cursor(Cursor { version: acted.version, owner, ..cursor });
                socket.send(bulletin.text(|| ServerMessage::Acted(*acted)));
            }
            (Event::Acted(acted), Some(cursor))
                if acted.version <= cursor.version && owner == cursor.owner => {}
            (Event::Countdown(message), Some(cursor)) => {
                socket.set_cursor(Cursor { may_show_countdown: true, ..cursor });
                socket.send(bulletin.text(|| (**message).clone()));
            }
            (&Event::Ended { version, result }, Some(cursor)) if version == cursor.version => {
                self.end(socket, match_id, result);
            }
            _ => return Err(Gap),
        }
        Ok(())
    }

    fn end(&self, socket: &Socket, match_id: MatchId, result: Outcome) {
        if let Some(cursor) = socket.cursor(match_id) {
            socket.drop_cursor(match_id);
            socket.last_ended.set(cursor.is_seated.then_some(match_id).or(socket.last_ended.get()));
            socket.tell(&ServerMessage::Ended { match_id, result });
        }
        if socket.watching.get() == Some(match_id) {
            self.stop_watching(socket);
        }
    }

    /// For a state that the socket did not ask for.
    pub(super) fn show_if_new(&self, socket: &Socket, snapshot: &Snapshot, source: Source) {
        let view = &snapshot.view;
        let is_known = match socket.cursor(view.id) {
            Some(cursor) => {
                (cursor.version, cursor.epoch) == (view.version, snapshot.epoch)
                    && source != Source::Store
                    && !(cursor.may_show_countdown || view.has_countdown())
            }
            None => socket.last_ended.get() == Some(view.id),
        };
        if !is_known {
            self.show(socket, snapshot, source);
        }
    }

    pub(super) fn show(&self, socket: &Socket, snapshot: &Snapshot, source: Source) {
        let (view, epoch) = (&snapshot.view, snapshot.epoch);
        let (match_id, seat) = (view.id, view.seat_of(socket.player));
        let has_ended = socket.last_ended.get() == Some(match_id);
        // A later owner may hold fewer actions, if the store lost some along with their owner.
        let is_old = socket.cursor(match_id).is_some_and(|at| (epoch, view.version) < (at.epoch, at.version));
        if is_old || has_ended && view.result.is_none() {
            return;
        }
        socket.tell(&ServerMessage::state(seat, view));
        match (source, view.result) {
            (Source::Store, Some(result)) => self.end(socket, match_id, result),
            (Source::Owner(owner), _)
                if !has_ended && (seat.is_some() || socket.watching.get() == Some(match_id)) =>
            {
                let (version, is_seated, may_show_countdown) =
                    (view.version, seat.is_some(), view.has_countdown());
                socket.set_cursor(Cursor { match_id, version, epoch, owner, is_seated, may_show_countdown });
                socket.is_queued.set(socket.is_queued.get() && !is_seated);
            }
            _ => {}
        }
    }
}
