//! What ends a token: disuse, a new password, deletion, and an operator.

use std::time::Duration;

use barricade_testkit::steps::{PASSWORD, sign_in, sign_up};
use barricade_testkit::{Game, Node, OPS_TOKEN, Setup, json};
use tokio::time::sleep;

use crate::accounts::me;
use crate::stores::Store;

on_both_stores![
    a_token_expires_only_when_unused,
    a_new_password_ends_the_other_tokens_and_their_sockets,
    deleting_an_account_resigns_its_match_and_anonymises_the_rest,
    a_ban_ends_tokens_and_sign_in_until_it_is_lifted,
    a_ban_ends_a_ticket_and_lets_a_match_run_out,
    an_operator_resets_a_password,
];

async fn a_token_expires_only_when_unused(store: Store) {
    let cluster = store.setting("accounts.token_idle_secs", 4).await;
    let (unused, used) = (cluster.player("ada").await, cluster.player("bob").await);
    for _ in 0..20 {
        assert_eq!(me(cluster.node(1), &used).await, 200);
        sleep(Duration::from_millis(250)).await;
    }
    assert_eq!((me(cluster.node(0), &unused).await, me(cluster.node(0), &used).await), (401, 200));
}

async fn a_new_password_ends_the_other_tokens_and_their_sockets(store: Store) {
    let cluster = store.start().await;
    let kept = sign_up(cluster.node(0), "ada").await;
    let other = sign_in(cluster.node(1), "ada").await;
    let mut kept_socket = cluster.connect(1, &kept).await;
    let other_sockets = [cluster.connect(0, &other).await, cluster.connect(1, &other).await];
    let api = cluster.node(0).api().bearer(&kept.token);
    let change =
        async |old, new| api.post("/api/v1/me/password", json!({"password": old, "new_password": new})).await;

    change("not the password", "a new password").await.expect_failure(401, "bad_credentials");
    change(PASSWORD, "short").await.expect_failure(400, "invalid_password");
    assert_eq!(me(cluster.node(1), &other).await, 200);
    change(PASSWORD, "a new password").await.expect(204);

    for mut socket in other_sockets {
        assert_eq!(socket.closed().await, Some(4001));
    }
    assert_eq!((me(cluster.node(1), &other).await, me(cluster.node(1), &kept).await), (401, 200));
    kept_socket.queue().await;
    cluster.node(1).api().sign_in("ada", PASSWORD).await.expect_failure(401, "bad_credentials");
    cluster.node(1).api().sign_in("ada", "a new password").await.expect(200);
}

async fn deleting_an_account_resigns_its_match_and_anonymises_the_rest(store: Store) {
    let cluster = store.start().await;
    let (ada, bob) = (sign_up(cluster.node(0), "ada").await, cluster.player("bob").await);
    let mut finished = Game::queue(cluster.connect(0, &bob).await, cluster.connect(1, &ada).await).await;
    finished.resign(finished.seat_of("bob")).await;
    let [one, other] = finished.seats;
    let mut live = Game::queue(one, other).await;
    let (leaver, stayer) = (live.seat_of("ada"), live.seat_of("bob"));

    let api = cluster.node(1).api().bearer(&ada.token);
    api.post("/api/v1/me/delete", json!({"password": "wrong one"}))
        .await
        .expect_failure(401, "bad_credentials");
    api.post("/api/v1/me/delete", json!({"password": PASSWORD})).await.expect(204);

    let result = live.seats[stayer].expect("ended").await["result"].clone();
    assert_eq!((&result["winner"], &result["reason"]), (&json!(stayer), &json!("resignation")));
    assert_eq!(live.seats[leaver].closed().await, Some(4001));
    assert_eq!(me(cluster.node(0), &ada).await, 401);
    let api = cluster.node(0).api();
    api.sign_in("ada", PASSWORD).await.expect_failure(401, "bad_credentials");
    api.get("/api/v1/players/ada").await.expect_failure(404, "not_found");

    // The name is free, and its next holder inherits nothing.
    assert_ne!(sign_up(cluster.node(0), "ada").await.id, ada.id);
    assert_eq!(api.get("/api/v1/players/ada/matches").await.expect(200)["matches"], json!([]));
    let history = api.get("/api/v1/players/bob/matches").await.expect(200);
    assert_eq!(history["matches"].as_array().unwrap().len(), 2);
    for shown in history["matches"].as_array().unwrap().iter().chain([&api.game(&finished.id).await]) {
        let deleted = shown["players"].as_array().unwrap().iter().find(|player| player["id"] == ada.id);
        assert_eq!(deleted.unwrap()["name"], json!(null), "{shown}");
    }
    for by in ["rating", "trophies"] {
        let ladder = api.get(&format!("/api/v1/ladder?by={by}")).await.expect(200);
        assert_eq!((&ladder["total"], &ladder["players"][0]["name"]), (&json!(1), &json!("bob")), "{ladder}");
    }
}

