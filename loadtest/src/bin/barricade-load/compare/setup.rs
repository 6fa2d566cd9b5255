//! The setups that each row of a comparison measures.

use clap::ValueEnum;

use super::options::{Options, Peer, Row};
use crate::local::Persistence;

#[derive(Clone, Debug)]
pub struct Setup {
    pub name: &'static str,
    pub peer: Peer,
    pub nodes: usize,
    pub shards: usize,
    pub persistence: Persistence,
    pub matches: u32,
    /// Actions a second. An idle setup plays only while warming up.
    pub rate: u32,
    pub idle: bool,
}

pub const ONE_NODE: &str = "one node";
pub const CROSS_NODE: &str = "across two nodes";
pub const FSYNC: &str = "appendfsync always";
pub const FEW: &str = "few matches";
pub const MANY: &str = "many matches";
pub const IDLE: &str = "idle";
pub const CLUSTER: &str = "Redis Cluster";

pub fn setups(options: &Options) -> Vec<Setup> {
    let sized = |count: u32| (count * options.size).div_ceil(100);
    let setup = |name, nodes, matches, rate| Setup {
        name,
        peer: Peer::Barricade,
        nodes,
        shards: 1,
        persistence: options.programs.persistence,
        matches: sized(matches),
        rate: sized(rate),
        idle: false,
    };
    let every_peer =
        |setup: Setup| Peer::value_variants().iter().map(|&peer| Setup { peer, ..setup.clone() }).collect();
    let asked =
        Row::value_variants().iter().filter(|row| options.rows.is_empty() || options.rows.contains(row));
    let setups = asked.flat_map(|row| match row {
        Row::OneNode => every_peer(setup(ONE_NODE, 1, 1000, 10_000)),
        Row::CrossNode => vec![setup(CROSS_NODE, 2, 1000, 10_000)],
        Row::Fsync => vec![Setup { persistence: Persistence::Always, ..setup(FSYNC, 1, 1000, 10_000) }],
        Row::Scale => vec![setup(FEW, 2, 900, 3000), setup(MANY, 2, 9000, 3000)],
        Row::Idle => every_peer(Setup { idle: true, ..setup(IDLE, 1, 4000, 4000) }),
        Row::Cluster => vec![Setup { shards: 3, ..setup(CLUSTER, 2, 1000, 3000) }],
    });
    setups.filter(|setup| options.peers.is_empty() || options.peers.contains(&setup.peer)).collect()
}
