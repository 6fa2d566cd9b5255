//! Limits per address, and whose word is taken for a client's address.

use barricade_testkit::steps::{PASSWORD, sign_up};
use barricade_testkit::{Api, Cluster, Node, Setup, Signal, until};
use futures_util::future::join_all;

use crate::raw;
use crate::socket_limits::{assert_no_socket, hits, socket_once_there_is_room};
use crate::stores::Store;

/// Per-address limits on, with the test as a trusted proxy that speaks for any client.
pub fn behind_proxy() -> Setup {
    Setup::default().set("limits.per_ip", true).set("server.trusted_proxies", "127.0.0.0/8, 198.51.100.1")
}

pub fn from(node: &Node, forwarded_for: &str) -> Api {
    node.api().header("x-forwarded-for", forwarded_for)
}

#[tokio::test]
async fn sockets_are_counted_per_address_and_per_ipv6_network() {
    let node = Node::start(behind_proxy().set("limits.sockets_per_ip", 2)).await;
    for (same, neighbour) in [
        (["192.0.2.1", "192.0.2.1", "::ffff:192.0.2.1"], "192.0.2.2"),
        (["2001:db8:0:1::1", "2001:db8:0:1::2", "2001:db8:0:1:ffff::"], "2001:db8:0:2::1"),
    ] {
        let mut sockets = vec![from(&node, same[0]).socket().await, from(&node, same[1]).socket().await];
        let before = hits(&node, "sockets_per_ip").await;
        assert_no_socket(&from(&node, same[2]), 429, "rate_limited").await;
        assert_eq!(hits(&node, "sockets_per_ip").await, before + 1.0);
        from(&node, neighbour).socket().await;
        sockets.pop();
        socket_once_there_is_room(&from(&node, same[2])).await;
    }
}

#[tokio::test]
async fn idle_connections_are_counted_per_address_unless_it_is_a_proxy() {
    let setup = behind_proxy().set("limits.connections_per_ip", 2).set("limits.request_secs", 600);
    let served = async |node: &Node| {
        let mut stream =
            raw::send(node.address, "GET /api/v1/ladder HTTP/1.1\r\nHost: localhost\r\n\r\n").await;
        raw::read_until(&mut stream, "HTTP/1.1 200").await;
        stream
    };
    let proxied = Node::start(setup.clone()).await;
    let _many = [served(&proxied).await, served(&proxied).await, served(&proxied).await];

    let node = Node::start(setup.unset("server.trusted_proxies")).await;
    let mut socket = node.api().socket().await;
    let held = [served(&node).await, served(&node).await];
    let answer = String::from_utf8(raw::read_to_close(&mut raw::send(node.address, "").await).await).unwrap();
    assert!(answer.starts_with("HTTP/1.1 429") && answer.contains("retry-after"), "{answer}");
    assert_eq!(hits(&node, "connections_per_ip").await, 1.0);
    socket.flush().await;
    drop(held);
    let is_served =
        async || node.api().try_get("/api/v1/ladder").await.is_ok_and(|reply| reply.status == 200);
    until("room for a connection", is_served).await;
}

#[tokio::test]
async fn forwarding_headers_of_an_untrusted_peer_are_ignored() {
    let node =
        Node::start(behind_proxy().unset("server.trusted_proxies").set("limits.sockets_per_ip", 1)).await;
    let _first = from(&node, "192.0.2.1").socket().await;
    let disguised =
        from(&node, "192.0.2.2").header("forwarded", "for=192.0.2.3").header("x-real-ip", "192.0.2.4");
    assert_no_socket(&disguised, 429, "rate_limited").await;
}

#[tokio::test]
async fn the_client_is_the_last_hop_that_is_not_a_trusted_proxy() {
    let node = Node::start(behind_proxy().set("limits.sockets_per_ip", 1)).await;
    let _first = from(&node, "192.0.2.1").socket().await;
    for chain in
        ["192.0.2.9, 192.0.2.1", "192.0.2.9, 192.0.2.1, 198.51.100.1", "nonsense,192.0.2.1", "192.0.2.1:4711"]
    {
        assert_no_socket(&from(&node, chain), 429, "rate_limited").await;
    }
    from(&node, "192.0.2.1, 192.0.2.9").socket().await;
}

