//! The setups that each row of a comparison measures.

use clap::ValueEnum;

use super::options::{Options, Peer, Row};
use crate::local::Persistence;

#[derive(Clone, Debug)]
pub struct Setup {
    pub name: &'static str,
    pub peer: Peer,
    pub nodes: usize,
    /// Redis primaries. A peer that stores nothing has none.
    pub shards: usize,
    pub persistence: Persistence,
    pub workload: Workload,
    /// How many matches there are players for.
    pub matches: u32,
    /// Actions a second, or matches a second where they come from the queue.
    pub rate: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Workload {
    /// Matches that are seated beforehand, and do not end.
    Actions,
    /// The same, but they play only while warming up.
    Idle,
    /// Matches from the queue, played to a win.
    WholeMatches,
    /// Matches from the queue, resigned at once.
    Resignations,
}

pub const ONE_NODE: &str = "one node";
pub const CROSS_NODE: &str = "across two nodes";
pub const FSYNC: &str = "appendfsync always";
pub const FEW: &str = "few matches";
pub const MANY: &str = "many matches";
pub const IDLE: &str = "idle";
pub const CLUSTER: &str = "Redis Cluster";
pub const ONE_REDIS: &str = "one Redis";
pub const STORING: &str = "storing, two processes";
pub const WHOLE: &str = "whole matches";
pub const COMMANDS: &str = "commands of a match";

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
        workload: Workload::Actions,
    };
    let on = |peers: &[Peer], setup: Setup| -> Vec<_> {
        let shards = |peer| usize::from(peer == Peer::Barricade);
        peers.iter().map(|&peer| Setup { peer, shards: shards(peer), ..setup.clone() }).collect()
    };
    let every_peer = |setup| on(Peer::value_variants(), setup);
    let cross_node = || setup(CROSS_NODE, 2, 1000, 10_000);
    let asked =
        Row::value_variants().iter().filter(|row| options.rows.is_empty() || options.rows.contains(row));
    let setups = asked.flat_map(|row| match row {
        Row::OneNode => every_peer(setup(ONE_NODE, 1, 1000, 10_000)),
        Row::CrossNode => vec![cross_node()],
        Row::Storing => vec![cross_node(), Setup { name: STORING, peer: Peer::Colyseus, ..cross_node() }],
        Row::Fsync => vec![Setup { persistence: Persistence::Always, ..setup(FSYNC, 1, 1000, 10_000) }],
        Row::Scale => vec![setup(FEW, 2, 900, 3000), setup(MANY, 2, 9000, 3000)],
        Row::Idle => every_peer(Setup { workload: Workload::Idle, ..setup(IDLE, 1, 4000, 4000) }),
        Row::Cluster => {
            let one_redis = setup(ONE_REDIS, 2, 1000, 3000);
            vec![Setup { name: CLUSTER, shards: 3, ..one_redis.clone() }, one_redis]
        }
        Row::WholeMatches => on(
            &[Peer::Barricade, Peer::Colyseus],
            Setup { workload: Workload::WholeMatches, ..setup(WHOLE, 1, 300, 100) },
        ),
        Row::Commands => vec![Setup { workload: Workload::Resignations, ..setup(COMMANDS, 1, 100, 100) }],
    });
    let mut setups: Vec<_> =
        setups.filter(|setup| options.peers.is_empty() || options.peers.contains(&setup.peer)).collect();
    // Neighbouring rows share the cross-node setup.
    setups.dedup_by_key(|setup| (setup.name, setup.peer));
    setups
}
