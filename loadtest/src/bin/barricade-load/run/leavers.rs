//! Follows the countdowns of the players who abandon, to show whether a fault moved them.

use std::time::Instant;

use barricade_load::Parting;

use crate::distribution::Distribution;
use crate::observation::Observation;

#[derive(Clone, Copy, Default)]
struct Absences {
    /// When this player was first told that its opponent is away.
    opponent_left: Option<Instant>,
    /// The end of this player's own absence, by which it should have forfeited.
    away_until: Option<Instant>,
}

#[derive(Default)]
pub struct Leavers {
    players: Vec<Absences>,
    /// As the seat that stayed saw it.
    pub to_forfeit: Distribution,
    /// Leavers who stayed away for the whole time, and came back to a live match.
    pub spared: u64,
}

impl Leavers {
    pub fn new(players: usize) -> Self {
        Self { players: vec![Absences::default(); players], ..Self::default() }
    }

    pub fn record(&mut self, player: usize, at: Instant, observation: &Observation) {
        let Absences { opponent_left, away_until } = &mut self.players[player];
        match observation {
            Observation::Disconnected { parting, .. } => {
                *opponent_left = None;
                if let Parting::Abandoned(away) = parting {
                    *away_until = Some(at + *away);
                }
            }
            Observation::Presence { is_away } => {
                *opponent_left = is_away.then(|| opponent_left.unwrap_or(at));
            }
            Observation::State { is_over, .. } => {
                let stayed_away = away_until.take().is_some_and(|until| until <= at);
                self.spared += u64::from(stayed_away && !is_over);
            }
            Observation::Finished { history, .. } => {
                if let Some(left) = opponent_left.take().filter(|_| history.result.reason == "abandonment") {
                    self.to_forfeit.record_time(at - left);
                }
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use barricade_engine::Seat;
    use barricade_load::Event;
    use serde_json::{Value, from_value, json};

    use super::*;

    fn record(leavers: &mut Leavers, at: Instant, event: Event<'_>) {
        leavers.record(0, at, &Observation::of(event, at).unwrap());
    }

    fn hear(leavers: &mut Leavers, at: Instant, message: Value) {
        record(leavers, at, Event::Heard { text: "", message: &from_value(message).unwrap() });
    }

    fn forfeit() -> Value {
        json!({"winner": 0, "reason": "abandonment", "rating_change": [0, 0], "trophy_change": [0, 0]})
    }

    #[test]
    fn a_countdown_that_starts_again_is_timed_from_the_leaving() {
        let (mut leavers, start) = (Leavers::new(1), Instant::now());
        let at = |secs| start + Duration::from_secs(secs);
        for (secs, left_ms) in [(0, Some(5000)), (1, None), (2, Some(5000)), (6, Some(5000))] {
            let presence = json!({"type": "presence", "match": "m", "seat": 1, "forfeit_in_ms": left_ms});
            hear(&mut leavers, at(secs), presence);
        }
        let result = &from_value(forfeit()).unwrap();
        let end = Event::Finished { id: "m", seat: Seat::First, actions: &[], result, abandoned: false };
        record(&mut leavers, at(11), end);
        assert_eq!(leavers.to_forfeit.at(1.0).map(|ms| (ms / 1000.0).round()), Some(9.0));
    }

    #[test]
    fn a_leaver_is_spared_only_if_its_match_outlasts_its_whole_absence() {
        for (back_secs, result, spared) in [(7, Value::Null, 1), (7, forfeit(), 0), (3, Value::Null, 0)] {
            let (mut leavers, start) = (Leavers::new(1), Instant::now());
            let (node, parting) = (&"http://a".parse().unwrap(), &Parting::Abandoned(Duration::from_secs(7)));
            record(&mut leavers, start, Event::Disconnected { node, parting });
            let player = json!({"id": "p", "rating": 1200});
            let state = json!({"type": "state", "match": "m", "seat": 0, "players": [player, player],
                "actions": [], "result": result});
            hear(&mut leavers, start + Duration::from_secs(back_secs), state);
            assert_eq!(leavers.spared, spared);
        }
    }
}
