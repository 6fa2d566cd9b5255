//! SIGTERM: a node hands its matches over, and lets its players go gently.

use std::time::{Duration, Instant};

use barricade_testkit::{Cluster, Setup, Signal, until, within};
use futures_util::future::join_all;
use tokio::time::sleep;

use crate::{
    table::Table,
    timing::{at_defaults, impatient, target},
};

/// No test outlasts this lease, so a match that moves was handed over.
fn endless_lease() -> Setup {
    if at_defaults() { Setup::default() } else { Setup::default().set("cluster.lease_ms", 120_000) }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_draining_node_turns_unready_and_serves_on_for_its_delay() {
    let mut cluster = Cluster::with(2, Setup::default().set("drain.delay_secs", 120)).await;
    let mut table = Table::open(&cluster, "t").await;
    let before = table.ownership(cluster.node(1)).await;
    cluster.node_mut(0).signal(Signal::Term);
    let ops = cluster.node(0).ops();
    until("the node to be unready", async || ops.get("/readyz").await.status == 503).await;
    assert_eq!(ops.get("/healthz").await.status, 200);
    table.play_on(4).await;
    assert_eq!(table.ownership(cluster.node(0)).await["owner"], before["owner"]);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_terminated_node_hands_over_closes_sockets_one_by_one_and_exits_cleanly() {
    let mut cluster = Cluster::with(2, endless_lease()).await;
    let (mut tables, mut sockets) = (Table::many(&cluster).await, Vec::new());
    for table in &mut tables {
        sockets.push(table.reconnect(table.host, cluster.node(1)).await);
    }
    assert!(cluster.node(0).metric("barricade_matches_active").await > 0.0);
    for _ in 0..200 {
        sockets.push(cluster.node(0).api().socket().await);
    }

    cluster.node_mut(0).signal(Signal::Term);
    let signalled = Instant::now();
    let closing = join_all(sockets.iter_mut().map(async |socket| {
        assert_eq!(socket.closed().await, Some(1012));
        signalled.elapsed()
    }));
    let handover = async {
        let mut longest = Duration::ZERO;
        while cluster.node(1).metric("barricade_matches_active").await < tables.len() as f64 {
            let began = Instant::now();
            join_all(tables.iter_mut().map(|table| table.play_on(1))).await;
            longest = longest.max(began.elapsed());
        }
        let began = Instant::now();
        join_all(tables.iter_mut().map(|table| table.play_on(1))).await;
        target("SIGTERM, the longest wait of an action", longest.max(began.elapsed()), 1);
    };
    let (closed, ()) = tokio::join!(closing, within("the handover", handover));
    let spread = *closed.iter().max().unwrap() - *closed.iter().min().unwrap();
    assert!(spread > Duration::from_millis(100), "all sockets closed within {spread:?}");
    assert_eq!(cluster.node_mut(0).exited().await.code(), Some(0));
    target("SIGTERM, until the process has exited", signalled.elapsed(), 10);
    for table in tables {
        table.finish(cluster.node(1)).await;
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_handover_keeps_a_countdown_as_it_was() {
    let mut cluster = Cluster::with(2, endless_lease()).await;
    let mut table = Table::open(&cluster, "t").await;
    let before = table.ownership(cluster.node(1)).await;
    table.leave(table.host, cluster.node(1)).await;
    let left = Instant::now();
    sleep(Duration::from_secs(3)).await;

    cluster.node_mut(0).signal(Signal::Term);
    table.adopted(cluster.node(1), &before).await;
    let gone = left.elapsed().as_millis() as u64;
    let shown = cluster.node(1).api().game(&table.id).await["forfeit_in_ms"][table.host].as_u64().unwrap();
    assert!(shown + gone < 91_000, "{shown} ms are left, {gone} ms after the seat left");
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn replacing_every_node_in_turn_forfeits_nobody() {
    let mut cluster = Cluster::with(3, impatient()).await;
    let mut tables = [Table::open(&cluster, "one").await, Table::open(&cluster, "two").await];
    // Each seat moves to the node that is the next to go.
    for old in 0..3 {
        cluster.add(cluster.setup.clone()).await;
        cluster.node_mut(old).signal(Signal::Term);
        for table in &mut tables {
            for seat in [table.host, table.guest].into_iter().take(old + 1) {
                assert_eq!(table.seats[seat].closed().await, Some(1012));
                table.reconnect(seat, cluster.node(old + 1)).await;
            }
            table.play_on(4).await;
        }
        assert_eq!(cluster.node_mut(old).exited().await.code(), Some(0));
    }
    for table in tables {
        table.finish(cluster.node(5)).await;
    }
}
