//! What leaving ranked matches costs.

use std::time::Duration;

use barricade_testkit::steps::{accept, invite, nudge, sign_up, strikes, walk_away};
use barricade_testkit::{Cluster, Game, Player, Setup, Value, json};
use tokio::time::sleep;

use crate::abandonment::stored_result;
use crate::stores::Store;

on_both_stores![
    the_second_strike_warns_the_third_closes_the_queue_and_the_fourth_doubles_that,
    ignoring_a_nudge_and_being_walked_away_from_are_strikes,
    resigning_leaving_together_and_friendly_matches_are_no_strikes,
    accounts_for_load_tests_and_a_cool_down_of_zero_get_no_strikes,
];

fn setup() -> Setup {
    Setup::default().set("match.abandon_secs", 1).set("fair_play.ranked_per_pair", 0)
}

async fn people(cluster: &Cluster) -> [Player; 2] {
    [sign_up(cluster.node(0), "ada").await, sign_up(cluster.node(1), "bob").await]
}

async fn desert(Game { id, seats, names, .. }: Game, leaver: &Player) {
    let mut stayer = seats.into_iter().nth(usize::from(names[0] == leaver.name)).unwrap();
    assert_eq!(stayer.expect("ended").await["match"], id);
}

fn summary(strikes: &Value) -> Value {
    json!([strikes["count"], strikes["last"], strikes["next_cool_down_ms"]])
}

async fn the_second_strike_warns_the_third_closes_the_queue_and_the_fourth_doubles_that(store: Store) {
    let cluster = store.with(setup().set("fair_play.cool_down_secs", 3)).await;
    let [ada, bob] = people(&cluster).await;
    for (count, next_ms) in [(1, 0), (2, 3000), (3, 6000), (4, 12_000)] {
        desert(cluster.meet(&ada, &bob).await, &ada).await;
        let shown = strikes(cluster.node(1), &ada).await;
        assert_eq!(summary(&shown), json!([count, "abandonment", next_ms]));
        assert_eq!(shown["cool_down_ms"] != 0, count >= 3);
        if count >= 3 {
            let mut socket = cluster.connect(count, &ada).await;
            socket.say("queue");
            let refusal = socket.refused("cooling_down").await;
            let wait_ms = refusal["retry_in_ms"].as_u64().unwrap();
            assert!(
                wait_ms <= next_ms / 2
                    && refusal["message"].as_str().unwrap().contains("left a ranked match")
            );
            if count == 3 {
                sleep(Duration::from_millis(wait_ms)).await;
            }
        }
    }
    assert_eq!(strikes(cluster.node(0), &bob).await, json!(null));

    let (mut host, guest) = (cluster.connect(0, &ada).await, cluster.connect(1, &bob).await);
    accept(&guest, &invite(&mut host).await);
    Game::seated(host, guest).await;
}

async fn ignoring_a_nudge_and_being_walked_away_from_are_strikes(store: Store) {
    let cluster =
        store.with(setup().set("match.nudge_after_secs", 1).set("match.walk_away_after_secs", 1)).await;
    let [ada, bob] = people(&cluster).await;
    for (count, cause, next_ms) in [(1, "abandonment", 0), (2, "stalling", 300_000)] {
        let mut game = cluster.meet(&ada, &bob).await;
        game.shuffle_to(game.seat_of("ada")).await;
        let (id, waiter) = (game.id.clone(), game.seat_of("bob"));
        match cause {
            "stalling" => drop(walk_away(&mut game.seats[waiter], &id).await),
            _ => drop(nudge(&mut game.seats[waiter], &id).await),
        }
        game.ended().await;
        assert_eq!(summary(&strikes(cluster.node(1), &ada).await), json!([count, cause, next_ms]));
    }
    assert_eq!(strikes(cluster.node(0), &bob).await, json!(null));
}

async fn resigning_leaving_together_and_friendly_matches_are_no_strikes(store: Store) {
    let cluster = store.with(setup()).await;
    let [ada, bob] = people(&cluster).await;
    cluster.meet(&ada, &bob).await.resign(0).await;
    let Game { id, seats, .. } = cluster.meet(&ada, &bob).await;
    drop(seats);
    assert_eq!(stored_result(&cluster, &id).await["uncounted"], "both_left");
    let (mut host, guest) = (cluster.connect(0, &ada).await, cluster.connect(1, &bob).await);
    accept(&guest, &invite(&mut host).await);
    desert(Game::seated(host, guest).await, &ada).await;
    for player in [ada, bob] {
        assert_eq!(strikes(cluster.node(0), &player).await, json!(null));
    }
}

async fn accounts_for_load_tests_and_a_cool_down_of_zero_get_no_strikes(store: Store) {
    let leave_three_times = async |cluster: &Cluster, [leaver, other]: [Player; 2]| {
        for _ in 0..3 {
            desert(cluster.meet(&leaver, &other).await, &leaver).await;
        }
        assert_eq!(strikes(cluster.node(0), &leaver).await, json!(null));
        cluster.connect(0, &leaver).await.queue().await;
    };
    let (on, off) = tokio::join!(store.with(setup()), store.with(setup().set("fair_play.cool_down_secs", 0)));
    let (scripted, signed_up) = ([on.player("ada").await, on.player("bob").await], people(&off).await);
    tokio::join!(leave_three_times(&on, scripted), leave_three_times(&off, signed_up));
}
