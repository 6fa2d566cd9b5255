//! The admin routes that list nodes, show a match's owner and end a stalled match.

use barricade_testkit::{Api, Cluster, Node, Setup, Signal, Value, eventually, json};

async fn nodes(node: &Node) -> Vec<Value> {
    node.admin().get("/admin/nodes").await.expect(200)["nodes"].as_array().unwrap().clone()
}

/// The entry for `node`, as `viewer` lists it, once `holds` is true of it.
async fn entry(viewer: &Node, node: &Node, holds: impl Fn(&Value) -> bool) -> Value {
    let ops = node.ops_address.to_string();
    eventually("the list of nodes to agree", async || {
        nodes(viewer).await.into_iter().find(|entry| entry["ops"] == ops && holds(entry))
    })
    .await
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn any_node_lists_all_nodes_with_their_load_and_role() {
    let mut cluster = Cluster::with(2, Setup::default().set("drain.delay_secs", 60)).await;
    let _game = cluster.game("ada", "bob").await;
    let (first, second) = (cluster.node(0), cluster.node(1));
    let owner = entry(second, first, |node| node["sockets"] == 1 && node["matches"] == 1).await;
    let other = entry(first, second, |node| node["sockets"] == 1 && node["matches"] == 0).await;
    assert_eq!(nodes(first).await.len(), 2);
    assert_ne!(owner["id"], other["id"]);
    assert_eq!((&owner["matchmaker"], &other["matchmaker"]), (&json!(true), &json!(false)));
    for node in [owner, other] {
        assert_eq!((&node["alive"], &node["draining"]), (&json!(true), &json!(false)));
        assert_eq!(node["version"], env!("CARGO_PKG_VERSION"));
    }

    cluster.node_mut(1).signal(Signal::Term);
    entry(cluster.node(0), cluster.node(1), |node| node["draining"] == true).await;
    cluster.metric_reaches("barricade_draining", 1).await;
}

/// On all interfaces, the listener is reached by the one that leads to Redis.
#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_node_is_listed_under_an_address_that_reaches_it() {
    let mut cluster = Cluster::with(1, Setup::default().set("ops.listen", "0.0.0.0:0")).await;
    cluster.add(cluster.setup.clone().set("ops.advertise", "node-b.internal:9464")).await;
    let listed = nodes(cluster.node(1)).await;
    let mut addresses: Vec<_> = listed.iter().map(|node| node["ops"].as_str().unwrap()).collect();
    addresses.sort();
    let first = format!("127.0.0.1:{}", cluster.node(0).ops_address.port());
    assert_eq!(addresses, [&first, "node-b.internal:9464"]);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_match_shows_its_owner_and_then_the_node_that_adopted_it() {
    let mut cluster = Cluster::with(2, Setup::default().set("cluster.lease_ms", 2500)).await;
    let mut game = cluster.game("ada", "bob").await;
    game.play("e2 e8").await;
    let (admin, path) = (cluster.node(1).admin(), format!("/admin/matches/{}", game.id));
    let before = admin.get(&path).await.expect(200);
    assert_eq!(before["owner"], entry(cluster.node(1), cluster.node(0), |_| true).await["id"]);
    assert_eq!((&before["owner_alive"], &before["finished"]), (&json!(true), &json!(false)));
    assert_eq!((&before["match"], &before["version"]), (&json!(game.id), &json!(2)));

    cluster.kill(0);
    let heir = entry(cluster.node(1), cluster.node(1), |_| true).await["id"].take();
    let after = eventually("an adoption", async || {
        Some(admin.get(&path).await.expect(200)).filter(|shown| shown["owner"] == heir)
    })
    .await;
    assert!(after["epoch"].as_u64() > before["epoch"].as_u64());
    assert_eq!((&after["owner_alive"], &after["version"]), (&json!(true), &json!(2)));
}

/// The order goes to node 1, which in a cluster is not the owner.
async fn a_stalled_match_is_ended_once_against_the_named_seat(cluster: Cluster) {
    let mut game = cluster.game("ada", "bob").await;
    game.play("e2").await;
    let (admin, path) = (cluster.node(1).admin(), format!("/admin/matches/{}", game.id));
    let end = async |loser: usize| admin.post(&format!("{path}/end"), json!({"loser": loser})).await;

    // Seat 1 is to move, so this shows that the operator chooses.
    let ended = end(0).await.expect(200);
    assert_eq!((&ended["result"]["winner"], &ended["result"]["reason"]), (&json!(1), &json!("idle")));
    assert_eq!(game.ended().await, ended["result"]);
    end(1).await.expect_failure(409, "match_over");
    assert_eq!(admin.get(&path).await.expect(200)["finished"], true);
    for (name, rating) in game.names.iter().zip([1180, 1220]) {
        assert_eq!(cluster.any().api().profile(name).await["rating"], rating);
    }
}

#[tokio::test]
async fn a_stalled_match_is_ended_on_the_embedded_store() {
    a_stalled_match_is_ended_once_against_the_named_seat(Cluster::embedded(Setup::default()).await).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_stalled_match_is_ended_through_a_node_that_does_not_own_it() {
    a_stalled_match_is_ended_once_against_the_named_seat(Cluster::start(2).await).await;
}

#[tokio::test]
async fn a_wrong_order_or_token_ends_nothing() {
    let cluster = Cluster::embedded(Setup::default()).await;
    let mut game = cluster.game("ada", "bob").await;
    let (node, path) = (cluster.any(), format!("/admin/matches/{}", game.id));
    let end = format!("{path}/end");

    for body in [json!({}), json!({"loser": 2}), json!({"loser": -1}), json!({"loser": "ada"})] {
        node.admin().post(&end, body).await.expect_failure(400, "bad_request");
    }
    node.admin().get("/admin/matches/nothing").await.expect_failure(404, "not_found");
    let unknown = node.admin().post("/admin/matches/nothing/end", json!({"loser": 0})).await;
    unknown.expect_failure(404, "not_found");

    let player = cluster.player("eve").await;
    let public = Api::new(node.address).bearer(barricade_testkit::OPS_TOKEN);
    for (caller, status) in [(node.ops(), 401), (node.ops().bearer(&player.token), 401), (public, 404)] {
        caller.get("/admin/nodes").await.expect(status);
        caller.get(&path).await.expect(status);
        caller.post(&end, json!({"loser": 0})).await.expect(status);
    }
    game.play("e2 e8").await;
}
