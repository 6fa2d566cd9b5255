//! The limit on ranked matches between the same two.

use barricade_testkit::steps::{history, sign_up, standing};
use barricade_testkit::{Cluster, Player, Setup, Socket, Value, json};

use crate::stores::Store;

on_both_stores![
    the_sixth_match_is_friendly_and_says_why_though_both_queue_on_two_nodes_at_once,
    the_queue_prefers_anybody_else_to_a_pair_at_its_limit,
    accounts_for_load_tests_and_a_limit_of_zero_play_on_ranked,
];

fn kind(shown: &Value) -> Value {
    json!([shown["ranked"], shown["friendly_because"]])
}

/// A tab of the player on each node.
async fn tabs(cluster: &Cluster, player: &Player) -> [Socket; 2] {
    [cluster.connect(0, player).await, cluster.connect(1, player).await]
}

async fn the_sixth_match_is_friendly_and_says_why_though_both_queue_on_two_nodes_at_once(store: Store) {
    let cluster = store.start().await;
    let (ada, bob) = (sign_up(cluster.node(0), "ada").await, sign_up(cluster.node(1), "bob").await);
    let mut sockets =
        Vec::from_iter(tabs(&cluster, &ada).await.into_iter().chain(tabs(&cluster, &bob).await));
    let mut played: Vec<String> = Vec::new();
    for number in 1..=7 {
        sockets.iter().for_each(|socket| socket.say("queue"));
        let is_new = |m: &Value| m["type"] == "state" && !played.iter().any(|id| m["match"] == **id);
        let mut states = Vec::new();
        for socket in &mut sockets {
            states.push(socket.until("a new match", is_new).await);
        }
        let id = states[0]["match"].as_str().unwrap().to_owned();
        let expected = if number <= 5 { json!([true, null]) } else { json!([false, "pair_limit"]) };
        assert!(
            states.iter().all(|state| state["match"] == id && kind(state) == expected),
            "{number}: {states:?}"
        );
        assert_eq!(kind(&cluster.node(1).api().game(&id).await), expected);
        sockets[number % 2].about("resign", &id);
        for socket in &mut sockets {
            socket.result(&id).await;
        }
        assert_eq!(kind(&cluster.node(1).api().game(&id).await), expected);
        played.push(id);
    }
    let api = cluster.node(0).api();
    assert_eq!(
        (standing(&api, "bob").await[1..].to_vec(), history(&api, "ada").await.len()),
        (vec![150, 5, 0], 7)
    );
    assert_eq!(cluster.metric(r#"barricade_fair_play_total{event="pair_limit"}"#).await, 2.0);
}

async fn the_queue_prefers_anybody_else_to_a_pair_at_its_limit(store: Store) {
    // Long waves, so that one of them finds all three.
    let setup = Setup::default().set("fair_play.ranked_per_pair", 1).set("matchmaking.wave_ms", 3000);
    let cluster = store.with(setup.set("matchmaking.window", 500)).await;
    let (ada, bob) = (sign_up(cluster.node(0), "ada").await, sign_up(cluster.node(1), "bob").await);
    let mut far = cluster.connect(0, &cluster.node(0).rated_player("far", 1600).await).await;
    let mut game = cluster.meet(&ada, &bob).await;
    game.resign(0).await;
    far.queue().await;
    game.seats.iter().for_each(|seat| seat.say("queue"));
    let [_, winner] = game.seats.each_mut();
    let (state, other) = (far.expect("state").await, winner.expect("state").await);
    assert_eq!((&state["match"], kind(&state)), (&other["match"], json!([true, null])));
}

async fn accounts_for_load_tests_and_a_limit_of_zero_play_on_ranked(store: Store) {
    let (one, none) = tokio::join!(
        store.setting("fair_play.ranked_per_pair", 1),
        store.setting("fair_play.ranked_per_pair", 0)
    );
    let scripted = [one.player("ada").await, one.player("bob").await];
    let signed_up = [sign_up(none.node(0), "ada").await, sign_up(none.node(0), "bob").await];
    for (cluster, [ada, bob], matches) in [(one, scripted, 2), (none, signed_up, 6)] {
        for _ in 0..matches {
            let mut game = cluster.meet(&ada, &bob).await;
            assert_eq!(kind(&game.start), json!([true, null]));
            game.resign(0).await;
        }
    }
}
