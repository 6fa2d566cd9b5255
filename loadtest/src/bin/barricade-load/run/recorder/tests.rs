//! Feeds the recorder scripted events.

use std::time::Duration;

use barricade_engine::{BySeat, Seat};
use barricade_load::{Event, MatchResult, MatchState, Seated, ServerMessage};

use super::*;

impl Recorder {
    fn observe(&mut self, player: usize, at: Instant, event: Event<'_>) {
        self.record(player, at, Observation::of(event, at).unwrap());
    }
}

fn seated() -> Recorder {
    let mut recorder = Recorder::new(["a".to_owned(), "b".to_owned()].into_iter(), 0);
    let players = BySeat([("a", 1200), ("b", 1230)].map(|(id, rating)| Seated { id: id.into(), rating }));
    let state = MatchState { id: "m".into(), seat: None, players, actions: vec![], result: None };
    for player in 0..2 {
        recorder.observe(player, Instant::now(), Event::Seated { state: &state, waited: None });
    }
    recorder
}

fn finish(recorder: &mut Recorder, seat: Seat, action: &str, reason: &str, abandoned: bool) {
    let (rating_change, trophy_change) = Default::default();
    let result = &MatchResult { winner: Seat::First, reason: reason.into(), rating_change, trophy_change };
    let actions = &[action.parse().unwrap()];
    recorder.observe(
        seat.index(),
        Instant::now(),
        Event::Finished { id: "m", seat, actions, result, abandoned },
    );
}

#[test]
fn an_action_is_timed_from_when_it_was_due_until_the_opponent_receives_it() {
    let (mut recorder, intended, ms) = (seated(), Instant::now(), Duration::from_millis);
    recorder.observe(0, intended + ms(40), Event::Acting { id: "m", version: 1, intended, lag: ms(40) });
    let message = &ServerMessage::Acted {
        id: "m".into(),
        version: 1,
        seat: Seat::First,
        action: "e2".parse().unwrap(),
    };
    recorder.observe(0, intended + ms(50), Event::Heard { text: "", message });
    recorder.observe(1, intended + ms(70), Event::Heard { text: "", message });
    let times = recorder.measured.to_opponent.percentiles().unwrap();
    assert_eq!((times.count, times.max.round()), (1, 70.0));
    let gaps = recorder.rating_gap.percentiles().unwrap();
    assert_eq!((gaps.count, gaps.max.round()), (1, 30.0));
}

#[test]
fn an_action_that_seems_to_arrive_before_it_was_sent_is_still_counted_once() {
    let (mut recorder, now, lag) = (seated(), Instant::now(), Duration::ZERO);
    let acted = || Observation::Acted { id: "m".into(), version: 1 };
    recorder.record(1, now, acted());
    recorder.record(0, now, Observation::Acting { id: "m".into(), version: 1, overdue: lag, lag });
    recorder.record(0, now, acted());
    assert_eq!((recorder.measured.actions, recorder.matches.in_flight().count()), (1, 0));
}

#[test]
fn an_action_that_a_surge_held_up_until_its_end_counts_against_it() {
    let (mut recorder, start, ms) = (seated(), Instant::now(), Duration::from_millis);
    recorder.end_surge(start + ms(100));
    for (version, due, heard) in [(1, 50, 250), (2, 300, 310)] {
        recorder.observe(
            0,
            start + ms(due),
            Event::Acting { id: "m", version, intended: start + ms(due), lag: ms(0) },
        );
        let (seat, action) = (Seat::First, "e2".parse().unwrap());
        let message = &ServerMessage::Acted { id: "m".into(), version, seat, action };
        recorder.observe(1, start + ms(heard), Event::Heard { text: "", message });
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
        recorder.observe(index % 2, sent, Event::Acting { id: "m", version, intended, lag: Duration::ZERO });
        let (seat, action) = (Seat::First, "e2".parse().unwrap());
        let message = &ServerMessage::Acted { id: "m".into(), version, seat, action };
        recorder.observe(version % 2, heard, Event::Heard { text: "", message });
    }
    recorder.measured.to_opponent.at(1.0).unwrap().floor()
}

#[test]
fn waiting_for_an_opponent_on_a_later_schedule_is_not_latency_but_a_backlog_is() {
    let apart = [[0, 0, 10], [5000, 5000, 5010], [2000, 5010, 5020], [7000, 7000, 7010], [4000, 7010, 7020]];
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

#[test]
fn a_fault_explains_only_unavailability_in_its_time_and_the_loss_of_its_own_node() {
    let (mut recorder, start) = (seated(), Instant::now());
    recorder.trace = Some(Trace::new(start, Duration::from_secs(10)));
    let refuse = |recorder: &mut Recorder, code: &str, secs| {
        let message = &ServerMessage::Refused { code: code.into(), message: String::new(), id: None };
        recorder.observe(0, Instant::now() + Duration::from_secs(secs), Event::Heard { text: "", message });
        (recorder.expected.total(), recorder.errors.total())
    };
    assert_eq!(refuse(&mut recorder, "unavailable", 0), (0, 1));
    let fault = recorder.trace().begin_fault("kill".into(), start);
    assert_eq!(refuse(&mut recorder, "unavailable", 0), (1, 1));
    assert_eq!(refuse(&mut recorder, "illegal_action", 0), (1, 2));
    recorder.trace().end_fault(fault);
    assert_eq!(refuse(&mut recorder, "unavailable", 11), (1, 3));

    let [killed, other]: [NodeUrl; 2] = ["http://a", "http://b"].map(|url| url.parse().unwrap());
    recorder.trace().remove_node(fault, killed.clone());
    for (node, counts) in [(&killed, (2, 3)), (&other, (2, 4))] {
        recorder.observe(0, start, Event::Connected { node });
        recorder.observe(0, start, Event::Disconnected { node, parting: &Parting::Broken("reset".into()) });
        assert_eq!((recorder.expected.total(), recorder.errors.total()), counts);
    }
    let violation = barricade_load::Violation::LostActions { id: "m".into(), known: 2, kept: 1 };
    recorder.observe(0, start, Event::Violation(&violation));
    assert_eq!(recorder.violations.count, 1);
}
