//! Turns the players' events into the figures of a run.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use barricade_engine::Seat;
use barricade_load::retry_hint::retry_in;
use barricade_load::{ClientMessage, Event, NodeUrl, Parting, ServerMessage};

use super::leavers::Leavers;
use super::match_tracker::{History, MatchTracker, Sent};
use super::recovery;
use super::trace::{Refusal, Timed, Trace};
use crate::distribution::Distribution;
use crate::report::{Causes, Failures, FaultCost};

/// The close code of a node that is shutting down in good order.
const RESTART: u16 = 1012;

/// The action figures of one interval.
#[derive(Clone, Default)]
pub struct ActionStats {
    pub actions: u64,
    pub to_opponent: Distribution,
    pub lag: Distribution,
}

#[derive(Clone, Copy, Default)]
struct PlayerFlags {
    connected_once: bool,
    seated_once: bool,
    /// An action that waited for this player's return says nothing about the server's speed.
    away_on_purpose: bool,
    /// When its last request was sent, and whether that was an action.
    asked: Option<(Instant, bool)>,
}

#[derive(Clone)]
pub struct SharedRecorder(Arc<Mutex<Recorder>>);

impl SharedRecorder {
    pub fn new(recorder: Recorder) -> Self {
        Self(Arc::new(Mutex::new(recorder)))
    }

    pub fn lock(&self) -> MutexGuard<'_, Recorder> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
pub struct Recorder {
    flags: Vec<PlayerFlags>,
    pub matches: MatchTracker,
    pub leavers: Leavers,
    pub sockets: u64,
    pub connected_once: usize,
    pub seated_once: usize,
    /// Since measuring began, and since the last point of the timeline.
    pub measured: ActionStats,
    pub recent: ActionStats,
    /// When the surge ended, and the actions that were due by then, however late they came.
    pub surge: Option<(Instant, Distribution)>,
    pub to_be_seated: Distribution,
    pub rating_gap: Distribution,
    pub errors: Causes,
    /// Disconnections and refusals that are not errors: the protocol allows them, or the scenario asks for them.
    pub expected: Causes,
    pub violations: Failures,
    pub disagreements: Failures,
    pub forfeits: Failures,
    /// `act` messages, repeats included.
    pub acts_sent: usize,
    pub trace: Option<Trace>,
}

impl Recorder {
    pub fn new(player_ids: impl ExactSizeIterator<Item = String>) -> Self {
        Self {
            flags: vec![PlayerFlags::default(); player_ids.len()],
            leavers: Leavers::new(player_ids.len()),
            matches: MatchTracker::new(player_ids),
            ..Self::default()
        }
    }

    pub fn end_surge(&mut self, at: Instant) {
        self.surge = Some((at, self.measured.to_opponent.clone()));
    }

    pub fn trace(&mut self) -> &mut Trace {
        self.trace.as_mut().expect("a run that acts on its servers is traced")
    }

    pub fn fault_costs(&self) -> Vec<FaultCost> {
        let Some(trace) = &self.trace else { return Vec::new() };
        let in_flight = self.in_flight();
        trace.faults.iter().map(|fault| recovery::cost(trace, &in_flight, fault, self.flags.len())).collect()
    }

    /// The actions of a traced run that have not arrived, as if they arrived now.
    pub fn in_flight(&self) -> Vec<Timed> {
        let (Some(trace), now) = (&self.trace, Instant::now()) else { return Vec::new() };
        self.matches.in_flight().map(|sent| timed(trace, sent, now)).collect()
    }

    fn is_gone(&self, node: &NodeUrl) -> bool {
        self.trace.as_ref().is_some_and(|trace| trace.gone.contains(node))
    }

    /// Counts a sign that the service was unavailable, which is an error unless a dealt fault explains it.
    fn unavailable(&mut self, at: Instant, cause: String) {
        let explained = self.trace.as_ref().is_some_and(|trace| trace.explains(at));
        (if explained { &mut self.expected } else { &mut self.errors }).add(cause);
    }

    pub fn has_connected(&self, player: usize) -> bool {
        self.flags[player].connected_once
    }

