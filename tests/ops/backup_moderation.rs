//! What the staff have done comes through a backup, and what they do next works on restored matches.

use barricade_testkit::staff::{appoint, audit, because, look_up, order, staff_token, void};
use barricade_testkit::steps::{PASSWORD, beat, report, session, sign_in, sign_up, standing};
use barricade_testkit::{Node, Value, json, pick, pick_each, until};

use crate::place::{Place, account, backup_of, days_ago, game};

/// All that the staff and the public see, but for who has been online, which is in no backup.
async fn everything(node: &Node, matches: &[&str]) -> Vec<Value> {
    let mut paths = ["staff", "bans", "reports", "audit?limit=100"].map(String::from).to_vec();
    paths.extend(["mia", "ada", "Polite", "mal"].map(|name| format!("players/{name}")));
    paths.extend(matches.iter().flat_map(|id| [format!("matches/{id}"), format!("matches/{id}/timeline")]));
    let mut shown = Vec::new();
    for path in paths {
        let mut answer = look_up(node, &path).await;
        answer
            .as_object_mut()
            .unwrap()
            .retain(|field, _| !["last_seen", "online", "flags"].contains(&&**field));
        shown.push(answer);
    }
    for id in matches {
        shown.push(node.api().game(id).await);
    }
    shown.push(node.api().get("/api/v1/ladder").await.expect(200));
    shown.push(session(node, &sign_in(node, "Polite").await).await["messages"].take());
    shown
}

async fn what_the_staff_did_arrives(from: Place, to: Place) {
    let mut old = from.serve().await;
    let node = old.node(0);
    let ((_, token), ada, rude) = (
        appoint(node, "mia", "moderator").await,
        sign_up(node, "ada").await,
        sign_up(node, "Rudeword").await,
    );
    let (mal, gone) = (old.player("mal").await, old.player("gone").await);
    let kept = beat(&old, &ada, &rude).await;
    let mut voided = old.meet(&ada, &rude).await;
    voided.play("e2 e8 a3h").await;
    voided.resign(voided.seat_of("Rudeword")).await;
    let closed = report(node, &ada, "Rudeword").await;
    report(node, &mal, "Rudeword").await;
    let moderator = node.ops().bearer(&token);
    for (path, body) in [
        (format!("matches/{}/void", voided.id), because("an outage")),
        (format!("reports/{closed}/close"), because("renamed")),
        ("players/Rudeword/rename".into(), json!({"name": "Polite", "reason": "an insult"})),
        ("players/mal/ban".into(), json!({"days": 7, "reason": "false \"reports\"\n🐴"})),
        (format!("players/{}/delete", gone.name), because("by letter")),
    ] {
        let reply = moderator.post(&format!("/admin/{path}"), body).await;
        assert!(reply.status < 300, "{path}: {}", reply.text);
    }
    node.admin().delete("/admin/notice").await.expect(204);
    let matches = [&*kept, &voided.id];
    let before = everything(node, &matches).await;
    assert_eq!(pick_each(before.last().unwrap(), "kind"), json!(["voided", "renamed"]));
    old.stop().await;

    to.import(from.export().await).await.succeeded();
    let new = to.serve().await;
    let (node, api) = (new.node(0), new.node(0).api());
    assert_eq!(look_up(node, &format!("matches/{}/timeline", voided.id)).await["complete"], true);
    assert_eq!(void(node, &voided.id).await["count"], 0);
    for (after, before) in everything(node, &matches).await.into_iter().zip(before) {
        assert_eq!(after, before);
    }
    assert_eq!(standing(&api, "ada").await, [1220, 30, 1, 0]);
    api.sign_up("rudeword", PASSWORD).await.expect_failure(409, "name_taken");
    report(node, &sign_in(node, "ada").await, "Polite").await;

    node.ops().bearer(&token).get("/admin/me").await.expect(401);
    let moderator = node.ops().bearer(&staff_token(node, "mia").await);
    moderator.post(&format!("/admin/matches/{kept}/void"), because("that too")).await.expect(200);
    assert_eq!([standing(&api, "ada").await, standing(&api, "Polite").await], [[1200, 0, 0, 0]; 2]);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn what_the_staff_did_arrives_from_the_embedded_store_in_redis() {
    what_the_staff_did_arrives(Place::folder(), Place::redis().await).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn what_the_staff_did_arrives_from_redis_in_the_embedded_store() {
    what_the_staff_did_arrives(Place::redis().await, Place::folder()).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_restored_timed_ban_still_ends() {
    let (from, to) = (Place::folder(), Place::redis().await);
    let mut old = from.serve().await;
    old.player("mal").await;
    order(old.any(), "players/mal/ban", json!({"days": 3.0 / 86_400.0})).await.expect(204);
    old.kill(0);
    let backup = from.export().await;
    assert!(backup.contains(r#""banned":true"#));
    to.import(backup).await.succeeded();

    let new = to.serve().await;
    until("the ban to end", async || new.any().api().get("/api/v1/players/mal").await.status == 200).await;
    assert_eq!(
        pick_each(&audit(new.any()).await, "action by"),
        json!([["unban", "(timer)"], ["ban", "ops.token"]])
    );
}

async fn a_refund_reaches_back_thirty_days(place: Place) {
    let hour_ms = 3_600_000;
    let games = [game(1, [1, 2], days_ago(30) + hour_ms), game(2, [1, 2], days_ago(30) - hour_ms)];
    place.import(backup_of(&[&[account(1), account(2)], &games[..]].concat())).await.succeeded();
    let cluster = place.serve().await;
    let (node, api) = (cluster.any(), cluster.any().api());
    let summary = order(node, "players/player1/refund", because("an engine")).await.expect(200);
    assert_eq!(summary["matches"], json!([games[0]["id"]]));
    assert_eq!(
        [standing(&api, "player1").await, standing(&api, "player2").await],
        [[981, 0, 0, 1], [1022, 30, 1, 0]]
    );

    // As in a backup by the first release, the match came without a timeline.
    let id = games[1]["id"].as_str().unwrap();
    assert_eq!(pick(&api.game(id).await, "result.uncounted action_ms"), json!([null, [null, null, null]]));
    let told = look_up(node, &format!("matches/{id}/timeline")).await;
    assert_eq!(pick(&told, "complete events.2.kind events.2.cause"), json!([false, "gap", "lost"]));
}

#[tokio::test]
async fn a_refund_reaches_back_thirty_days_in_a_folder() {
    a_refund_reaches_back_thirty_days(Place::folder()).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_refund_reaches_back_thirty_days_in_redis() {
    a_refund_reaches_back_thirty_days(Place::redis().await).await;
}
