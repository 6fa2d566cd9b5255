//! Drives `PlayerState` with scripted messages, in simulated time.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::state::{Command, PlayerState};
use crate::{ClientMessage, Event, Habits, Pace, Parting, Phase, Plan, Violation};

struct Script {
    player: PlayerState,
    now: Instant,
    seat: usize,
    violations: Vec<Violation>,
    intended: Vec<Instant>,
}

impl Script {
    fn new(plan: Plan) -> Self {
        let mut script = Self {
            player: PlayerState::new(plan),
            now: Instant::now(),
            seat: 0,
            violations: vec![],
            intended: vec![],
        };
        script.player.set_phase(Phase::Play, script.now);
        script.hello(None);
        script
    }

    fn seated(plan: Plan) -> Self {
        let mut script = Self::new(plan);
        script.state(&[], Value::Null);
        script
    }

    fn receive(&mut self, message: Value) {
        self.player.handle_message(&serde_json::from_value(message).unwrap(), self.now, &mut |event| {
            if let Event::Violation(violation) = event {
                self.violations.push(violation.clone());
            }
        });
    }

    fn hello(&mut self, id: Option<&str>) {
        self.player.disconnected();
        self.receive(json!({"type": "hello", "match": id, "queued": false}));
    }

    fn state(&mut self, actions: &[&str], result: Value) {
        let player = json!({"id": "p", "rating": 1200});
        self.receive(json!({"type": "state", "match": "m", "seat": self.seat, "players": [player, player],
            "actions": actions, "result": result}));
    }

    fn acted(&mut self, version: usize, action: &str) {
        self.receive(json!({"type": "acted", "match": "m", "version": version, "seat": 0, "action": action}));
    }

    /// Refuses the request in flight, and returns the pause before the next.
    fn refuse(&mut self, retry_in: Duration) -> Duration {
        self.receive(json!({"type": "refused", "code": "unavailable", "message": ""}));
        self.player.hold_off(self.now, retry_in);
        self.player.due.unwrap() - self.now
    }

    fn next(&mut self) -> Command {
        self.now = self.now.max(self.player.due.expect("the player has something to do"));
        let command = self.player.on_timer(self.now, &mut |event| {
            if let Event::Acting { intended, .. } = event {
                self.intended.push(intended);
            }
        });
        command.unwrap()
    }
}

fn sync() -> Command {
    Command::Send(ClientMessage::Sync { id: "m".into() })
}

#[test]
fn the_same_act_is_sent_until_it_is_stored() {
    let mut script = Script::seated(Plan::default());
    let act = script.next();
    assert!(matches!(act, Command::Send(ClientMessage::Act { version: 0, .. })));
    assert_eq!(script.next(), act, "unanswered");
    script.receive(json!({"type": "refused", "code": "unavailable", "message": "", "match": "m"}));
    assert!(script.player.due.unwrap() < script.now + Duration::from_secs(1));
    assert_eq!(script.next(), act, "unavailable");
    script.hello(Some("m"));
    script.state(&[], Value::Null);
    assert_eq!(script.next(), act, "reconnected");
    script.acted(1, "e2");
    assert_eq!((script.player.due, script.intended.len()), (None, 1));
}

#[test]
fn refused_players_back_off_out_of_step_and_start_afresh_after_progress() {
    let refuse = |script: &mut Script| {
        script.next();
        script.receive(json!({"type": "refused", "code": "unavailable", "message": "", "match": "m"}));
        (script.player.due.unwrap() - script.now).as_millis()
    };
    let mut first_pauses = BTreeSet::new();
    for seed in 0..100 {
        let mut script = Script::seated(Plan { seed, ..Plan::default() });
        let [first, later @ ..] = [(); 10].map(|()| refuse(&mut script));
        assert!((100..=200).contains(&first), "{first}");
        assert!(later.iter().all(|ms| (200..=400).contains(ms)), "{later:?}");
        first_pauses.insert(first);
        script.acted(1, "e2");
        script.acted(2, "e8");
        assert!((100..=200).contains(&refuse(&mut script)));
    }
    assert!(first_pauses.len() > 30, "{first_pauses:?}");
}

