//! Blocked players never meet, and are never told why.

use barricade_testkit::steps::{PASSWORD, accept, invite, sign_up};
use barricade_testkit::{Api, Cluster, Game, Player, Value, json, until};

use crate::stores::Store;

on_both_stores![
    blocks_are_listed_repeatable_and_ones_own,
    the_hundred_and_first_block_is_refused_until_a_place_is_free,
    the_queue_passes_over_a_blocked_pair_and_starves_neither,
    a_block_made_or_ended_while_searching_takes_effect,
    an_invitation_between_blocked_players_looks_like_a_busy_friend,
    a_block_ends_an_offer_and_refuses_a_rematch,
];

fn path(name: &str) -> String {
    format!("/api/v1/me/blocks/{name}")
}

fn api_of(cluster: &Cluster, node: usize, player: &Player) -> Api {
    cluster.node(node).api().bearer(&player.token)
}

async fn listed(api: &Api) -> Vec<Value> {
    let list = api.get("/api/v1/me/blocks").await.expect(200);
    list["players"].as_array().unwrap().iter().map(|player| player["name"].clone()).collect()
}

/// Waits until the matchmaker has looked at the queue as it is now.
pub async fn waves_pass(cluster: &Cluster) {
    let waves = async || cluster.metric("barricade_matchmaker_waves_total").await;
    let before = waves().await;
    until("three waves", async || waves().await >= before + 3.0).await;
}

async fn blocks_are_listed_repeatable_and_ones_own(store: Store) {
    let cluster = store.start().await;
    let (ada, bob, _) =
        (cluster.player("ada").await, cluster.player("Bob").await, cluster.player("Zoë").await);
    let (here, there) = (api_of(&cluster, 0, &ada), api_of(&cluster, 1, &ada));
    for name in ["bob", "ZO%C3%8B", "BOB"] {
        here.put(&path(name)).await.expect(204);
    }
    assert_eq!(listed(&there).await, ["Zoë", "Bob"]);
    assert!(listed(&api_of(&cluster, 0, &bob)).await.is_empty());

    here.put(&path("ada")).await.expect_failure(400, "bad_request");
    for name in ["nobody", "%3Cb%3E"] {
        here.put(&path(name)).await.expect_failure(404, "not_found");
    }
    cluster.node(0).api().put(&path("bob")).await.expect_failure(401, "sign_in_required");
    here.delete(&format!("{}?as={}", path("bob"), bob.id)).await.expect_failure(409, "wrong_account");
    let from_elsewhere = cluster.node(0).api().header("cookie", &format!("barricade_token={}", ada.token));
    from_elsewhere
        .header("origin", "https://other.example")
        .delete(&path("bob"))
        .await
        .expect_failure(403, "foreign_origin");

    for _ in 0..2 {
        there.delete(&format!("{}?as={}", path("bob"), ada.id)).await.expect(204);
    }
    assert_eq!(listed(&here).await, ["Zoë"]);
}

async fn the_hundred_and_first_block_is_refused_until_a_place_is_free(store: Store) {
    let cluster = store.start().await;
    let (api, leaver) =
        (api_of(&cluster, 0, &cluster.player("ada").await), sign_up(cluster.node(0), "leaver").await);
    api.put(&path("leaver")).await.expect(204);
    for number in 1..=100 {
        let reply = api.put(&path(&cluster.player(&format!("p{number}")).await.name)).await;
        if number < 100 { drop(reply.expect(204)) } else { reply.expect_failure(409, "too_many_blocks") }
    }
    api.put(&path("p1")).await.expect(204);

    api_of(&cluster, 1, &leaver).post("/api/v1/me/delete", json!({"password": PASSWORD})).await.expect(204);
    assert_eq!(listed(&api).await.len(), 99);
    api.put(&path("p100")).await.expect(204);
    cluster.node(0).admin().post("/admin/players/p1/ban", json!({})).await.expect(204);
    api.put(&path(&cluster.player("p101").await.name)).await.expect(204);
    assert_eq!(listed(&api).await.len(), 100);
}

