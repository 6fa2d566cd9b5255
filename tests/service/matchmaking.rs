//! The queue: one ticket each, windows, cancels and ghosts.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use barricade_testkit::{Cluster, Game, SKEW_MS, Setup, Socket, json, until};
use futures_util::future::join_all;

use crate::stores::Store;

on_both_stores![
    queueing_from_two_nodes_gives_one_ticket_and_never_oneself,
    two_hundred_players_at_once_make_one_hundred_matches,
    a_cancel_that_races_the_pairing_ends_cancelled_or_seated,
    a_ticket_ends_with_its_last_socket,
    brackets_are_not_walls_but_windows_are,
    the_window_widens_with_waiting,
    nobody_is_seated_against_a_ghost,
];

pub async fn socket_of(cluster: &Cluster, node: usize, name: &str) -> Socket {
    rated_socket(cluster, node, name, 1200).await
}

pub async fn rated_socket(cluster: &Cluster, node: usize, name: &str, rating: u32) -> Socket {
    cluster.connect(node, &cluster.node(node).rated_player(name, rating).await).await
}

/// Waits until the matchmaker has looked at the queue as it is now.
pub async fn waves_pass(cluster: &Cluster) {
    let waves = async || cluster.metric("barricade_matchmaker_waves_total").await;
    let before = waves().await;
    until("waves of pairing", async || waves().await >= before + 3.0).await;
}

async fn queueing_from_two_nodes_gives_one_ticket_and_never_oneself(store: Store) {
    let cluster = store.start().await;
    let ada = cluster.player("ada").await;
    let mut tabs = [cluster.connect(0, &ada).await, cluster.connect(1, &ada).await];
    tabs.iter().chain(&tabs).for_each(|tab| tab.say("queue"));
    for tab in &mut tabs {
        tab.expect("queued").await;
    }
    waves_pass(&cluster).await;
    assert_eq!(cluster.metric("barricade_queue_depth").await, 1.0);
    assert_eq!(cluster.metric("barricade_matches_started_total").await, 0.0);
    assert_eq!(cluster.connect(1, &ada).await.hello["queued"], true);

    let bob = socket_of(&cluster, 1, "bob").await;
    bob.say("queue");
    let [first_tab, mut second_tab] = tabs;
    let game = Game::seated(first_tab, bob).await;
    assert_eq!(second_tab.expect("state").await["match"], game.id);

    let mut eve = socket_of(&cluster, 0, "eve").await;
    eve.queue().await;
    waves_pass(&cluster).await;
    assert_eq!(cluster.metric("barricade_matches_started_total").await, 1.0);
}

async fn two_hundred_players_at_once_make_one_hundred_matches(store: Store) {
    let cluster = store.start().await;
    let mut sockets = join_all((0..200).map(async |n| socket_of(&cluster, n, &format!("p{n}")).await)).await;
    sockets.iter().for_each(|socket| socket.say("queue"));

    let mut seats = BTreeMap::<String, Vec<u64>>::new();
    let mut first_seats_of_even_players = 0;
    for (n, socket) in sockets.iter_mut().enumerate() {
        let state = socket.expect("state").await;
        let seat = state["seat"].as_u64().unwrap();
        assert_eq!(state["players"][seat as usize]["name"], format!("p{n}"));
        seats.entry(state["match"].to_string()).or_default().push(seat);
        first_seats_of_even_players += usize::from(n % 2 == 0 && seat == 0);
    }
    assert_eq!(seats.len(), 100);
    assert!(seats.values().all(|seats| seats == &[0, 1] || seats == &[1, 0]));
    assert!((15..=85).contains(&first_seats_of_even_players), "seats are not by lot");
    cluster.metric_reaches("barricade_queue_depth", 0).await;
    cluster.metric_reaches("barricade_matches_active", 100).await;
    assert_eq!(cluster.metric("barricade_matches_started_total").await, 100.0);
}