#[test]
fn a_player_who_is_still_seated_soon_queues_again() {
    let mut script = Script::new(Plan::default());
    assert_eq!(script.next(), Command::Send(ClientMessage::Queue));
    script.receive(json!({"type": "refused", "code": "already_playing", "message": "", "match": "last"}));
    assert!(script.player.due.unwrap() < script.now + Duration::from_secs(1));
    assert_eq!(script.next(), Command::Send(ClientMessage::Queue));
}

#[test]
fn a_searching_player_queues_again_when_hello_says_it_is_not_queued() {
    let mut script = Script::new(Plan::default());
    assert_eq!(script.next(), Command::Send(ClientMessage::Queue));
    script.receive(json!({"type": "queued"}));
    assert_eq!(script.player.due, None);
    script.hello(None);
    assert_eq!(script.next(), Command::Send(ClientMessage::Queue));
}

#[test]
fn an_abandoning_player_returns_to_learn_the_result() {
    let habits = Habits { abandon: 1.0, ..Habits::default() };
    let mut script = Script::seated(Plan { habits, matches: Some(1), ..Plan::default() });
    let actions = ["e2", "e8", "e1", "e9"].repeat(4);
    script.state(&actions, Value::Null);
    assert!(matches!(script.next(), Command::Leave(Parting::Abandoned(_))));
    script.hello(None);
    assert_eq!(script.next(), sync());
    let result =
        json!({"winner": 1, "reason": "abandonment", "rating_change": [-20, 20], "trophy_change": [0, 30]});
    script.state(&actions, result);
    assert_eq!(script.next(), Command::Leave(Parting::Done));
    assert_eq!(script.violations, []);
}

#[test]
fn a_gap_a_lost_action_and_an_illegal_action_are_violations() {
    let mut script = Script::seated(Plan::default());
    script.acted(2, "e8");
    assert_eq!(script.next(), sync());
    script.state(&["e2", "e8"], Value::Null);
    script.state(&["e2"], Value::Null);
    script.acted(2, "a1");
    assert!(matches!(
        script.violations[..],
        [
            Violation::OutOfOrder { known: 0, heard: 2, .. },
            Violation::LostActions { known: 2, kept: 1, .. },
            Violation::IllegalAction { .. }
        ]
    ));
}

#[test]
fn a_stalled_server_does_not_move_the_intended_time() {
    let period = Duration::from_millis(100);
    let mut script =
        Script::seated(Plan { pace: Pace::Beat { period, epoch: Instant::now() }, ..Plan::default() });
    script.next();
    script.now += Duration::from_secs(3);
    script.acted(1, "e2");
    script.acted(2, "e8");
    assert_eq!(script.player.due, Some(script.now));
    script.next();
    assert_eq!(script.intended[1] - script.intended[0], 2 * period);
}

#[test]
fn a_reconnection_does_not_move_the_intended_time() {
    let pace = Pace::Beat { period: Duration::from_secs(3), epoch: Instant::now() };
    let mut script = Script::seated(Plan { pace, ..Plan::default() });
    let due = script.player.due.unwrap();
    script.hello(Some("m"));
    script.state(&[], Value::Null);
    script.next();
    assert_eq!(script.intended, [due]);
}

#[test]
fn both_seats_keep_one_schedule_when_the_first_action_is_held_up() {
    let period = Duration::from_secs(1);
    let plan = Plan { pace: Pace::Beat { period, epoch: Instant::now() }, ..Plan::default() };
    let (mut first, mut second) = (Script::new(plan.clone()), Script::new(plan));
    (second.now, second.seat) = (first.now, 1);
    first.state(&[], Value::Null);
    second.state(&[], Value::Null);
    first.next();
    second.now += 5 * period;
    second.acted(1, "e2");
    second.next();
    assert_eq!(second.intended[0], first.intended[0] + period);
}

