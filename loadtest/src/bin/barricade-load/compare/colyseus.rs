//! Starts the Colyseus peer, and speaks the part of Colyseus 0.16's client protocol that a match needs.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, bail, ensure};
use barricade_engine::Action;
use barricade_load::NodeUrl;
use barricade_load::socket::{self, Socket};
use futures_util::{SinkExt, StreamExt};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio_tungstenite::tungstenite::{Bytes, Message};

use super::options::STEP_TIMEOUT;
use crate::local::{Redis, Server};

const JOIN_ROOM: u8 = 10;
/// The code of a room message, then its type as a MessagePack string.
const ACT: &[u8] = b"\x0d\xa3act";
const ACTED: &[u8] = b"\x0d\xa5acted";
const STATE: &[u8] = b"\x0d\xa5state";
const ENDED: &[u8] = b"\x0d\xa5ended";

/// The installed version, with Node.js's.
pub fn version(folder: &Path) -> anyhow::Result<String> {
    #[derive(Deserialize)]
    struct Package {
        version: String,
    }
    let package =
        std::fs::read(folder.join("node_modules/@colyseus/core/package.json")).with_context(|| {
            format!(
                "Colyseus is not installed: run `npm ci --prefix {}`, or pass --loadtest",
                folder.display()
            )
        })?;
    let Package { version } = serde_json::from_slice(&package)?;
    let node =
        Command::new("node").arg("--version").output().context("Node.js 20 or later must be on PATH")?;
    Ok(format!("Colyseus {version} on Node.js {}", String::from_utf8_lossy(&node.stdout).trim()))
}

/// With a Redis, the process shares its rooms' listings through it, and stores its matches' actions there.
pub async fn start(
    name: &str,
    folder: &Path,
    redis: Option<&Redis>,
    logs: &Path,
) -> anyhow::Result<(Server, NodeUrl)> {
    let mut command = Command::new("node");
    // Outside production mode Colyseus does extra work for every message.
    command.arg(folder.join("colyseus/server.js")).args(redis.map(Redis::url)).env("NODE_ENV", "production");
    let mut server = Server::spawn(name, &mut command, logs)?;
    let url = server.wait_for_log("Colyseus is at ").await?.parse()?;
    Ok((server, url))
}

/// Reserves a seat by a route of the process `asked`, and takes it on the room's process, `host`.
/// Returns the socket and the room's id.
pub async fn join(
    http: &reqwest::Client,
    asked: &NodeUrl,
    route: &str,
    host: &NodeUrl,
) -> anyhow::Result<(Socket, String)> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Reservation {
        room: Room,
        session_id: String,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Room {
        room_id: String,
        process_id: String,
    }

    let answer = http.post(format!("{asked}/matchmake/{route}")).body("{}").send().await?.text().await?;
    let Reservation { room, session_id } =
        serde_json::from_str(&answer).with_context(|| format!("Colyseus gave no seat: {answer}"))?;
    let path = format!("/{}/{}?sessionId={session_id}", room.process_id, room.room_id);
    let mut socket = socket::open(&host.socket(&path), None, STEP_TIMEOUT).await?;
    let answer = next_frame(&mut socket).await?;
    ensure!(
        answer.first() == Some(&JOIN_ROOM),
        "Colyseus answered a join with {:?}",
        String::from_utf8_lossy(&answer)
    );
    socket.send(Message::binary(vec![JOIN_ROOM])).await?;
    Ok((socket, room.room_id))
}

/// Waits until a room of `joinOrCreate` is full, and returns the player's seat.
pub async fn seat(socket: &mut Socket) -> anyhow::Result<usize> {
    #[derive(Deserialize)]
    struct State {
        seat: usize,
    }
    decode(STATE, &next_frame(socket).await?).map(|State { seat }| seat)
}

/// Waits for the result, and then for the room to close the socket as it is disposed of.
pub async fn winner(mut socket: Socket) -> anyhow::Result<usize> {
    #[derive(Deserialize)]
    struct Ended {
        winner: usize,
    }
    let Ended { winner } = decode(ENDED, &next_frame(&mut socket).await?)?;
    while socket.next().await.transpose()?.is_some() {}
    Ok(winner)
}

async fn next_frame(socket: &mut Socket) -> anyhow::Result<Bytes> {
    loop {
        match socket.next().await.context("Colyseus closed the socket")?? {
            Message::Binary(frame) => return Ok(frame),
            Message::Ping(_) => {}
            other => bail!("Colyseus sent {other:?}"),
        }
    }
}

fn decode<T: DeserializeOwned>(kind: &[u8], frame: &[u8]) -> anyhow::Result<T> {
    let body = frame
        .strip_prefix(kind)
        .with_context(|| format!("Colyseus sent {:?}", String::from_utf8_lossy(frame)))?;
    Ok(rmp_serde::from_slice(body)?)
}

/// The room is the match, so unlike Barricade's these messages need not name it.
#[derive(Serialize, Deserialize)]
struct Step {
    version: usize,
    action: Action,
}

pub fn act(version: usize, action: Action) -> anyhow::Result<Message> {
    let mut frame = ACT.to_vec();
    rmp_serde::encode::write_named(&mut frame, &Step { version, action })?;
    Ok(Message::binary(frame))
}

pub fn acted(frame: &[u8]) -> anyhow::Result<(usize, Action)> {
    decode(ACTED, frame).map(|Step { version, action }| (version, action))
}
