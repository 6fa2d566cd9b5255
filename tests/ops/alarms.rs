//! Real faults move the metrics that the alerts read, and leave the log lines that the runbook quotes.

use barricade_testkit::{Cluster, Redis, Setup, until};

/// BarricadeMatchmakerStopped would otherwise page somebody on every quiet night.
#[tokio::test]
async fn waves_are_counted_while_the_queue_is_empty() {
    let cluster = Cluster::embedded(Default::default()).await;
    let first = cluster.metric("barricade_matchmaker_waves_total").await;
    until("more waves", async || cluster.metric("barricade_matchmaker_waves_total").await > first + 1.0)
        .await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn losing_redis_shows_in_the_metrics_that_its_alerts_read() {
    let mut cluster = Cluster::on(Redis::with(&["--appendonly", "yes"]).await, 2, Setup::default()).await;
    let mut game = cluster.game("ada", "bob").await;
    cluster.redis().kill();
    cluster.metric_reaches("barricade_store_up", 0).await;
    game.seats[0].act(&game.id, 0, "e2");
    game.seats[0].refused("unavailable").await;
    assert!(cluster.metric(r#"barricade_refusals_total{code="unavailable"}"#).await >= 1.0);
    assert!(cluster.metric("barricade_store_errors_total").await >= 1.0);
    cluster.redis().restart().await;
    cluster.metric_reaches("barricade_store_up", 2).await;
}

/// Two nodes that notice a death soon.
async fn cluster() -> Cluster {
    Cluster::with(2, Setup::default().set("cluster.lease_ms", 2500)).await
}

/// Lets nodes use only these keys.
async fn allow(cluster: &mut Cluster, keys: &str) {
    let words = ["ACL", "SETUSER", "default", "resetkeys"].into_iter().chain(keys.split(' '));
    cluster.redis().command::<()>(&words.collect::<Vec<_>>()).await;
}

/// An alert's `for` starts again at each scrape that reads 0, so the gauge must last through retries.
async fn stays_at_one(cluster: &Cluster, gauge: &str) {
    cluster.metric_reaches(gauge, 1).await;
    let errors = async || cluster.metric("barricade_store_errors_total").await;
    let enough = errors().await + 8.0;
    until("more tries to fail", async || {
        assert_eq!(cluster.metric(gauge).await, 1.0);
        errors().await >= enough
    })
    .await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_match_that_cannot_be_adopted_counts_as_ownerless_and_the_log_says_why() {
    let mut cluster = cluster().await;
    let _game = cluster.game("ada", "bob").await;
    allow(&mut cluster, "~barricade:[^m]*").await;
    cluster.kill(0);
    stays_at_one(&cluster, "barricade_matches_ownerless").await;
    assert!(cluster.node(1).logged("a store call failed").await.contains("permissions"));

    allow(&mut cluster, "~*").await;
    cluster.metric_reaches("barricade_matches_active", 1).await;
    cluster.metric_reaches("barricade_matches_ownerless", 0).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_result_that_cannot_be_applied_counts_as_unsettled_on_its_owner_and_then_on_its_heir() {
    let mut cluster = cluster().await;
    let game = cluster.game("ada", "bob").await;
    allow(&mut cluster, "~barricade:[^{]* ~barricade:{[^l]* ~barricade:{live}*").await;
    game.seats[0].about("resign", &game.id);
    stays_at_one(&cluster, "barricade_results_unsettled").await;
    cluster.kill(0);
    stays_at_one(&cluster, "barricade_results_unsettled").await;

    allow(&mut cluster, "~*").await;
    cluster.metric_reaches("barricade_results_unsettled", 0).await;
    assert_eq!(cluster.any().api().get("/api/v1/ladder").await.expect(200)["total"], 2);
}