#[test]
fn a_player_seated_while_leaving_resigns() {
    let mut script = Script::new(Plan::default());
    script.next();
    script.player.set_phase(Phase::Resign, script.now);
    assert_eq!(script.next(), Command::Send(ClientMessage::Unqueue));
    script.state(&[], Value::Null);
    assert_eq!(script.next(), Command::Send(ClientMessage::Resign { id: "m".into() }));
}

#[test]
fn a_retry_waits_for_retry_in_ms_with_jitter_even_across_a_reconnection() {
    let hint = Duration::from_millis(500);
    let mut pauses = BTreeSet::new();
    for seed in 0..100 {
        let mut script = Script::seated(Plan { seed, ..Plan::default() });
        let act = script.next();
        for _ in 0..5 {
            let pause = script.refuse(hint);
            assert!(hint < pause && pause < Duration::from_secs(1), "{pause:?}");
            pauses.insert(pause.as_millis());
            assert_eq!(script.next(), act);
        }
        let pause = script.refuse(hint);
        script.hello(Some("m"));
        script.state(&[], Value::Null);
        assert_eq!(script.player.on_timer(script.now, &mut |_| {}), None);
        assert_eq!(script.player.due, Some(script.now + pause));
    }
    assert!(pauses.len() > 100, "{pauses:?}");
}

#[test]
fn an_action_that_was_stored_despite_its_refusal_ends_the_wait() {
    let mut script = Script::seated(Plan::default());
    script.next();
    script.refuse(Duration::from_secs(60));
    script.acted(1, "e2");
    script.acted(2, "e8");
    assert!(matches!(script.next(), Command::Send(ClientMessage::Act { version: 2, .. })));
}

#[test]
fn a_refused_queue_is_sent_again_ever_later() {
    let (mut script, hint) = (Script::new(Plan::default()), Duration::from_millis(500));
    for least in [100, 200, 400, 800, 800] {
        assert_eq!(script.next(), Command::Send(ClientMessage::Queue));
        let backoff = (script.refuse(hint) - hint).as_millis();
        assert!((least - 1..=2 * least).contains(&backoff), "{backoff}");
    }
}

#[test]
fn unanswered_players_resend_out_of_step() {
    let timeout = |seed| {
        let mut script = Script::seated(Plan { seed, ..Plan::default() });
        script.next();
        script.player.due.unwrap() - script.now
    };
    let timeouts: BTreeSet<_> = (0..100).map(timeout).collect();
    assert!(timeouts.len() > 90 && timeouts.iter().all(|&timeout| timeout >= Plan::default().patience));
}

#[test]
fn a_new_pace_applies_to_the_turn_in_hand_and_forgets_the_backlog() {
    let beat = |ms| Pace::Beat { period: Duration::from_millis(ms), epoch: Instant::now() };
    let mut script = Script::seated(Plan { pace: beat(3_600_000), ..Plan::default() });
    script.now += Duration::from_secs(1);
    let changed = script.now;
    script.player.set_pace(beat(10), changed);
    script.next();
    assert!(script.intended[0] <= changed + Duration::from_millis(10));
    script.now += Duration::from_secs(3);
    script.player.set_pace(beat(100), script.now);
    script.acted(1, "e2");
    script.acted(2, "e8");
    assert!(script.player.due.unwrap() > script.now);
}

#[test]
fn a_player_who_is_cooling_down_does_not_hold_up_the_end_of_a_run() {
    let mut script = Script::new(Plan::default());
    assert_eq!(script.next(), Command::Send(ClientMessage::Queue));
    script.receive(json!({"type": "refused", "code": "cooling_down", "message": "Closed."}));
    script.player.hold_off(script.now, Duration::from_secs(300));
    script.player.set_phase(Phase::Finish, script.now);
    assert!(script.player.done());
}
