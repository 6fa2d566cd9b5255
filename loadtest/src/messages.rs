//! The WebSocket messages that a simulated player sends and understands, written from the public protocol.

use barricade_engine::{Action, BySeat, Seat};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ClientMessage {
    Queue,
    Unqueue,
    Ping,
    Invite,
    Accept {
        invite: String,
    },
    Act {
        #[serde(rename = "match")]
        id: String,
        version: usize,
        action: Action,
    },
    Resign {
        #[serde(rename = "match")]
        id: String,
    },
    Sync {
        #[serde(rename = "match")]
        id: String,
    },
    Nudge {
        #[serde(rename = "match")]
        id: String,
    },
    Here {
        #[serde(rename = "match")]
        id: String,
    },
    WalkAway {
        #[serde(rename = "match")]
        id: String,
    },
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ServerMessage {
    Hello {
        #[serde(rename = "match")]
        id: Option<String>,
        queued: bool,
    },
    Queued,
    Unqueued,
    Invited {
        invite: String,
    },
    State(Box<MatchState>),
    Acted {
        #[serde(rename = "match")]
        id: String,
        version: usize,
        seat: Seat,
        action: Action,
    },
    Presence {
        #[serde(rename = "match")]
        id: String,
        seat: Seat,
        forfeit_in_ms: Option<u64>,
    },
    Ended {
        #[serde(rename = "match")]
        id: String,
        result: MatchResult,
    },
    Refused {
        code: String,
        message: String,
        #[serde(rename = "match")]
        id: Option<String>,
    },
    Nudged {
        #[serde(rename = "match")]
        id: String,
        forfeit_in_ms: Option<u64>,
    },
    #[serde(other)]
    Other,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct MatchState {
    #[serde(rename = "match")]
    pub id: String,
    pub seat: Option<Seat>,
    pub players: BySeat<Seated>,
    pub actions: Vec<Action>,
    pub result: Option<MatchResult>,
}

/// A player as a match shows them, with the rating at its start.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Seated {
    pub id: String,
    pub rating: i32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MatchResult {
    pub winner: Seat,
    pub reason: String,
    pub rating_change: BySeat<i32>,
    pub trophy_change: BySeat<i32>,
}
