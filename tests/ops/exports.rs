//! A player's download of a long history, which a backup supplies.

use barricade_testkit::staff::order;
use barricade_testkit::steps::{PASSWORD, export, sign_in};
use barricade_testkit::{Cluster, Postgres, Redis, Setup, json};

use crate::place::{account, accounts_first, game, import_as};

const MATCHES: u64 = 1400;

#[tokio::test]
#[ignore = "needs redis-server and postgres"]
async fn a_long_history_arrives_whole_from_the_archive_or_the_download_fails() {
    let (redis, mut postgres) = tokio::join!(Redis::start(), Postgres::start());
    let setup = Setup::default().redis(&redis.url()).archive(&postgres.url());
    // Three end in each millisecond, so ties cross the pages.
    let games = (1..=MATCHES).map(|number| game(number, [1, 2], 10 + number / 3));
    let entries: Vec<_> = [account(1), account(2)].into_iter().chain(games).collect();
    import_as(&setup, &accounts_first(&entries)).await.succeeded();
    // Its pages are paced to take longer than a connection may be idle.
    let cluster = Cluster::join(1, setup.set("limits.per_ip", true).set("limits.request_secs", 1)).await;
    let node = cluster.node(0);
    order(node, "players/player1/password", json!({"password": PASSWORD})).await.expect(204);
    let player = sign_in(node, "player1").await;

    let data = export(node, &player).await.expect(200);
    let ids: Vec<_> = data["matches"].as_array().unwrap().iter().map(|game| &game["match"]).collect();
    assert_eq!(ids, entries[2..].iter().rev().map(|game| &game["id"]).collect::<Vec<_>>());

    postgres.crash().await;
    export(node, &player).await.expect_failure(503, "unavailable");
}
