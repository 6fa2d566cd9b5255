//! One socket: its bounded outbox, and how far it has followed each match.

use std::{
    cell::{Cell, OnceCell, RefCell},
    collections::VecDeque,
    task::{Context, Poll, Waker},
};

use bytestring::ByteString;
use tokio::{sync::Mutex, task::AbortHandle};

use crate::{
    accounts::Network,
    metrics::{Limit, METRICS},
    model::{MatchId, NodeId, PlayerId},
    protocol::{Refusal, ServerMessage},
    settings::Limits,
    store::TokenHash,
};

/// A long message counts as one more for each of these, so that the outbox is bounded in bytes too.
const BYTES_PER_MESSAGE: usize = 1024;

pub enum Outgoing {
    Text(ByteString),
    Ping(u64),
    Close(Closing),
}

/// Why the server closes a socket.
#[derive(Clone, Copy, Debug)]
pub enum Closing {
    BrokenFrame,
    Flooding,
    TooBig,
    Restart,
    SignedOut,
}

impl Outgoing {
    fn weight(&self) -> usize {
        match self {
            Self::Text(text) => 1 + text.len() / BYTES_PER_MESSAGE,
            _ => 1,
        }
    }
}

/// What the socket last heard of a match whose end it has yet to hear.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cursor {
    pub match_id: MatchId,
    pub version: u64,
    pub epoch: u32,
    pub owner: NodeId,
    pub is_seated: bool,
    pub may_show_countdown: bool,
}

pub struct Socket {
    pub(super) id: u64,
    pub(super) player: Option<PlayerId>,
    pub(super) token: Option<TokenHash>,
    pub(super) network: Network,
    outbox: RefCell<VecDeque<Outgoing>>,
    unsent: Cell<usize>,
    most_unsent: usize,
    writer: Cell<Option<Waker>>,
    connection: OnceCell<AbortHandle>,
    is_dropped: Cell<bool>,
    pub(super) is_attached: Cell<bool>,
    pub(super) is_greeted: Cell<bool>,
    pub(super) is_queued: Cell<bool>,
    pub(super) silent_sweeps: Cell<u32>,
    /// Requests that are not answered yet.
    pub(super) in_flight: Cell<u32>,
    /// Keeps its requests about watching, tickets, invitations and rematches in order.
    pub(super) turn: Mutex<()>,
    pub(super) cursors: RefCell<Vec<Cursor>>,
    pub(super) watching: Cell<Option<MatchId>>,
    /// The match whose state has been asked for on its behalf.
    pub(super) syncing: Cell<Option<MatchId>>,
    /// So that a late message cannot bring that match back to life.
    pub(super) last_ended: Cell<Option<MatchId>>,
}

impl Socket {
    pub(super) fn new(
        id: u64,
        holder: Option<(PlayerId, TokenHash)>,
        network: Network,
        limits: &Limits,
    ) -> Self {
        let (player, token) = holder.unzip();
        Self {
            id,
            player,
            token,
            network,
            outbox: RefCell::default(),
            unsent: Cell::new(0),
            most_unsent: limits.unsent_messages as usize,
            writer: Cell::new(None),
            connection: OnceCell::new(),
            is_dropped: Cell::new(false),
            is_attached: Cell::new(true),
            is_greeted: Cell::new(player.is_none()),
            is_queued: Cell::new(false),
            silent_sweeps: Cell::new(0),
            in_flight: Cell::new(0),
            turn: Mutex::new(()),
            cursors: RefCell::default(),
            watching: Cell::new(None),
            syncing: Cell::new(None),
            last_ended: Cell::new(None),
        }
    }

    /// Names the task that holds the connection, which a peer that does not read would freeze.
    pub fn connect(&self, task: AbortHandle) {
        let task = self.connection.get_or_init(|| task);
        if self.is_dropped.get() {
            task.abort();
        }
    }

    /// Ends the connection at once, with no Close frame.
    pub(super) fn drop_connection(&self) {
        self.is_dropped.set(true);
        self.outbox.take();
        if let Some(task) = self.connection.get() {
            task.abort();
        }
    }

    pub fn note_sound(&self) {
        self.silent_sweeps.set(0);
    }

    pub fn send(&self, outgoing: Outgoing) {
        if self.is_dropped.get() {
            return;
        }
        if self.unsent.get() >= self.most_unsent {
            Limit::SlowReader.hit();
            return self.drop_connection();
        }
        self.unsent.set(self.unsent.get() + outgoing.weight());
        self.outbox.borrow_mut().push_back(outgoing);
        if let Some(writer) = self.writer.take() {
            writer.wake();
        }
    }

    pub fn poll_outbox(&self, cx: &Context) -> Poll<Outgoing> {
        let Some(outgoing) = self.outbox.borrow_mut().pop_front() else {
            self.writer.set(self.writer.take().or_else(|| Some(cx.waker().clone())));
            return Poll::Pending;
        };
        self.unsent.set(self.unsent.get() - outgoing.weight());
        Poll::Ready(outgoing)
    }

    pub(super) fn tell(&self, message: &ServerMessage) {
        self.send(Outgoing::Text(message.to_text()));
    }

    /// Refuses without asking the match, so the version is the last that this socket was told.
    pub fn refuse_here(&self, refusal: Refusal, match_id: Option<MatchId>) {
        let cursor = match_id.and_then(|id| self.cursor(id));
        self.refuse(refusal, match_id, cursor.map(|cursor| cursor.version));
    }

    pub(super) fn refuse(&self, refusal: Refusal, match_id: Option<MatchId>, version: Option<u64>) {
        METRICS.refusals.with_label_values(&[refusal.code.as_str()]).inc();
        self.tell(&ServerMessage::refused(refusal, match_id, version));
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
