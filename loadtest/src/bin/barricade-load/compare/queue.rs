//! How a player asks each server's own matchmaking for a match, and learns its result.

use anyhow::Context;
use barricade_load::socket::Socket;
use barricade_load::{ClientMessage, NodeUrl, ServerMessage};
use futures_util::SinkExt;

use super::colyseus;
use super::scripted_match::Protocol;
use crate::exchange::{expect, json};

#[derive(Clone)]
pub enum Queue {
    Barricade,
    Colyseus(reqwest::Client, NodeUrl),
}

/// A player between matches. Barricade's keeps a socket, while Colyseus gives one for each room.
pub struct FreePlayer(pub Option<Socket>);

/// A player whose match has begun.
pub struct SeatedPlayer {
    pub match_id: String,
    pub seat: usize,
    pub socket: Socket,
}

impl Queue {
    /// Returns once the player is told that their match has both of its seats.
    pub async fn ask(&self, FreePlayer(socket): FreePlayer) -> anyhow::Result<SeatedPlayer> {
        match self {
            Self::Barricade => {
                let mut socket = socket.context("a player has no socket to queue on")?;
                socket.send(json(&ClientMessage::Queue)?).await?;
                let begun = |message| match message {
                    ServerMessage::State(state) if state.result.is_none() => Some((state.id, state.seat?)),
                    _ => None,
                };
                let (match_id, seat) = expect(&mut socket, begun).await?;
                Ok(SeatedPlayer { match_id, seat: seat.index(), socket })
            }
            Self::Colyseus(http, url) => {
                let (mut socket, match_id) =
                    colyseus::join(http, url, "joinOrCreate/whole_match", url).await?;
                Ok(SeatedPlayer { match_id, seat: colyseus::seat(&mut socket).await?, socket })
            }
        }
    }

    pub fn protocol(&self, match_id: String) -> Protocol {
        match self {
            Self::Barricade => Protocol::Json { id: match_id },
            Self::Colyseus(..) => Protocol::Colyseus,
        }
    }

    /// Waits for the result, and returns the winning seat.
    pub async fn result(&self, mut socket: Socket) -> anyhow::Result<(usize, FreePlayer)> {
        match self {
            Self::Barricade => {
                let ended = |message| match message {
                    ServerMessage::Ended { result, .. } => Some(result.winner.index()),
                    _ => None,
                };
                Ok((expect(&mut socket, ended).await?, FreePlayer(Some(socket))))
            }
            Self::Colyseus(..) => Ok((colyseus::winner(socket).await?, FreePlayer(None))),
        }
    }
}
