//! Sign-up, sign-in, sign-out, and names as people type them.

use barricade_testkit::steps::{PASSWORD, sign_in, sign_up};
use barricade_testkit::{Cluster, Node, Player, Setup, json};
use futures_util::future::join_all;

use crate::stores::Store;

/// The status of `/me` for this player's token.
pub async fn me(node: &Node, player: &Player) -> u16 {
    node.api().bearer(&player.token).get("/api/v1/me").await.status
}

on_both_stores![
    a_new_account_is_valid_on_every_node,
    sign_out_ends_that_token_and_its_sockets_only,
    racing_sign_ups_make_one_account,
    names_that_look_like_an_existing_one_are_taken,
    a_name_signs_in_however_it_is_typed,
    an_unknown_name_is_answered_like_a_wrong_password,
];

async fn a_new_account_is_valid_on_every_node(store: Store) {
    let cluster = store.start().await;
    let session = cluster.node(0).api().sign_up("ada", PASSWORD).await.expect(201);
    let ada = Player::from_session(&session);
    let fresh = json!({
        "id": ada.id, "name": "ada", "rating": 1200, "trophies": 0, "league": "wood", "wins": 0, "losses": 0,
        "bot": false, "guest": false,
    });
    assert_eq!(session["player"], fresh);

    let me = cluster.node(1).api().bearer(&ada.token).get("/api/v1/me").await.expect(200);
    assert_eq!((&me["player"], &me["match"]), (&fresh, &json!(null)));
    let hello = cluster.connect(1, &ada).await.hello;
    assert_eq!((&hello["player"], &hello["match"], &hello["queued"]), (&fresh, &json!(null), &json!(false)));
    let again = sign_in(cluster.node(1), "ada").await;
    assert_eq!(again.id, ada.id);
    assert_ne!(again.token, ada.token);
}

async fn sign_out_ends_that_token_and_its_sockets_only(store: Store) {
    let cluster = store.start().await;
    let laptop = sign_up(cluster.node(0), "ada").await;
    let phone = sign_in(cluster.node(0), "ada").await;
    let tabs = [cluster.connect(0, &laptop).await, cluster.connect(1, &laptop).await];
    let mut other_device = cluster.connect(1, &phone).await;

    cluster.node(0).api().bearer(&laptop.token).post("/api/v1/sign-out", json!({})).await.expect(204);

    for mut tab in tabs {
        assert_eq!(tab.closed().await, Some(4001));
    }
    let ended = cluster.node(1).api().bearer(&laptop.token);
    ended.get("/api/v1/me").await.expect_failure(401, "sign_in_required");
    assert_eq!(ended.try_socket().await.err().map(|reply| reply.status), Some(401));
    other_device.queue().await;
    assert_eq!(me(cluster.node(1), &phone).await, 200);
}

async fn racing_sign_ups_make_one_account(store: Store) {
    let cluster = store.start().await;
    let attempts = ["ada", "Ada", "ADA", "adA"].into_iter().enumerate();
    let cluster = &cluster;
    let replies =
        join_all(attempts.map(async |(node, name)| cluster.node(node).api().sign_up(name, PASSWORD).await))
            .await;
    let (made, refused): (Vec<_>, Vec<_>) = replies.iter().partition(|reply| reply.status == 201);
    assert_eq!(made.len(), 1);
    refused.iter().for_each(|reply| reply.expect_failure(409, "name_taken"));
    assert_eq!(sign_in(cluster.node(1), "ada").await.id, made[0].body["player"]["id"]);
}

async fn names_that_look_like_an_existing_one_are_taken(store: Store) {
    let cluster = store.start().await;
    for name in ["ada", "Zoë", "paul", "bob"] {
        cluster.player(name).await;
    }
    let cyrillic = ["\u{430}da", "\u{410}DA", "\u{440}aul"];
    let others = [" ada ", "ADA", "ａｄａ", "Zoe\u{308}", "pau1", "b\u{3bf}b"];
    for name in cyrillic.into_iter().chain(others) {
        let reply = cluster.node(1).api().sign_up(name, PASSWORD).await;
        assert_eq!(reply.body["code"], "name_taken", "{name}");
    }
    sign_up(cluster.node(1), "adam").await;
}

