//! What a node costs Redis while nothing happens.

use barricade_testkit::{Monitor, Node, Redis, Setup};
use futures_util::future::join_all;

/// Each node renews once a second, so this is also the rate of one node.
async fn commands_per_renewal(nodes: usize) -> f64 {
    let redis = Redis::start().await;
    let setup = Setup::default().redis(&redis.url());
    let _nodes = join_all((0..nodes).map(|_| Node::start(setup.clone()))).await;
    let mut monitor = Monitor::start(&redis).await;
    // Until every node knows every other.
    monitor.take_after_renewals(2 * nodes).await;
    let commands = monitor.take_after_renewals(4 * nodes).await;
    commands.len() as f64 / commands.iter().filter(|command| command.is_lease_renewal()).count() as f64
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn an_idle_node_costs_no_more_among_32_than_among_2() {
    let (few, many) = tokio::join!(commands_per_renewal(2), commands_per_renewal(32));
    println!("figure: idle commands a second, per node: {few:.1} with 2 nodes, {many:.1} with 32");
    assert!(many <= 1.2 * few, "{many:.1} commands with 32 nodes, {few:.1} with 2");
}
