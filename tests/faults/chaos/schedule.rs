//! Which faults a run meets, and in what order: a function of its seed.

use std::time::Duration;

use barricade_testkit::Topology;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::SliceRandom};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Kill,
    Terminate,
    Pause,
    StopEveryNode,
    DieHalfway,
    SleepHalfway,
    /// It dies or sleeps between two steps of an undo.
    StopInUndo,
    Panic,
    StopReading,

    RedisAway,
    RedisStalled,
    RedisRestart,
    NodeCutOff,
    PubSubCut,
    PubSubSilent,
    PubSubLossy,

    RedisHangs,
    RedisThrottled,
    ClockStepsBack,
    ClockStepsForward,
    /// Not one fault: a player leaves, and Redis hangs or its clock steps until they have forfeited.
    Desertion,

    ArchiveDown,
    ArchiveHangs,
    ArchiveSlow,
    ArchiveFull,
    /// The node that moves matches to the archive dies between two steps.
    DieInMove,

    PrimaryDies,
    PrimaryHangs,
    PrimaryDiesAhead,
    Switchover,
    SlotMigration,
}

use Fault::*;

pub const OF_NODES: &[Fault] =
    &[Kill, Terminate, Pause, StopEveryNode, DieHalfway, SleepHalfway, StopInUndo, Panic, StopReading];
pub const OF_LINKS: &[Fault] =
    &[RedisAway, RedisStalled, RedisRestart, NodeCutOff, PubSubCut, PubSubSilent, PubSubLossy];
pub const OF_PACE: &[Fault] = &[RedisHangs, RedisThrottled];
/// Only for a single Redis: Sentinel and Redis Cluster judge their own servers by the wall clock.
pub const OF_CLOCKS: &[Fault] = &[ClockStepsBack, ClockStepsForward];
pub const OF_ARCHIVE: &[Fault] = &[ArchiveDown, ArchiveHangs, ArchiveSlow, ArchiveFull];
const OF_REPLICAS: &[Fault] = &[PrimaryDies, PrimaryHangs, PrimaryDiesAhead, Switchover];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Blow {
    pub fault: Fault,
    /// The calm before it.
    pub after: Duration,
    /// Picks the node, the server or the fail point.
    pub lot: usize,
}

pub fn has_archive(seed: u64) -> bool {
    seed % 2 == 1
}

/// Each round holds every fault that the cluster can have, once.
pub fn draw(seed: u64, topology: Topology, rounds: usize) -> Vec<Blow> {
    let mut rng = StdRng::seed_from_u64(seed ^ (topology as u64) << 32);
    let mut deck = match topology {
        Topology::Single | Topology::Valkey => {
            [OF_NODES, OF_LINKS, OF_PACE, OF_CLOCKS, &[Desertion]].concat()
        }
        Topology::Sentinel => [OF_NODES, OF_PACE, OF_REPLICAS].concat(),
        Topology::Sharded => [OF_NODES, OF_PACE, OF_REPLICAS, &[SlotMigration]].concat(),
    };
    if has_archive(seed) {
        deck.extend(OF_ARCHIVE.iter().chain([&DieInMove]));
    }
    let mut blows = Vec::new();
    for round in 0..rounds {
        deck.shuffle(&mut rng);
        blows.extend(deck.iter().map(|&fault| Blow {
            fault,
            after: Duration::from_millis(rng.random_range(0..1500)),
            // The rounds go through the steps of a move in turn.
            lot: if fault == DieInMove { seed as usize + round } else { rng.random::<u16>().into() },
        }));
    }
    blows
}

/// One round, in which only the single Redis meets all the faults of nodes, and only Sentinel those of the archive.
pub fn short(seed: u64, topology: Topology) -> Vec<Blow> {
    let mut blows = draw(seed, topology, 1);
    blows
        .retain(|blow| topology == Topology::Single || blow.fault == Kill || !OF_NODES.contains(&blow.fault));
    blows.retain(|blow| topology == Topology::Sentinel || !OF_ARCHIVE.contains(&blow.fault));
    blows.retain(|blow| topology != Topology::Single || blow.fault != DieInMove);
    blows
}

#[test]
fn the_seed_decides_the_schedule() {
    assert_eq!(draw(7, Topology::Single, 2), draw(7, Topology::Single, 2));
    assert_ne!(draw(7, Topology::Single, 2), draw(8, Topology::Single, 2));
}
