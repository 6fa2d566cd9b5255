//! The comparison plays every setup on every peer, in miniature.

#![cfg(target_os = "linux")]

use std::path::Path;
use std::process::Command;

use barricade_testkit::Value;

use crate::generator::{Generator, PROGRAM};

const BRIEFLY: &str = "--rounds 1 --warm-up 100ms --window 2s";

fn compare(rows: &str, size: &str) -> Generator {
    Generator::with_node(&format!("compare --rows {rows} {size} {BRIEFLY}"))
}

/// Waits for a comparison to pass, and to leave nothing behind.
async fn trials_of(generator: &mut Generator) -> Vec<Value> {
    generator.exits_with(0).await;
    assert_eq!(generator.path("tmp").read_dir().unwrap().count(), 0);
    let comparison: Value = generator.file("comparison.json").parse().unwrap();
    comparison["trials"].as_array().unwrap().clone()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

fn assert_holds(tables: &str, texts: &[&str]) {
    for text in texts {
        assert!(tables.contains(text), "no {text:?} in:\n{tables}");
    }
}

#[tokio::test]
#[ignore = "needs the node, redis-server, Node.js and `npm ci` in loadtest/"]
async fn every_setup_is_played_and_tabled() {
    // Several commands, so that each ends well within a test's timeout.
    let mut generators =
        ["one-node", "cross-node,fsync", "scale", "idle", "cluster"].map(|rows| compare(rows, "--size 1"));
    let (mut trials, mut tables) = (Vec::new(), String::new());
    for generator in &mut generators {
        trials.extend(trials_of(generator).await);
        tables += &generator.file("comparison.md");
    }
    let peers: Vec<_> =
        trials.iter().filter(|trial| trial["setup"] == "one node").map(|trial| &trial["peer"]).collect();
    assert_eq!(peers, ["barricade", "colyseus", "relay"]);
    assert_eq!(trials.len(), 12);
    let cluster = trials.iter().find(|trial| trial["setup"] == "Redis Cluster").unwrap();
    assert_eq!(cluster["play"]["redis_commands_per_action"].as_array().unwrap().len(), 3);
    let one_redis = trials.iter().find(|trial| trial["setup"] == "one Redis").unwrap();
    assert_eq!(one_redis["play"]["redis_commands_per_action"].as_array().unwrap().len(), 1);
    assert_holds(
        &tables,
        &[
            "Colyseus 0.16",
            "appendfsync everysec",
            "Median action to opponent, against Colyseus",
            "p99 action to opponent, against Colyseus",
            "CPU per action on Redis Cluster, against one Redis",
            "each primary",
        ],
    );
}

#[tokio::test]
#[ignore = "needs the node, redis-server, Node.js and `npm ci` in loadtest/"]
async fn whole_matches_reach_their_results_and_their_players_queue_again() {
    let mut generator = compare("whole-matches", "--size 2");
    let trials = trials_of(&mut generator).await;
    assert_eq!(trials.iter().map(|trial| &trial["peer"]).collect::<Vec<_>>(), ["barricade", "colyseus"]);
    for trial in &trials {
        // Two a second for 4.1 s, with players for only six.
        let whole = &trial["whole_matches"];
        assert_eq!([&whole["finished"], &whole["players"]], [9, 12], "{trial}");
        assert!(number(&whole["seated_p50_ms"]) > 0.0, "{trial}");
    }
    assert!(number(&trials[0]["play"]["redis_commands_per_action"][0]) > 0.0);
    let ratios = ["CPU per whole match", "Median wait for a seat", "p99 action in whole matches"];
    assert_holds(&generator.file("comparison.md"), &ratios);
}

#[tokio::test]
#[ignore = "needs the node, redis-server, Node.js and `npm ci` in loadtest/"]
async fn the_storing_colyseus_stores_every_action_and_is_compared_with_two_nodes() {
    let mut generator = compare("cross-node,storing", "--size 1");
    let trials = trials_of(&mut generator).await;
    let setups: Vec<_> = trials.iter().map(|trial| &trial["setup"]).collect();
    assert_eq!(setups, ["across two nodes", "storing, two processes"]);
    // 100 a second for 2.1 s.
    assert_eq!(trials[1]["stored_actions"], 210);
    assert_holds(&generator.file("colyseus-2.log"), &["Colyseus is at"]);
    let texts = ["CPU per action across nodes, against the storing Colyseus", "their room's process"];
    assert_holds(&generator.file("comparison.md"), &texts);
}

#[tokio::test]
#[ignore = "needs redis-server, Node.js and `npm ci` in loadtest/"]
async fn a_colyseus_that_does_not_store_before_announcing_fails_its_row() {
    let loadtest = Path::new(env!("CARGO_MANIFEST_DIR"));
    let cheats = [
        ("void String(", "announced 210 actions, but stored 0"),
        ("this.presence.rpush(", "could not store"),
    ];
    let runs = cheats.map(|(cheat, complaint)| {
        let copy = tempfile::tempdir().unwrap();
        std::fs::create_dir(copy.path().join("colyseus")).unwrap();
        std::os::unix::fs::symlink(loadtest.join("node_modules"), copy.path().join("node_modules")).unwrap();
        for file in ["package.json", "colyseus/server.js", "colyseus/rooms.js"] {
            let text = std::fs::read_to_string(loadtest.join(file)).unwrap();
            std::fs::write(copy.path().join(file), text.replace("await this.presence.rpush(", cheat))
                .unwrap();
        }
        let mut command = Command::new(PROGRAM);
        command.args(format!("compare --rows storing --peers colyseus --size 1 {BRIEFLY}").split(' '));
        command.arg("--loadtest").arg(copy.path());
        (Generator::spawn(command), complaint, copy)
    });
    for (mut generator, complaint, _copy) in runs {
        assert_holds(&generator.exits_with(2).await, &[complaint]);
    }
}

#[tokio::test]
#[ignore = "needs the node and redis-server"]
async fn the_commands_of_a_match_are_counted_by_name_and_without_the_idle_rate() {
    let mut generator = compare("commands", "--size 10");
    let trials = trials_of(&mut generator).await;
    let commands = &trials[0]["match_commands"];
    assert_eq!([&commands["matches"], &commands["matches_per_sec"]], [20, 10]);
    let (total, by_name) = (number(&commands["per_match"]), commands["by_name"].as_object().unwrap());
    // Two tickets, two seats, two results and the match itself are the least that could be written.
    assert!(total >= 7.0, "{commands}");
    // The matchmaker's reads of the queue belong to a wave, which few matches share at this pace.
    assert!(total - number(&by_name["zrange"]) <= 55.0, "{commands}");
    assert!((by_name.values().map(number).sum::<f64>() - total).abs() < 0.5, "{commands}");
    assert!(number(&commands["idle_per_sec"]) > 0.0, "{commands}");
    assert_holds(&generator.file("comparison.md"), &["settle a match, at 10 a second", "at most 55"]);
}

#[tokio::test]
async fn a_missing_peer_is_named_before_anything_is_measured() {
    let output = Generator::start("compare --size 1").exits_with(2).await;
    assert!(output.contains("run `npm ci --prefix loadtest`"), "{output}");
}
