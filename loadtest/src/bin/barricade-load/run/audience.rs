//! Follows the matches that spectators watch, to time what they see and to compare it with what the seats saw.

use std::collections::HashMap;
use std::time::Instant;

use crate::distribution::Distribution;
use crate::observation::{History, Observation, Sighting};
use crate::report::{Failures, Spectators};

#[derive(Default)]
struct Watched {
    /// Those whose view of the end is yet to be compared.
    spectators: usize,
    /// The latest action's version, and when it was due.
    latest: Option<(usize, Instant)>,
    by_seat: Option<History>,
    by_spectators: Vec<History>,
}

#[derive(Default)]
pub struct Audience {
    watched: HashMap<String, Watched>,
    followed: u64,
    compared: u64,
    actions_seen: u64,
    to_spectator: Distribution,
    wrong: Failures,
}

impl Audience {
    pub fn record(&mut self, at: Instant, observation: &Observation) {
        match observation {
            Observation::Spectator(sighting) => self.record_sighting(at, sighting),
            Observation::Acting { id, version, overdue, .. } => {
                if let Some(watched) = self.watched.get_mut(id) {
                    watched.latest = at.checked_sub(*overdue).map(|due| (*version, due));
                }
            }
            Observation::Finished { id, history, .. } => {
                self.compare(id, |watched| watched.by_seat = Some(History::clone(history)));
            }
            _ => {}
        }
    }

    fn record_sighting(&mut self, at: Instant, sighting: &Sighting) {
        match sighting {
            Sighting::Chose { id } => {
                self.followed += 1;
                self.watched.entry(id.clone()).or_default().spectators += 1;
            }
            Sighting::Action { id, version } => {
                self.actions_seen += 1;
                let latest = self.watched.get(id).and_then(|watched| watched.latest);
                if let Some((_, due)) = latest.filter(|(latest, _)| latest == version) {
                    self.to_spectator.record_time(at - due);
                }
            }
            Sighting::End { id, history } => {
                self.compare(id, |watched| watched.by_spectators.push(History::clone(history)));
            }
            Sighting::Violation(violation) => self.wrong.add(violation.clone()),
        }
    }

    /// A seat or a spectator may be the first to see the end.
    fn compare(&mut self, id: &str, add_view: impl FnOnce(&mut Watched)) {
        let Some(watched) = self.watched.get_mut(id) else { return };
        add_view(watched);
        let Some(by_seat) = &watched.by_seat else { return };
        for seen in watched.by_spectators.drain(..) {
            watched.spectators -= 1;
            self.compared += 1;
            if seen != *by_seat {
                self.wrong.add(format!("match {id}: a seat saw {by_seat}, and a spectator {seen}"));
            }
        }
        if watched.spectators == 0 {
            self.watched.remove(id);
        }
    }

    pub fn figures(&self, sockets: usize) -> Spectators {
        Spectators {
            sockets,
            matches_followed: self.followed,
            matches_compared: self.compared,
            actions_seen: self.actions_seen,
            action_to_spectator_ms: self.to_spectator.percentiles(),
            wrong: self.wrong.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use barricade_engine::Seat;
    use serde_json::{from_value, json};

    use super::*;

    fn history(action: &str) -> Box<History> {
        let result = json!({"winner": 0, "reason": "goal", "rating_change": [0, 0], "trophy_change": [0, 0]});
        from_value(json!({"actions": [action], "result": result})).unwrap()
    }

    #[test]
    fn a_spectator_who_saw_another_match_is_caught_before_or_after_the_seats_end() {
        let (mut audience, id) = (Audience::default(), || "m".to_owned());
        let end = |action| Observation::Spectator(Sighting::End { id: id(), history: history(action) });
        let chosen = (0..4).map(|_| Observation::Spectator(Sighting::Chose { id: id() }));
        let seat =
            Observation::Finished { id: id(), seat: Seat::First, history: history("e2"), abandoned: false };
        for observation in chosen.chain([end("d1"), seat, end("e2"), end("f1")]) {
            audience.record(Instant::now(), &observation);
        }
        let figures = audience.figures(4);
        assert_eq!((figures.matches_followed, figures.matches_compared, figures.wrong.count), (4, 3, 2));
    }
}