async fn a_name_signs_in_however_it_is_typed(store: Store) {
    let cluster = store.start().await;
    for (name, typed) in
        [("Zoë", " zOE\u{308}\t"), ("李雷", "\u{3000}李雷 "), ("अनिल", " अनिल"), ("Straße", "STRASSE")]
    {
        let made = sign_up(cluster.node(0), name).await;
        assert_eq!(made.name, name);
        let signed_in = sign_in(cluster.node(1), typed).await;
        assert_eq!((signed_in.id, signed_in.name), (made.id.clone(), made.name));
        assert_eq!(cluster.node(1).api().profile(typed.trim()).await["id"], made.id);
    }
}

async fn an_unknown_name_is_answered_like_a_wrong_password(store: Store) {
    let cluster = store.start().await;
    sign_up(cluster.node(0), "ada").await;
    cluster.player("passwordless").await;
    let api = cluster.node(1).api();
    let wrong = api.sign_in("ada", "not the password").await;
    wrong.expect_failure(401, "bad_credentials");
    for name in ["nobody", "passwordless", "not a name!"] {
        let unknown = api.sign_in(name, "not the password").await;
        assert_eq!((unknown.status, &unknown.text), (wrong.status, &wrong.text), "{name}");
    }
}

#[tokio::test]
async fn names_and_passwords_are_checked_at_their_bounds() {
    let node = Node::start(Setup::default()).await;
    let api = node.api();
    let markup =
        ["{ada}", "ada:1", "ada*", "<b>ada", "a\"da", "../ada", "ada\nINFO", "a\u{202e}da", "a\u{200b}da"];
    for name in ["", "a", &"a".repeat(21), "a da", "😀😀", "\u{301}ada"].into_iter().chain(markup) {
        let reply = api.sign_up(name, PASSWORD).await;
        assert_eq!((reply.status, &reply.body["code"]), (400, &json!("invalid_name")), "{name:?}");
    }
    for password in ["é".repeat(7), "x".repeat(257)] {
        api.sign_up("ada", &password).await.expect_failure(400, "invalid_password");
    }
    for (name, password) in [("ab".to_owned(), "x".repeat(8)), ("é".repeat(20), "é".repeat(256))] {
        api.sign_up(&name, &password).await.expect(201);
        api.sign_in(&name, &password).await.expect(200);
    }
    api.sign_up("a_b-9", PASSWORD).await.expect(201);
    api.get("/api/v1/players/ada").await.expect_failure(404, "not_found");
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn redis_holds_no_token_or_password() {
    let mut cluster = Cluster::start(1).await;
    cluster.redis().command::<()>(&["CONFIG", "SET", "rdbcompression", "no"]).await;
    let ada = sign_up(cluster.node(0), "adalovelace").await;
    cluster.redis().command::<()>(&["SAVE"]).await;
    assert_holds_no_secret(&std::fs::read(cluster.redis().folder().join("dump.rdb")).unwrap(), &ada);
}

#[tokio::test]
async fn the_data_folder_holds_no_token_or_password() {
    let node = Node::start(Setup::default()).await;
    let ada = sign_up(&node, "adalovelace").await;
    let files = std::fs::read_dir(node.data_dir()).unwrap();
    let bytes: Vec<_> = files.flat_map(|file| std::fs::read(file.unwrap().path()).unwrap()).collect();
    assert_holds_no_secret(&bytes, &ada);
}

fn assert_holds_no_secret(stored: &[u8], player: &Player) {
    let stored = String::from_utf8_lossy(stored);
    assert!(stored.contains(&player.name) && stored.contains("$argon2id$"));
    assert!(!stored.contains(&player.token) && !stored.contains(PASSWORD));
}
