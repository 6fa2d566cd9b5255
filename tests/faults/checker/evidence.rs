//! All that the checker may look at: what the players recorded, the faults, and the store afterwards.
//! Times are Unix milliseconds on the test's clock, apart from a match's own stamps.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub type Id = String;

#[derive(Clone, Serialize, Deserialize)]
pub struct Evidence {
    pub abandon_ms: u64,
    pub nudge_after_ms: u64,
    pub walk_away_after_ms: u64,
    /// By player id.
    pub records: BTreeMap<Id, Vec<Entry>>,
    /// In order.
    pub faults: Vec<Incident>,
    /// The voids that the operator sent.
    pub orders: Vec<Order>,
    pub store: Snapshot,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    pub at: u64,
    pub event: Event,
}

/// A player has one socket at a time. Messages are kept as the text that crossed it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Opened,
    Sent(String),
    Heard(String),
    /// The socket was lost, or dropped for a moment, and the player is trying to come back.
    Lost,
    /// The player left by choice.
    Left,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Incident {
    pub name: String,
    pub from: u64,
    pub to: u64,
    /// What it must do to every countdown.
    pub at_least: Effect,
    /// What it may do to one.
    pub at_most: Effect,
    /// Redis lost its newest writes and their owner died too: the promises' one exception.
    pub excused: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Order {
    pub scope: Scope,
    /// The matches that an answer has said are void.
    pub confirmed: Vec<Id>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    Match(Id),
    /// On the store's clock.
    Span(u64, u64),
    WinsOf(Id),
}

/// An event of a match's timeline, as an operator is shown it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Happening {
    pub kind: String,
    pub seat: Option<usize>,
    pub action: Option<String>,
    #[serde(default)]
    pub time_lost: bool,
}

/// What a fault does to the countdown of a seat that is away.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Run,
    Pause,
    Restart,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Snapshot {
    pub players: BTreeMap<Id, Player>,
    /// Each player's finished matches, as the history lists them.
    pub histories: BTreeMap<Id, Vec<Id>>,
    pub matches: BTreeMap<Id, Match>,
    /// By the ladder's name.
    pub ladders: BTreeMap<String, Vec<Player>>,
    /// The scores that each ladder is sorted by, by player. Empty unless Redis itself was read.
    pub scores: BTreeMap<String, BTreeMap<Id, i32>>,
    /// By match. Empty unless a whole run is judged, as is the next.
    pub timelines: BTreeMap<Id, Vec<Happening>>,
    /// The matches that the audit log says were voided one by one.
    pub audited: Vec<Id>,
    /// Work that nobody finished: tickets, seats, entries of the live index.
    pub leftovers: Vec<String>,
    /// If the run had an archive.
    pub archive: Option<BothStores>,
}

/// Where the matches are, as Redis and PostgreSQL themselves say.
#[derive(Clone, Serialize, Deserialize)]
pub struct BothStores {
    pub archived: BTreeMap<Id, Match>,
    pub in_redis: BTreeSet<Id>,
    pub due_to_leave: BTreeSet<Id>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Player {
    pub id: Id,
    pub rating: i32,
    pub trophies: i32,
    pub wins: u32,
    pub losses: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Match {
    #[serde(rename = "match")]
    pub id: Id,
    pub ranked: bool,
    pub players: [Seated; 2],
    pub actions: Vec<String>,
    pub started_at: u64,
    pub ended_at: Option<u64>,
    /// In a snapshot, a voided match has the result that it had before.
    pub result: Option<Outcome>,
    #[serde(default)]
    pub is_voided: bool,
}

impl Match {
    pub fn seat_of(&self, player: &str) -> Option<usize> {
        self.players.iter().position(|seated| seated.id == player)
    }

    pub fn is_uncounted(&self, why: &str) -> bool {
        self.result.as_ref().is_some_and(|result| result.uncounted.as_deref() == Some(why))
    }

    pub fn forfeited_by(&self) -> Option<&Id> {
        let result =
            self.result.as_ref().filter(|result| !matches!(&*result.reason, "goal" | "resignation"))?;
        Some(&self.players[1 - result.winner].id)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seated {
    pub id: Id,
    pub rating: i32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub winner: usize,
    pub reason: String,
    pub rating_change: [i32; 2],
    pub trophy_change: [i32; 2],
    pub uncounted: Option<String>,
}

impl Outcome {
    /// As players are shown it once it is void.
    pub fn voided(&self) -> Self {
        Self {
            rating_change: [0; 2],
            trophy_change: [0; 2],
            uncounted: Some("voided".into()),
            ..self.clone()
        }
    }
}

/// The messages, of either direction, that say something about a match's history.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Message {
    Act {
        #[serde(rename = "match")]
        id: Id,
        version: usize,
        action: String,
    },
    Resign {
        #[serde(rename = "match")]
        id: Id,
    },
    Nudge {
        #[serde(rename = "match")]
        id: Id,
    },
    Here {
        #[serde(rename = "match")]
        id: Id,
    },
    WalkAway {
        #[serde(rename = "match")]
        id: Id,
    },
    Nudged {
        #[serde(rename = "match")]
        id: Id,
        forfeit_in_ms: Option<u64>,
    },
    State(Match),
    Acted {
        #[serde(rename = "match")]
        id: Id,
        version: usize,
        action: String,
    },
    Ended {
        #[serde(rename = "match")]
        id: Id,
        result: Outcome,
    },
    #[serde(other)]
    Other,
}

impl Entry {
    pub fn message(&self) -> Option<Message> {
        let (Event::Sent(text) | Event::Heard(text)) = &self.event else { return None };
        Some(serde_json::from_str(text).unwrap_or_else(|error| panic!("{error} in {text}")))
    }
}
