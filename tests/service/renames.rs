//! A player's own change of name, and the hold on the old one.

use barricade_testkit::staff::{look_up, order};
use barricade_testkit::steps::{PASSWORD, beat, history, rename, sign_in, sign_up};
use barricade_testkit::{Cluster, Node, Setup, Signal, eventually, json, pick_each, until};
use futures_util::future::join_all;

use crate::stores::Store;

const DAY_MS: u64 = 86_400_000;

on_both_stores![
    a_new_name_shows_everywhere_and_the_old_one_is_held,
    the_hold_and_the_wait_end_but_a_name_that_is_borne_stays_taken,
    of_racing_renames_one_wins,
];

async fn a_new_name_shows_everywhere_and_the_old_one_is_held(store: Store) {
    let cluster = store.start().await;
    let (node, api) = (cluster.node(0), cluster.node(1).api());
    let (ada, bob) = (sign_up(node, "ada").await, sign_up(node, "bob").await);
    let id = beat(&cluster, &ada, &bob).await;
    assert_eq!(history(&api, "ada").await, [id.as_str()]);
    rename(node, &ada, "Bob").await.expect_failure(409, "name_taken");
    for name in ["a b", "moderator"] {
        rename(node, &ada, name).await.expect_failure(400, "invalid_name");
    }
    for _ in 0..2 {
        assert_eq!(rename(node, &ada, " Zoë ").await.expect(200)["player"]["name"], "Zoë");
    }

    assert!(pick_each(&api.game(&id).await["players"], "name").as_array().unwrap().contains(&json!("Zoë")));
    assert_eq!(api.get("/api/v1/ladder").await.expect(200)["players"][0]["name"], "Zoë");
    api.get("/api/v1/players/ada").await.expect(404);
    for name in ["ada", "ADA", "аdа"] {
        api.sign_up(name, PASSWORD).await.expect_failure(409, "name_taken");
        rename(cluster.node(1), &bob, name).await.expect_failure(409, "name_taken");
    }
    assert_eq!(sign_in(node, "zoë").await.id, ada.id);
    // A password manager still has the old name.
    assert!(api.sign_in("ada", PASSWORD).await.expect(401)["message"].as_str().unwrap().contains("Zoë"));
    assert!(!api.sign_in("ada", "not the password").await.text.contains("Zoë"));
    assert_eq!(look_up(node, "players/zoë").await["earlier_names"], json!(["ada"]));

    let again = rename(cluster.node(1), &ada, "eve").await;
    again.expect_failure(409, "too_early");
    assert_eq!(again.body["retry_in_ms"].as_u64().unwrap().div_ceil(DAY_MS), 30);
    sign_up(node, "eve").await;
    api.clone().bearer(&ada.token).post("/api/v1/me/delete", json!({"password": PASSWORD})).await.expect(204);
    sign_up(node, "ada").await;
}

async fn the_hold_and_the_wait_end_but_a_name_that_is_borne_stays_taken(store: Store) {
    let cluster = store.setting("accounts.rename_secs", 1).await;
    let (node, other) = (cluster.node(0), cluster.node(1));
    let (ada, bob) = (cluster.player("ada").await, cluster.player("bob").await);
    let once_allowed = async |player, name| {
        eventually("a rename", async || (rename(other, player, name).await.status == 200).then_some(()))
            .await;
    };
    // There and back, so that "bob" has had a hold that has ended.
    for name in ["rob", "bob"] {
        once_allowed(&bob, name).await;
    }
    once_allowed(&ada, "eve").await;
    let heir = eventually("the hold to end", async || {
        Some(node.api().sign_up("ada", PASSWORD).await).filter(|reply| reply.status == 201)
    })
    .await;
    rename(node, &ada, "ada").await.expect(409);
    once_allowed(&ada, "fay").await;
    assert_eq!(node.api().profile("ada").await["id"], heir.body["player"]["id"]);
    node.api().bearer(&ada.token).get("/api/v1/me").await.expect(200);
    for name in ["bob", "fay"] {
        node.api().sign_up(name, PASSWORD).await.expect_failure(409, "name_taken");
    }
}

