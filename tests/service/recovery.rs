//! Recovery codes, and signing out everywhere.

use barricade_testkit::staff::order;
use barricade_testkit::steps::{PASSWORD, recover, sign_in, sign_up_with_code};
use barricade_testkit::{Cluster, Node, Player, Setup, json};

use crate::accounts::me;
use crate::address_limits::{behind_proxy, from};
use crate::stores::Store;

const NEW: &str = "a password that is new";
const WRONG: &str = "0000-0000-0000-0000-0000";

on_both_stores![
    a_code_works_once_however_it_is_typed_and_ends_every_token,
    of_two_uses_of_one_code_one_wins,
    signing_out_everywhere_ends_every_token_and_socket,
];

async fn a_code_works_once_however_it_is_typed_and_ends_every_token(store: Store) {
    let cluster = store.with(Setup::default().set("log.level", "trace")).await;
    let (ada, code) = sign_up_with_code(cluster.node(0), "ada").await;
    let (mut socket, api) = (cluster.connect(0, &ada).await, cluster.node(1).api());
    recover(&api, "ada", &code, "short").await.expect_failure(400, "invalid_password");

    let typed = format!(" {}\n", code.to_lowercase().replace('-', "  "));
    let back = recover(&api, " ADA", &typed, NEW).await.expect(200);
    assert_eq!(socket.closed().await, Some(4001));
    assert_eq!(
        [me(cluster.node(0), &ada).await, me(cluster.node(0), &Player::from_session(&back)).await],
        [401, 200]
    );
    api.sign_in("ada", PASSWORD).await.expect(401);
    api.sign_in("ada", NEW).await.expect(200);
    recover(&api, "ada", &code, NEW).await.expect_failure(401, "bad_credentials");
    let next = back["recovery_code"].as_str().unwrap();
    recover(&api, "ada", &next.replace('-', ""), PASSWORD).await.expect(200);
    assert!(cluster.nodes.iter().all(|node| !node.log().contains(&code) && !node.log().contains(next)));
}

async fn of_two_uses_of_one_code_one_wins(store: Store) {
    let cluster = store.start().await;
    let (_, mut code) = sign_up_with_code(cluster.node(0), "ada").await;
    let ([one, other], passwords) = ([0, 1].map(|index| cluster.node(index).api()), [NEW, PASSWORD]);
    for _ in 0..3 {
        let both = tokio::join!(
            recover(&one, "ada", &code, passwords[0]),
            recover(&other, "ada", &code, passwords[1])
        );
        let replies: [_; 2] = both.into();
        let winner = usize::from(replies[1].status == 200);
        replies[1 - winner].expect_failure(401, "bad_credentials");
        let won = replies[winner].expect(200);
        assert_eq!(me(cluster.node(1), &Player::from_session(&won)).await, 200);
        one.sign_in("ada", passwords[winner]).await.expect(200);
        code = won["recovery_code"].as_str().unwrap().to_owned();
    }
}

async fn signing_out_everywhere_ends_every_token_and_socket(store: Store) {
    let cluster = store.start().await;
    let (here, code) = sign_up_with_code(cluster.node(0), "ada").await;
    let there = sign_in(cluster.node(1), "ada").await;
    let sockets = [cluster.connect(0, &here).await, cluster.connect(1, &there).await];
    let (api, path) = (cluster.node(0).api().bearer(&here.token), "/api/v1/me/sign-out-everywhere");
    api.post(path, json!({"player": "another"})).await.expect_failure(409, "wrong_account");
    api.post(path, json!({})).await.expect(204);
    for (mut socket, player) in sockets.into_iter().zip([&here, &there]) {
        assert_eq!((socket.closed().await, me(cluster.node(1), player).await), (Some(4001), 401));
    }
    sign_in(cluster.node(1), "ada").await;
    recover(&cluster.node(1).api(), "ada", &code, NEW).await.expect(200);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn guesses_are_limited_across_nodes_and_an_unknown_name_is_answered_alike() {
    let cluster = Cluster::with(2, behind_proxy().set("limits.failed_sign_ins", 2)).await;
    let (_, code) = sign_up_with_code(cluster.node(0), "ada").await;
    cluster.player("codeless").await;
    let mut answers = Vec::new();
    for name in ["ada", "codeless", "nobody"] {
        let mut own = Vec::new();
        for (node, guess) in [WRONG, WRONG, &code].into_iter().enumerate() {
            let reply = recover(&from(cluster.node(node), "192.0.2.1"), name, guess, NEW).await;
            own.push((reply.status, reply.body["message"].clone()));
        }
        answers.push(own);
    }
    assert_eq!(answers[0].iter().map(|answer| answer.0).collect::<Vec<_>>(), [401, 401, 429]);
    assert!(answers.iter().all(|own| *own == answers[0]), "{answers:?}");

    // The owner, elsewhere, has just run out of tries of the password.
    let owner = from(cluster.node(0), "192.0.2.2");
    for status in [401, 401, 429] {
        owner.sign_in("ada", "forgotten").await.expect(status);
    }
    recover(&owner, "ada", &code, NEW).await.expect(200);
}

#[tokio::test]
async fn a_new_code_or_a_reset_voids_the_old_one_and_a_ban_or_a_new_password_does_not() {
    let node = Node::start(Setup::default()).await;
    let (ada, first) = sign_up_with_code(&node, "ada").await;
    let (api, own) = (node.api(), node.api().bearer(&ada.token));
    own.post("/api/v1/me/recovery-code", json!({"password": NEW}))
        .await
        .expect_failure(401, "bad_credentials");
    own.post("/api/v1/me/recovery-code", json!({})).await.expect_failure(400, "bad_request");
    let made = own.post("/api/v1/me/recovery-code", json!({"password": PASSWORD})).await.expect(200);
    let second = made["recovery_code"].as_str().unwrap();
    recover(&api, "ada", &first, NEW).await.expect(401);

    own.post("/api/v1/me/password", json!({"password": PASSWORD, "new_password": NEW})).await.expect(204);
    order(&node, "players/ada/ban", json!({})).await.expect(204);
    recover(&api, "ada", second, PASSWORD).await.expect_failure(403, "banned");
    order(&node, "players/ada/unban", json!({})).await.expect(204);
    let third = recover(&api, "ada", second, NEW).await.expect(200)["recovery_code"].take();

    order(&node, "players/ada/password", json!({"password": PASSWORD})).await.expect(204);
    recover(&api, "ada", third.as_str().unwrap(), NEW).await.expect(401);
    let own = api.bearer(&sign_in(&node, "ada").await.token);
    assert_eq!(own.get("/api/v1/me/account").await.expect(200)["recovery_code_made_at"], json!(null));
}
