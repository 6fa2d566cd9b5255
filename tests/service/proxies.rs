//! What load balancers and their health checks expect of HTTP.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use barricade_testkit::{Node, Setup};
use tokio::io::AsyncWriteExt;

use crate::raw;

/// The head without its date, in order, and the body.
async fn ask(address: SocketAddr, method: &str, path: &str) -> (Vec<String>, String) {
    let request = format!("{method} {path} HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n");
    let answer = raw::read_to_close(&mut raw::send(address, &request).await).await;
    let answer = String::from_utf8_lossy(&answer);
    let (head, body) = answer.split_once("\r\n\r\n").unwrap();
    let mut head: Vec<_> = head.lines().filter(|line| !line.starts_with("date")).map(str::to_owned).collect();
    head.sort();
    (head, body.to_owned())
}

#[tokio::test]
async fn head_gets_the_head_of_get_and_no_body() {
    let node = Node::start(Setup::default()).await;
    node.player("ada").await;
    let public =
        ["/", "/ladder", "/api/v1/ladder", "/api/v1/lobby", "/api/v1/players/ada", "/api/v1/openapi.json"];
    let routes = (public.map(|path| (node.address, path, 200)).into_iter())
        .chain([(node.address, "/api/v1/me", 401), (node.address, "/api/v1/sign-out", 404)])
        .chain(["/healthz", "/readyz"].map(|path| (node.ops_address, path, 200)))
        .chain([(node.ops_address, "/admin/nodes", 401)]);
    for (address, path, status) in routes {
        let (head, body) = ask(address, "HEAD", path).await;
        assert!(head[0].starts_with(&format!("HTTP/1.1 {status}")) && body.is_empty(), "{path}: {head:?}");
        assert_eq!(head, ask(address, "GET", path).await.0);
    }
    let (head, body) = ask(node.ops_address, "HEAD", "/metrics").await;
    assert_eq!((head[0].as_str(), body.as_str()), ("HTTP/1.1 200 OK", ""));
}

#[tokio::test]
async fn a_trusted_proxys_idle_connection_outlasts_anybody_elses() {
    const REQUEST: &str = "GET /api/v1/session HTTP/1.1\r\nHost: a\r\n\r\n";
    let setup = Setup::default().set("limits.request_secs", 1).set("server.proxy_keep_alive_secs", 8);
    let (proxied, direct) = tokio::join!(
        Node::start(setup.clone().set("server.trusted_proxies", "127.0.0.1")),
        Node::start(setup)
    );
    // Some balancers connect before they have a request.
    let (mut used, mut unused) =
        (raw::send(proxied.address, REQUEST).await, raw::send(proxied.address, "").await);
    raw::read_until(&mut used, "player").await;
    raw::read_to_close(&mut raw::send(direct.address, REQUEST).await).await;
    tokio::time::sleep(Duration::from_secs(1)).await;

    let asked = Instant::now();
    for stream in [&mut used, &mut unused] {
        stream.write_all(REQUEST.as_bytes()).await.unwrap();
        raw::read_until(stream, "200 OK").await;
    }
    raw::read_to_close(&mut used).await;
    // The HTTP library's clock ticks twice a second.
    assert!(asked.elapsed() >= Duration::from_secs(7));
}

#[tokio::test]
async fn text_that_is_not_utf8_closes_a_socket_with_1007() {
    let node = Node::start(Setup::default()).await;
    let frame = |first: u8, bytes: &[u8]| [&[first, 0x80 | bytes.len() as u8, 0, 0, 0, 0], bytes].concat();
    let fragments = |one: &[u8], other: &[u8]| [frame(0x01, one), frame(0x80, other)].concat();
    for bytes in [frame(0x81, b"{\"type\":\"\xff\"}"), frame(0x81, b"\xed\xa0\x80"), fragments(b"\xc3", b"(")]
    {
        let mut stream = raw::send(node.address, raw::HANDSHAKE).await;
        raw::read_until(&mut stream, "}").await;
        stream.write_all(&bytes).await.unwrap();
        let close = raw::read_to_close(&mut stream).await;
        assert_eq!((close[0], u16::from_be_bytes([close[2], close[3]])), (0x88, 1007), "{bytes:?}");
    }
    let mut stream = raw::websocket(node.address).await;
    stream.write_all(&fragments(b"{\"type\":\"ping\",\"note\":\"\xc3", b"\xa9\"}")).await.unwrap();
    raw::read_until(&mut stream, "pong").await;
}
