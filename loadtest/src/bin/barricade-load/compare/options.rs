//! What a comparison is asked to measure.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum, value_parser};
use serde::Serialize;

use crate::duration;
use crate::local::Programs;

/// The timeout of any one step of a trial.
pub const STEP_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Args, Debug)]
pub struct Options {
    /// Measure only these rows [default: all]
    #[arg(long, value_delimiter = ',')]
    pub rows: Vec<Row>,
    /// Measure only these servers [default: all]
    #[arg(long, value_delimiter = ',')]
    pub peers: Vec<Peer>,
    /// How often to measure each setup
    #[arg(long, default_value = "3", value_parser = value_parser!(u32).range(1..=100))]
    pub rounds: u32,
    /// Play before each measurement, which lets Node.js compile its hot code
    #[arg(long, default_value = "3s", value_parser = duration::parse)]
    pub warm_up: Duration,
    /// The length of each measurement
    #[arg(long, default_value = "9s", value_parser = duration::parse)]
    pub window: Duration,
    /// Percent of the standard numbers of matches, and of actions or matches a second
    #[arg(long, default_value = "100", value_parser = value_parser!(u32).range(1..=1000))]
    pub size: u32,
    /// The repository's loadtest folder, which holds the Colyseus peer, after `npm ci` in it
    #[arg(long, default_value = "loadtest", value_name = "DIR")]
    pub loadtest: PathBuf,
    /// The folder for comparison.md, comparison.json and the servers' logs
    #[arg(short, long, default_value = "load-report")]
    pub out: PathBuf,
    #[command(flatten)]
    pub programs: Programs,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Row {
    /// Every peer with 1,000 matches at 10,000 actions a second, on one node
    OneNode,
    /// Barricade with the same load, and the seats of every match on different nodes
    CrossNode,
    /// The cross-node row, beside two Colyseus processes that store each action in Redis before announcing it
    Storing,
    /// Barricade with the one-node load, and Redis on appendfsync always
    Fsync,
    /// Barricade with 900 and with 9,000 matches at 3,000 actions a second, on two nodes
    Scale,
    /// Every peer's memory with 4,000 matches in which nobody acts
    Idle,
    /// Barricade on a Redis Cluster of three primaries and on one Redis, at 3,000 actions a second
    Cluster,
    /// Barricade and Colyseus with 100 matches a second, each from their own matchmaking to its result
    WholeMatches,
    /// The Redis commands that Barricade needs to queue, seat and settle a match, at 100 matches a second
    Commands,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Peer {
    Barricade,
    Colyseus,
    Relay,
}
