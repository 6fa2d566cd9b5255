//! Accounts that have said that they are programs.

use barricade_testkit::steps::{PASSWORD, accept, declare_bot, invite, sign_up};
use barricade_testkit::{Game, Value, eventually, json};

use crate::blocks::waves_pass;
use crate::stores::Store;

on_both_stores![
    a_bot_is_labelled_wherever_its_name_shows_and_meets_people_by_invitation,
    a_bot_that_declares_itself_in_mid_match_is_labelled_in_it,
    a_bot_leaves_the_ladders_for_good,
    the_queue_pairs_bots_only_with_bots,
];

/// The label of every player in the answer, by name.
fn labels(answer: &Value) -> Vec<(String, bool)> {
    let own = answer["name"].as_str().map(|name| (name.into(), answer["bot"].as_bool().unwrap()));
    let parts: Vec<_> = match answer {
        Value::Object(fields) => fields.values().collect(),
        Value::Array(items) => items.iter().collect(),
        _ => Vec::new(),
    };
    own.into_iter().chain(parts.into_iter().flat_map(labels)).collect()
}

#[track_caller]
fn assert_labelled(answer: &Value) {
    let labels = labels(answer);
    let is_right = |(name, is_bot): &(String, bool)| *is_bot == (name == "robot");
    assert!(labels.iter().all(is_right) && labels.iter().any(|label| label.1), "{answer}");
}

async fn a_bot_is_labelled_wherever_its_name_shows_and_meets_people_by_invitation(store: Store) {
    let cluster = store.start().await;
    let (robot, ada) = (sign_up(cluster.node(0), "robot").await, cluster.player("ada").await);
    let mut earlier = cluster.meet(&robot, &ada).await;
    earlier.resign(0).await;
    let api = cluster.node(1).api();
    // It is cached now.
    api.game(&earlier.id).await;
    api.post("/api/v1/me/bot", json!({})).await.expect_failure(401, "sign_in_required");
    for _ in 0..2 {
        declare_bot(cluster.node(0), &robot).await;
    }

    let (mut host, guest) = (cluster.connect(0, &robot).await, cluster.connect(1, &ada).await);
    assert_labelled(&host.hello);
    let link = invite(&mut host).await;
    assert_labelled(&api.get(&format!("/api/v1/invites/{link}")).await.expect(200));
    accept(&guest, &link);
    let game = Game::seated(host, guest).await;
    assert_labelled(&game.start);
    let (own, blocker) = (api.clone().bearer(&robot.token), api.clone().bearer(&ada.token));
    for path in ["me", "session", "players/robot", "players/ada/matches"] {
        assert_labelled(&own.get(&format!("/api/v1/{path}")).await.expect(200));
    }
    for id in [&earlier.id, &game.id] {
        assert_labelled(&api.game(id).await);
    }
    let lobby =
        async || Some(api.get("/api/v1/lobby").await.expect(200)).filter(|lobby| lobby["playing"] == 2);
    assert_labelled(&eventually("the lobby", lobby).await);
    assert_labelled(&api.sign_in("robot", PASSWORD).await.expect(200));
    blocker.put("/api/v1/me/blocks/robot").await.expect(204);
    assert_labelled(&blocker.get("/api/v1/me/blocks").await.expect(200));
}

async fn a_bot_that_declares_itself_in_mid_match_is_labelled_in_it(store: Store) {
    let cluster = store.start().await;
    let robot = cluster.player("robot").await;
    let mut game = cluster.meet(&robot, &cluster.player("ada").await).await;
    declare_bot(cluster.node(1), &robot).await;
    game.seats[0].flush().await;
    game.seats[0].about("sync", &game.id);
    assert_labelled(&game.seats[0].expect("state").await);
}

async fn a_bot_leaves_the_ladders_for_good(store: Store) {
    let cluster = store.start().await;
    let (robot, other, ada) =
        (cluster.player("robot").await, cluster.player("other").await, cluster.player("ada").await);
    let mut game = cluster.meet(&robot, &ada).await;
    game.resign(game.seat_of("ada")).await;
    for bot in [&robot, &other] {
        declare_bot(cluster.node(1), bot).await;
    }
    let mut game = cluster.meet(&robot, &other).await;
    assert_eq!(game.resign(game.seat_of("other")).await["trophy_change"][game.seat_of("robot")], 30);
    for action in ["ban", "unban"] {
        cluster.node(0).admin().post(&format!("/admin/players/robot/{action}"), json!({})).await.expect(204);
    }

    let api = cluster.node(0).api();
    for by in ["rating", "trophies"] {
        let page = api.get(&format!("/api/v1/ladder?by={by}&player=robot")).await.expect(200);
        assert_eq!(
            (labels(&page), &page["total"], &page["players"][0]["rank"]),
            (vec![("ada".into(), false)], &json!(1), &json!(1))
        );
    }
    let profile = api.profile("robot").await;
    assert_eq!(json!([profile["wins"], profile["rank"]]), json!([2, {"rating": null, "trophies": null}]));
}

async fn the_queue_pairs_bots_only_with_bots(store: Store) {
    let cluster = store.start().await;
    let (robot, other) = (cluster.player("robot").await, cluster.player("other").await);
    let (mut first, mut ada) =
        (cluster.connect(0, &robot).await, cluster.connect(1, &cluster.player("ada").await).await);
    first.queue().await;
    for bot in [&robot, &other] {
        declare_bot(cluster.node(1), bot).await;
    }
    ada.queue().await;
    waves_pass(&cluster).await;

    let second = cluster.connect(1, &other).await;
    second.say("queue");
    assert_eq!(Game::seated(first, second).await.start["ranked"], true);
    let bob = cluster.connect(0, &cluster.player("bob").await).await;
    bob.say("queue");
    Game::seated(ada, bob).await;
    assert_eq!(cluster.metric("barricade_pairings_void_total").await, 0.0);
}
