//! Trouble in one match, or with one client, stays there.

use barricade_testkit::{Cluster, Setup, shuffle};

use crate::table::Table;

#[tokio::test]
#[ignore = "needs redis-server and the failpoints feature"]
async fn a_match_that_panics_reloads_and_no_other_notices() {
    // Opening the two tables takes eight actions.
    let mut cluster = Cluster::start(0).await;
    cluster.add(cluster.setup.clone().env("FAILPOINTS", "match.act=8*off->2*panic")).await;
    cluster.add(cluster.setup.clone()).await;
    let mut bystander = Table::open(&cluster, "bystander").await;
    let mut victim = Table::open(&cluster, "victim").await;
    let before = bystander.ownership(cluster.node(0)).await;
    for socket in &mut bystander.seats {
        socket.flush().await;
    }

    victim.play_on(1).await;
    cluster.metric_reaches("barricade_match_panics_total", 2).await;
    for socket in &mut bystander.seats {
        assert_eq!(socket.flush().await, [] as [barricade_testkit::Value; 0]);
    }
    assert_eq!(bystander.ownership(cluster.node(0)).await, before);
    victim.finish(cluster.node(0)).await;
    bystander.finish(cluster.node(0)).await;
    cluster.metric_reaches("barricade_matches_active", 0).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_client_that_stops_reading_is_dropped_at_the_timeout_and_its_seat_is_away() {
    let cluster = Cluster::with(2, Setup::default().set("socket.timeout_secs", 6)).await;
    let mut table = Table::open(&cluster, "t").await;
    table.turn_to(table.host).await;
    table.seats[table.guest].freeze().await;
    table.seats[table.host].act(&table.id, table.version, shuffle(table.version));
    table.version += 1;
    table.sees_away(table.guest).await;
    assert_eq!(cluster.node(1).metric("barricade_sockets").await, 0.0);
    table.reconnect(table.guest, cluster.node(1)).await;
    table.finish(cluster.node(1)).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_client_that_asks_and_never_reads_is_dropped_before_it_costs_much_memory() {
    let cluster = Cluster::with(1, Setup::default().set("socket.timeout_secs", 600)).await;
    let mut table = Table::open(&cluster, "t").await;
    table.play_on(400).await;
    let node = cluster.node(0);
    let before = node.metric("process_resident_memory_bytes").await;
    // Asking fills the connection's buffers. A second tab then plays on, and the news piles up.
    let deaf = table.reconnect(table.host, node).await;
    deaf.freeze().await;
    while node.metric("barricade_limits_hit_total{limit=\"slow_reader\"}").await == 0.0 {
        assert!(table.version < 5000, "the socket was never dropped");
        (0..200).for_each(|_| deaf.about("sync", &table.id));
        table.play_on(40).await;
    }
    let grown = (node.metric("process_resident_memory_bytes").await - before) / f64::from(1 << 20);
    println!("figure: memory that a client took by not reading: {grown:.1} MiB");
    assert!(grown < 64.0, "the node grew by {grown} MiB");
    table.leave(table.host, node).await;
    table.reconnect(table.host, node).await;
    table.finish(node).await;
}
