//! Filing reports, and their limits.

use barricade_testkit::{Api, Reply, Value, json};
use futures_util::future::join_all;

use crate::stores::Store;

on_both_stores![
    a_bad_report_is_refused_with_its_cause_and_uses_nothing_up,
    a_reporter_has_one_open_report_on_a_player_even_from_two_nodes_at_once,
    the_eleventh_report_of_a_day_waits_even_from_two_nodes_at_once,
];

async fn report(api: &Api, body: Value) -> Reply {
    api.post("/api/v1/reports", body).await
}

fn statuses(replies: &[Reply]) -> Vec<u16> {
    let mut statuses: Vec<_> = replies.iter().map(|reply| reply.status).collect();
    statuses.sort_unstable();
    statuses
}

async fn a_bad_report_is_refused_with_its_cause_and_uses_nothing_up(store: Store) {
    let cluster = store.start().await;
    let (game, eve) = (cluster.game("ada", "bob").await, cluster.player("eve").await);
    let (api, _) = (cluster.node(1).api().bearer(&eve.token), cluster.player("mal").await);
    for (body, status, cause) in [
        (json!({"player": "bob"}), 400, "reason"),
        (json!({"player": "bob", "reason": "rude"}), 400, "cheating"),
        (json!({"player": "bob", "reason": "other", "text": "é".repeat(501)}), 400, "500"),
        (json!({"player": "eve", "reason": "other"}), 400, "yourself"),
        (json!({"player": "mal", "reason": "other", "match": game.id}), 400, "no seat"),
        (json!({"player": "nobody", "reason": "name"}), 404, "player"),
        (json!({"player": "bob", "reason": "other", "match": "0000000000000"}), 404, "match"),
        (json!({"player": "bob", "reason": "other", "match": "{x}"}), 404, "match"),
    ] {
        let refusal = report(&api, body.clone()).await.expect(status);
        assert!(refusal["message"].as_str().unwrap().contains(cause), "{body}: {refusal}");
    }
    let good = json!({"player": "BOB", "reason": "cheating", "match": game.id, "text": format!(" {}\r\n", "🐴".repeat(500))});
    report(&cluster.node(0).api(), good.clone()).await.expect_failure(401, "sign_in_required");
    assert!(report(&api, good).await.expect(201)["id"].is_string());
}

async fn a_reporter_has_one_open_report_on_a_player_even_from_two_nodes_at_once(store: Store) {
    let cluster = store.start().await;
    let (ada, bob, eve) =
        (cluster.player("ada").await, cluster.player("bob").await, cluster.player("eve").await);
    let apis = [0, 1, 0, 1].map(|node| cluster.node(node).api().bearer(&ada.token));
    let replies =
        join_all(apis.iter().map(|api| report(api, json!({"player": "bob", "reason": "stalling"})))).await;
    assert_eq!(statuses(&replies), [201, 409, 409, 409]);
    report(&apis[0], json!({"player": "bob", "reason": "name"}))
        .await
        .expect_failure(409, "already_reported");
    for (reporter, player) in [(&eve, "bob"), (&bob, "ada")] {
        let body = json!({"player": player, "reason": "boosting", "match": null, "text": null});
        report(&cluster.node(0).api().bearer(&reporter.token), body).await.expect(201);
    }
    assert_eq!(cluster.metric(r#"barricade_fair_play_total{event="report"}"#).await, 3.0);
}

async fn the_eleventh_report_of_a_day_waits_even_from_two_nodes_at_once(store: Store) {
    let cluster = store.start().await;
    let ada = cluster.player("ada").await;
    let file = async |number: usize| {
        let player = cluster.player(&format!("p{number}")).await.name;
        report(&cluster.node(number).api().bearer(&ada.token), json!({"player": player, "reason": "other"}))
            .await
    };
    let replies = join_all((0..13).map(file)).await;
    assert_eq!(statuses(&replies), [[201; 10].as_slice(), &[429; 3]].concat());
    let refused = file(13).await;
    refused.expect_failure(429, "rate_limited");
    assert!((86_000_000..=86_400_200).contains(&refused.body["retry_in_ms"].as_u64().unwrap()));
}
