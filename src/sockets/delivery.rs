//! Decides what one socket is sent of a match, so that it sees the versions in order and without a gap.

use std::{cell::OnceCell, hash::BuildHasher};

use bytestring::ByteString;
use foldhash::fast::FixedState;

use super::{
    outbox::Outgoing,
    socket::{Cursor, Socket},
};
use crate::{
    cluster::{Event, News, Snapshot},
    model::{MatchId, Name, NodeId, Outcome},
    protocol::{MatchView, ServerMessage},
};

/// An event with its text, which is made once for all sockets.
pub struct EncodedEvent {
    pub from: NodeId,
    pub news: News,
    text: OnceCell<ByteString>,
}

impl EncodedEvent {
    pub fn new(from: NodeId, news: News) -> Self {
        Self { from, news, text: OnceCell::new() }
    }

    fn text(&self, message: impl FnOnce() -> ServerMessage) -> &ByteString {
        self.text.get_or_init(|| message().to_text())
    }
}

/// Where a state came from.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Owner(NodeId),
    /// The match is finished and settled.
    Store,
}

/// Where the socket stands in the match after a delivery.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub enum Progress {
    Ongoing,
    /// A spectator must now be taken off the match.
    Ended,
}

/// The socket has missed something, and needs the whole state.
#[derive(Debug, PartialEq)]
pub struct Gap;

pub fn send_event(socket: &Socket, event: &EncodedEvent) -> Result<Progress, Gap> {
    let (match_id, owner) = (event.news.match_id, event.from);
    match (&event.news.event, socket.cursor(match_id)) {
        (Event::Moved, _) => {}
        (_, None) if socket.last_ended.get() == Some(match_id) => {}
        (Event::State(snapshot), _) => {
            return Ok(send_state_if_new(socket, snapshot, Source::Owner(owner), &event.text));
        }
        (_, None) => return Err(Gap),
        (Event::Acted(acted), Some(cursor)) if acted.version == cursor.version + 1 => {
            socket.set_cursor(Cursor { version: acted.version, owner, ..cursor });
            socket.outbox.send_now(event.text(|| ServerMessage::Acted(*acted)));
        }
        (Event::Acted(acted), Some(cursor)) if acted.version <= cursor.version && owner == cursor.owner => {}
        (Event::Countdown(message), Some(cursor)) => {
            socket.set_cursor(Cursor { may_show_countdown: true, ..cursor });
            socket.outbox.push(Outgoing::Text(event.text(|| (**message).clone()).clone()));
            repeat_nudge_as_idle(socket, message);
        }
        (&Event::Ended { version, result }, Some(cursor)) if version == cursor.version => {
            return Ok(send_ending(socket, match_id, result));
        }
        _ => return Err(Gap),
    }
    Ok(Progress::Ongoing)
}

/// The first release's page ignores `nudged`, but shows `idle`, and its player can answer with an action.
fn repeat_nudge_as_idle(socket: &Socket, message: &ServerMessage) {
    if let ServerMessage::Nudged { match_id, seat, forfeit_in_ms: Some(forfeit_in_ms) } = *message
        && socket.is_browser.get()
    {
        socket.send(&ServerMessage::Idle { match_id, seat, forfeit_in_ms, for_nudge: true });
    }
}

fn send_ending(socket: &Socket, match_id: MatchId, result: Outcome) -> Progress {
    if let Some(cursor) = socket.cursor(match_id) {
        socket.drop_cursor(match_id);
        socket.last_ended.set(cursor.is_seated.then_some(match_id).or(socket.last_ended.get()));
        socket.may_queue_free.set(socket.may_queue_free.get() || cursor.is_seated);
        socket.send(&ServerMessage::Ended { match_id, result });
    }
    Progress::Ended
}

fn names_hash(view: &MatchView) -> u32 {
    let names = view.players.0.each_ref().map(|seat| seat.name.as_ref().map(Name::as_str));
    FixedState::default().hash_one(names) as u32
}

/// For a state that the socket did not ask for.
pub fn send_state_if_new(
    socket: &Socket,
    snapshot: &Snapshot,
    source: Source,
    spectator_text: &OnceCell<ByteString>,
) -> Progress {
    let view = &snapshot.view;
    let is_known = match socket.cursor(view.id) {
        Some(cursor) => {
            (cursor.version, cursor.epoch, cursor.names) == (view.version, snapshot.epoch, names_hash(view))
                && source != Source::Store
                && !(cursor.may_show_countdown || snapshot.has_countdown())
        }
        None => socket.last_ended.get() == Some(view.id),
    };
    if is_known { Progress::Ongoing } else { send_shared_state(socket, snapshot, source, spectator_text) }
}

