//! The limits on HTTP requests: size, nesting, pages, time and number.

use std::time::{Duration, Instant};

use barricade_testkit::{Cluster, Game, Node, Setup, Signal, until};
use futures_util::future::join_all;
use tokio::io::AsyncWriteExt;

use crate::raw;
use crate::socket_limits::{hits, nested};
use crate::stores::Store;

const CREDENTIALS: &str = r#""name": "ada", "password": "a long password""#;
const POST: &str = "POST /api/v1/sign-in HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n";

#[tokio::test]
async fn a_body_may_be_8_kib_however_it_is_sent() {
    let node = Node::start(Setup::default()).await;
    let body = |bytes: usize| format!("{:bytes$}", format!("{{{CREDENTIALS}}}"));
    node.api().post_text("/api/v1/sign-up", body(8193)).await.expect_failure(413, "too_large");
    node.api().post_text("/api/v1/sign-up", body(8192)).await.expect(201);
    for (bytes, status) in [(8192, "HTTP/1.1 200"), (8193, "HTTP/1.1 413")] {
        let chunked =
            format!("{POST}Transfer-Encoding: chunked\r\n\r\n{bytes:x}\r\n{}\r\n0\r\n\r\n", body(bytes));
        raw::read_until(&mut raw::send(node.address, &chunked).await, status).await;
    }
    let announced = format!("{POST}Content-Length: 1000000000\r\n\r\n");
    raw::read_until(&mut raw::send(node.address, &announced).await, "HTTP/1.1 413").await;
    assert_eq!(hits(&node, "body_size").await, 3.0);
}

#[tokio::test]
async fn a_body_may_nest_eight_deep() {
    let node = Node::start(Setup::default()).await;
    for depth in [9, 4000] {
        node.api()
            .post_text("/api/v1/sign-up", nested(CREDENTIALS, depth))
            .await
            .expect_failure(400, "bad_request");
    }
    node.api().post_text("/api/v1/sign-up", nested(CREDENTIALS, 8)).await.expect(201);
    assert_eq!(hits(&node, "json_depth").await, 2.0);
}

on_both_stores![a_page_is_cut_to_its_limit, a_page_of_very_long_matches_ends_early_and_skips_none];

async fn a_page_of_very_long_matches_ends_early_and_skips_none(store: Store) {
    let cluster = store.start().await;
    let mut game = cluster.game("ada", "bob").await;
    let mut ids = Vec::new();
    for length in [0, 500] {
        game.shuffle_to(length).await;
        game.resign(0).await;
        ids.push(game.id);
        let [one, other] = game.seats;
        game = Game::queue(one, other).await;
    }
    let page = async |query: &str| {
        let page =
            cluster.node(1).api().get(&format!("/api/v1/players/ada/matches?{query}")).await.expect(200);
        let shown = page["matches"].as_array().unwrap().iter();
        let ids: Vec<_> = shown.map(|shown| shown["match"].as_str().unwrap().to_owned()).collect();
        (ids, page["next"].as_str().map(str::to_owned))
    };
    let (first, next) = page("limit=2").await;
    assert_eq!(first, ids[1..]);
    assert_eq!(page(&format!("limit=2&cursor={}", next.unwrap())).await, (ids[..1].to_vec(), None));
    assert_eq!(page("limit=3").await.0.len(), 2);
}

async fn a_page_is_cut_to_its_limit(store: Store) {
    let cluster = store.setting("limits.page_size", 2).await;
    cluster.game("eve", "mal").await.resign(0).await;
    let mut game = cluster.game("ada", "bob").await;
    for _ in 0..3 {
        game.resign(game.seat_of("ada")).await;
        let [one, other] = game.seats;
        game = Game::queue(one, other).await;
    }
    let node = cluster.node(1);
    for (limit, hit) in [(2, 0.0), (3, 2.0), (1_000_000, 4.0)] {
        for (path, list) in [("ladder", "players"), ("players/ada/matches", "matches")] {
            let page = node.api().get(&format!("/api/v1/{path}?limit={limit}")).await.expect(200);
            assert_eq!(page[list].as_array().unwrap().len(), 2, "{path} {limit}");
        }
        assert_eq!(hits(node, "page_size").await, hit);
    }
}

