//! The operations listener, and what an idle match costs.

use std::collections::BTreeSet;
use std::time::Duration;

use barricade_testkit::{Cluster, Game, Node, OPS_TOKEN, Setup, json};
use futures_util::future::join_all;

use crate::matchmaking::{rated_socket, socket_of};
use crate::raw;
use crate::stores::Store;

on_both_stores![metrics_sum_to_the_truth_and_name_nobody, an_operator_can_inspect_and_end_a_match];

async fn metrics_sum_to_the_truth_and_name_nobody(store: Store) {
    let cluster = store.start().await;
    let mut won = cluster.game("adalovelace", "bob").await;
    won.play("e2 e8 e3").await;
    won.seats[0].act(&won.id, 3, "e4");
    won.seats[0].refused("not_your_turn").await;
    won.resign(1).await;
    let sockets =
        (rated_socket(&cluster, 1, "eve", 1200).await, rated_socket(&cluster, 0, "mal", 1230).await);
    let Game { id, seats: [_stayer, leaver], .. } = Game::queue(sockets.0, sockets.1).await;
    drop(leaver);
    let mut waiting = rated_socket(&cluster, 1, "fay", 1850).await;
    waiting.queue().await;

    for (series, value) in [
        ("sockets", 4),
        ("matches_active", 1),
        ("seats_away", 1),
        ("queue_depth", 1),
        ("queue_depth{bracket=\"1800\"}", 1),
        ("matches_started_total", 2),
        ("matches_ended_total", 1),
        ("matches_ended_total{reason=\"resignation\"}", 1),
        ("matches_adopted_total", 0),
        ("actions_total", 3),
        ("refusals_total", 1),
        ("refusals_total{code=\"not_your_turn\"}", 1),
        ("queue_wait_seconds_count", 4),
        ("pairing_gap_elo_count", 2),
        ("pairing_gap_elo_sum", 30),
        ("action_seconds_count", 3),
        ("matchmaker_leader", 1),
    ] {
        cluster.metric_reaches(&format!("barricade_{series}"), value).await;
    }
    assert!(cluster.metric("barricade_store_seconds_count{op=\"append\"}").await >= 3.0);
    for node in &cluster.nodes {
        let scrape = node.ops().get("/metrics").await;
        assert!(scrape.header("content-type").starts_with("text/plain"));
        for private in ["adalovelace", &id, &won.id, "127.0.0.1"] {
            assert!(!scrape.text.contains(private), "{private} is in a label");
        }
    }
}

async fn an_operator_can_inspect_and_end_a_match(store: Store) {
    let cluster = store.start().await;
    let mut game = cluster.game("ada", "bob").await;
    game.play("e2").await;
    let admin = cluster.node(1).admin();
    let path = format!("/admin/matches/{}", game.id);
    let shown = admin.get(&path).await.expect(200);
    assert_eq!(json!([shown["version"], shown["owner_alive"], shown["finished"]]), json!([1, true, false]));
    let nodes = admin.get("/admin/nodes").await.expect(200);
    assert!(nodes["nodes"].as_array().unwrap().iter().any(|node| node["id"] == shown["owner"]));

    let end = async || admin.post(&format!("{path}/end"), json!({"loser": 1})).await;
    let result = end().await.expect(200)["result"].clone();
    assert_eq!((&result["winner"], &result["reason"]), (&json!(0), &json!("idle")));
    assert_eq!(game.ended().await, result);
    end().await.expect_failure(409, "match_over");
}

#[tokio::test]
async fn the_public_listener_serves_no_operations() {
    let node = Node::start(Setup::default()).await;
    for path in ["/healthz", "/readyz", "/metrics", "/admin/nodes"] {
        assert_eq!(node.admin().get(path).await.status, 200, "{path}");
        assert_eq!(node.api().bearer(OPS_TOKEN).get(path).await.status, 404, "{path}");
    }
    node.api()
        .bearer(OPS_TOKEN)
        .post("/admin/players", json!({"name": "ada", "rating": 1200}))
        .await
        .expect(404);
    node.ops().get("/api/v1/ladder").await.expect(404);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn an_idle_match_costs_no_redis_commands() {
    // The sockets are pinged while Redis is watched, so their upkeep is counted too.
    let mut cluster = Cluster::with(2, Setup::default().set("socket.timeout_secs", 9)).await;
    let mut sockets = join_all((0..100).map(async |n| socket_of(&cluster, n, &format!("p{n}")).await)).await;
    sockets.iter().for_each(|socket| socket.say("queue"));
    let mut ids = BTreeSet::new();
    for socket in &mut sockets {
        ids.insert(socket.expect("state").await["match"].as_str().unwrap().to_owned());
        ids.insert(socket.hello["player"]["id"].as_str().unwrap().to_owned());
    }
    cluster.metric_reaches("barricade_queue_depth", 0).await;
    tokio::time::sleep(Duration::from_secs(1)).await;

    let mut monitor = raw::send(([127, 0, 0, 1], cluster.redis().port()).into(), "MONITOR\r\n").await;
    let watch = async {
        tokio::time::sleep(Duration::from_secs(4)).await;
        cluster
            .redis()
            .command::<()>(&["CLIENT", "KILL", "ADDR", &monitor.local_addr().unwrap().to_string()])
            .await;
    };
    watch.await;
    let commands = String::from_utf8_lossy(&raw::read_to_close(&mut monitor).await).into_owned();
    assert!(commands.lines().count() > 4, "not even the leases were seen: {commands}");
    assert!(!commands.lines().any(|command| ids.iter().any(|id| command.contains(id))), "{commands}");
}
