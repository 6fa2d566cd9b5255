//! Plays both seats of one match from a script, on a fixed schedule. Every peer is driven by this same code.

use std::pin::pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use barricade_engine::{Action, Position};
use barricade_load::socket::Socket;
use barricade_load::{ClientMessage, ServerMessage, strategy};
use futures_util::{SinkExt, StreamExt};
use rand::Rng;
use tokio::sync::watch;
use tokio_tungstenite::tungstenite::Message;

use super::colyseus;
use crate::distribution::Distribution;
use crate::exchange::{json, message};

pub enum Protocol {
    Json { id: String },
    Colyseus,
}

pub struct ScriptedMatch {
    /// By seat.
    pub sockets: [Socket; 2],
    pub protocol: Protocol,
}

/// The matches act in rotation, one every `gap`, from `start` until `end`. Actions due from `timed_from` are timed.
#[derive(Clone, Copy)]
pub struct Schedule {
    pub start: Instant,
    pub timed_from: Instant,
    pub end: Instant,
    pub gap: Duration,
    pub matches: u32,
}

#[derive(Default)]
pub struct Deliveries {
    /// Actions that both seats have received.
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

impl ScriptedMatch {
    /// Answers pings until the schedule arrives, plays to its end, and then keeps the sockets open until the
    /// future is dropped. It returns only on an error.
    pub async fn play(
        mut self,
        index: u32,
        script: Arc<[Action]>,
        mut schedules: watch::Receiver<Option<Schedule>>,
        deliveries: Arc<Mutex<Deliveries>>,
    ) -> anyhow::Result<std::convert::Infallible> {
        let deliveries = || deliveries.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut sent, mut received) = (0, [0, 0]);
        let mut schedule: Option<Schedule> = None;
        // When the action in flight was due and was written, if it is timed.
        let mut timing: Option<(Instant, Instant)> = None;
        let mut timer = pin!(tokio::time::sleep(Duration::ZERO));
        loop {
            let due = schedule.filter(|_| received[sent % 2] == sent).and_then(|schedule| {
                let due = schedule.start + schedule.gap * (sent as u32 * schedule.matches + index);
                (due < schedule.end).then_some((due, due >= schedule.timed_from))
            });
            if let Some((due, timed)) = due {
                let now = Instant::now();
                if due <= now {
                    let action = *script.get(sent).context("the script ran out")?;
                    self.sockets[sent % 2].send(self.protocol.act(sent, action)?).await?;
                    (sent, timing) = (sent + 1, timed.then_some((due, now)));
                    continue;
                }
                timer.as_mut().reset(due.into());
            }
            let [first, second] = &mut self.sockets;
            let (seat, frame) = tokio::select! {
                frame = first.next() => (0, frame),
                frame = second.next() => (1, frame),
                () = &mut timer, if due.is_some() => continue,
                given = schedules.wait_for(Option::is_some), if schedule.is_none() => {
                    schedule = *given?;
                    continue;
                }
            };
            let now = Instant::now();
            let Some((version, action)) = acted(frame.context("a socket ended")??)? else { continue };
            let expected = (received[seat] < sent).then(|| (received[seat] + 1, script[received[seat]]));
            ensure!(
                expected == Some((version, action)),
                "seat {seat} received {action} as version {version}, not {expected:?}"
            );
            received[seat] = version;
            let mut deliveries = deliveries();
            deliveries.delivered += u64::from(received[1 - seat] >= version);
            if let Some((due, written)) = timing.take_if(|_| version == sent && seat == sent % 2) {
                deliveries.from_due.record_time(now - due);
                deliveries.from_written.record_time(now - written);
            }
        }
    }
}

impl Protocol {
    fn act(&self, version: usize, action: Action) -> anyhow::Result<Message> {
        match self {
            Self::Json { id } => json(&ClientMessage::Act { id: id.clone(), version, action }),
            Self::Colyseus => colyseus::act(version, action),
        }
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
