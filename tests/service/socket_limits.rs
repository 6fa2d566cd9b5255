//! The limits on sockets, each at its default where that is cheap to reach.

use std::time::{Duration, Instant};

use barricade_testkit::tungstenite::Message;
use barricade_testkit::tungstenite::protocol::frame::Frame;
use barricade_testkit::tungstenite::protocol::frame::coding::{Data, OpCode};
use barricade_testkit::{Api, Node, Setup, Socket, eventually, json, shuffle, until, within};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::raw;
use crate::stores::Store;

pub async fn hits(node: &Node, limit: &str) -> f64 {
    node.metric(&format!("barricade_limits_hit_total{{limit=\"{limit}\"}}")).await
}

/// Asserts that a handshake is refused, with a time to try again.
pub async fn assert_no_socket(api: &Api, status: u16, code: &str) {
    let reply = api.try_socket().await.err().expect("the handshake was accepted");
    reply.expect_failure(status, code);
    assert!(reply.header("retry-after").parse::<u32>().unwrap() > 0);
}

pub async fn socket_once_there_is_room(api: &Api) -> Socket {
    eventually("room for a socket", async || api.try_socket().await.ok()).await
}

/// A ping nested `depth` deep, itself included.
pub fn nested(fields: &str, depth: usize) -> String {
    format!(r#"{{{fields}, "more": {}"[[[[[[[[[["{}}}"#, "[".repeat(depth - 1), "]".repeat(depth - 1))
}

fn send_ping_of(socket: &Socket, bytes: usize, fragment: usize) {
    let text = format!("{:bytes$}", r#"{"type": "ping"}"#);
    let parts = text.as_bytes().chunks(fragment);
    let last = parts.len() - 1;
    for (n, part) in parts.enumerate() {
        let kind = OpCode::Data(if n == 0 { Data::Text } else { Data::Continue });
        socket.send_frame(Message::Frame(Frame::message(part.to_vec(), kind, n == last)));
    }
}

#[tokio::test]
async fn a_message_may_be_4_kib_whole_or_in_fragments() {
    let node = Node::start(Setup::default()).await;
    for fragment in [usize::MAX, 1000] {
        let mut socket = node.api().socket().await;
        for _ in 0..2 {
            send_ping_of(&socket, 4096, fragment);
            assert_eq!(socket.next().await["type"], "pong");
        }
        send_ping_of(&socket, 4097, fragment);
        assert_eq!(socket.closed().await, Some(1009));
    }
    assert_eq!(hits(&node, "message_size").await, 2.0);
    until("the sockets to be gone", async || node.metric("barricade_sockets").await == 0.0).await;
}

#[tokio::test]
async fn a_frame_that_announces_a_huge_size_is_refused_before_it_arrives() {
    let node = Node::start(Setup::default().set("socket.timeout_secs", 600)).await;
    let mut stream = raw::websocket(node.address).await;
    stream.write_all(&[&[0x81, 0xff][..], &(1u64 << 30).to_be_bytes(), &[0; 4]].concat()).await.unwrap();
    let _ = stream.write_all(&[b' '; 65_536]).await;
    raw::read_to_close(&mut stream).await;
    assert_eq!(hits(&node, "message_size").await, 1.0);
}

#[tokio::test]
async fn a_broken_frame_closes_the_socket() {
    let node = Node::start(Setup::default()).await;
    let mut socket = node.api().socket().await;
    socket.send_frame(Message::Frame(Frame::message(b"{}".to_vec(), OpCode::Data(Data::Continue), true)));
    assert_eq!(socket.closed().await, Some(1002));
}

#[tokio::test]
async fn a_ping_frame_gets_its_pong_and_a_close_frame_its_echo() {
    let node = Node::start(Setup::default()).await;
    let mut stream = raw::websocket(node.address).await;
    stream.write_all(b"\x89\x85\0\0\0\0knock").await.unwrap();
    raw::read_until(&mut stream, "\x05knock").await;
    stream.write_all(b"\x88\x82\0\0\0\0\x03\xe8").await.unwrap();
    assert!(raw::read_to_close(&mut stream).await.contains(&0x88));
}

#[tokio::test]
async fn a_message_may_nest_eight_deep() {
    let node = Node::start(Setup::default()).await;
    let mut socket = node.api().socket().await;
    socket.send_frame(nested(r#""type": "ping""#, 8).into());
    assert_eq!(socket.next().await["type"], "pong");
    for depth in [9, 2000] {
        socket.send_frame(nested(r#""type": "ping""#, depth).into());
        assert_eq!(socket.next().await["code"], "bad_message");
    }
    assert_eq!(hits(&node, "json_depth").await, 2.0);
}

#[tokio::test]
async fn a_socket_may_burst_twice_its_rate_and_then_recovers() {
    let node = Node::start(Setup::default().unset("limits.messages_per_sec")).await;
    let mut socket = node.api().socket().await;
    let start = Instant::now();
    (0..70).for_each(|_| socket.say("ping"));
    let mut refused = 0;
    for n in 0..70 {
        let answer = socket.next().await;
        if answer["type"] != "pong" {
            assert!(n >= 40 && answer["code"] == "rate_limited", "message {n}: {answer}");
            refused += 1;
        }
    }
    assert!(f64::from(refused) >= 29.0 - 20.0 * start.elapsed().as_secs_f64(), "only {refused} were refused");
    assert_eq!(hits(&node, "messages").await, f64::from(refused));

    assert!(node.api().socket().await.flush().await.is_empty());
    tokio::time::sleep(Duration::from_millis(100)).await;
    assert!(socket.flush().await.is_empty());
}

#[tokio::test]
async fn an_action_past_the_rate_is_refused_by_name() {
    let cluster = Store::Embedded.setting("limits.messages_per_sec", 5).await;
    let mut game = cluster.game("ada", "bob").await;
    game.play("e2").await;
    (0..100).for_each(|_| game.seats[0].act(&game.id, 1, "e3"));
    let refusal = game.seats[0].until("the limit", |message| message["code"] == "rate_limited").await;
    assert_eq!((&refusal["match"], &refusal["version"]), (&json!(game.id), &json!(1)));
}

#[tokio::test]
async fn a_socket_that_keeps_flooding_is_closed() {
    let node = Node::start(Setup::default().unset("limits.messages_per_sec")).await;
    for frame in [Message::text(r#"{"type": "ping"}"#), Message::Ping("".into()), Message::Pong("".into())] {
        let (mut socket, before) = (node.api().socket().await, hits(&node, "messages").await);
        (0..2000).for_each(|_| socket.send_frame(frame.clone()));
        assert_eq!(socket.closed().await, Some(1008), "{frame:?}");
        assert!(hits(&node, "messages").await > before, "{frame:?}");
    }
}

#[tokio::test]
async fn a_player_may_hold_sixteen_sockets_on_a_node() {
    let node = Node::start(Setup::default()).await;
    let ada = node.api().bearer(&node.player("ada").await.token);
    let mut tabs = futures_util::future::join_all((0..16).map(|_| ada.socket())).await;
    assert_no_socket(&ada, 429, "rate_limited").await;
    assert_eq!(hits(&node, "sockets_per_player").await, 1.0);
    node.connect(&node.player("bob").await).await;
    tabs.pop();
    socket_once_there_is_room(&ada).await;
}

#[tokio::test]
async fn a_full_node_refuses_sockets_and_serves_the_rest() {
    let node = Node::start(Setup::default().set("limits.sockets_per_node", 3)).await;
    let api = node.api();
    let mut sockets = vec![api.socket().await, api.socket().await, api.socket().await];
    assert_no_socket(&api, 503, "unavailable").await;
    assert_eq!(
        (hits(&node, "sockets_per_node").await, node.metric("barricade_sockets_limit").await),
        (1.0, 3.0)
    );
    api.get("/api/v1/ladder").await.expect(200);
    sockets.pop();
    socket_once_there_is_room(&api).await;
}

#[tokio::test]
async fn a_spectator_that_stops_reading_is_dropped_once_its_messages_pile_up() {
    let setup = Setup::default().set("limits.unsent_messages", 32).set("socket.timeout_secs", 600);
    let cluster = Store::Embedded.with(setup).await;
    let mut game = cluster.game("ada", "bob").await;
    game.shuffle_to(200).await;
    let node = cluster.node(0);
    let mut deaf = raw::websocket(node.address).await;
    // Each asks for the whole match, which fills the kernel's buffers far sooner than play could.
    let watch = raw::text_frame(&json!({"type": "watch", "match": game.id}).to_string());
    while hits(node, "slow_reader").await == 0.0 {
        assert!(game.version < 2000, "it was never dropped");
        let _ = deaf.write_all(&watch.repeat(20)).await;
        game.play(shuffle(game.version)).await;
    }
    cluster.metric_reaches("barricade_sockets", 2).await;
    game.resign(0).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_spectator_that_reads_late_gets_every_action_whole_and_in_order() {
    const ACTIONS: usize = 1500;
    let setup = Setup::default().set("limits.unsent_messages", ACTIONS).set("socket.timeout_secs", 600);
    let cluster = Store::Redis.with(setup.set("store.batch_ms", 0)).await;
    let mut game = cluster.game("ada", "bob").await;
    let mut late = raw::websocket(cluster.node(0).address).await;
    late.write_all(&raw::text_frame(&json!({"type": "watch", "match": game.id}).to_string())).await.unwrap();
    raw::read_until(&mut late, "state").await;
    // More than the kernel holds for a socket.
    game.shuffle_to(ACTIONS).await;
    game.resign(0).await;

    let mut bytes = Vec::new();
    while !bytes[bytes.len().saturating_sub(400)..].windows(7).any(|word| word == br#""ended""#) {
        assert_ne!(within("the actions", late.read_buf(&mut bytes)).await.unwrap(), 0);
    }
    let mut rest = &bytes[bytes.iter().position(|&byte| byte == 0x81).unwrap()..];
    for version in 1..=ACTIONS {
        let [0x81, length, after @ ..] = rest else { panic!("no frame for version {version}") };
        let (text, after) = after.split_at(usize::from(*length));
        assert_eq!(serde_json::from_slice::<serde_json::Value>(text).unwrap()["version"], version);
        rest = after;
    }
}

on_both_stores![a_very_long_match_goes_on_slowly];

async fn a_very_long_match_goes_on_slowly(store: Store) {
    let cluster = store.setting("limits.match_actions", 100).await;
    let mut game = cluster.game("ada", "bob").await;
    game.shuffle_to(100).await;
    assert_eq!(hits(cluster.node(0), "match_length").await, 0.0);

    let start = Instant::now();
    while game.version < 103 {
        let socket = &mut game.seats[game.version % 2];
        socket.act(&game.id, game.version, shuffle(game.version));
        let answer =
            socket.until("an answer", |m| m["type"] == "refused" || m["version"] == game.version + 1).await;
        if answer["type"] == "refused" {
            assert_eq!((&answer["code"], &answer["version"]), (&json!("rate_limited"), &json!(game.version)));
            tokio::time::sleep(Duration::from_millis(100)).await;
        } else {
            game.version += 1;
        }
    }
    assert!(start.elapsed() >= Duration::from_millis(1990), "three actions took {:?}", start.elapsed());
    assert!(hits(cluster.node(0), "match_length").await > 0.0);
    assert_eq!(game.resign(0).await["winner"], 1);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn an_action_late_in_a_match_moves_no_more_bytes_than_an_early_one() {
    let mut cluster = Store::Redis.start().await;
    let mut game = cluster.game("ada", "bob").await;
    let mut traffic = Vec::new();
    for from in [0, 1500] {
        game.shuffle_to(from).await;
        cluster.redis().command::<()>(&["CONFIG", "RESETSTAT"]).await;
        game.shuffle_to(from + 200).await;
        let mut bytes = 0;
        for field in ["total_net_input_bytes", "total_net_output_bytes"] {
            bytes += cluster.redis().info(field).await.parse::<u64>().unwrap();
        }
        traffic.push(bytes);
    }
    assert!(traffic[1] < traffic[0] * 3 / 2, "200 actions moved {traffic:?} bytes");
}