async fn a_ban_ends_tokens_and_sign_in_until_it_is_lifted(store: Store) {
    let cluster = store.start().await;
    let ada = sign_up(cluster.node(0), "ada").await;
    let mut socket = cluster.connect(1, &ada).await;
    let (admin, api) = (cluster.node(0).admin(), cluster.node(1).api());

    admin.post("/admin/players/ADA/ban", json!({})).await.expect(204);
    assert_eq!(socket.closed().await, Some(4001));
    assert_eq!(me(cluster.node(1), &ada).await, 401);
    api.sign_in("ada", PASSWORD).await.expect_failure(403, "banned");
    api.sign_in("ada", "not the password").await.expect_failure(401, "bad_credentials");

    admin.post("/admin/players/ada/unban", json!({})).await.expect(204);
    assert_eq!(me(cluster.node(1), &ada).await, 401);
    cluster.connect(1, &sign_in(cluster.node(1), "ada").await).await.queue().await;
    admin.post("/admin/players/nobody/ban", json!({})).await.expect_failure(404, "not_found");
}

async fn a_ban_ends_a_ticket_and_lets_a_match_run_out(store: Store) {
    let cluster = store.setting("match.abandon_secs", 1).await;
    let mut game = cluster.game("ada", "bob").await;
    let mut searching = crate::matchmaking::socket_of(&cluster, 1, "eve").await;
    searching.queue().await;
    cluster.metric_reaches("barricade_queue_depth", 1).await;
    for name in ["ada", "eve"] {
        cluster.node(0).admin().post(&format!("/admin/players/{name}/ban"), json!({})).await.expect(204);
    }
    let bob = game.seat_of("bob");
    let result = game.seats[bob].expect("ended").await["result"].clone();
    assert_eq!(json!([result["winner"], result["reason"]]), json!([bob, "abandonment"]));
    cluster.metric_reaches("barricade_queue_depth", 0).await;

    let ranked = async || cluster.node(1).api().get("/api/v1/ladder").await.expect(200)["total"].clone();
    assert_eq!(ranked().await, 1);
    cluster.node(0).admin().post("/admin/players/ada/unban", json!({})).await.expect(204);
    assert_eq!(ranked().await, 2);
}

async fn an_operator_resets_a_password(store: Store) {
    let cluster = store.start().await;
    let ada = sign_up(cluster.node(0), "ada").await;
    let mut socket = cluster.connect(1, &ada).await;
    let admin = cluster.node(0).admin();
    let reset =
        async |password| admin.post("/admin/players/ada/password", json!({"password": password})).await;

    reset("short").await.expect_failure(400, "invalid_password");
    reset("from the operator").await.expect(204);

    assert_eq!(socket.closed().await, Some(4001));
    assert_eq!(me(cluster.node(1), &ada).await, 401);
    cluster.node(1).api().sign_in("ada", PASSWORD).await.expect_failure(401, "bad_credentials");
    cluster.node(1).api().sign_in("ada", "from the operator").await.expect(200);
}

#[tokio::test]
async fn admin_routes_need_the_token_and_do_not_exist_without_one() {
    let guarded = Node::start(Setup::default()).await;
    let closed = Node::start(Setup::default().unset("ops.token")).await;
    let ada = sign_up(&guarded, "ada").await;
    let body = json!({"name": "bob", "rating": 1500, "password": "from a stranger"});
    for route in ["", "/ada/ban", "/ada/unban", "/ada/password"] {
        let path = format!("/admin/players{route}");
        guarded.ops().post(&path, body.clone()).await.expect(401);
        for wrong in [&OPS_TOKEN[1..], &format!("{OPS_TOKEN}x"), &ada.token] {
            guarded.ops().bearer(wrong).post(&path, body.clone()).await.expect(401);
        }
        closed.admin().post(&path, body.clone()).await.expect(404);
    }
    guarded.ops().get("/admin/nodes").await.expect(401);
    assert_eq!(me(&guarded, &ada).await, 200);

    guarded.rated_player("bob", 1500).await;
    assert_eq!(guarded.api().profile("bob").await["rating"], 1500);
    let again = guarded.admin().post("/admin/players", json!({"name": "BOB", "rating": 1200})).await;
    again.expect_failure(409, "name_taken");
}
