//! What a simulated player tells its observer: all of its traffic, and what it made of it.

use std::time::{Duration, Instant};

use barricade_engine::{Action, Illegal, Seat};

use crate::{Account, ClientMessage, MatchResult, MatchState, NodeUrl, ServerMessage};

/// Called on the player's own task, in the order in which things happened to it, so it must not block.
pub trait Observer: Send + Sync {
    fn observe(&self, player: &Account, at: Instant, event: Event<'_>);
}

impl<F: Fn(&Account, Instant, Event<'_>) + Send + Sync> Observer for F {
    fn observe(&self, player: &Account, at: Instant, event: Event<'_>) {
        self(player, at, event);
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    Connected {
        node: &'a NodeUrl,
    },
    ConnectFailed {
        node: &'a NodeUrl,
        cause: &'a str,
    },
    Disconnected {
        node: &'a NodeUrl,
        parting: &'a Parting,
    },
    /// Told just before the message is written, so it may never have left.
    Sent {
        message: &'a ClientMessage,
    },
    Heard {
        text: &'a str,
        message: &'a ServerMessage,
    },

    /// The first sight of a match. `waited` runs from when the player meant to queue.
    Seated {
        state: &'a MatchState,
        waited: Option<Duration>,
    },
    /// The first sending of the action that makes `version`. `lag` is the player's own lateness.
    Acting {
        id: &'a str,
        version: usize,
        intended: Instant,
        lag: Duration,
    },
    /// A request had no answer within the plan's patience, and is sent again.
    Unanswered,
    /// The end of a match as this seat saw it. `abandoned` says that the seat walked away on purpose.
    Finished {
        id: &'a str,
        seat: Seat,
        actions: &'a [Action],
        result: &'a MatchResult,
        abandoned: bool,
    },
    Violation(&'a Violation),
}

/// Why a socket ended.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Parting {
    #[error("dropped on purpose for {0:?}")]
    Dropped(Duration),
    #[error("abandoned the match on purpose for {0:?}")]
    Abandoned(Duration),
    #[error("the player has finished")]
    Done,
    #[error("the node closed the socket with code {0}")]
    Closed(u16),
    #[error("the node stopped answering")]
    Silent,
    #[error("the connection broke: {0}")]
    Broken(String),
}

/// Something that the protocol says cannot happen. The player reports it and plays on from the server's view.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Violation {
    #[error("match {id} lost or changed actions: of {known} that were announced, {kept} stand")]
    LostActions { id: String, known: usize, kept: usize },
    #[error("match {id} went from version {known} to {heard}")]
    OutOfOrder { id: String, known: usize, heard: usize },
    #[error("match {id} holds the illegal action {action}: {rule}")]
    IllegalAction { id: String, action: Action, rule: Illegal },
    #[error("match {id} vanished without a result")]
    Vanished { id: String },
    #[error("an unreadable message ({cause}): {text}")]
    Unreadable { cause: String, text: String },
}
