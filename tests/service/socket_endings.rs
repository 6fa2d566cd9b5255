//! However a socket ends, and whatever its client does, the connection closes, and counts until it has.

use std::time::Duration;

use barricade_testkit::steps::{PASSWORD, sign_up};
use barricade_testkit::{Cluster, Node, Player, Setup, Signal, json, until};
use futures_util::future::join_all;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use crate::raw;
use crate::socket_limits::{assert_no_socket, hits};

const SOCKETS: &str = "barricade_sockets";
/// An empty pong, which shows that the client is alive and needs no answer.
const PONG: &[u8] = b"\x8a\x80\0\0\0\0";

/// Only a deadline can end these sockets: their messages never pile up past the limit.
fn setup(timeout_secs: u32) -> Setup {
    Setup::default().set("socket.timeout_secs", timeout_secs).set("limits.unsent_messages", 1_000_000)
}

async fn socket_of(node: &Node, player: &Player) -> TcpStream {
    let bearer = format!("\r\nAuthorization: Bearer {}\r\n\r\n", player.token);
    let mut stream = raw::send(node.address, &raw::HANDSHAKE.replace("\r\n\r\n", &bearer)).await;
    raw::read_until(&mut stream, "hello").await;
    stream
}

/// Sends ping frames and reads no pong, until the node's writes are blocked and it reads no more either.
async fn choke(mut stream: TcpStream) -> TcpStream {
    let pings = [&b"\x89\xfd\0\0\0\0"[..], &[0; 125]].concat().repeat(100);
    socket2::SockRef::from(&stream).set_send_buffer_size(4096).unwrap();
    // No event shows that the other side has stopped reading.
    while let Ok(written) = tokio::time::timeout(Duration::from_millis(300), stream.write_all(&pings)).await {
        written.unwrap();
    }
    stream
}

/// Waits, without reading, until the node has reset the connection.
async fn reset(stream: &TcpStream) {
    until("a reset", async || stream.take_error().unwrap().is_some()).await;
}

#[tokio::test]
async fn a_socket_that_does_not_read_is_closed_however_its_token_ends() {
    let node = Node::start(setup(4)).await;
    let players = join_all(["ada", "bob", "eve", "mal"].map(|name| sign_up(&node, name))).await;
    let streams =
        join_all(players.iter().map(async |player| choke(socket_of(&node, player).await).await)).await;

    let own = |n: usize| node.api().bearer(&players[n].token);
    own(0).post("/api/v1/sign-out", json!({})).await.expect(204);
    node.admin().post("/admin/players/bob/ban", json!({})).await.expect(204);
    own(2).post("/api/v1/me/delete", json!({"password": PASSWORD})).await.expect(204);
    node.admin().post("/admin/players/mal/password", json!({"password": "another one"})).await.expect(204);

    join_all(streams.iter().map(reset)).await;
    until("the sockets to be gone", async || node.metric(SOCKETS).await == 0.0).await;
}

#[tokio::test]
async fn a_socket_that_is_closing_counts_in_the_limits_and_the_gauge() {
    let node = Node::start(setup(600).set("limits.sockets_per_node", 2)).await;
    let ada = node.player("ada").await;
    let (choked, mut reading) = (choke(socket_of(&node, &ada).await).await, node.connect(&ada).await);
    node.api().bearer(&ada.token).post("/api/v1/sign-out", json!({})).await.expect(204);
    assert_eq!(reading.closed().await, Some(4001));
    until("only the choked socket to be left", async || node.metric(SOCKETS).await == 1.0).await;

    let _second = node.api().socket().await;
    assert_no_socket(&node.api(), 503, "unavailable").await;
    drop(choked);
    until("its place to be free", async || node.metric(SOCKETS).await == 1.0).await;
}

#[tokio::test]
async fn a_client_cannot_keep_open_a_socket_that_it_has_ended() {
    let node = Node::start(setup(600).unset("limits.messages_per_sec")).await;
    let too_big = [&b"\x81\xfe\x20\0\0\0\0\0"[..], &[b' '; 0x2000]].concat();
    let (close, broken, flood) = (b"\x88\x80\0\0\0\0", b"\x80\x80\0\0\0\0", PONG.repeat(500));
    let end_with = async |frames: &[u8]| {
        let mut stream = raw::websocket(node.address).await;
        stream.write_all(frames).await.unwrap();
        until("the node to hang up", async || stream.write_all(PONG).await.is_err()).await;
    };
    join_all([&close[..], broken, &too_big, &flood].map(end_with)).await;
    assert_eq!((node.metric(SOCKETS).await, hits(&node, "message_size").await), (0.0, 1.0));
}

#[tokio::test]
async fn a_socket_that_is_half_closed_choked_or_never_read_is_closed() {
    let node = Node::start(setup(2)).await;
    let unread = raw::send(node.address, raw::HANDSHAKE).await;
    let mut half_closed = raw::websocket(node.address).await;
    half_closed.shutdown().await.unwrap();
    raw::read_to_close(&mut half_closed).await;
    let mut choked = join_all([(); 2].map(async |()| choke(raw::websocket(node.address).await).await)).await;
    choked[0].shutdown().await.unwrap();

    join_all(choked.iter().chain([&unread]).map(reset)).await;
    until("the sockets to be gone", async || node.metric(SOCKETS).await == 0.0).await;
}

#[tokio::test]
async fn a_socket_that_does_not_read_holds_up_no_drain() {
    let mut node = Node::start(setup(600)).await;
    let choked = choke(socket_of(&node, &node.player("ada").await).await).await;
    node.signal(Signal::Term);
    assert!(node.exited().await.success());
    reset(&choked).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_socket_that_does_not_read_is_closed_when_its_node_is_cut_off() {
    // The node gives up on the store after twelve leases, which is before the socket's timeout.
    let mut cluster = Cluster::with(1, setup(6).set("cluster.lease_ms", 250)).await;
    let mut reading = cluster.node(0).api().socket().await;
    cluster.redis().kill();
    let choked = choke(raw::websocket(cluster.node(0).address).await).await;
    assert_eq!(reading.closed().await, Some(1012));
    reset(&choked).await;
    cluster.metric_reaches(SOCKETS, 0).await;
}
