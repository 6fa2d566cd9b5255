//! What a trial finds.

use std::collections::BTreeMap;

use serde::Serialize;

use super::meter::Play;

/// Each workload gives some of these.
#[derive(Default, Serialize)]
pub struct Figures {
    /// Growth of the socket-holding processes' resident memory since they started.
    pub kib_per_socket: Option<f64>,
    /// Redis's own count of its memory, for a live match and any accounts of its players.
    pub redis_bytes_per_match: Option<f64>,
    pub play: Option<Play>,
    /// The actions that Colyseus's Redis held at the end, warm-up included.
    pub stored_actions: Option<u64>,
    pub whole_matches: Option<WholeMatches>,
    pub match_commands: Option<MatchCommands>,
}

#[derive(Serialize)]
pub struct WholeMatches {
    pub players: u32,
    /// In the whole trial, warm-up included.
    pub finished: u32,
    pub matches_per_sec: f64,
    /// CPU milliseconds per match.
    pub server_ms: f64,
    pub redis_ms: f64,
    /// From when a player was due to ask until their match began.
    pub seated_p50_ms: f64,
    pub seated_p99_ms: f64,
}

#[derive(Serialize)]
pub struct MatchCommands {
    pub matches: u32,
    /// A wave of the matchmaker shares some commands, so the count falls as this rises.
    pub matches_per_sec: u32,
    /// A script counts as one command, and so does each that it calls.
    pub per_match: f64,
    pub by_name: BTreeMap<String, f64>,
    /// The rate with the same players connected and doing nothing, which is left out of the above.
    pub idle_per_sec: f64,
}

impl Figures {
    /// The main figure, for the line that shows progress.
    pub fn headline(&self) -> String {
        match self {
            Self { match_commands: Some(commands), .. } => {
                format!("{:.1} commands a match", commands.per_match)
            }
            Self { whole_matches: Some(whole), .. } => {
                format!("{:.2} ms a match", whole.server_ms + whole.redis_ms)
            }
            Self { play: Some(play), .. } => {
                format!("{:.1} µs an action, p99 {:.1} ms", play.server_us + play.redis_us, play.p99_ms)
            }
            Self { kib_per_socket, .. } => format!("{:.1} KiB a socket", kib_per_socket.unwrap_or_default()),
        }
    }
}