async fn of_racing_renames_one_wins(store: Store) {
    let cluster = store.start().await;
    let [one, other] = [0, 1].map(|index| cluster.node(index));
    for round in 0..5 {
        let players = [one.player(&format!("ada{round}")).await, one.player(&format!("bob{round}")).await];
        let names = ["eve", "EVE", "fay", "gil"].map(|name| format!("{name}{round}"));
        let replies: [_; 2] =
            tokio::join!(rename(one, &players[0], &names[0]), rename(other, &players[1], &names[1])).into();
        let loser = usize::from(replies[0].status == 200);
        replies[loser].expect_failure(409, "name_taken");
        assert_eq!(one.api().profile(&names[0]).await["id"], players[1 - loser].id);

        let twice =
            tokio::join!(rename(one, &players[loser], &names[2]), rename(other, &players[loser], &names[3]));
        let replies: [_; 2] = twice.into();
        let lost = usize::from(replies[0].status == 200);
        replies[1 - lost].expect(200);
        replies[lost].expect_failure(409, "too_early");
        one.player(&names[2 + lost]).await;
    }
}

#[tokio::test]
async fn a_name_that_the_staff_took_away_does_not_come_back() {
    let node = Node::start(Setup::default()).await;
    let ada = node.player("ada").await;
    order(&node, "players/ada/rename", json!({"name": "player1", "reason": "Misleading."})).await.expect(200);
    rename(&node, &ada, "ADA").await.expect_failure(409, "name_taken");
    rename(&node, &ada, "eve").await.expect(200);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_node_that_dies_in_a_rename_leaves_the_old_name_and_the_right_to_change_it() {
    let mut cluster = Cluster::start(1).await;
    cluster.add(cluster.setup.clone().fail_at("rename.held=return(kill)")).await;
    let ada = sign_up(cluster.node(0), "ada").await;
    let api = cluster.node(1).api().bearer(&ada.token);
    assert!(api.try_post("/api/v1/me/name", json!({"name": "eve"})).await.is_err());
    assert_eq!(sign_in(cluster.node(0), "ada").await.id, ada.id);
    cluster.node(0).api().sign_in("eve", PASSWORD).await.expect(401);
    rename(cluster.node(0), &ada, "eve").await.expect(200);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_node_that_wakes_after_its_hold_has_ended_leaves_the_name_to_its_new_owner() {
    let mut cluster = Cluster::with(1, Setup::default().set("cluster.lease_ms", 30_000)).await;
    cluster.add(cluster.setup.clone().fail_at("claim.lasts_ms=return(1000);rename.held=return(stop)")).await;
    let api = cluster.node(1).api().bearer(&cluster.player("ada").await.token);
    let meanwhile = async {
        cluster.node(1).logged("rename.held").await;
        until("the hold to end", async || cluster.node(0).api().sign_up("eve", PASSWORD).await.status == 201)
            .await;
        cluster.node_mut(1).signal(Signal::Cont);
    };
    tokio::join!(api.post("/api/v1/me/name", json!({"name": "eve"})), meanwhile).0.expect(503);
    assert_eq!(api.get("/api/v1/me").await.expect(200)["player"]["name"], "ada");
    sign_in(cluster.node(0), "eve").await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn one_name_that_is_sent_to_two_nodes_at_once_stays_its_owners() {
    let cluster = Cluster::start(2).await;
    for round in 0..30 {
        let (player, name) = (cluster.player(&format!("ada{round}")).await, format!("eve{round}"));
        let replies = join_all((0..6).map(|node| rename(cluster.node(node), &player, &name))).await;
        assert!(replies.iter().all(|reply| reply.status == 200), "{replies:?}");
        assert_eq!(cluster.node(0).api().profile(&name).await["id"], player.id);
    }
}