#[tokio::test]
async fn a_school_behind_one_address_can_play_with_the_defaults() {
    let node = Node::start(Setup::default().unset("limits.per_ip").unset("limits.messages_per_sec")).await;
    let pupil = async |n| {
        let mut socket = node.connect(&sign_up(&node, &format!("pupil{n}")).await).await;
        socket.queue().await;
        socket
    };
    for socket in &mut join_all((0..60).map(pupil)).await {
        socket.expect("state").await;
    }
    assert_eq!(node.metric("barricade_limits_hit_total").await, 0.0);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn one_address_gets_half_of_the_line_for_reads() {
    let limits = behind_proxy().set("limits.reads", 2).set("limits.reads_waiting", 4);
    let mut cluster = Cluster::with(1, limits.set("store.timeout_ms", 60_000)).await;
    let [crowd, others] = ["192.0.2.1", "192.0.2.2"].map(|address| from(cluster.node(0), address));
    let ops = cluster.node(0).ops();
    cluster.redis().signal(Signal::Stop);

    let served = async |api: &Api| {
        let replies = join_all((0..8).map(|_| api.get("/api/v1/ladder"))).await;
        replies.iter().filter(|reply| reply.status == 200).count()
    };
    let shed = async |count: u32| {
        let line = format!("barricade_limits_hit_total{{limit=\"reads\"}} {count}\n");
        until(&line, async || ops.get("/metrics").await.text.contains(&line)).await;
    };
    let later = async {
        shed(5).await;
        served(&others).await
    };
    let release = async {
        shed(11).await;
        cluster.redis().signal(Signal::Cont);
    };
    assert_eq!(tokio::join!(served(&crowd), later, release), (3, 2, ()));
}

#[tokio::test]
async fn a_flood_of_sign_ins_from_one_address_keeps_nobody_else_out() {
    let limits = behind_proxy().set("limits.hashes", 1).set("limits.hashes_waiting", 9);
    let node = Node::start(limits.set("limits.failed_sign_ins_per_ip", 1_000_000)).await;
    let (guesser, is_over) = (from(&node, "192.0.2.1"), std::cell::Cell::new(false));
    let flood = join_all((0..20).map(async |lane| {
        for n in (0..100_000).take_while(|_| !is_over.get()) {
            guesser.sign_in(&format!("name{lane}-{n}"), PASSWORD).await;
        }
    }));
    let others = async {
        until("the hashes to back up", async || hits(&node, "hashes").await > 0.0).await;
        let api = from(&node, "192.0.2.2");
        for name in ["ada", "bob", "eve"] {
            api.sign_up(name, PASSWORD).await.expect(201);
            api.sign_in(name, PASSWORD).await.expect(200);
        }
        is_over.set(true);
    };
    tokio::join!(flood, others);
}

#[tokio::test]
async fn per_ip_false_lifts_the_address_limits() {
    let node =
        Node::start(Setup::default().set("limits.sockets_per_ip", 1).set("limits.sign_ups_per_ip", 1)).await;
    let _sockets = [node.api().socket().await, node.api().socket().await];
    for name in ["ada", "bob"] {
        node.api().sign_up(name, PASSWORD).await.expect(201);
    }
}

on_both_stores![sign_ups_are_counted_per_address_across_nodes];

async fn sign_ups_are_counted_per_address_across_nodes(store: Store) {
    let cluster = store.with(behind_proxy().set("limits.sign_ups_per_ip", 2)).await;
    from(cluster.node(0), "2001:db8::1").sign_up("ada", PASSWORD).await.expect(201);
    from(cluster.node(1), "2001:db8::2").sign_up("bob", PASSWORD).await.expect(201);

    let refused = from(cluster.node(0), "2001:db8::3").sign_up("eve", PASSWORD).await;
    refused.expect_failure(429, "rate_limited");
    assert!((1..=3600).contains(&refused.header("retry-after").parse::<u32>().unwrap()));
    assert_eq!(hits(cluster.node(0), "sign_ups_per_ip").await, 1.0);
    from(cluster.node(0), "2001:db8::3").sign_in("ada", PASSWORD).await.expect(200);
    from(cluster.node(0), "192.0.2.1").sign_up("eve", PASSWORD).await.expect(201);
}