async fn a_cancel_that_races_the_pairing_ends_cancelled_or_seated(store: Store) {
    let cluster = store.setting("matchmaking.wave_ms", 20).await;
    let (mut cancelled, mut seated) = (0, 0);
    // The delay homes in on the moment of pairing, whatever the machine's speed.
    let mut delay = Duration::from_millis(8);
    for round in 0.. {
        if round >= 24 && cancelled > 0 && seated > 0 {
            break;
        }
        assert!(round < 200, "{cancelled} cancels won and {seated} lost: there was no race");
        let ada = cluster.player(&format!("ada{round}")).await;
        let mut leaver = cluster.connect(round, &ada).await;
        let mut stayer = socket_of(&cluster, round + 1, &format!("bob{round}")).await;
        stayer.queue().await;
        leaver.queue().await;
        tokio::time::sleep(delay).await;
        leaver.say("unqueue");

        let is_answer = |message: &barricade_testkit::Value| {
            message["type"] == "unqueued" || message["type"] == "refused"
        };
        let answer = leaver.until("the cancel's answer", is_answer).await;
        if answer["type"] == "unqueued" {
            // The other keeps a ticket, and meets the next to come.
            let next = socket_of(&cluster, round, &format!("eve{round}")).await;
            next.say("queue");
            Game::seated(stayer, next).await.resign(0).await;
            let hello = cluster.connect(round + 1, &ada).await.hello;
            assert_eq!((&hello["match"], &hello["queued"]), (&json!(null), &json!(false)));
            leaver.flush().await;
            assert!(leaver.seen.iter().all(|message| message["type"] != "state"));
            cancelled += 1;
            delay = delay.mul_f64(1.4);
        } else {
            assert_eq!(answer["code"], "already_playing");
            Game::seated(stayer, cluster.connect(round, &ada).await).await.resign(0).await;
            seated += 1;
            delay = delay.mul_f64(0.6);
        }
    }
    assert_eq!(cluster.metric("barricade_matches_started_total").await, f64::from(cancelled + seated));
}

async fn a_ticket_ends_with_its_last_socket(store: Store) {
    let cluster = store.start().await;
    let ada = cluster.player("ada").await;
    let (mut first, mut second) = (cluster.connect(0, &ada).await, cluster.connect(1, &ada).await);
    first.queue().await;
    second.say("unqueue");
    second.say("unqueue");
    first.expect("unqueued").await;
    for _ in 0..2 {
        second.expect("unqueued").await;
    }

    first.queue().await;
    drop(first);
    cluster.metric_reaches("barricade_sockets", 1).await;
    waves_pass(&cluster).await;
    assert_eq!(cluster.metric("barricade_queue_depth").await, 1.0);

    drop(second);
    cluster.metric_reaches("barricade_queue_depth", 0).await;
    assert_eq!(cluster.connect(0, &ada).await.hello["queued"], false);
}

async fn brackets_are_not_walls_but_windows_are(store: Store) {
    let cluster = store.setting("matchmaking.window_per_sec", 0).await;
    let mut far = rated_socket(&cluster, 0, "far", 1302).await;
    far.queue().await;
    let _near = Game::queue(
        rated_socket(&cluster, 0, "ada", 1199).await,
        rated_socket(&cluster, 1, "bob", 1201).await,
    )
    .await;

    let mut outside = rated_socket(&cluster, 1, "outside", 1201).await;
    outside.queue().await;
    waves_pass(&cluster).await;
    assert_eq!(cluster.metric("barricade_queue_depth{bracket=\"1200\"}").await, 2.0);
    let edge = rated_socket(&cluster, 1, "edge", 1402).await;
    edge.say("queue");
    Game::seated(far, edge).await;
}

async fn the_window_widens_with_waiting(store: Store) {
    let cluster = store.with(Setup::default().set("matchmaking.window_per_sec", 200)).await;
    let (low, high) =
        (rated_socket(&cluster, 0, "ada", 1000).await, rated_socket(&cluster, 1, "bob", 1400).await);
    let start = Instant::now();
    Game::queue(low, high).await;
    assert!(start.elapsed() >= Duration::from_millis(1500 - SKEW_MS), "met after {:?}", start.elapsed());
}

async fn nobody_is_seated_against_a_ghost(store: Store) {
    let cluster = store.start().await;
    let mut ghost = socket_of(&cluster, 0, "ghost").await;
    ghost.queue().await;
    ghost.freeze().await;
    let ada = cluster.player("ada").await;
    let mut waiting = cluster.connect(1, &ada).await;
    waiting.queue().await;
    let queued = Instant::now();

    cluster.metric_reaches("barricade_pairings_void_total", 1).await;
    let waited = queued.elapsed().as_millis() as u64;
    let hello = cluster.connect(0, &ada).await.hello;
    assert_eq!((&hello["queued"], &hello["match"]), (&json!(true), &json!(null)));
    assert!(hello["waited_ms"].as_u64().unwrap() + SKEW_MS >= waited, "the wait was not kept: {hello}");

    ghost.thaw().await;
    ghost.expect("unqueued").await;
    let bob = socket_of(&cluster, 0, "bob").await;
    bob.say("queue");
    Game::seated(waiting, bob).await;
    assert_eq!(cluster.metric("barricade_matches_started_total").await, 1.0);
}
