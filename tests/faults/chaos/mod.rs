//! The chaos test: simulated players on three nodes, a seeded schedule of faults, and then the checker.
//!
//! `CHAOS_SEED`, `CHAOS_ROUNDS`, `CHAOS_PLAYERS` and `CHAOS_MATCHES` (the least to finish) size the run on
//! each kind of Redis. scripts/chaos sets them for a long one.

pub mod crowd;
mod impact;
mod operator;
mod postgres_faults;
mod redis_faults;
mod routes;
mod schedule;
pub mod stage;

use std::{collections::BTreeSet, fs, path::Path, time::Instant};

use barricade_testkit::{Postgres, Topology};
use crowd::Crowd;
use stage::Stage;

use crate::checker::{
    self,
    evidence::{Entry, Evidence, Happening, Match, Message},
};

fn variable(name: &str, default: usize) -> usize {
    let parse =
        |text: String| text.parse().unwrap_or_else(|_| panic!("{name} must be a number, not {text:?}"));
    std::env::var(name).map_or(default, parse)
}

async fn run(topology: Topology) {
    let (seed, began) = (variable("CHAOS_SEED", 1) as u64, Instant::now());
    let postgres = if schedule::has_archive(seed) { Some(Postgres::start().await) } else { None };
    let mut stage =
        Stage::with(topology, postgres, variable("CHAOS_PLAYERS", 18), seed, Crowd::habits()).await;
    stage.operator.start(&stage.crowd, seed);
    let mut playing = true;
    let blows = match variable("CHAOS_ROUNDS", 0) {
        0 => schedule::short(seed, topology),
        rounds => schedule::draw(seed, topology, rounds),
    };
    for blow in blows {
        let (seconds, matches) = (began.elapsed().as_secs(), stage.crowd.finished());
        println!("{topology:?}-{seed} {seconds:>4} s {matches:>5} matches  {:?}", blow.fault);
        playing = stage.suffer(blow).await;
        if !playing {
            break;
        }
    }
    playing = playing && stage.play_reaches(variable("CHAOS_MATCHES", 0)).await;
    if playing {
        stage.crowd.desert().await;
    }
    let (evidence, logs) = stage.close().await;

    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("chaos/{topology:?}-{seed}"));
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("nodes.log"), logs).unwrap();
    fs::write(folder.join("evidence.json"), serde_json::to_vec(&evidence).unwrap()).unwrap();

    let verdict = checker::check(&evidence);
    let (violations, seconds) = (verdict.violations.len(), began.elapsed().as_secs());
    // scripts/chaos adds these lines up.
    println!("result: {topology:?}-{seed}, {seconds} s, {}, {violations} violations", tally(&evidence));
    let first = &verdict.violations[..violations.min(20)];
    assert!(first.is_empty(), "{first:#?}\nThe evidence is in {}", folder.display());
    assert!(playing, "play did not resume; the evidence is in {}", folder.display());
}

fn tally(evidence: &Evidence) -> String {
    let matches = || evidence.store.matches.values();
    let (faults, finished) = (evidence.faults.len(), matches().filter(|m| m.result.is_some()).count());
    let forfeits = matches().filter_map(Match::forfeited_by).count();
    let actions: usize = matches().map(|played| played.actions.len()).sum();
    let walk_aways = matches().filter(|played| played.is_uncounted("stalling")).count();
    let nudged: BTreeSet<_> = (evidence.records.values().flatten().filter_map(Entry::message))
        .filter_map(|message| if let Message::Nudged { id, .. } = message { Some(id) } else { None })
        .collect();
    let voided = matches().filter(|played| played.is_voided).count();
    let has_gap = |events: &&Vec<Happening>| events.iter().any(|event| event.kind == "gap");
    let gaps = evidence.store.timelines.values().filter(has_gap).count();
    format!(
        "{faults} faults, {finished} matches, {forfeits} forfeits, {actions} actions, {} nudged, {walk_aways} walk-aways, \
         {voided} voided, {gaps} gaps",
        nudged.len()
    )
}

#[tokio::test]
#[ignore = "needs redis-server, postgres, faketime and the failpoints feature"]
async fn the_promises_hold_on_one_redis() {
    run(Topology::Single).await;
}

#[tokio::test]
#[ignore = "needs redis-server, postgres and the failpoints feature"]
async fn the_promises_hold_under_sentinel() {
    run(Topology::Sentinel).await;
}

#[tokio::test]
#[ignore = "needs redis-server, postgres and the failpoints feature"]
async fn the_promises_hold_on_redis_cluster() {
    run(Topology::Sharded).await;
}
