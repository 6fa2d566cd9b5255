//! The operators' notice, and the pause of new matches.

use barricade_testkit::staff::look_up;
use barricade_testkit::steps::{accept, invite};
use barricade_testkit::{Cluster, Game, Node, Setup, Socket, Value, json, pick, until};

use crate::stores::Store;

on_both_stores![
    a_notice_reaches_every_socket_and_outlasts_a_restart_until_it_is_lifted,
    a_pause_refuses_new_matches_keeps_tickets_and_lets_live_matches_go_on,
];

async fn publish(node: &Node, notice: &Value) {
    node.admin().call("PUT", "/admin/notice", notice.clone()).await.expect(204);
}

async fn assert_every_node_shows(cluster: &Cluster, notice: &Value) {
    for node in &cluster.nodes {
        assert_eq!(node.api().get("/api/v1/notice").await.expect(200), *notice);
        assert_eq!(node.api().get("/api/v1/session").await.expect(200)["notice"], *notice);
        assert_eq!(look_up(node, "overview").await["notice"], *notice);
        assert_eq!(node.metric("barricade_matches_paused").await == 1.0, notice["pause_matches"]);
    }
}

async fn next_notice(socket: &mut Socket) -> Value {
    let message = socket.expect("notice").await;
    json!({"text": message["text"], "pause_matches": message["pause_matches"]})
}

async fn a_notice_reaches_every_socket_and_outlasts_a_restart_until_it_is_lifted(store: Store) {
    let mut cluster = store.start().await;
    let (game, mut spectator) = (cluster.game("ada", "bob").await, cluster.node(1).api().socket().await);
    spectator.about("watch", &game.id);
    spectator.expect("state").await;
    let mut sockets = Vec::from(game.seats);
    sockets.extend([spectator, cluster.node(0).api().socket().await]);
    for text in [String::new(), " ".into(), "é".repeat(501)] {
        let refusal = cluster.node(0).admin().call("PUT", "/admin/notice", json!({"text": text})).await;
        refusal.expect_failure(400, "bad_request");
    }

    let pause = json!({"text": "Back at <b>ten</b>", "pause_matches": true});
    for notice in [&json!({"text": "Soon", "pause_matches": false}), &pause] {
        publish(cluster.node(0), notice).await;
        assert_every_node_shows(&cluster, notice).await;
        for socket in &mut sockets {
            assert_eq!(next_notice(socket).await, *notice);
        }
    }
    drop(sockets);
    cluster.stop().await;
    for node in &mut cluster.nodes {
        node.restart().await;
    }
    assert_every_node_shows(&cluster, &pause).await;
    let mut late = cluster.node(0).api().socket().await;
    assert_eq!(pick(&late.next().await, "type text"), json!(["notice", pause["text"]]));

    cluster.node(1).admin().delete("/admin/notice").await.expect(204);
    let none = json!({"text": null, "pause_matches": false});
    assert_every_node_shows(&cluster, &none).await;
    assert_eq!(next_notice(&mut late).await, none);
    assert_eq!(cluster.node(0).api().socket().await.flush().await, [json!(null); 0]);
}

async fn a_pause_refuses_new_matches_keeps_tickets_and_lets_live_matches_go_on(store: Store) {
    // The windows of the two tickets take two seconds to meet, by when the pause has begun.
    let setup = Setup::default().set("matchmaking.window", 0).set("matchmaking.window_per_sec", 100);
    let cluster = store.with(setup).await;
    let mut game = cluster.game("ada", "bob").await;
    let socket = async |node: usize, name: &str, rating: u32| {
        cluster.connect(node, &cluster.node(0).rated_player(name, rating).await).await
    };
    let (mut host, mut guest) = (socket(0, "host", 1200).await, socket(1, "guest", 1200).await);
    let (mut low, mut high) = (socket(0, "low", 1200).await, socket(1, "high", 1400).await);
    let invitation = invite(&mut host).await;
    tokio::join!(low.queue(), high.queue());
    publish(cluster.node(1), &json!({"text": "Maintenance", "pause_matches": true})).await;

    guest.say("queue");
    assert!(guest.refused("paused").await["retry_in_ms"].is_u64());
    accept(&guest, &invitation);
    guest.refused("paused").await;
    game.play("e2 e8").await;
    assert_eq!(game.resign(0).await["rating_change"], json!([-20, 20]));
    for seat in &mut game.seats {
        seat.about("rematch", &game.id);
        seat.refused("paused").await;
    }
    let waves = async || cluster.metric("barricade_matchmaker_waves_total").await;
    let before = waves().await;
    until("three seconds of waves", async || waves().await >= before + 15.0).await;
    assert_eq!(cluster.metric("barricade_matches_started_total").await, 1.0);

    cluster.node(0).admin().delete("/admin/notice").await.expect(204);
    assert_eq!(Game::seated(low, high).await.start["ranked"], true);
    accept(&guest, &invitation);
    Game::seated(host, guest).await.play("e2").await;
}
