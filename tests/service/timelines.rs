//! What a match's timeline tells, how large it may grow, and what it costs.

use std::time::Duration;

use barricade_testkit::staff::{node_id, order, timeline, void};
use barricade_testkit::steps::{nudge, nudged};
use barricade_testkit::tungstenite::Message;
use barricade_testkit::{
    Cluster, Game, Monitor, Node, RedisCommand, SKEW_MS, Setup, Socket, Value, eventually, json, pick_each,
    until,
};
use tokio::io::AsyncWriteExt;

use crate::abandonment::game_with_players;
use crate::raw;
use crate::socket_limits::hits;
use crate::stores::Store;

on_both_stores![
    any_node_tells_the_seats_each_action_with_its_time_and_the_ending,
    each_departure_has_its_cause_and_node_and_a_second_tab_is_none,
    nudges_answers_and_what_ended_a_match_are_told,
    a_seat_that_keeps_leaving_leaves_a_gap_between_the_first_events_and_the_latest,
];

fn of_kinds(timeline: &Value, kinds: &str) -> Value {
    let is_wanted = |event: &&Value| kinds.split(' ').any(|kind| event["kind"] == kind);
    timeline["events"].as_array().unwrap().iter().filter(is_wanted).cloned().collect()
}

async fn presence(watcher: &mut Socket, seat: usize, is_away: bool) {
    let is_it =
        |m: &Value| m["type"] == "presence" && m["seat"] == seat && m["forfeit_in_ms"].is_u64() == is_away;
    watcher.until("the seat's presence", is_it).await;
}

async fn any_node_tells_the_seats_each_action_with_its_time_and_the_ending(store: Store) {
    const THINK_MS: u64 = 400;
    let cluster = store.start().await;
    let (mut game, owner) = (cluster.game("ada", "bob").await, node_id(cluster.node(0)).await);
    game.play("e2").await;
    tokio::time::sleep(Duration::from_millis(THINK_MS)).await;
    game.play("e8 a3h").await;

    let live = timeline(cluster.node(1), &game.id).await;
    assert_eq!(live["complete"], true, "{live}");
    assert_eq!(
        pick_each(&live["events"], "kind seat node version action time_lost"),
        json!([
            ["seated", 0, owner, null, null, null],
            ["seated", 1, owner, null, null, null],
            ["acted", 0, null, 1, "e2", false],
            ["acted", 1, null, 2, "e8", false],
            ["acted", 0, null, 3, "a3h", false],
        ])
    );
    let times: Vec<u64> = serde_json::from_value(pick_each(&live["events"], "at")).unwrap();
    let took: Vec<_> = times[1..].windows(2).map(|pair| pair[1] - pair[0]).collect();
    assert_eq!(pick_each(&of_kinds(&live, "acted"), "took_ms"), json!(took));
    assert!(took[1] >= THINK_MS - SKEW_MS, "{took:?}");
    assert_eq!(cluster.node(1).api().game(&game.id).await["action_ms"], json!([]));

    game.resign(1).await;
    for node in &cluster.nodes {
        assert_eq!(node.api().game(&game.id).await["action_ms"], json!(took));
    }
    void(cluster.node(0), &game.id).await;
    let over = timeline(cluster.node(1), &game.id).await;
    let (before, ending) = over["events"].as_array().unwrap().split_at(5);
    assert_eq!(json!([before, over["complete"]]), json!([live["events"], true]));
    assert_eq!(
        pick_each(&json!(ending), "kind seat cause winner detail"),
        json!([["ended", 1, "resignation", 0, null], ["voided", null, null, null, null]])
    );
    for id in ["0000000000000", "nonsense"] {
        let unknown = cluster.node(1).admin().get(&format!("/admin/matches/{id}/timeline")).await;
        unknown.expect_failure(404, "not_found");
    }
}

