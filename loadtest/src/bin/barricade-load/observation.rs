//! What the recorder needs of an event, in a form that can be sent to another process.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use barricade_engine::{Action, Seat};
use barricade_load::retry_hint::retry_in;
use barricade_load::{ClientMessage, Event, MatchResult, NodeUrl, Parting, ServerMessage};
use serde::{Deserialize, Serialize};

/// Takes each client's observations in order. Clients are numbered across the run: players, and then spectators.
pub type Sink = Arc<dyn Fn(usize, Instant, Observation) + Send + Sync>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct History {
    pub actions: Vec<Action>,
    pub result: MatchResult,
}

/// It holds no `Instant`, which would mean nothing on another host.
#[derive(Debug, Serialize, Deserialize)]
pub enum Observation {
    Connected,
    ConnectFailed { node: NodeUrl, cause: String },
    Disconnected { node: NodeUrl, parting: Parting },
    Asked { is_action: bool },
    Acted { id: String, version: usize },
    State { id: String, version: usize, is_over: bool },
    Presence { is_away: bool },
    Refused { code: String, hinted: bool },
    Seated { id: String, players: Box<[String; 2]>, rating_gap: u32, waited: Option<Duration> },
    Acting { id: String, version: usize, overdue: Duration, lag: Duration },
    Unanswered,
    Finished { id: String, seat: Seat, history: Box<History>, abandoned: bool },
    Violation(String),
    TokenRejected { node: NodeUrl, name: String },
    Spectator(Sighting),
    Left,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Sighting {
    /// Always comes before some seat's `Finished` of that match.
    Chose {
        id: String,
    },
    Action {
        id: String,
        version: usize,
    },
    End {
        id: String,
        history: Box<History>,
    },
    Violation(String),
}

impl Observation {
    pub fn of(event: Event<'_>, at: Instant) -> Option<Self> {
        Some(match event {
            Event::Connected { .. } => Self::Connected,
            Event::ConnectFailed { node, cause } => {
                Self::ConnectFailed { node: node.clone(), cause: cause.into() }
            }
            Event::Disconnected { node, parting } => {
                Self::Disconnected { node: node.clone(), parting: parting.clone() }
            }
            Event::Sent { message: ClientMessage::Ping } => return None,
            Event::Sent { message } => {
                Self::Asked { is_action: matches!(message, ClientMessage::Act { .. }) }
            }
            Event::Heard { text, message } => return Self::of_message(text, message),
            Event::Seated { state, waited } => {
                let [first, second] = &state.players.0;
                Self::Seated {
                    id: state.id.clone(),
                    players: Box::new([first.id.clone(), second.id.clone()]),
                    rating_gap: first.rating.abs_diff(second.rating),
                    waited,
                }
            }
            Event::Acting { id, version, intended, lag } => {
                Self::Acting { id: id.into(), version, overdue: at - intended, lag }
            }
            Event::Unanswered => Self::Unanswered,
            Event::Finished { id, seat, actions, result, abandoned } => {
                let history = Box::new(History { actions: actions.to_vec(), result: result.clone() });
                Self::Finished { id: id.into(), seat, history, abandoned }
            }
            Event::Violation(violation) => Self::Violation(violation.to_string()),
        })
    }

    fn of_message(text: &str, message: &ServerMessage) -> Option<Self> {
        Some(match message {
            ServerMessage::Acted { id, version, .. } => Self::Acted { id: id.clone(), version: *version },
            ServerMessage::State(state) => Self::State {
                id: state.id.clone(),
                version: state.actions.len(),
                is_over: state.result.is_some(),
            },
            ServerMessage::Presence { forfeit_in_ms, .. } => {
                Self::Presence { is_away: forfeit_in_ms.is_some() }
            }
            ServerMessage::Refused { code, .. } => {
                Self::Refused { code: code.clone(), hinted: retry_in(text.as_bytes()).is_some() }
            }
            _ => return None,
        })
    }
}

impl fmt::Display for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.actions.iter().try_for_each(|action| write!(f, "{action} "))?;
        let MatchResult { winner, reason, rating_change, .. } = &self.result;
        write!(f, "(seat {} won by {reason}, Elo {:?})", winner.index(), rating_change.0)
    }
}
