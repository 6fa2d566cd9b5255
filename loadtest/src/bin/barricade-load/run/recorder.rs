//! Turns the players' events into the figures of a run.

use std::time::Instant;

use barricade_engine::Seat;
use barricade_load::{Event, Parting, ServerMessage};

use super::match_tracker::{History, MatchTracker, Sent};
use crate::distribution::Distribution;
use crate::report::{Causes, Failures};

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
}

#[derive(Default)]
pub struct Recorder {
    flags: Vec<PlayerFlags>,
    pub matches: MatchTracker,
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
}

impl Recorder {
    pub fn new(player_ids: impl ExactSizeIterator<Item = String>) -> Self {
        Self {
            flags: vec![PlayerFlags::default(); player_ids.len()],
            matches: MatchTracker::new(player_ids),
            ..Self::default()
        }
    }

    pub fn end_surge(&mut self, at: Instant) {
        self.surge = Some((at, self.measured.to_opponent.clone()));
    }

    pub fn has_connected(&self, player: usize) -> bool {
        self.flags[player].connected_once
    }

    pub fn record(&mut self, player: usize, at: Instant, event: Event<'_>) {
        let flags = &mut self.flags[player];
        match event {
            Event::Connected { .. } => {
                self.sockets += 1;
                self.connected_once += usize::from(!std::mem::replace(&mut flags.connected_once, true));
            }
            Event::ConnectFailed { node, cause } => {
                self.errors.add(format!("cannot connect to {node}: {cause}"))
            }
            Event::Disconnected { node, parting } => {
                self.sockets -= 1;
                flags.away_on_purpose |= matches!(parting, Parting::Dropped(_) | Parting::Abandoned(_));
                match parting {
                    Parting::Done => {}
                    Parting::Dropped(_) => self.expected.add("dropped on purpose".into()),
                    Parting::Abandoned(_) => self.expected.add("abandoned on purpose".into()),
                    Parting::Closed(RESTART) => self.expected.add("sent away by a restarting node".into()),
                    _ => self.errors.add(format!("lost a socket to {node}: {parting}")),
                }
            }
            Event::Sent { .. } => {}
            Event::Heard { message, .. } => self.record_message(player, at, message),
            Event::Seated { state, waited } => {
                self.seated_once += usize::from(!std::mem::replace(&mut flags.seated_once, true));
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
            Event::Unanswered => self.errors.add("a request went unanswered".into()),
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

    fn record_message(&mut self, player: usize, at: Instant, message: &ServerMessage) {
        let arrived = match message {
            ServerMessage::Acted { id, version, .. } => self.matches.received(id, player, *version),
            ServerMessage::State(state) => {
                let returning = std::mem::take(&mut self.flags[player].away_on_purpose);
                self.matches.received(&state.id, player, state.actions.len()).filter(|_| !returning)
            }
            ServerMessage::Refused { code, .. } => {
                // These answer a repeated request, or one that raced with the start or the end of a match.
                let raced = matches!(code.as_str(), "match_over" | "stale_version" | "already_playing");
                (if raced { &mut self.expected } else { &mut self.errors }).add(format!("refused: {code}"));
                None
            }
            _ => None,
        };
        if let Some(Sent { due: intended, .. }) = arrived {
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

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use barricade_engine::BySeat;
    use barricade_load::{MatchResult, MatchState, Seated};

    use super::*;

    fn seated() -> Recorder {
        let mut recorder = Recorder::new(["a".to_owned(), "b".to_owned()].into_iter());
        let players = BySeat([("a", 1200), ("b", 1230)].map(|(id, rating)| Seated { id: id.into(), rating }));
        let state = MatchState { id: "m".into(), seat: None, players, actions: vec![], result: None };
        for player in 0..2 {
            recorder.record(player, Instant::now(), Event::Seated { state: &state, waited: None });
        }
        recorder
    }

    fn finish(recorder: &mut Recorder, seat: Seat, action: &str, reason: &str, abandoned: bool) {
        let (rating_change, trophy_change) = Default::default();
        let result =
            &MatchResult { winner: Seat::First, reason: reason.into(), rating_change, trophy_change };
        let actions = &[action.parse().unwrap()];
        recorder.record(
            seat.index(),
            Instant::now(),
            Event::Finished { id: "m", seat, actions, result, abandoned },
        );
    }

    #[test]
    fn an_action_is_timed_from_when_it_was_due_until_the_opponent_receives_it() {
        let (mut recorder, intended, ms) = (seated(), Instant::now(), Duration::from_millis);
        recorder.record(0, intended + ms(40), Event::Acting { id: "m", version: 1, intended, lag: ms(40) });
        let message = &ServerMessage::Acted {
            id: "m".into(),
            version: 1,
            seat: Seat::First,
            action: "e2".parse().unwrap(),
        };
        recorder.record(0, intended + ms(50), Event::Heard { text: "", message });
        recorder.record(1, intended + ms(70), Event::Heard { text: "", message });
        let times = recorder.measured.to_opponent.percentiles().unwrap();
        assert_eq!((times.count, times.max.round()), (1, 70.0));
        let gaps = recorder.rating_gap.percentiles().unwrap();
        assert_eq!((gaps.count, gaps.max.round()), (1, 30.0));
    }

    #[test]
    fn an_action_that_a_surge_held_up_until_its_end_counts_against_it() {
        let (mut recorder, start, ms) = (seated(), Instant::now(), Duration::from_millis);
        recorder.end_surge(start + ms(100));
        for (version, due, heard) in [(1, 50, 250), (2, 300, 310)] {
            recorder.record(
                0,
                start + ms(due),
                Event::Acting { id: "m", version, intended: start + ms(due), lag: ms(0) },
            );
            let (seat, action) = (Seat::First, "e2".parse().unwrap());
            let message = &ServerMessage::Acted { id: "m".into(), version, seat, action };
            recorder.record(1, start + ms(heard), Event::Heard { text: "", message });
        }
        let times = recorder.surge.unwrap().1.percentiles().unwrap();
        assert_eq!((times.count, times.max.round()), (1, 200.0));
    }

    /// The longest time among actions that were each due, sent and heard at these milliseconds, a second apart.
    fn longest_on_a_schedule(actions: &[[u64; 3]]) -> f64 {
        let (mut recorder, start) = (seated(), Instant::now());
        recorder.matches.set_period(Duration::from_secs(1));
        for (index, times) in actions.iter().enumerate() {
            let [intended, sent, heard] = times.map(|ms| start + Duration::from_millis(ms));
            let version = index + 1;
            recorder.record(
                index % 2,
                sent,
                Event::Acting { id: "m", version, intended, lag: Duration::ZERO },
            );
            let (seat, action) = (Seat::First, "e2".parse().unwrap());
            let message = &ServerMessage::Acted { id: "m".into(), version, seat, action };
            recorder.record(version % 2, heard, Event::Heard { text: "", message });
        }
        recorder.measured.to_opponent.at(1.0).unwrap().floor()
    }

    #[test]
    fn waiting_for_an_opponent_on_a_later_schedule_is_not_latency_but_a_backlog_is() {
        let apart =
            [[0, 0, 10], [5000, 5000, 5010], [2000, 5010, 5020], [7000, 7000, 7010], [4000, 7010, 7020]];
        assert_eq!(longest_on_a_schedule(&apart), 10.0);
        let behind = [[0, 0, 1100], [1000, 1100, 2200], [2000, 2200, 3300]];
        assert_eq!(longest_on_a_schedule(&behind), 1300.0);
    }

    #[test]
    fn seats_that_saw_different_matches_are_caught() {
        for (second, disagreements) in [("e2", 0), ("d1", 1)] {
            let mut recorder = seated();
            finish(&mut recorder, Seat::First, "e2", "resignation", false);
            assert_eq!(recorder.matches.open(), 1);
            finish(&mut recorder, Seat::Second, second, "resignation", false);
            assert_eq!((recorder.disagreements.count, recorder.matches.open()), (disagreements, 0));
        }
    }

    #[test]
    fn a_forfeit_counts_unless_the_loser_walked_away() {
        for (abandoned, forfeits) in [(true, 0), (false, 1)] {
            let mut recorder = seated();
            finish(&mut recorder, Seat::First, "e2", "abandonment", false);
            finish(&mut recorder, Seat::Second, "e2", "abandonment", abandoned);
            assert_eq!(recorder.forfeits.count, forfeits);
        }
    }
}
