//! Nodes that die, one at a time and all together.

use std::time::Instant;

use barricade_testkit::{Cluster, Game, Signal, until};
use futures_util::future::join_all;
use tokio::time::sleep;

use crate::{
    checker::audit,
    table::Table,
    timing::{brisk, countdown, figure, impatient, target, unix_ms},
};

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_killed_nodes_matches_go_on_elsewhere_with_every_announced_action() {
    let mut cluster = Cluster::with(3, brisk()).await;
    let mut tables = Table::many(&cluster).await;
    let held = cluster.node(0).metric("barricade_matches_active").await;
    assert!(held > 0.0);

    cluster.kill(0);
    let killed = Instant::now();
    join_all(tables.iter_mut().enumerate().map(async |(number, table)| {
        table.reconnect(table.host, cluster.node(1 + number % 2)).await;
        table.play_on(1).await;
    }))
    .await;
    target("kill -9, until all its matches take actions", killed.elapsed(), 8);

    assert!(cluster.metric("barricade_matches_adopted_total").await >= held);
    for table in tables {
        table.finish(cluster.node(2)).await;
    }
}

/// The node dies with half of the seat's countdown gone.
#[tokio::test]
#[ignore = "needs redis-server"]
async fn an_away_seat_gets_a_whole_new_countdown_when_the_owner_dies() {
    let mut cluster = Cluster::with(2, impatient()).await;
    let mut table = Table::open(&cluster, "t").await;
    table.leave(table.host, cluster.node(1)).await;
    sleep(countdown() / 3).await;
    let killed = unix_ms();
    cluster.kill(0);
    forfeits_after_a_whole_countdown(&cluster, &mut table, killed).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_player_who_never_returns_from_a_dead_node_forfeits() {
    let mut cluster = Cluster::with(2, impatient()).await;
    let mut table = Table::open(&cluster, "t").await;
    let killed = unix_ms();
    cluster.kill(1);
    (table.host, table.guest) = (table.guest, table.host);
    table.sees_away(table.host).await;
    forfeits_after_a_whole_countdown(&cluster, &mut table, killed).await;
}

/// The host is away, and the guest waits.
async fn forfeits_after_a_whole_countdown(cluster: &Cluster, table: &mut Table, since: u64) {
    let (id, guest) = (table.id.clone(), table.guest);
    sleep(countdown() * 3 / 4).await;
    let result = table.seats[guest].result(&id).await;
    assert!(result["winner"] == guest && result["reason"] == "abandonment", "{result}");
    let ended = audit(cluster.any(), &table.players).await.matches[&id].ended_at.unwrap();
    assert!(u128::from(ended - since) >= countdown().as_millis(), "forfeited after {} ms", ended - since);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn nobody_is_seated_against_a_player_who_queued_on_a_killed_node() {
    // Node 0 is also the matchmaker; node 1 is not.
    for doomed in [0, 1] {
        let mut cluster = Cluster::with(2, brisk()).await;
        let [ghost, ada, bob] =
            [cluster.player("ghost").await, cluster.player("ada").await, cluster.player("bob").await];
        let mut haunting = cluster.connect(doomed, &ghost).await;
        haunting.queue().await;
        cluster.kill(doomed);

        let node = cluster.any();
        let mut waiting = node.connect(&ada).await;
        waiting.queue().await;
        until("the dead node's ticket to end", async || {
            node.metric("barricade_matchmaker_leader").await == 1.0
                && node.api().get("/api/v1/lobby").await.body["searching"] == 1
        })
        .await;
        let second = node.connect(&bob).await;
        second.say("queue");
        let game = Game::seated(waiting, second).await;
        assert!(!game.names.contains(&ghost.name));

        let mut returned = node.connect(&ghost).await;
        assert!(returned.hello["match"].is_null(), "{}", returned.hello);
        returned.queue().await;
    }
}

async fn the_first_node_back_resumes_every_match(signal: Signal) {
    let mut cluster = Cluster::with(2, impatient().set("drain.spread_secs", 0)).await;
    let mut resumed = Table::open(&cluster, "resumed").await;
    let mut deserted = Table::open(&cluster, "deserted").await;
    deserted.leave(deserted.host, cluster.node(1)).await;
    for node in &mut cluster.nodes {
        node.signal(signal);
        node.exited().await;
    }
    sleep(countdown() * 5 / 4).await;

    let (back, started) = (unix_ms(), Instant::now());
    cluster.node_mut(0).restart().await;
    for seat in [0, 1] {
        resumed.reconnect(seat, cluster.node(0)).await;
    }
    deserted.reconnect(deserted.guest, cluster.node(0)).await;
    resumed.play_on(1).await;
    figure(&format!("every node stopped ({signal:?}), from the first one's start until play"), started);
    forfeits_after_a_whole_countdown(&cluster, &mut deserted, back).await;
    resumed.finish(cluster.node(0)).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn matches_outlast_the_death_of_every_node() {
    the_first_node_back_resumes_every_match(Signal::Kill).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn matches_outlast_the_shutdown_of_every_node() {
    the_first_node_back_resumes_every_match(Signal::Term).await;
}
