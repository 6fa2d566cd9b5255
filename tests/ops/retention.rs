//! `store.retention_days` removes old matches, and nothing else.

use barricade_testkit::staff::void;
use barricade_testkit::{Api, Cluster, Value, until};

use crate::place::{Place, account, backup_of, days_ago, entries, game};

async fn history(api: &Api, name: &str) -> Vec<Value> {
    let page = api.get(&format!("/api/v1/players/{name}/matches")).await.expect(200);
    page["matches"].as_array().unwrap().iter().map(|game| game["match"].clone()).collect()
}

async fn only_matches_past_the_period_are_removed(place: Place) {
    let recent = game(1, [1, 2], days_ago(29));
    // More than one page of a history.
    let old: Vec<_> = (2..300).map(|number| game(number, [2, 1], days_ago(31) - number)).collect();
    let accounts = [account(1), account(2)];
    place.import(backup_of(&[&accounts[..], &old, std::slice::from_ref(&recent)].concat())).await.succeeded();

    let mut unlimited = place.serve().await;
    unlimited.game("ada", "bob").await.resign(0).await;
    assert_eq!(history(&unlimited.any().api(), "player1").await.len(), 20);
    unlimited.node_mut(0).signal(barricade_testkit::Signal::Term);
    unlimited.node_mut(0).exited().await;
    assert_eq!(entries(&place.export().await, "match").len(), 300);

    let mut cluster = Cluster::join(1, place.setup().set("store.retention_days", 30)).await;
    let api = cluster.any().api();
    for game in &old {
        let path = format!("/api/v1/matches/{}", game["id"].as_str().unwrap());
        until("an old match to go", async || api.get(&path).await.status == 404).await;
    }
    for name in ["player1", "player2"] {
        assert_eq!(history(&api, name).await, [recent["id"].clone()]);
    }
    assert_eq!(api.get("/api/v1/ladder").await.expect(200)["total"], 4);
    cluster.kill(0);
    let left = place.export().await;
    assert_eq!(entries(&left, "match").len(), 2);
    assert!(accounts.iter().all(|account| entries(&left, "player").contains(account)));
}

#[tokio::test]
async fn only_matches_past_the_period_are_removed_from_a_folder() {
    only_matches_past_the_period_are_removed(Place::folder()).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn only_matches_past_the_period_are_removed_from_redis() {
    only_matches_past_the_period_are_removed(Place::redis().await).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn an_old_matchs_timeline_and_void_go_with_it() {
    let (from, place) = (Place::folder(), Place::redis().await);
    let mut played = from.serve().await;
    let mut game = played.game("ada", "bob").await;
    game.play("e2 e8").await;
    game.resign(0).await;
    void(played.any(), &game.id).await;
    played.stop().await;
    let backup = from.export().await;
    let mut old = entries(&backup, "match");
    (old[0]["started_at"], old[0]["ended_at"]) = (days_ago(32).into(), days_ago(31).into());
    place.import(backup_of(&[entries(&backup, "player"), old].concat())).await.succeeded();

    let Place::Redis(redis) = &place else { unreachable!() };
    let keys = async || redis.command::<Vec<String>>(&["KEYS", &format!("*{}*", game.id)]).await;
    let before = keys().await;
    assert!(
        [":timeline", ":voided"].iter().all(|end| before.iter().any(|key| key.ends_with(end))),
        "{before:?}"
    );
    let cluster = Cluster::join(1, place.setup().set("store.retention_days", 30)).await;
    until("every key of the match to go", async || keys().await.is_empty()).await;
    assert_eq!(cluster.any().api().profile("ada").await["rating"], 1200);
}
