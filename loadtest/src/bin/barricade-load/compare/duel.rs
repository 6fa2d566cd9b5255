//! Plays both seats of one match from a script, on a fixed beat. Every peer is driven by this same code.

use std::pin::pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use barricade_engine::{Action, Position};
use barricade_load::socket::Socket;
use barricade_load::{ClientMessage, ServerMessage, strategy};
use futures_util::{SinkExt, StreamExt};
use rand::Rng;
use tokio::sync::watch;
use tokio_tungstenite::tungstenite::Message;

use super::colyseus;
use crate::distribution::Distribution;

pub enum Dialect {
    Json { id: String },
    Colyseus,
}

pub struct Duel {
    /// By seat.
    pub sockets: [Socket; 2],
    pub dialect: Dialect,
}

/// The matches take turns, one every `gap`, from `start` until `end`. Actions due from `timed_from` are timed.
#[derive(Clone, Copy)]
pub struct Beat {
    pub start: Instant,
    pub timed_from: Instant,
    pub end: Instant,
    pub gap: Duration,
    pub matches: u32,
}

#[derive(Default)]
pub struct Tally {
    /// Actions that both seats have heard.
    pub delivered: u64,
    /// To the opponent, from when the action was due and from when it was written.
    pub from_due: Distribution,
    pub from_written: Distribution,
}

/// Legal actions that do not end the game.
pub fn script(length: usize, rng: &mut impl Rng) -> Arc<[Action]> {
    loop {
        let mut position = Position::default();
        let actions = (0..length).map(|_| {
            let action = strategy::wander(&position, rng)?;
            position = position.play_unchecked(action);
            Some(action)
        });
        if let Some(actions) = actions.collect() {
            return actions;
        }
    }
}

impl Duel {
    /// Answers pings until the beat is given, plays to its end, and then holds the sockets until it is dropped.
    /// So it returns only with a fault.
    pub async fn play(
        mut self,
        place: u32,
        script: Arc<[Action]>,
        mut beats: watch::Receiver<Option<Beat>>,
        tally: Arc<Mutex<Tally>>,
    ) -> anyhow::Result<std::convert::Infallible> {
        let tally = || tally.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut sent, mut heard) = (0, [0, 0]);
        let mut beat: Option<Beat> = None;
        // When the action in flight was due and was written, if it is timed.
        let mut timing: Option<(Instant, Instant)> = None;
        let mut alarm = pin!(tokio::time::sleep(Duration::ZERO));
        loop {
            let due = beat.filter(|_| heard[sent % 2] == sent).and_then(|beat| {
                let due = beat.start + beat.gap * (sent as u32 * beat.matches + place);
                (due < beat.end).then_some((due, due >= beat.timed_from))
            });
            if let Some((due, timed)) = due {
                let now = Instant::now();
                if due <= now {
                    let action = *script.get(sent).context("the script ran out")?;
                    self.sockets[sent % 2].send(self.dialect.act(sent, action)?).await?;
                    (sent, timing) = (sent + 1, timed.then_some((due, now)));
                    continue;
                }
                alarm.as_mut().reset(due.into());
            }
            let [first, second] = &mut self.sockets;
            let (seat, frame) = tokio::select! {
                frame = first.next() => (0, frame),
                frame = second.next() => (1, frame),
                () = &mut alarm, if due.is_some() => continue,
                given = beats.wait_for(Option::is_some), if beat.is_none() => {
                    beat = *given?;
                    continue;
                }
            };
            let now = Instant::now();
            let Some((version, action)) = acted(frame.context("a socket ended")??)? else { continue };
            let expected = (heard[seat] < sent).then(|| (heard[seat] + 1, script[heard[seat]]));
            ensure!(
                expected == Some((version, action)),
                "seat {seat} heard {action} as version {version}, not {expected:?}"
            );
            heard[seat] = version;
            let mut tally = tally();
            tally.delivered += u64::from(heard[1 - seat] >= version);
            if let Some((due, written)) = timing.take_if(|_| version == sent && seat == sent % 2) {
                tally.from_due.record_time(now - due);
                tally.from_written.record_time(now - written);
            }
        }
    }
}

impl Dialect {
    fn act(&self, version: usize, action: Action) -> anyhow::Result<Message> {
        match self {
            Self::Json { id } => json(&ClientMessage::Act { id: id.clone(), version, action }),
            Self::Colyseus => colyseus::act(version, action),
        }
    }
}

pub fn json(message: &ClientMessage) -> anyhow::Result<Message> {
    Ok(Message::text(serde_json::to_string(message)?))
}

/// The message in a JSON frame. A refusal or a close is a fault, since a comparison has no cause for either.
pub fn message(frame: Message) -> anyhow::Result<ServerMessage> {
    match frame {
        Message::Text(text) => match serde_json::from_str(&text)? {
            ServerMessage::Refused { code, message, .. } => bail!("refused: {code}: {message}"),
            ServerMessage::Ended { result, .. } => bail!("a match ended by {}", result.reason),
            message => Ok(message),
        },
        Message::Close(frame) => bail!("the server closed a socket: {frame:?}"),
        _ => Ok(ServerMessage::Other),
    }
}

fn acted(frame: Message) -> anyhow::Result<Option<(usize, Action)>> {
    if let Message::Binary(frame) = frame {
        return colyseus::acted(&frame).map(Some);
    }
    Ok(match message(frame)? {
        ServerMessage::Acted { version, action, .. } => Some((version, action)),
        _ => None,
    })
}
