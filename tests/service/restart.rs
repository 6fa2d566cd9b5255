//! The end of every node, and a start on the same store.

use std::time::Duration;

use barricade_testkit::steps::{history, sign_in, sign_up, standing};
use barricade_testkit::{Cluster, Game, Setup, Signal, json};
use futures_util::future::join_all;

use crate::abandonment::{game_with_players, stored_result};
use crate::matchmaking::socket_of;
use crate::stores::Store;

on_both_stores![
    accounts_results_and_live_matches_outlive_kill_9,
    a_restart_gives_absent_seats_a_whole_new_countdown,
    a_ticket_does_not_outlive_its_node,
    a_rematch_offer_does_not_outlive_its_node,
];

fn short_lease() -> Setup {
    Setup::default().set("cluster.lease_ms", 2000)
}

fn kill_all(cluster: &mut Cluster) {
    cluster.nodes.iter_mut().for_each(|node| node.kill());
    cluster.nodes.truncate(1);
}

async fn accounts_results_and_live_matches_outlive_kill_9(store: Store) {
    let mut cluster = store.with(short_lease()).await;
    let (ada, bob) = (sign_up(cluster.node(0), "ada").await, sign_up(cluster.node(1), "bob").await);
    let mut finished = Game::queue(cluster.connect(0, &ada).await, cluster.connect(1, &bob).await).await;
    finished.resign(finished.seat_of("bob")).await;
    let [one, other] = finished.seats;
    let mut live = Game::queue(one, other).await;
    live.play("e2 a3h e3").await;

    kill_all(&mut cluster);
    cluster.node_mut(0).restart().await;

    let api = cluster.node(0).api();
    assert_eq!(standing(&api, "ada").await, [1220, 30, 1, 0]);
    assert_eq!(api.get("/api/v1/ladder").await.expect(200)["players"][1]["name"], "bob");
    let bob = sign_in(cluster.node(0), "bob").await;
    let mut resumed = Game::seated(cluster.connect(0, &ada).await, cluster.connect(0, &bob).await).await;
    assert_eq!((&resumed.id, &resumed.names), (&live.id, &live.names));
    assert_eq!(resumed.start["actions"], json!(["e2", "a3h", "e3"]));
    cluster.metric_reaches("barricade_matches_active", 1).await;
    resumed.play("d9 e4 d8 e5 d7 e6 d6 e7 d5 e8 d4 e9").await;
    assert_eq!(resumed.ended().await["reason"], "goal");
    assert_eq!(history(&api, "bob").await, [live.id, finished.id]);
}

async fn a_restart_gives_absent_seats_a_whole_new_countdown(store: Store) {
    let mut cluster = store.with(short_lease().set("match.abandon_secs", 3)).await;
    let (Game { id, seats: [mut stayer, leaver], .. }, players) = game_with_players(&cluster).await;
    drop(leaver);
    stayer.expect("presence").await;
    kill_all(&mut cluster);
    tokio::time::sleep(Duration::from_secs(3)).await;

    let restarted = std::time::Instant::now();
    cluster.node_mut(0).restart().await;
    let result = cluster.connect(0, &players[0]).await.result(&id).await;
    assert!(restarted.elapsed() >= Duration::from_secs(3), "forfeited after {:?}", restarted.elapsed());
    assert_eq!((&result["winner"], &result["reason"]), (&json!(0), &json!("abandonment")));
}

async fn a_ticket_does_not_outlive_its_node(store: Store) {
    let mut cluster = store.with(short_lease()).await;
    let mut gone = socket_of(&cluster, 0, "gone").await;
    gone.queue().await;
    kill_all(&mut cluster);
    cluster.node_mut(0).restart().await;
    cluster.game("ada", "bob").await.play("e2").await;
    cluster.metric_reaches("barricade_queue_depth", 0).await;
}

async fn a_rematch_offer_does_not_outlive_its_node(store: Store) {
    let mut cluster = store.with(short_lease()).await;
    let (mut game, players) = game_with_players(&cluster).await;
    game.resign(0).await;
    game.seats[0].about("rematch", &game.id);
    game.seats[1].expect("rematch_offered").await;
    kill_all(&mut cluster);
    cluster.node_mut(0).restart().await;

    let mut back = cluster.connect(0, &players[0]).await;
    let other = cluster.connect(0, &players[1]).await;
    other.about("rematch", &game.id);
    let answer = back.until("an offer or a seat", |m| m["type"] != "rematch_withdrawn").await;
    assert_eq!(answer["type"], "rematch_offered", "seated unasked");
}

/// Closing 200 sockets takes longer than `match.together_secs`.
#[tokio::test]
async fn the_order_of_closing_does_not_decide_who_forfeits() {
    let setup = Setup::default().set("drain.delay_secs", 0).set("match.abandon_secs", 6);
    let mut cluster = Cluster::embedded(setup).await;
    let mut sockets = join_all((0..200).map(async |n| socket_of(&cluster, 0, &format!("p{n}")).await)).await;
    let seated = sockets.iter_mut().map(async |socket| {
        socket.say("queue");
        socket.expect("state").await["match"].as_str().unwrap().to_owned()
    });
    let ids = join_all(seated).await;

    let node = cluster.node_mut(0);
    node.signal(Signal::Term);
    assert!(node.exited().await.success());
    assert!(!node.log().contains("vanished at once"), "a drain is no outage");
    node.restart().await;
    for id in ids {
        assert_eq!(stored_result(&cluster, &id).await["winner"], 1, "the seat to move forfeits");
    }
}
