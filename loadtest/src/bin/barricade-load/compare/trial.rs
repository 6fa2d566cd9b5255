//! One measurement of one setup, on servers that are started afresh for it.

use serde::Serialize;

use super::live_matches;
use super::match_commands::{self, MatchCommands};
use super::meter::Play;
use super::options::{Options, Peer};
use super::peer::RunningPeer;
use super::setup::{Setup, Workload};
use super::whole_matches::{self, WholeMatches};

#[derive(Serialize)]
pub struct Trial {
    pub setup: &'static str,
    pub peer: Peer,
    pub round: u32,
    #[serde(flatten)]
    pub figures: Figures,
}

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

pub async fn trial(setup: &Setup, round: u32, options: &Options) -> anyhow::Result<Trial> {
    let running = RunningPeer::start(setup, options).await?;
    let figures = match setup.workload {
        Workload::Actions | Workload::Idle => live_matches::measure(running, setup, options).await?,
        Workload::WholeMatches => whole_matches::measure(running, setup, options).await?,
        Workload::Resignations => match_commands::measure(running, setup, options).await?,
    };
    Ok(Trial { setup: setup.name, peer: setup.peer, round, figures })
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
