//! A player's download of their own data.

use barricade_testkit::staff::{because, order};
use barricade_testkit::steps::{beat, export, guest, history, rename, report, sign_up, sign_up_with_code};
use barricade_testkit::{Node, Setup, json, pick, pick_each};

use crate::socket_limits::hits;
use crate::stores::Store;

on_both_stores![an_export_has_the_players_own_data_and_no_secret_of_theirs_or_anybody_elses];

async fn an_export_has_the_players_own_data_and_no_secret_of_theirs_or_anybody_elses(store: Store) {
    let cluster = store.start().await;
    let node = cluster.node(0);
    let (ada, code) = sign_up_with_code(node, "ada").await;
    let (bob, eve, spy) =
        (sign_up(node, "bob").await, sign_up(node, "eve").await, sign_up(node, "spy").await);
    let mut game = cluster.meet(&ada, &bob).await;
    game.play("e2 e8 e3h").await;
    game.resign(game.seat_of("bob")).await;
    drop(game.seats);
    beat(&cluster, &eve, &ada).await;

    let own = node.api().bearer(&ada.token);
    own.put("/api/v1/me/blocks/eve").await.expect(204);
    let closed = report(node, &ada, "bob").await;
    order(node, &format!("reports/{closed}/close"), because("the staff's note")).await.expect(204);
    let text = "\"],\n<b>slow</b> 🐌";
    own.post("/api/v1/reports", json!({"player": "bob", "reason": "stalling", "text": text}))
        .await
        .expect(201);
    for name in ["ada", "bob"] {
        report(node, &spy, name).await;
    }
    node.api().bearer(&spy.token).put("/api/v1/me/blocks/ada").await.expect(204);
    order(node, "players/eve/ban", because("the staff's note")).await.expect(204);
    rename(node, &ada, "zoe").await.expect(200);

    let reply = export(cluster.node(1), &ada).await;
    let data = reply.expect(200);
    assert_eq!(reply.header("transfer-encoding"), "chunked");
    assert!(reply.header("content-disposition").starts_with("attachment"));
    assert_eq!(
        pick(&data, "player.name player.wins state earlier_names"),
        json!(["zoe", 1, "member", ["ada"]])
    );
    assert_eq!(pick_each(&data["matches"], "match"), json!(history(&own, "zoe").await));
    assert_eq!(data["matches"][1]["actions"], json!(["e2", "e8", "e3h"]));
    assert_eq!(data["blocks"], json!([{"id": eve.id, "name": null}]));
    let reports = json!([["bob", "cheating", null], ["bob", "stalling", text]]);
    assert_eq!(pick_each(&data["reports"], "player.name reason text"), reports);
    assert!(data["reports"][0]["closed_at"].is_u64() && data["reports"][1]["closed_at"].is_null());
    for private in
        ["argon2", "sha256", "hash", "token", &ada.token, &code, "\"spy\"", &spy.id, "\"eve\"", "note"]
    {
        assert!(!reply.text.contains(private), "{private}");
    }
}

#[tokio::test]
async fn a_guest_may_export_and_exports_are_limited() {
    let node = Node::start(Setup::default().set("limits.exports_per_hour", 1)).await;
    node.api().get("/api/v1/me/export").await.expect_failure(401, "sign_in_required");
    let visitor = guest(&node).await;
    assert_eq!(
        pick(&export(&node, &visitor).await.expect(200), "state matches reports"),
        json!(["guest", [], []])
    );
    export(&node, &visitor).await.expect_failure(429, "rate_limited");
    assert_eq!(hits(&node, "exports_per_hour").await, 1.0);
}
