//! A node that sleeps past its lease, and wakes up believing that it still owns a match.

use barricade_testkit::{Cluster, Signal, Value, until};
use tokio::time::sleep;

use crate::{
    table::Table,
    timing::{brisk, countdown, impatient},
};

/// Shows that node 0 has rejoined, by a whole match on it.
pub async fn serves_again(cluster: &Cluster) {
    let api = cluster.node(0).api();
    until("the node to reach Redis again", async || api.get("/api/v1/players/nobody").await.status == 404)
        .await;
    Table::open(cluster, "later").await.finish(cluster.node(0)).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_woken_node_cannot_write_to_the_match_that_it_lost() {
    let mut cluster = Cluster::with(2, brisk()).await;
    let mut table = Table::open(&cluster, "t").await;
    table.turn_to(table.host).await;
    let (before, forked_at) = (table.ownership(cluster.node(1)).await, table.version);

    cluster.node_mut(0).signal(Signal::Stop);
    table.seats[table.host].act(&table.id, forked_at, "a1h");
    let mut stale = table.reconnect(table.host, cluster.node(1)).await;
    table.adopted(cluster.node(1), &before).await;
    table.play_on(3).await;

    cluster.node_mut(0).signal(Signal::Cont);
    stale.reaches(&table.id, table.version).await;
    assert!(!stale.seen.iter().any(|message| message["action"] == "a1h"), "{:?}", stale.seen);
    // The old socket is as good as the new one.
    let host = table.host;
    table.seats[host] = stale;
    serves_again(&cluster).await;
    table.finish(cluster.node(0)).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_woken_node_cannot_end_a_match_a_second_time() {
    let mut cluster = Cluster::with(2, brisk()).await;
    let mut table = Table::open(&cluster, "t").await;
    cluster.node_mut(0).signal(Signal::Stop);
    table.seats[table.host].about("resign", &table.id);
    let mut stale = table.reconnect(table.host, cluster.node(1)).await;
    table.resign(table.guest).await;

    cluster.node_mut(0).signal(Signal::Cont);
    assert_eq!(stale.result(&table.id).await["winner"], table.host);
    serves_again(&cluster).await;
    let store = crate::checker::audit(cluster.node(0), &table.players).await;
    assert_eq!(store.players[&table.players[table.host].id].wins, 1);
}

/// With no other node to adopt the match, only the node's own care saves the seat.
#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_countdown_that_ran_out_during_a_pause_forfeits_nobody() {
    let mut cluster = Cluster::with(1, impatient()).await;
    let mut table = Table::open(&cluster, "t").await;
    table.leave(table.guest, cluster.node(0)).await;
    cluster.node_mut(0).signal(Signal::Stop);
    sleep(countdown() * 5 / 4).await;
    cluster.node_mut(0).signal(Signal::Cont);

    serves_again(&cluster).await;
    for seat in [0, 1] {
        table.reconnect(seat, cluster.node(0)).await;
    }
    table.finish(cluster.node(0)).await;
}

/// As when the others have yet to see a woken node's lease, or a stale renewal arrives late.
#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_node_that_was_wrongly_taken_for_dead_learns_what_it_was_not_told() {
    let mut cluster = Cluster::with(2, brisk()).await;
    let ada = cluster.player("ada").await;
    let mut socket = cluster.connect(0, &ada).await;
    socket.queue().await;

    let (ops, redis) = (cluster.node(0).ops_address.to_string(), &*cluster.redis());
    let leases: Vec<(String, String)> = redis.command(&["HGETALL", "barricade:nodes"]).await;
    let (node, lease) = leases.iter().find(|(_, lease)| lease.contains(&ops)).unwrap();
    let mut expired: Value = lease.parse().unwrap();
    expired["expires_at"] = expired["started_at"].clone();
    until("the other node to end the ticket", async || {
        redis.command::<()>(&["HSET", "barricade:nodes", node, &expired.to_string()]).await;
        redis.command::<String>(&["GET", &format!("barricade:p:{{{}}}", ada.id)]).await.contains("\"idle\"")
    })
    .await;
    socket.expect("unqueued").await;
}
