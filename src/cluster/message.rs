//! What nodes say to each other. Two releases share a cluster during a deploy, so a node ignores
//! fields and messages that it does not know: add freely, and change nothing.

use barricade_engine::{Action, BySeat, Seat};
use serde::{Deserialize, Serialize};

use crate::{
    model::{MatchId, NodeId, Outcome, PlayerId, Ticket},
    protocol::{Acted, MatchView, Refusal, ServerMessage, Waiting},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NodeMessage {
    /// To a match's owner. It is sent again until it is answered.
    Command(Request),
    Answer {
        id: u64,
        answer: Answer,
    },
    /// From a match's owner, to each node with a seat or a spectator.
    News(News),
    /// The sender has no spectator of this match left.
    Unwatch {
        match_id: MatchId,
    },
    /// Take these matches, which were `from`'s.
    Adopt {
        matches: Vec<MatchId>,
        from: NodeId,
    },
    /// The player's record or tokens changed: read them again.
    Refresh {
        player: PlayerId,
    },
    /// Pass this on to the player's sockets.
    Tell {
        player: PlayerId,
        message: Box<ServerMessage>,
    },
    /// Does a socket of this player answer a ping? Answered by `Reply`.
    Probe {
        id: u64,
        player: PlayerId,
    },
    /// To the matchmaker: there is a new ticket.
    Queued,
    /// From the matchmaker: seat these two. Answered by `Reply`.
    Form {
        id: u64,
        tickets: Box<[Ticket; 2]>,
    },
    /// What this player's finished matches show has changed: drop them from the cache. Answered by `Reply`.
    Forget {
        id: u64,
        player: PlayerId,
    },
    Reply {
        id: u64,
        yes: bool,
    },
    /// Is the receiver alive? Answered by `Reply`.
    Ping {
        id: u64,
    },
    /// The operators' notice has changed: read it again. Answered by `Reply`.
    ReadNotice {
        id: u64,
    },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Request {
    /// Unique at the node that asks.
    pub id: u64,
    pub match_id: MatchId,
    pub player: Option<PlayerId>,
    pub command: Command,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    Act {
        version: u64,
        action: Action,
    },
    Resign,
    /// An operator ends a stalled match.
    Forfeit {
        loser: Seat,
    },
    Sync,
    /// As `Sync`, and the asking node hears the match's events from now on.
    Watch,
    /// A seat's sockets changed: read presence again.
    Recheck,
    /// A seat vanished in an outage: the countdowns start afresh in this long.
    Hold {
        ms: u64,
    },
    Nudge,
    Here,
    WalkAway,
    /// A player was renamed or banned, or has declared itself a bot: read the names and the labels again.
    Relabel,
    /// An operator is about to read the timeline: store what is still in memory.
    SaveTimeline,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Done,
    State(Snapshot),
    Refused {
        refusal: Refusal,
        version: Option<u64>,
        state: Option<Snapshot>,
    },
    /// This node does not run the match.
    NotHere,
}

impl From<Refusal> for Answer {
    fn from(refusal: Refusal) -> Self {
        Self::Refused { refusal, version: None, state: None }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Snapshot {
    /// Tells a deposed owner's view from the current one's.
    pub epoch: u32,
    pub view: Box<MatchView>,
    /// Only a live match's owner knows it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waiting: Option<Box<Waiting>>,
}

impl Snapshot {
    /// The countdown of a nudge that is yet to be answered.
    pub(crate) fn nudge_countdown(&self) -> Option<u64> {
        self.waiting.as_ref()?.forfeit_in_ms
    }

    pub(crate) fn has_countdown(&self) -> bool {
        self.view.has_countdown() || self.nudge_countdown().is_some()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct News {
    pub match_id: MatchId,
    pub seats: BySeat<PlayerId>,
    pub event: Event,
    /// The receiver's command that this answers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answers: Option<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    State(Snapshot),
    Acted(Acted),
    /// A countdown started or stopped.
    Countdown(Box<ServerMessage>),
    Ended {
        version: u64,
        result: Outcome,
    },
    /// The sender runs the match no longer, and its next owner does not know who was watching.
    Moved,
}
