//! Speaks to a node one message at a time, for matches that follow a script.

use std::time::Duration;

use anyhow::{Context, bail};
use barricade_engine::Seat;
use barricade_load::socket::{self, Socket};
use barricade_load::{ClientMessage, ServerMessage};
use futures_util::{SinkExt, StreamExt};
use tokio_tungstenite::tungstenite::Message;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(30);

pub fn json(message: &ClientMessage) -> anyhow::Result<Message> {
    Ok(Message::text(serde_json::to_string(message)?))
}

/// The message in a JSON frame. A refusal, an ending or a close is an error, since a script should cause none.
pub fn message(frame: Message) -> anyhow::Result<ServerMessage> {
    match any_message(frame)? {
        ServerMessage::Ended { result, .. } => bail!("a match ended by {}", result.reason),
        message => Ok(message),
    }
}

fn any_message(frame: Message) -> anyhow::Result<ServerMessage> {
    match frame {
        Message::Text(text) => match serde_json::from_str(&text)? {
            ServerMessage::Refused { code, message, .. } => bail!("refused: {code}: {message}"),
            message => Ok(message),
        },
        Message::Close(frame) => bail!("the server closed a socket: {frame:?}"),
        _ => Ok(ServerMessage::Other),
    }
}

pub async fn connect(url: &str, token: Option<&str>) -> anyhow::Result<Socket> {
    let mut socket = socket::open(url, token, HANDSHAKE_TIMEOUT).await?;
    expect(&mut socket, |message| matches!(message, ServerMessage::Hello { .. }).then_some(())).await?;
    Ok(socket)
}

/// Skips messages until `wanted` takes one. A refusal or a close is an error.
pub async fn expect<T>(
    socket: &mut Socket,
    wanted: impl Fn(ServerMessage) -> Option<T>,
) -> anyhow::Result<T> {
    loop {
        if let Some(found) = wanted(any_message(socket.next().await.context("a socket ended")??)?) {
            return Ok(found);
        }
    }
}

/// Returns the match's id, and the sockets by seat. Unlike the queue, an invitation decides who meets whom.
pub async fn seat_by_invitation(
    mut host: Socket,
    mut guest: Socket,
) -> anyhow::Result<(String, [Socket; 2])> {
    host.send(json(&ClientMessage::Invite)?).await?;
    let invited = |message| if let ServerMessage::Invited { invite } = message { Some(invite) } else { None };
    let invite = expect(&mut host, invited).await?;
    guest.send(json(&ClientMessage::Accept { invite })?).await?;
    let state = |message| if let ServerMessage::State(state) = message { Some(state) } else { None };
    let (state, _) = tokio::try_join!(expect(&mut host, state), expect(&mut guest, state))?;
    Ok((state.id, if state.seat == Some(Seat::First) { [host, guest] } else { [guest, host] }))
}
