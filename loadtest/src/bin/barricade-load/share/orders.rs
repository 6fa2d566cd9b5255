//! What a process is told about the clients that it runs.

use std::net::Ipv4Addr;
use std::ops::Range;
use std::time::{Duration, Instant};

use barricade_load::{Account, Habits, NodeUrl, Pace, Phase};
use serde::{Deserialize, Serialize};

/// Clients change their phase in groups of this many, by their numbers.
pub const GROUP: usize = 1000;

/// What is the same for every process of a run.
#[derive(Clone, Serialize, Deserialize)]
pub struct Behaviour {
    pub seed: u64,
    pub tempo: Tempo,
    pub tempo_changes: bool,
    pub habits: Habits,
    pub match_length: Option<usize>,
    pub connect_gap: Duration,
    /// Clients from this number on are spectators.
    pub players: usize,
    /// Players below this number are in matches when a surge comes.
    pub bystanders: usize,
}

/// One process runs the clients whose number, divided by `parts`, leaves `part`.
#[derive(Serialize, Deserialize)]
pub struct Assignment {
    pub behaviour: Behaviour,
    pub part: usize,
    pub parts: usize,
    /// Those of this part's players, in order.
    pub accounts: Vec<Account>,
    pub sockets: usize,
    pub urls: Vec<NodeUrl>,
    pub source: Option<Ipv4Addr>,
}

/// A [`Pace`] without its epoch, which each process has on its own clock.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Tempo {
    Think(Duration),
    Beat(Duration),
}

impl Tempo {
    pub fn pace(self, epoch: Instant) -> Pace {
        match self {
            Self::Think(mean) => Pace::Think(mean),
            Self::Beat(period) => Pace::Beat { period, epoch },
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Order {
    /// Connect these clients, one each `connect_gap` across the run.
    Start {
        clients: Range<usize>,
        phase: Phase,
    },
    /// For the groups that begin below this number.
    Phase {
        phase: Phase,
        below: usize,
    },
    Tempo(Tempo),
    Nodes(Vec<NodeUrl>),
}