async fn each_departure_has_its_cause_and_node_and_a_second_tab_is_none(store: Store) {
    let cluster = store.setting("socket.timeout_secs", 3).await;
    let (Game { id, seats: [mut watcher, first], .. }, [_, leaver]) = game_with_players(&cluster).await;
    let nodes = [node_id(cluster.node(0)).await, node_id(cluster.node(1)).await];
    let first_node = &nodes[usize::from(leaver.name == "bob")];
    for node in [0, 1] {
        cluster.connect(node, &leaver).await.expect("state").await;
        cluster.metric_reaches("barricade_sockets", 2).await;
    }
    drop(first);
    presence(&mut watcher, 1, true).await;

    let mut expected = vec![json!(["left", 1, first_node, "closed"])];
    for (node, cause) in [(1, "bad_input"), (0, "timed_out"), (1, "signed_out")] {
        // A cause is looked up a moment after the departure.
        timeline(cluster.node(1), &id).await;
        let socket = cluster.connect(node, &leaver).await;
        presence(&mut watcher, 1, false).await;
        match cause {
            "bad_input" => socket.send_frame(Message::text(" ".repeat(8192))),
            "timed_out" => socket.freeze().await,
            _ => {
                let api = cluster.node(0).api().bearer(&leaver.token);
                api.post("/api/v1/sign-out", json!({})).await.expect(204);
            }
        }
        presence(&mut watcher, 1, true).await;
        expected.extend([json!(["returned", 1, nodes[node], null]), json!(["left", 1, nodes[node], cause])]);
    }
    let told = timeline(cluster.node(1), &id).await;
    assert_eq!(pick_each(&of_kinds(&told, "left returned gap"), "kind seat node cause"), json!(expected));
    for (cause, count) in [("closed", 3), ("bad_input", 1), ("timed_out", 1), ("signed_out", 1)] {
        cluster.metric_reaches(&format!(r#"barricade_socket_closes_total{{cause="{cause}"}}"#), count).await;
    }
}

#[tokio::test]
async fn a_seat_that_does_not_read_leaves_as_a_slow_reader() {
    let setup = Setup::default().set("limits.unsent_messages", 32).set("socket.timeout_secs", 600);
    let cluster = Store::Embedded.with(setup).await;
    let (Game { id, seats: [mut watcher, first], .. }, [_, leaver]) = game_with_players(&cluster).await;
    let (node, bearer) = (cluster.node(0), format!("\r\nAuthorization: Bearer {}\r\n\r\n", leaver.token));
    let mut deaf = raw::send(node.address, &raw::HANDSHAKE.replace("\r\n\r\n", &bearer)).await;
    raw::read_until(&mut deaf, "state").await;
    drop(first);
    cluster.metric_reaches("barricade_sockets", 2).await;

    let syncs = raw::text_frame(&json!({"type": "sync", "match": id}).to_string()).repeat(500);
    until("it to be dropped", async || {
        deaf.write_all(&syncs).await.is_err() && hits(node, "slow_reader").await > 0.0
    })
    .await;
    presence(&mut watcher, 1, true).await;
    let departures = of_kinds(&timeline(node, &id).await, "left");
    assert_eq!(pick_each(&departures, "seat cause"), json!([[1, "slow_reader"]]));
    cluster.metric_reaches(r#"barricade_socket_closes_total{cause="slow_reader"}"#, 1).await;
}

async fn nudges_answers_and_what_ended_a_match_are_told(store: Store) {
    let cluster =
        store.with(Setup::default().set("match.nudge_after_secs", 1).set("match.abandon_secs", 2)).await;
    let story = async |node: &Node, id: &str| {
        pick_each(&of_kinds(&timeline(node, id).await, "nudged answered ended gap"), "kind seat cause detail")
    };
    let (mut game, stalled) = (cluster.game("ada", "bob").await, cluster.game("eve", "mal").await);
    nudge(&mut game.seats[1], &game.id).await;
    game.seats[0].about("here", &game.id);
    assert_eq!(nudged(&mut game.seats[1], 0).await, None);
    nudge(&mut game.seats[1], &game.id).await;
    game.ended().await;
    assert_eq!(
        story(cluster.node(1), &game.id).await,
        json!([
            ["nudged", 0, null, null],
            ["answered", 0, null, null],
            ["nudged", 0, null, null],
            ["ended", 0, "abandonment", "nudge_unanswered"],
        ])
    );

    order(cluster.node(1), &format!("matches/{}/end", stalled.id), json!({"loser": 1})).await.expect(200);
    assert_eq!(story(cluster.node(1), &stalled.id).await, json!([["ended", 1, "idle", "operator"]]));
}

async fn a_seat_that_keeps_leaving_leaves_a_gap_between_the_first_events_and_the_latest(store: Store) {
    let cluster = store.start().await;
    let (Game { id, seats: [mut watcher, mut socket], .. }, [_, leaver]) = game_with_players(&cluster).await;
    for _ in 0..36 {
        drop(socket);
        presence(&mut watcher, 1, true).await;
        socket = cluster.connect(1, &leaver).await;
        presence(&mut watcher, 1, false).await;
    }
    socket.send_frame(Message::text(" ".repeat(8192)));
    presence(&mut watcher, 1, true).await;

    let told = timeline(cluster.node(1), &id).await;
    let causes = pick_each(&of_kinds(&told, "left returned gap"), "kind cause");
    let causes = causes.as_array().unwrap();
    let gap = causes.iter().position(|event| *event == json!(["gap", "too_many_events"]));
    assert_eq!((causes.len(), gap, &told["complete"]), (65, Some(16), &json!(false)), "{told}");
    assert_eq!(json!([causes[0][0], causes[64]]), json!(["left", ["left", "bad_input"]]));
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn only_the_first_2000_actions_are_timed_and_a_gap_says_so() {
    let cluster = Cluster::with(1, Setup::default().set("store.batch_ms", 0)).await;
    let mut game = cluster.game("ada", "bob").await;
    game.shuffle_to(2002).await;
    game.resign(0).await;
    let told = timeline(cluster.node(0), &game.id).await;
    assert_eq!(pick_each(&of_kinds(&told, "gap"), "cause"), json!(["too_many_actions"]));
    let shown = cluster.node(0).api().game(&game.id).await;
    let times = shown["action_ms"].as_array().unwrap();
    assert_eq!((times.len(), times.iter().position(Value::is_null)), (2002, Some(2000)));
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn an_action_is_still_one_call_to_redis_and_touches_only_the_record() {
    const ACTIONS: usize = 40;
    let mut cluster = Cluster::start(2).await;
    let (mut game, players) = game_with_players(&cluster).await;
    game.shuffle_to(4).await;
    let mut monitor = Monitor::start(cluster.redis()).await;
    game.shuffle_to(4 + ACTIONS).await;

    let ids = [&*game.id, &players[0].id, &players[1].id];
    let mut commands = monitor.take().await;
    commands.retain(|command| command.name != "PUBLISH" && command.tags().any(|tag| ids.contains(&tag)));
    let of_other_keys: Vec<_> = commands.iter().filter(|command| command.arguments.contains("}:")).collect();
    assert!(of_other_keys.is_empty(), "{of_other_keys:#?}");
    assert_eq!(commands.iter().filter(|command| !command.is_from_script).count(), ACTIONS, "{commands:#?}");

    game.resign(0).await;
    let is_save = |command: &RedisCommand| command.arguments.contains(":timeline");
    eventually("the timeline's save", async || monitor.take().await.into_iter().find(is_save)).await;
    assert_eq!(timeline(cluster.node(1), &game.id).await["complete"], true);
}
