//! Turns the clients' observations into the figures of a run.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use barricade_load::{NodeUrl, Parting, TokenRejected};

use super::audience::Audience;
use super::leavers::Leavers;
use super::match_tracker::{MatchTracker, Sent};
use super::recovery;
use super::returns::Returns;
use super::trace::{Refusal, Timed, Trace};
use crate::distribution::Distribution;
use crate::observation::Observation;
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
    players: usize,
    /// The players', and then the spectators'.
    flags: Vec<PlayerFlags>,
    pub matches: MatchTracker,
    pub leavers: Leavers,
    pub returns: Returns,
    pub audience: Audience,
    pub sockets: u64,
    pub connected_once: usize,
    pub seated_once: usize,
    pub seated_again: u64,
    /// Clients that have finished.
    pub left: usize,
    /// A token that never worked, which is a mistake in the setup.
    pub unknown_token: Option<TokenRejected>,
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
    pub fn new(player_ids: impl ExactSizeIterator<Item = String>, spectators: usize) -> Self {
        let players = player_ids.len();
        Self {
            players,
            flags: vec![PlayerFlags::default(); players + spectators],
            leavers: Leavers::new(players + spectators),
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
        trace.faults.iter().map(|fault| recovery::cost(trace, &in_flight, fault, self.players)).collect()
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

    /// Counts a connection or a request that a node did not take.
    pub fn turned_away(&mut self, node: &NodeUrl, at: Instant, cause: String, is_unavailable: bool) {
        match () {
            () if self.is_gone(node) => {
                self.expected.add("turned away by a node that was killed or drained".into())
            }
            () if is_unavailable => self.unavailable(at, cause),
            () => self.errors.add(cause),
        }
    }

    pub fn record(&mut self, client: usize, at: Instant, observation: Observation) {
        self.leavers.record(client, at, &observation);
        self.returns.record(client, at, &observation);
        self.audience.record(at, &observation);
        let flags = &mut self.flags[client];
        match observation {
            Observation::Connected => {
                self.sockets += 1;
                self.connected_once += usize::from(!std::mem::replace(&mut flags.connected_once, true));
            }
            Observation::ConnectFailed { node, cause } => {
                let is_unavailable = cause.contains("503 Service");
                self.turned_away(&node, at, format!("cannot connect to {node}: {cause}"), is_unavailable);
            }
            Observation::Disconnected { node, parting } => {
                flags.away_on_purpose |= matches!(parting, Parting::Dropped(_) | Parting::Abandoned(_));
                self.record_parting(&node, &parting);
            }
            Observation::Asked { is_action } => {
                self.acts_sent += usize::from(is_action);
                flags.asked = Some((at, is_action));
            }
            Observation::Acted { id, version } => {
                let arrived = self.matches.received(&id, client, version);
                self.record_arrival(arrived, at);
            }
            Observation::State { id, version, .. } => {
                let returning = std::mem::take(&mut flags.away_on_purpose);
                let arrived = self.matches.received(&id, client, version).filter(|_| !returning);
                self.record_arrival(arrived, at);
            }
            Observation::Refused { code, hinted } => self.record_refusal(client, at, &code, hinted),
            Observation::Seated { id, players, rating_gap, waited } => {
                let is_first = !std::mem::replace(&mut flags.seated_once, true);
                self.seated_once += usize::from(is_first);
                self.seated_again += u64::from(!is_first);
                if let Some(waited) = waited {
                    self.to_be_seated.record_time(waited);
                }
                if self.matches.seated(id, &players, is_first) {
                    self.rating_gap.record(rating_gap.into());
                }
            }
            Observation::Acting { id, version, overdue, lag } => {
                let arrived =
                    self.matches.sent(&id, client, version, at.checked_sub(overdue).unwrap_or(at), at);
                self.measured.lag.record_time(lag);
                self.record_arrival(arrived, at);
            }
            Observation::Unanswered => self.unavailable(at, "a request went unanswered".into()),
            Observation::Finished { id, seat, history, abandoned } => {
                let result = &history.result;
                let forfeit = matches!(result.reason.as_str(), "abandonment" | "idle");
                if forfeit && result.winner != seat && !abandoned {
                    self.forfeits.add(format!("seat {} lost match {id} by {}", seat.index(), result.reason));
                }
                if let Err(disagreement) = self.matches.finished(&id, *history) {
                    self.disagreements.add(disagreement);
                }
            }
            Observation::Violation(violation) => self.violations.add(violation),
            // The token worked before, so the store has lost it.
            Observation::TokenRejected { node, name } if flags.connected_once => {
                self.violations.add(format!("{node} has lost the token of {name}"));
            }
            Observation::TokenRejected { node, name } => {
                self.unknown_token = Some(TokenRejected { node, name })
            }
            Observation::Left => self.left += 1,
            Observation::Presence { .. } | Observation::Spectator(_) => {}
        }
    }

    fn record_parting(&mut self, node: &NodeUrl, parting: &Parting) {
        self.sockets -= 1;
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

    fn record_refusal(&mut self, client: usize, at: Instant, code: &str, hinted: bool) {
        let cause = format!("refused: {code}");
        match code {
            "unavailable" => {
                self.unavailable(at, cause);
                if let (Some(trace), Some((sent, of_action))) = (&mut self.trace, self.flags[client].asked) {
                    trace.refusals.push(Refusal { at: trace.secs(at), took: at - sent, of_action, hinted });
                }
            }
            // These answer a repeated request, or one that raced with the start or the end of a match.
            "match_over" | "stale_version" | "already_playing" => self.expected.add(cause),
            _ => self.errors.add(cause),
        }
    }

    fn record_arrival(&mut self, action: Option<Sent>, at: Instant) {
        let Some(sent @ Sent { due, .. }) = action else { return };
        if let Some(trace) = &mut self.trace {
            trace.add_action(timed(trace, &sent, at));
        }
        for stats in [&mut self.measured, &mut self.recent] {
            stats.actions += 1;
            stats.to_opponent.record_time(at - due);
        }
        if let Some((_, times)) = self.surge.as_mut().filter(|(ended, _)| due <= *ended) {
            times.record_time(at - due);
        }
    }
}

fn timed(trace: &Trace, sent: &Sent, arrived: Instant) -> Timed {
    Timed { due: trace.secs(sent.due), sent: trace.secs(sent.at), arrived: trace.secs(arrived) }
}

#[cfg(test)]
mod tests;
