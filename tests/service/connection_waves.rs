//! Connections that come and go leave nothing behind.
#![cfg(target_os = "linux")]

use barricade_testkit::{Cluster, Node, Player, Setup, until};
use futures_util::{StreamExt, stream};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use crate::raw;

/// Signed in or not; idle, watching or cut off in the handshake; leaving with a Close frame or without.
async fn visitor(node: &Node, n: usize, players: &[Player], watched: &str) -> TcpStream {
    if n % 20 == 19 {
        return raw::send(node.address, raw::HANDSHAKE.trim_end()).await;
    }
    let bearer = format!("\r\nAuthorization: Bearer {}\r\n\r\n", players[n / 8 % players.len()].token);
    let handshake = raw::HANDSHAKE.replace("\r\n\r\n", if n % 8 < 2 { &bearer } else { "\r\n\r\n" });
    let mut stream = raw::send(node.address, &handshake).await;
    raw::read_until(&mut stream, "hello").await;
    if n.is_multiple_of(5) {
        stream
            .write_all(&raw::text_frame(&format!(r#"{{"type": "watch", "match": "{watched}"}}"#)))
            .await
            .unwrap();
        raw::read_until(&mut stream, "state").await;
    }
    stream
}

/// Resident memory is then what the node holds. Freed pages that the allocator keeps for a while, in
/// huge pages, would double it over a dozen waves and hide a leak.
fn returning_freed_memory() -> Setup {
    Setup::default().env("MIMALLOC_PURGE_DELAY", 0).env("MIMALLOC_ALLOW_THP", 0)
}

async fn twenty_waves(cluster: Cluster) {
    raw::allow_many_descriptors();
    let mut game = cluster.game("ada", "bob").await;
    let players: Vec<_> = stream::iter(0..100)
        .map(async |n| cluster.player(&format!("p{n}")).await)
        .buffered(20)
        .collect()
        .await;
    let descriptors = cluster.metric("process_open_fds").await;

    let mut peaks = Vec::new();
    for _ in 0..20 {
        let arrivals = stream::iter(0..2000).map(|n| visitor(cluster.node(n), n, &players, &game.id));
        let visitors: Vec<_> = arrivals.buffer_unordered(100).collect().await;
        assert_eq!(cluster.metric("barricade_sockets").await, 1902.0);
        game.shuffle_to(game.version + 1).await;
        peaks.push(cluster.nodes.iter().map(|node| node.memory_kib("VmRSS")).sum::<u64>());
        for (n, mut stream) in visitors.into_iter().enumerate() {
            if n % 2 == 0 {
                let _ = stream.write_all(b"\x88\x80\0\0\0\0").await;
            }
            // A reset leaves no port in TIME_WAIT, of which 40,000 would starve other tests.
            stream.set_zero_linger().unwrap();
        }
        cluster.metric_reaches("barricade_sockets", 2).await;
    }

    game.resign(0).await;
    drop(game);
    for gauge in ["sockets", "matches_active", "seats_away", "queue_depth", "results_unsettled"] {
        cluster.metric_reaches(&format!("barricade_{gauge}"), 0).await;
    }
    // The pool of Redis connections may have filled.
    until("descriptors to be closed", async || {
        cluster.metric("process_open_fds").await <= descriptors + 32.0
    })
    .await;
    let highest = |waves: &[u64]| *waves.iter().max().unwrap();
    let lowest_late = *peaks[15..].iter().min().unwrap();
    println!("KiB resident at the height of each wave: {peaks:?}");
    assert!(lowest_late < highest(&peaks[..10]) * 105 / 100, "memory kept growing: {peaks:?}");
}

#[tokio::test]
async fn twenty_waves_of_2000_connections_leave_nothing_on_the_embedded_store() {
    twenty_waves(Cluster::embedded(returning_freed_memory()).await).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn twenty_waves_of_2000_connections_leave_nothing_on_two_nodes() {
    twenty_waves(Cluster::with(2, returning_freed_memory()).await).await;
}