    pub fn record(&mut self, player: usize, at: Instant, event: Event<'_>) {
        self.leavers.record(player, at, event);
        match event {
            Event::Connected { .. } => {
                self.sockets += 1;
                self.connected_once +=
                    usize::from(!std::mem::replace(&mut self.flags[player].connected_once, true));
            }
            Event::ConnectFailed { node, .. } if self.is_gone(node) => {
                self.expected.add("turned away by a node that was killed or drained".into());
            }
            Event::ConnectFailed { node, cause } if cause.contains("503 Service") => {
                self.unavailable(at, format!("cannot connect to {node}: {cause}"));
            }
            Event::ConnectFailed { node, cause } => {
                self.errors.add(format!("cannot connect to {node}: {cause}"))
            }
            Event::Disconnected { node, parting } => {
                self.sockets -= 1;
                self.flags[player].away_on_purpose |=
                    matches!(parting, Parting::Dropped(_) | Parting::Abandoned(_));
                match parting {
                    Parting::Done => {}
                    Parting::Dropped(_) => self.expected.add("dropped on purpose".into()),
                    Parting::Abandoned(_) => self.expected.add("abandoned on purpose".into()),
                    Parting::Closed(RESTART) => self.expected.add("sent away by a restarting node".into()),
                    _ if self.is_gone(node) => {
                        self.expected.add("cut off by a node that was killed or drained".into())
                    }
                    _ => self.errors.add(format!("lost a socket to {node}: {parting}")),
                }
            }
            Event::Sent { message: ClientMessage::Ping } => {}
            Event::Sent { message } => {
                let is_action = matches!(message, ClientMessage::Act { .. });
                self.acts_sent += usize::from(is_action);
                self.flags[player].asked = Some((at, is_action));
            }
            Event::Heard { text, message } => self.record_message(player, at, text, message),
            Event::Seated { state, waited } => {
                self.seated_once +=
                    usize::from(!std::mem::replace(&mut self.flags[player].seated_once, true));
                if let Some(waited) = waited {
                    self.to_be_seated.record_time(waited);
                }
                if self.matches.seated(state) {
                    let [first, second] = Seat::BOTH.map(|seat| state.players[seat].rating);
                    self.rating_gap.record(first.abs_diff(second).into());
                }
            }
            Event::Acting { id, version, intended, lag } => {
                self.matches.sent(id, player, version, intended, at);
                self.measured.lag.record_time(lag);
            }
            Event::Unanswered => self.unavailable(at, "a request went unanswered".into()),
            Event::Finished { id, seat, actions, result, abandoned } => {
                let forfeit = matches!(result.reason.as_str(), "abandonment" | "idle");
                if forfeit && result.winner != seat && !abandoned {
                    self.forfeits.add(format!("seat {} lost match {id} by {}", seat.index(), result.reason));
                }
                let view = History { actions: actions.to_vec(), result: result.clone() };
                if let Err(disagreement) = self.matches.finished(id, view) {
                    self.disagreements.add(disagreement);
                }
            }
            Event::Violation(violation) => self.violations.add(violation.to_string()),
        }
    }

    fn record_message(&mut self, player: usize, at: Instant, text: &str, message: &ServerMessage) {
        let arrived = match message {
            ServerMessage::Acted { id, version, .. } => self.matches.received(id, player, *version),
            ServerMessage::State(state) => {
                let returning = std::mem::take(&mut self.flags[player].away_on_purpose);
                self.matches.received(&state.id, player, state.actions.len()).filter(|_| !returning)
            }
            ServerMessage::Refused { code, .. } if code == "unavailable" => {
                self.unavailable(at, format!("refused: {code}"));
                if let (Some(trace), Some((sent, of_action))) = (&mut self.trace, self.flags[player].asked) {
                    let hinted = retry_in(text.as_bytes()).is_some();
                    trace.refusals.push(Refusal { at: trace.secs(at), took: at - sent, of_action, hinted });
                }
                None
            }
            ServerMessage::Refused { code, .. } => {
                // These answer a repeated request, or one that raced with the start or the end of a match.
                let raced = matches!(code.as_str(), "match_over" | "stale_version" | "already_playing");
                (if raced { &mut self.expected } else { &mut self.errors }).add(format!("refused: {code}"));
                None
            }
            _ => None,
        };
        if let Some(sent @ Sent { due: intended, .. }) = arrived {
            if let Some(trace) = &mut self.trace {
                trace.add_action(timed(trace, &sent, at));
            }
            for stats in [&mut self.measured, &mut self.recent] {
                stats.actions += 1;
                stats.to_opponent.record_time(at - intended);
            }
            if let Some((_, times)) = self.surge.as_mut().filter(|(ended, _)| intended <= *ended) {
                times.record_time(at - intended);
            }
        }
    }
}

fn timed(trace: &Trace, sent: &Sent, arrived: Instant) -> Timed {
    Timed { due: trace.secs(sent.due), sent: trace.secs(sent.at), arrived: trace.secs(arrived) }
}

#[cfg(test)]
mod tests;
