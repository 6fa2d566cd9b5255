//! Starts the Colyseus peer, and speaks the part of Colyseus 0.16's client protocol that a match needs.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, bail, ensure};
use barricade_engine::Action;
use barricade_load::NodeUrl;
use barricade_load::socket::{self, Socket};
use futures_util::{SinkExt, StreamExt};
use serde::{Deserialize, Serialize};
use tokio_tungstenite::tungstenite::Message;

use super::options::STEP_TIMEOUT;
use crate::local::Server;

const JOIN_ROOM: u8 = 10;
/// The code of a room message, then its type as a MessagePack string.
const ACT: &[u8] = b"\x0d\xa3act";
const ACTED: &[u8] = b"\x0d\xa5acted";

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

pub async fn start(folder: &Path, logs: &Path) -> anyhow::Result<(Server, NodeUrl)> {
    let mut command = Command::new("node");
    // Outside production mode Colyseus does extra work for every message.
    command.arg(folder.join("colyseus/server.js")).env("NODE_ENV", "production");
    let mut server = Server::spawn("colyseus", &mut command, logs)?;
    let url = server.wait_for_log("Colyseus is at ").await?.parse()?;
    Ok((server, url))
}

/// Makes a room, or joins the one given. Returns the socket and the room's id.
pub async fn join(
    http: &reqwest::Client,
    url: &NodeUrl,
    room: Option<&str>,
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

    let route = room.map_or("create/match".into(), |room| format!("joinById/{room}"));
    let answer = http.post(format!("{url}/matchmake/{route}")).body("{}").send().await?.text().await?;
    let Reservation { room, session_id } =
        serde_json::from_str(&answer).with_context(|| format!("Colyseus gave no seat: {answer}"))?;
    let path = format!("/{}/{}?sessionId={session_id}", room.process_id, room.room_id);
    let mut socket = socket::open(&url.socket(&path), None, STEP_TIMEOUT).await?;
    loop {
        match socket.next().await.context("Colyseus closed the socket")?? {
            Message::Binary(frame) if frame.first() == Some(&JOIN_ROOM) => break,
            Message::Ping(_) => {}
            other => bail!("Colyseus answered a join with {other:?}"),
        }
    }
    socket.send(Message::binary(vec![JOIN_ROOM])).await?;
    Ok((socket, room.room_id))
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
    ensure!(frame.starts_with(ACTED), "Colyseus sent {:?}", String::from_utf8_lossy(frame));
    let Step { version, action } = rmp_serde::from_slice(&frame[ACTED.len()..])?;
    Ok((version, action))
}