pub fn send_state(socket: &Socket, snapshot: &Snapshot, source: Source) -> Progress {
    send_shared_state(socket, snapshot, source, &OnceCell::new())
}

/// All spectators get the same message, so the first leaves it in `spectator_text` for the rest.
pub fn send_shared_state(
    socket: &Socket,
    snapshot: &Snapshot,
    source: Source,
    spectator_text: &OnceCell<ByteString>,
) -> Progress {
    let (view, epoch) = (&snapshot.view, snapshot.epoch);
    let (match_id, seat) = (view.id, view.seat_of(socket.player));
    let has_ended = socket.last_ended.get() == Some(match_id);
    // A later owner may hold fewer actions, if the store lost some along with their owner.
    let is_old = socket.cursor(match_id).is_some_and(|at| (epoch, view.version) < (at.epoch, at.version));
    if is_old || has_ended && view.result.is_none() {
        return Progress::Ongoing;
    }
    let encode = || ServerMessage::state_with(seat, view, snapshot.waiting.as_deref().copied()).to_text();
    let text = if seat.is_some() { encode() } else { spectator_text.get_or_init(encode).clone() };
    socket.outbox.push(Outgoing::Text(text));
    if let Some((seat, forfeit_in_ms)) = view.turn.zip(snapshot.nudge_countdown()) {
        let nudged = ServerMessage::Nudged { match_id, seat, forfeit_in_ms: Some(forfeit_in_ms) };
        socket.send(&nudged);
        repeat_nudge_as_idle(socket, &nudged);
    }
    match (source, view.result) {
        (Source::Store, Some(result)) => return send_ending(socket, match_id, result),
        (Source::Owner(owner), _)
            if !has_ended && (seat.is_some() || socket.watching.get() == Some(match_id)) =>
        {
            let (version, is_seated, may_show_countdown) =
                (view.version, seat.is_some(), snapshot.has_countdown());
            socket.set_cursor(Cursor {
                match_id,
                version,
                epoch,
                names: names_hash(view),
                owner,
                is_seated,
                may_show_countdown,
            });
            socket.is_queued.set(socket.is_queued.get() && !is_seated);
        }
        _ => {}
    }
    Progress::Ongoing
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sockets::testing::{ADA, OWNER, acted, ended, event, sent, snapshot, socket};

    fn seated_at(version: usize, epoch: u32) -> std::rc::Rc<Socket> {
        let socket = socket(Some(ADA));
        assert_eq!(
            send_event(&socket, &event(Event::State(snapshot(version, epoch)))),
            Ok(Progress::Ongoing)
        );
        assert_eq!(sent(&socket), ["state"]);
        socket
    }

    #[test]
    fn only_the_next_version_is_sent_a_repeat_is_dropped_and_a_skip_is_a_gap() {
        let socket = seated_at(0, 1);
        let outcomes = [1, 1, 3].map(|version| send_event(&socket, &event(acted(version))).is_ok());
        assert_eq!((outcomes, sent(&socket)), ([true, true, false], vec!["acted".to_owned()]));
    }

    #[test]
    fn a_deposed_owners_state_is_dropped_and_a_new_owner_may_go_back() {
        let socket = seated_at(2, 2);
        let times_sent = [snapshot(3, 1), snapshot(2, 2), snapshot(1, 3)].map(|snapshot| {
            _ = send_state_if_new(&socket, &snapshot, Source::Owner(OWNER), &OnceCell::new());
            sent(&socket).len()
        });
        assert_eq!(times_sent, [0, 0, 1]);
    }

    #[test]
    fn an_ending_needs_the_last_action_and_nothing_follows_it() {
        let socket = seated_at(1, 1);
        assert_eq!(send_event(&socket, &event(ended(2))), Err(Gap));
        assert_eq!(send_event(&socket, &event(ended(1))), Ok(Progress::Ended));
        for late in [Event::State(snapshot(1, 1)), acted(2), ended(1)] {
            assert_eq!(send_event(&socket, &event(late)), Ok(Progress::Ongoing));
        }
        assert_eq!(sent(&socket), ["ended"]);
    }
}
