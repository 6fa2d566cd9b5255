//! A background task that ends must take its node out of the cluster, and not leave it half working.

use barricade_testkit::{Cluster, Setup};

use crate::table::Table;

#[tokio::test]
#[ignore = "needs redis-server and the failpoints feature"]
async fn a_node_whose_inbox_listener_panics_hands_over_and_exits() {
    // No test outlasts this lease or this delay, so the match was handed over, and at once.
    let setup = Setup::default().set("cluster.lease_ms", 120_000).set("drain.delay_secs", 120);
    let mut cluster = Cluster::with(0, setup).await;
    cluster.add(cluster.setup.clone().env("FAILPOINTS", "inbox.unreadable=panic")).await;
    cluster.add(cluster.setup.clone()).await;
    let mut table = Table::open(&cluster, "t").await;
    let before = table.ownership(cluster.node(1)).await;

    let inbox = format!("barricade:inbox:{}", before["owner"].as_str().unwrap());
    assert_eq!(cluster.redis().command::<u32>(&["PUBLISH", &inbox, "no batch"]).await, 1);
    let host = table.host;
    assert_eq!(table.seats[host].closed().await, Some(1012));
    assert_eq!(cluster.node_mut(0).exited().await.code(), Some(1));
    assert!(cluster.node(0).logged("a background task ended").await.contains("inbox"));

    table.adopted(cluster.node(1), &before).await;
    table.reconnect(host, cluster.node(1)).await;
    table.finish(cluster.node(1)).await;
}
