//! One socket: whose it is, and what it has been told.

use std::cell::{Cell, RefCell};

use smallvec::SmallVec;
use tokio::sync::Mutex;

use super::outbox::{Outbox, Outgoing};
use crate::{
    accounts::Network,
    cost::Spent,
    metrics::METRICS,
    model::{MatchId, Millis, NodeId, PlayerId, Ticket},
    protocol::{Refusal, ServerMessage},
    store::TokenHash,
};

/// How far the socket has followed a match whose end it has yet to hear.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cursor {
    pub match_id: MatchId,
    pub version: u64,
    pub epoch: u32,
    /// A hash of the names that it was last sent, which the staff can change in mid-match.
    pub names: u32,
    pub owner: NodeId,
    pub is_seated: bool,
    pub may_show_countdown: bool,
}

/// The player that a socket signed in as, and with which token.
pub type Credentials = (PlayerId, TokenHash);

pub struct Socket {
    pub(super) id: u64,
    pub(super) player: Option<PlayerId>,
    pub(super) token: Option<TokenHash>,
    pub(super) network: Network,
    pub outbox: Outbox,
    /// It may be a page that was opened before the service had nudges.
    pub(super) is_browser: Cell<bool>,
    /// False once it no longer speaks for its player, though its connection may still be open.
    pub(super) is_attached: Cell<bool>,
    /// Whether it has been sent `hello`, which must come first.
    pub(super) is_greeted: Cell<bool>,
    /// Whether it was last told that its player has a ticket.
    pub(super) is_queued: Cell<bool>,
    pub(super) silent_sweeps: Cell<u32>,
    /// Requests that are not answered yet.
    pub(super) in_flight: Cell<u32>,
    /// Unused if it has a player, whose tabs share theirs.
    pub(super) costly_requests: Spent,
    pub(super) kib_sent: Spent,
    /// What it has paid for states that are still to come.
    pub(super) kib_prepaid: Cell<u64>,
    /// Its first `queue`, and the first after each match, are part of play and cost nothing.
    pub(super) may_queue_free: Cell<bool>,
    /// Keeps its requests about watching, tickets, invitations and rematches in order.
    pub(super) request_lock: Mutex<()>,
    pub(super) cursors: RefCell<SmallVec<[Cursor; 1]>>,
    pub(super) watching: Cell<Option<MatchId>>,
    /// The match whose state the node has asked for on its behalf.
    pub(super) syncing: Cell<Option<MatchId>>,
    /// So that a late message cannot show that match as live again.
    pub(super) last_ended: Cell<Option<MatchId>>,
}

impl Socket {
    pub(super) fn new(id: u64, credentials: Option<Credentials>, network: Network, outbox: Outbox) -> Self {
        let (player, token) = credentials.unzip();
        Self {
            id,
            player,
            token,
            network,
            outbox,
            is_browser: Cell::new(false),
            is_attached: Cell::new(true),
            is_greeted: Cell::new(player.is_none()),
            is_queued: Cell::new(false),
            silent_sweeps: Cell::new(0),
            in_flight: Cell::new(0),
            costly_requests: Spent::default(),
            kib_sent: Spent::default(),
            kib_prepaid: Cell::new(0),
            may_queue_free: Cell::new(true),
            request_lock: Mutex::new(()),
            cursors: RefCell::default(),
            watching: Cell::new(None),
            syncing: Cell::new(None),
            last_ended: Cell::new(None),
        }
    }

    /// Any frame shows that the client is alive, but none puts off the end of a socket that is closing.
    pub fn on_frame(&self) {
        if !self.outbox.is_closing() {
            self.silent_sweeps.set(0);
        }
    }

    pub(super) fn send(&self, message: &ServerMessage) {
        self.outbox.push(Outgoing::Text(message.to_text()));
    }

    /// Sends `queued` or `unqueued`, if that is news to the socket.
    pub(super) fn send_ticket(&self, ticket: Option<Ticket>, now: Millis) {
        if self.is_greeted.get() && self.is_queued.replace(ticket.is_some()) != ticket.is_some() {
            self.send(&match ticket {
                Some(ticket) => ServerMessage::Queued { waited_ms: now.saturating_sub(ticket.since) },
                None => ServerMessage::Unqueued,
            });
        }
    }

    /// Refuses without asking the match, so the version is the last that this socket was told.
    pub fn refuse_here(&self, refusal: Refusal, match_id: Option<MatchId>) {
        let cursor = match_id.and_then(|id| self.cursor(id));
        self.refuse(refusal, match_id, cursor.map(|cursor| cursor.version));
    }

    pub(super) fn refuse(&self, refusal: Refusal, match_id: Option<MatchId>, version: Option<u64>) {
        METRICS.refusals.with_label_values(&[refusal.code.as_str()]).inc();
        self.send(&ServerMessage::refused(refusal, match_id, version));
    }

    pub(super) fn cursor(&self, id: MatchId) -> Option<Cursor> {
        self.cursors.borrow().iter().find(|cursor| cursor.match_id == id).copied()
    }

    pub(super) fn set_cursor(&self, cursor: Cursor) {
        let mut cursors = self.cursors.borrow_mut();
        match cursors.iter_mut().find(|old| old.match_id == cursor.match_id) {
            Some(old) => *old = cursor,
            None => cursors.push(cursor),
        }
    }

    pub(super) fn drop_cursor(&self, id: MatchId) {
        self.cursors.borrow_mut().retain(|cursor| cursor.match_id != id);
    }
}