#[tokio::test]
async fn a_request_or_handshake_that_is_never_finished_is_closed() {
    let node = Node::start(Setup::default().set("limits.request_secs", 2)).await;
    let half_a_body = format!("{POST}Content-Length: 100\r\n\r\n{{");
    let half_a_handshake = raw::HANDSHAKE.trim_end();
    let half_a_second_request = format!("GET /api/v1/ladder HTTP/1.1\r\nHost: localhost\r\n\r\n{POST}");
    let unread_body =
        "GET /api/v1/ladder HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n";
    let start = Instant::now();
    let mut finished = node.api().socket().await;
    let stall = async |text: &str| {
        let answer = raw::read_to_close(&mut raw::send(node.address, text).await).await;
        (String::from_utf8_lossy(&answer).into_owned(), start.elapsed())
    };
    let ends =
        join_all(["", POST, half_a_handshake, &half_a_body, &half_a_second_request, unread_body].map(stall))
            .await;

    for (answer, after) in &ends[1..4] {
        // The server's clock for heads ticks twice a second.
        assert!(
            answer.starts_with("HTTP/1.1 408") && *after >= Duration::from_millis(1400),
            "{after:?}: {answer}"
        );
    }
    assert!(hits(&node, "request_time").await >= 3.0);
    assert!(finished.flush().await.is_empty());
}

#[tokio::test]
async fn a_slow_request_within_its_time_is_served_and_dripping_wins_no_more() {
    let node = Node::start(Setup::default().set("limits.request_secs", 4)).await;
    let drip = async |head: &str, rest: &str| {
        let mut stream = raw::send(node.address, head).await;
        for byte in rest.bytes() {
            tokio::time::sleep(Duration::from_millis(200)).await;
            if stream.write_all(&[byte]).await.is_err() {
                return None;
            }
        }
        Some(stream)
    };
    let (spaces, post) = (" ".repeat(200), format!("{POST}Content-Length: 200\r\n\r\n"));
    let (in_time, head, body) = tokio::join!(
        drip(raw::HANDSHAKE.trim_end(), "\r\n\r\n"),
        drip("GET / HTTP/1.1\r\nHost:", &spaces),
        drip(&post, &spaces)
    );
    raw::read_until(&mut in_time.unwrap(), "hello").await;
    assert!(head.is_none() && body.is_none());
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn as_many_reads_as_may_run_and_wait_are_served() {
    let limits = Setup::default().set("limits.reads", 2).set("limits.reads_waiting", 3);
    let mut cluster = Cluster::with(1, limits.set("store.timeout_ms", 60_000)).await;
    let id = cluster.game("ada", "bob").await.id;
    let (api, ops) = (cluster.node(0).api(), cluster.node(0).ops());
    cluster.redis().signal(Signal::Stop);

    let paths = ["ladder", "players/ada", "players/ada/matches", &format!("matches/{id}")];
    let reads =
        join_all(paths.iter().cycle().take(8).map(async |path| api.get(&format!("/api/v1/{path}")).await));
    let release = async {
        let shed = "barricade_limits_hit_total{limit=\"reads\"} 3";
        until("three to be shed", async || ops.get("/metrics").await.text.contains(shed)).await;
        cluster.redis().signal(Signal::Cont);
    };
    let (replies, ()) = tokio::join!(reads, release);
    let shed: Vec<_> = replies.iter().filter(|reply| reply.status != 200).collect();
    assert_eq!(shed.len(), 3);
    for reply in shed {
        reply.expect_failure(429, "rate_limited");
        assert_eq!(reply.header("retry-after"), "1");
    }
}

#[tokio::test]
async fn an_empty_number_counts_as_none_and_a_bad_one_is_named() {
    let node = Node::start(Setup::default()).await;
    node.player("ada").await;
    for path in ["ladder?by=rating&limit=&offset=", "players/ada/matches?limit=&cursor="] {
        node.api().get(&format!("/api/v1/{path}")).await.expect(200);
    }
    for (path, name) in [("ladder?limit=x", "limit"), ("ladder?offset=-1", "offset")] {
        let reply = node.api().get(&format!("/api/v1/{path}")).await;
        reply.expect_failure(400, "bad_request");
        assert!(reply.text.contains(name), "{}", reply.text);
    }
}
