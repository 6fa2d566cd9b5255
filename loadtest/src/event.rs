//! What a simulated player reports to its observer: its traffic, its progress and protocol violations.

use std::time::{Duration, Instant};

use barricade_engine::{Action, Illegal, Seat};
use serde::{Deserialize, Serialize};

use crate::{Account, ClientMessage, MatchResult, MatchState, NodeUrl, ServerMessage};

/// Gets a player's events in order. It runs on the player's own task, so it must not block.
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
    /// Reported just before the message is written, so the write may still fail.
    Sent {
        message: &'a ClientMessage,
    },
    /// A message was received.
    Heard {
        text: &'a str,
        message: &'a ServerMessage,
    },

    /// The first `state` of a match. `waited` runs from when the player was due to queue.
    Seated {
        state: &'a MatchState,
        waited: Option<Duration>,
    },
    /// The action that makes `version` is sent for the first time. `lag` is how late the player's timer fired.
    Acting {
        id: &'a str,
        version: usize,
        intended: Instant,
        lag: Duration,
    },
    /// A request timed out ([`Plan::patience`](crate::Plan::patience)), and is sent again.
    Unanswered,
    /// The end of a match as this seat saw it. `abandoned` says that the seat left on purpose.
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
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