async fn the_queue_passes_over_a_blocked_pair_and_starves_neither(store: Store) {
    let cluster = store.start().await;
    let (ada, bob) = (cluster.player("ada").await, cluster.player("bob").await);
    api_of(&cluster, 1, &ada).put(&path("bob")).await.expect(204);
    let mut waiting = [cluster.connect(0, &ada).await, cluster.connect(1, &bob).await];
    for socket in &mut waiting {
        socket.queue().await;
    }
    waves_pass(&cluster).await;

    // Each is further from them in rating than they are from each other.
    let mut others = Vec::new();
    for (name, rating) in [("eve", 1290), ("mal", 1110)] {
        let mut socket = cluster.connect(0, &cluster.node(0).rated_player(name, rating).await).await;
        socket.say("queue");
        socket.expect("state").await;
        others.push(socket);
    }
    let [first, second] = &mut waiting;
    assert_ne!(first.expect("state").await["match"], second.expect("state").await["match"]);
    assert_eq!(cluster.metric("barricade_pairings_void_total").await, 0.0);
}

async fn a_block_made_or_ended_while_searching_takes_effect(store: Store) {
    let cluster = store.start().await;
    let (ada, bob) = (cluster.player("ada").await, cluster.player("bob").await);
    let (mut first, mut second) = (cluster.connect(0, &ada).await, cluster.connect(1, &bob).await);
    first.queue().await;
    api_of(&cluster, 1, &ada).put(&path("bob")).await.expect(204);
    second.queue().await;
    waves_pass(&cluster).await;
    assert_eq!(
        cluster.metric("barricade_matches_started_total").await
            + cluster.metric("barricade_pairings_void_total").await,
        0.0
    );

    api_of(&cluster, 1, &ada).delete(&path("bob")).await.expect(204);
    Game::seated(first, second).await;
}

async fn an_invitation_between_blocked_players_looks_like_a_busy_friend(store: Store) {
    let cluster = store.start().await;
    let (ada, bob) = (cluster.player("ada").await, cluster.player("bob").await);
    api_of(&cluster, 0, &ada).put(&path("bob")).await.expect(204);
    let (mut blocker, mut blocked) = (cluster.connect(0, &ada).await, cluster.connect(1, &bob).await);
    accept(&blocker, &invite(&mut blocked).await);
    blocker.refused("opponent_busy").await;
    let link = invite(&mut blocker).await;
    accept(&blocked, &link);
    let when_blocked = blocked.refused("opponent_busy").await;

    // The refusal has not used the invitation up, and a friend who is playing gives the very same one.
    let mut eve = cluster.connect(1, &cluster.player("eve").await).await;
    let _game = Game::queue(blocker, cluster.connect(0, &cluster.player("mal").await).await).await;
    accept(&eve, &link);
    assert_eq!(eve.expect("refused").await, when_blocked);
}

async fn a_block_ends_an_offer_and_refuses_a_rematch(store: Store) {
    let cluster = store.start().await;
    let (ada, bob) = (cluster.player("ada").await, cluster.player("bob").await);
    let mut game = cluster.meet(&ada, &bob).await;
    game.resign(0).await;
    let (id, blocker, blocked) = (game.id.clone(), game.seat_of("ada"), game.seat_of("bob"));
    game.seats[blocked].about("rematch", &id);
    game.seats[blocked].expect("rematch_pending").await;
    api_of(&cluster, 1, &ada).put(&path("bob")).await.expect(204);
    assert_eq!(game.seats[blocked].expect("rematch_withdrawn").await["reason"], "cancelled");

    for seat in [blocked, blocker] {
        game.seats[seat].about("rematch", &id);
        let refusal = game.seats[seat].refused("opponent_busy").await;
        assert_eq!(refusal.to_string().contains("block"), seat == blocker);
    }
    let offers = game.seats[blocker].seen.iter().filter(|message| message["type"] == "rematch_offered");
    assert_eq!(offers.count(), 1);

    // Once the blocker has gone, the answers are those that anybody would get.
    let link = invite(&mut game.seats[blocker]).await;
    let mut blocked = game.seats.into_iter().nth(blocked).unwrap();
    until("the blocker to be away", async || {
        blocked.about("rematch", &id);
        blocked.expect("refused").await["code"] == "opponent_away"
    })
    .await;
    accept(&blocked, &link);
    blocked.refused("opponent_away").await;
}
