//! A node that leaves or dies costs only the matches and players that involve it.

use barricade_testkit::{Cluster, Monitor, Node, Setup, Signal, Value, until};

use crate::{population::Population, table::Table, timing::brisk};

/// A lease of each of two nodes: time for any recheck to show.
const RENEWALS: usize = 10;

/// The countdown of the guest, as the store has it.
async fn time_left(table: &Table, node: &Node) -> u64 {
    node.api().game(&table.id).await["forfeit_in_ms"][table.guest].as_u64().expect("a countdown")
}

async fn living(node: &Node) -> usize {
    let nodes = node.admin().get("/admin/nodes").await.expect(200);
    nodes["nodes"].as_array().unwrap().iter().filter(|node| node["alive"] == true).count()
}

/// On the first two nodes, a match whose guest is away for longer than any test lasts.
async fn with_a_countdown(nodes: usize, setup: Setup) -> (Cluster, Table) {
    let cluster =
        Cluster::with(nodes, setup.set("drain.spread_secs", 0).set("match.abandon_secs", 3600)).await;
    let mut deserted = Table::open(&cluster, "deserted").await;
    deserted.leave(deserted.guest, cluster.node(1)).await;
    (cluster, deserted)
}

/// A new countdown, or one that was held, is announced to the opponent.
async fn assert_countdown_untouched(table: &mut Table, node: &Node, before: u64) {
    let host = table.host;
    assert_eq!(table.seats[host].flush().await, [] as [Value; 0]);
    assert!(time_left(table, node).await < before);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn an_empty_node_that_leaves_or_dies_costs_bystanders_nothing() {
    // The default lease, which a busy machine does not lose while it seats so many.
    let (mut cluster, mut deserted) = with_a_countdown(4, Setup::default()).await;
    let mut bystanders = Population::seat("by", 500, cluster.node(0), cluster.node(1)).await;
    let mut monitor = Monitor::start(cluster.redis()).await;
    bystanders.games[0].shuffle_to(4).await;
    assert!(bystanders.share_of(&monitor.take().await).len() >= 2, "their commands are not recognised");
    bystanders.messages().await;

    for (index, signal, fault) in
        [(3, Signal::Term, "an empty node leaves"), (2, Signal::Kill, "an empty node dies")]
    {
        let (host, before) = (deserted.host, time_left(&deserted, cluster.node(0)).await);
        deserted.seats[host].flush().await;
        monitor.take().await;

        cluster.node_mut(index).signal(signal);
        until("the node to be gone", async || living(cluster.node(0)).await == index).await;
        bystanders.assert_untouched(fault, &monitor.take_after_renewals(RENEWALS).await).await;
        assert_countdown_untouched(&mut deserted, cluster.node(0), before).await;
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_node_that_dies_with_a_seat_restarts_only_that_matchs_countdown() {
    let (mut cluster, mut apart) = with_a_countdown(3, brisk()).await;
    let (host, guest) = (cluster.player("host").await, cluster.player("guest").await);
    let mut touched = Table::between(&host, cluster.node(0), &guest, cluster.node(2)).await;
    touched.play_on(2).await;
    // The owner lives on. The seat on the doomed node is the one that waits for the leaver.
    touched.leave(touched.host, cluster.node(0)).await;
    (touched.host, touched.guest) = (touched.guest, touched.host);
    let mut bystanders = Population::seat("by", 20, cluster.node(0), cluster.node(1)).await;
    let mut monitor = Monitor::start(cluster.redis()).await;
    monitor.take_after_renewals(RENEWALS).await;
    bystanders.messages().await;
    let before = [time_left(&apart, cluster.node(0)).await, time_left(&touched, cluster.node(0)).await];
    let waiting = apart.host;
    apart.seats[waiting].flush().await;

    cluster.kill(2);
    until("a new countdown", async || time_left(&touched, cluster.node(0)).await > before[1]).await;
    let commands = monitor.take_after_renewals(RENEWALS).await;
    bystanders.assert_untouched("a node dies with one seat", &commands).await;
    assert_countdown_untouched(&mut apart, cluster.node(0), before[0]).await;
}
