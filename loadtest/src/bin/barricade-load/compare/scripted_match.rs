//! Plays both seats of one match from a script, on a fixed schedule. Every peer is driven by this same code.

use std::ops::Range;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use barricade_engine::Action;
use barricade_load::socket::Socket;
use barricade_load::{ClientMessage, ServerMessage};
use futures_util::{SinkExt, StreamExt};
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

/// The matches act in rotation, one every `gap`, from `start` until `end`.
#[derive(Clone)]
pub struct Schedule {
    pub start: Instant,
    /// `None` plays the whole script.
    pub end: Option<Instant>,
    /// Actions that are due within this are timed.
    pub timed: Range<Instant>,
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

#[derive(Clone, Default)]
pub struct SharedDeliveries(Arc<Mutex<Deliveries>>);

impl SharedDeliveries {
    pub fn lock(&self) -> MutexGuard<'_, Deliveries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ScriptedMatch {
    /// Answers pings until the schedule arrives.
    pub async fn wait_for(
        &mut self,
        mut schedules: watch::Receiver<Option<Schedule>>,
    ) -> anyhow::Result<Schedule> {
        let [first, second] = &mut self.sockets;
        loop {
            if let Some(schedule) = schedules.borrow_and_update().clone() {
                return Ok(schedule);
            }
            let frame = tokio::select! {
                frame = first.next() => frame,
                frame = second.next() => frame,
                changed = schedules.changed() => {
                    changed?;
                    continue;
                }
            };
            ensure!(
                acted(frame.context("a socket ended")??)?.is_none(),
                "an action came before any was sent"
            );
        }
    }

    /// Returns when both seats have received the whole script, leaving unread whatever follows it. If the schedule
    /// ends first, it keeps answering pings until the future is dropped.
    pub async fn play(
        &mut self,
        index: u32,
        script: &[Action],
        schedule: &Schedule,
        deliveries: &SharedDeliveries,
    ) -> anyhow::Result<()> {
        let (mut sent, mut received) = (0, [0, 0]);
        // When the action in flight was due and was written, if it is timed.
        let mut timing: Option<(Instant, Instant)> = None;
        let mut timer = pin!(tokio::time::sleep(Duration::ZERO));
        while received != [script.len(); 2] {
            let due = schedule.start + schedule.gap * (sent as u32 * schedule.matches + index);
            let has_next = sent < script.len() && schedule.end.is_none_or(|end| due < end);
            let may_act = has_next && received[sent % 2] == sent;
            if may_act {
                let now = Instant::now();
                if due <= now {
                    self.sockets[sent % 2].send(self.protocol.act(sent, script[sent])?).await?;
                    (sent, timing) = (sent + 1, schedule.timed.contains(&due).then_some((due, now)));
                    continue;
                }
                timer.as_mut().reset(due.into());
            }
            let [first, second] = &mut self.sockets;
            let (seat, frame) = tokio::select! {
                frame = first.next(), if received[0] < script.len() => (0, frame),
                frame = second.next(), if received[1] < script.len() => (1, frame),
                () = &mut timer, if may_act => continue,
            };
            let now = Instant::now();
            let Some((version, action)) = acted(frame.context("a socket ended")??)? else { continue };
            let expected = (received[seat] < sent).then(|| (received[seat] + 1, script[received[seat]]));
            ensure!(
                expected == Some((version, action)),
                "seat {seat} received {action} as version {version}, not {expected:?}"
            );
            received[seat] = version;
            let mut deliveries = deliveries.lock();
            deliveries.delivered += u64::from(received[1 - seat] >= version);
            if let Some((due, written)) = timing.take_if(|_| version == sent && seat == sent % 2) {
                deliveries.from_due.record_time(now - due);
                deliveries.from_written.record_time(now - written);
            }
        }
        Ok(())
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
