//! What a page learns from `/session`, and how it names the account that it means.

use barricade_testkit::steps::{PASSWORD, accept, invite, sign_up};
use barricade_testkit::{Cluster, Game, Player, Value, json, until};

use crate::abandonment::game_with_players;
use crate::accounts::me;
use crate::stores::Store;

on_both_stores![
    the_session_gives_the_time_to_forfeit_and_the_last_finished_match,
    the_session_shows_an_invitation_only_while_it_is_open,
    the_session_shows_no_expired_invitation,
    both_sessions_show_a_rematch_offer_while_it_stands,
    a_change_meant_for_another_account_changes_nothing,
    a_sign_out_that_names_no_player_needs_no_readable_body,
];

async fn session(cluster: &Cluster, player: &Player) -> Value {
    cluster.node(1).api().bearer(&player.token).get("/api/v1/session").await.expect(200)
}

async fn the_session_gives_the_time_to_forfeit_and_the_last_finished_match(store: Store) {
    let cluster = store.setting("match.abandon_secs", 77).await;
    assert_eq!(
        cluster.node(0).api().get("/api/v1/session").await.expect(200),
        json!({
            "player": null, "match": null, "last_match": null, "invitation": null, "rematch": null,
            "abandon_ms": 77_000, "strikes": null, "notice": {"text": null, "pause_matches": false}, "messages": [], "ban": null,
        })
    );
    let (mut game, players) = game_with_players(&cluster).await;
    let shown = async || {
        let session = session(&cluster, &players[0]).await;
        json!([session["match"], session["last_match"], session["abandon_ms"]])
    };
    assert_eq!(shown().await, json!([game.id, null, 77_000]));
    game.resign(0).await;
    assert_eq!(shown().await, json!([null, game.id, 77_000]));
    let [one, other] = game.seats;
    let next = Game::queue(one, other).await;
    assert_eq!(shown().await, json!([next.id, game.id, 77_000]));
}

async fn the_session_shows_an_invitation_only_while_it_is_open(store: Store) {
    let cluster = store.start().await;
    let ada = cluster.player("ada").await;
    let mut host = cluster.connect(0, &ada).await;
    let code = invite(&mut host).await;
    let shown = &session(&cluster, &ada).await["invitation"];
    assert_eq!(shown["invite"], code);
    assert!((3_500_000..3_601_000).contains(&shown["expires_in_ms"].as_u64().unwrap()), "{shown}");
    host.say("uninvite");
    host.expect("uninvited").await;
    assert_eq!(session(&cluster, &ada).await["invitation"], json!(null));

    let guest = cluster.connect(1, &cluster.player("bob").await).await;
    accept(&guest, &invite(&mut host).await);
    let _game = Game::seated(host, guest).await;
    assert_eq!(session(&cluster, &ada).await["invitation"], json!(null));
}

async fn the_session_shows_no_expired_invitation(store: Store) {
    let cluster = store.setting("matchmaking.invite_secs", 1).await;
    let ada = cluster.player("ada").await;
    invite(&mut cluster.connect(0, &ada).await).await;
    until("the invitation to go", async || session(&cluster, &ada).await["invitation"].is_null()).await;
}

async fn both_sessions_show_a_rematch_offer_while_it_stands(store: Store) {
    let cluster = store.start().await;
    let (mut game, players) = game_with_players(&cluster).await;
    game.resign(0).await;
    for (seat, kind, heard, expected) in [
        (0, "rematch", "rematch_offered", json!({"match": game.id, "by": players[0].id})),
        (1, "unrematch", "rematch_withdrawn", json!(null)),
        (1, "rematch", "rematch_offered", json!({"match": game.id, "by": players[1].id})),
        (0, "rematch", "state", json!(null)),
    ] {
        game.seats[seat].about(kind, &game.id);
        game.seats[1 - seat].expect(heard).await;
        for player in &players {
            assert_eq!(session(&cluster, player).await["rematch"], expected, "after {kind} of seat {seat}");
        }
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn the_session_is_served_though_the_opponents_record_cannot_be_read() {
    let mut cluster = Cluster::start(2).await;
    let (mut game, players) = game_with_players(&cluster).await;
    game.resign(0).await;
    cluster.redis().command::<()>(&["SET", &format!("barricade:p:{{{}}}", players[1].id), "damaged"]).await;
    assert_eq!(session(&cluster, &players[0]).await["last_match"], game.id);
}

async fn a_change_meant_for_another_account_changes_nothing(store: Store) {
    let cluster = store.setting("limits.failed_sign_ins", 3).await;
    let (ada, bob) = (sign_up(cluster.node(0), "ada").await, sign_up(cluster.node(0), "bob").await);
    let tab = cluster.node(1).api().header("cookie", &format!("barricade_token={}", bob.token));
    let post = async |route: &str, player: &str, password: &str| {
        let body = json!({"player": player, "password": password, "new_password": PASSWORD});
        tab.post(&format!("/api/v1/{route}"), body).await
    };
    for route in ["me/delete", "me/password", "sign-out"] {
        for (player, password) in [(&*ada.id, PASSWORD), (&ada.id, "wrong"), ("no id", "wrong")] {
            let reply = post(route, player, password).await;
            reply.expect_failure(409, "wrong_account");
            assert_eq!(reply.header("set-cookie"), "");
        }
    }
    assert_eq!([me(cluster.node(0), &ada).await, me(cluster.node(0), &bob).await], [200; 2]);

    // Had those guesses counted, these would be locked out.
    for route in ["me/delete", "me/password"] {
        let refusal = post(route, &bob.id, "wrong").await.expect(401);
        assert_eq!(refusal, json!({"code": "bad_credentials", "message": "Wrong password."}));
    }
    post("me/password", &bob.id, PASSWORD).await.expect(204);
    post("me/delete", &bob.id, PASSWORD).await.expect(204);
    let own = cluster.node(1).api().bearer(&ada.token);
    own.post("/api/v1/sign-out", json!({"player": ada.id})).await.expect(204);
    assert_eq!([me(cluster.node(0), &ada).await, me(cluster.node(0), &bob).await], [401; 2]);
}

async fn a_sign_out_that_names_no_player_needs_no_readable_body(store: Store) {
    let cluster = store.start().await;
    for (number, body) in
        ["", "{}", "null", "a=b", r#"{"player": null}"#, &"x".repeat(9000)].iter().enumerate()
    {
        let player = cluster.player(&format!("player{number}")).await;
        cluster
            .node(0)
            .api()
            .bearer(&player.token)
            .post_text("/api/v1/sign-out", (*body).into())
            .await
            .expect(204);
        assert_eq!(me(cluster.node(1), &player).await, 401);
    }
}
