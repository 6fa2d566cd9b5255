//! The comparison plays every setup on every peer, in miniature.

#![cfg(target_os = "linux")]

use barricade_testkit::Value;

use crate::generator::Generator;

#[tokio::test]
#[ignore = "needs the node, redis-server, Node.js and `npm ci` in loadtest/"]
async fn every_setup_is_played_and_tabled() {
    // Several commands, so that each ends well within a test's timeout.
    let mut generators = ["one-node", "cross-node,fsync", "scale", "idle,cluster"].map(|rows| {
        Generator::with_node(&format!(
            "compare --rows {rows} --size 1 --rounds 1 --warm-up 100ms --window 2s"
        ))
    });
    let (mut trials, mut tables) = (Vec::new(), String::new());
    for generator in &mut generators {
        generator.exits_with(0).await;
        let comparison: Value = generator.file("comparison.json").parse().unwrap();
        trials.extend(comparison["trials"].as_array().unwrap().clone());
        tables += &generator.file("comparison.md");
        assert_eq!(generator.path("tmp").read_dir().unwrap().count(), 0);
    }
    let peers: Vec<_> =
        trials.iter().filter(|trial| trial["setup"] == "one node").map(|trial| &trial["peer"]).collect();
    assert_eq!(peers, ["barricade", "colyseus", "relay"]);
    assert_eq!(trials.len(), 11);
    let cluster = trials.iter().find(|trial| trial["setup"] == "Redis Cluster").unwrap();
    assert_eq!(cluster["play"]["redis_commands_per_action"].as_array().unwrap().len(), 3);
    for text in
        ["Colyseus 0.16", "appendfsync everysec", "p99 action to opponent, against Colyseus", "each primary"]
    {
        assert!(tables.contains(text), "no {text:?} in:\n{tables}");
    }
}

#[tokio::test]
async fn a_missing_peer_is_named_before_anything_is_measured() {
    let output = Generator::start("compare --size 1").exits_with(2).await;
    assert!(output.contains("run `npm ci --prefix loadtest`"), "{output}");
}
