use proptest::{prelude::*, test_runner::RngSeed};

use super::*;
use crate::{
    model::{Entrant, MatchId, Setup},
    store::codec,
};

const RULES: Rules = Rules { abandon_ms: 90_000, together_ms: 2_000, idle_ms: None, quick_actions: 10_000 };
const PLAYERS: [Option<PlayerId>; 4] = [Some(PlayerId(0)), Some(PlayerId(1)), Some(PlayerId(2)), None];

fn start(rules: Rules) -> MatchState {
    let entrant = |id| Entrant { id: PlayerId(id), rating: 1200, trophies: 10, provisional: true };
    let setup = Setup { ranked: true, started_at: 0, entrants: BySeat([entrant(0), entrant(1)]) };
    let record =
        MatchRecord { id: MatchId(1), setup, actions: vec![], status: Status::Live(Live::new(NodeId(1))) };
    MatchState::new(record, BySeat::default(), rules, 0).unwrap()
}

fn act(state: &mut MatchState, player: usize, version: u64, address: &str, now: Millis) -> Result<(), Code> {
    match state.decide(PLAYERS[player], Command::Act { version, action: address.parse().unwrap() }, now) {
        Ok(step) => state.apply(&step),
        Err(Answer::Refused { refusal, .. }) => return Err(refusal.code),
        Err(other) => panic!("{other:?}"),
    }
    Ok(())
}

fn see(state: &mut MatchState, present: [bool; 2], after_fault: bool, now: Millis) {
    state.apply(&state.observe(BySeat(present), after_fault, now).unwrap());
}

#[test]
fn refusals_come_in_the_order_of_the_protocol() {
    let mut state = start(RULES);
    assert_eq!(act(&mut state, 2, 9, "a5", 0), Err(Code::NotSeated));
    assert_eq!(act(&mut state, 1, 9, "a5", 0), Err(Code::StaleVersion));
    assert_eq!(act(&mut state, 1, 0, "a5", 0), Err(Code::NotYourTurn));
    assert_eq!(act(&mut state, 0, 0, "a5", 0), Err(Code::IllegalAction));
    state.apply(&state.decide(PLAYERS[1], Command::Resign, 0).unwrap());
    assert_eq!(act(&mut state, 2, 9, "a5", 0), Err(Code::NotSeated));
    assert_eq!(act(&mut state, 1, 9, "a5", 0), Err(Code::MatchOver));
    let outcome = state.record.finished().unwrap().outcome;
    assert_eq!((outcome.rating_change.0, outcome.trophy_change.0), ([20, -20], [30, -10]));
}

#[test]
fn with_both_away_the_first_to_leave_forfeits() {
    let mut state = start(RULES);
    see(&mut state, [true, false], false, 0);
    see(&mut state, [false, false], false, 2_001);
    assert_eq!(state.next_forfeit(), Some((90_000, Seat::Second, Reason::Abandonment)));
    see(&mut state, [false, false], true, 50_000);
    assert_eq!(state.next_forfeit(), Some((140_000, Seat::Second, Reason::Abandonment)));
}

#[test]
fn leaving_together_costs_the_seat_to_move_at_its_own_deadline() {
    let mut state = start(RULES);
    see(&mut state, [true, false], false, 0);
    see(&mut state, [false, false], false, 2_000);
    assert_eq!(state.next_forfeit(), Some((92_000, Seat::First, Reason::Abandonment)));
    assert!(state.overdue(91_999).is_none() && state.overdue(92_000).is_some());
}

fn held_for(ms: u64, rules: Rules) -> MatchState {
    let mut state = start(rules);
    see(&mut state, [false, false], false, 0);
    state.apply(&state.decide(None, Command::Hold { ms }, 1_000).unwrap());
    state
}

fn forfeit_at(state: &MatchState) -> Millis {
    state.next_forfeit().unwrap().0
}

#[test]
fn a_hold_outlasts_faults_and_the_idle_limit_and_is_followed_by_a_whole_countdown() {
    let mut state = held_for(900_000, Rules { idle_ms: Some(100_000), ..RULES });
    assert_eq!(forfeit_at(&state), 991_000);
    see(&mut state, [false, false], true, 200_000);
    state.apply(&state.adopt(NodeId(2), 300_000).unwrap());
    assert_eq!(forfeit_at(&state), 991_000);
    state.apply(&state.decide(None, Command::Hold { ms: 0 }, 400_000).unwrap());
    assert_eq!(forfeit_at(&state), 490_000);
}

#[test]
fn a_seat_that_returns_starts_the_others_countdown() {
    let mut state = held_for(900_000, RULES);
    see(&mut state, [true, false], false, 200_000);
    assert_eq!(state.next_forfeit(), Some((290_000, Seat::Second, Reason::Abandonment)));
}

#[test]
fn a_prompt_handover_keeps_countdowns_and_a_late_one_restarts_them() {
    let mut state = start(Rules { idle_ms: Some(300_000), ..RULES });
    see(&mut state, [true, false], false, 1_000);
    state.apply(&state.hand_over(NodeId(2), 10_000).unwrap());
    for (now, forfeit_at, turn_since) in [(10_050, 91_000, 0), (20_000, 110_000, 20_000)] {
        let mut heir = MatchState::new(state.record.clone(), BySeat::default(), state.rules, now).unwrap();
        heir.apply(&heir.adopt(NodeId(2), now).unwrap());
        assert_eq!((heir.next_deadline(), heir.turn_since), (Some(forfeit_at), turn_since));
        assert_eq!(heir.snapshot(now).view.idle_forfeit_in_ms, None);
    }
}

#[test]
fn only_the_last_idle_minute_shows_and_an_action_clears_it() {
    let mut state = start(Rules { idle_ms: Some(100_000), ..RULES });
    assert_eq!(state.next_deadline(), Some(40_000));
    see(&mut state, [true, true], false, 40_000);
    assert_eq!(state.snapshot(40_000).view.idle_forfeit_in_ms, Some(60_000));
    assert_eq!(state.next_forfeit(), Some((100_000, Seat::First, Reason::Idle)));
    act(&mut state, 0, 0, "e2", 50_000).unwrap();
    assert_eq!((state.snapshot(50_000).view.idle_forfeit_in_ms, state.next_deadline()), (None, Some(90_000)));
}

#[test]
fn an_overlong_match_takes_one_action_a_second() {
    let mut state = start(Rules { quick_actions: 1, ..RULES });
    act(&mut state, 0, 0, "e2", 0).unwrap();
    assert_eq!(act(&mut state, 1, 1, "e8", 999), Err(Code::RateLimited));
    act(&mut state, 1, 1, "e8", 1_000).unwrap();
}

#[derive(Clone, Debug)]
enum Happening {
    /// Who, how stale, and any address at all.
    Wild(usize, u64, u8),
    Legal(prop::sample::Index),
    Advance,
    Resign(usize),
    Presence([bool; 2], bool),
    Adoption,
    Wait(u64),
}

fn happening() -> impl Strategy<Value = Happening> {
    prop_oneof![
        60 => (0..4usize, 0..3u64, 0..209u8).prop_map(|(who, stale, byte)| Happening::Wild(who, stale, byte)),
        40 => any::<prop::sample::Index>().prop_map(Happening::Legal),
        60 => Just(Happening::Advance),
        1 => (0..4usize).prop_map(Happening::Resign),
        20 => any::<([bool; 2], bool)>().prop_map(|(present, fault)| Happening::Presence(present, fault)),
        4 => Just(Happening::Adoption),
        20 => (0..40_000u64).prop_map(Happening::Wait),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_commands_leave_one_legal_history_and_no_early_forfeit(story in prop::collection::vec(happening(), 0..250)) {
        let (mut state, mut now) = (start(RULES), 0);
        // Since when each seat has been away with no fault of ours.
        let mut away_since = BySeat([None::<Millis>; 2]);
        for happening in story {
            let (before, turn, version) = (state.record.clone(), state.position.turn(), state.record.version());
            let by_mover = |action| state.decide(PLAYERS[turn.index()], Command::Act { version, action }, now).ok();
            let legal = state.position.legal_actions();
            let step = match happening {
                Happening::Wild(who, stale, byte) => {
                    let action = Action::from_byte(byte).unwrap();
                    let command = Command::Act { version: version + stale, action };
                    let step = state.decide(PLAYERS[who], command, now).ok();
                    let allowed = before.live().is_some() && who == turn.index() && stale == 0 && legal.contains(&action);
                    prop_assert_eq!(step.is_some(), allowed);
                    step
                }
                Happening::Legal(_) | Happening::Advance if legal.is_empty() => None,
                Happening::Legal(index) => by_mover(*index.get(&legal)),
                Happening::Advance => {
                    by_mover(*legal.iter().min_by_key(|&&a| state.position.play_unchecked(a).distance(turn)).unwrap())
                }
                Happening::Resign(who) => state.decide(PLAYERS[who], Command::Resign, now).ok(),
                Happening::Presence(present, fault) => {
                    away_since = BySeat::from_fn(|seat| {
                        (!present[seat.index()]).then(|| away_since[seat].filter(|_| !fault).unwrap_or(now))
                    });
                    state.observe(BySeat(present), fault, now)
                }
                Happening::Adoption => {
                    away_since = away_since.map(|since| since.map(|_| now));
                    state.adopt(NodeId(2), now)
                }
                Happening::Wait(ms) => {
                    now += ms;
                    let step = state.overdue(now);
                    if let Some(Step { status: Status::Finished(finished), .. }) = step {
                        let since = away_since[finished.outcome.winner.other()];
                        prop_assert!(since.is_some_and(|since| now >= since + RULES.abandon_ms));
                    }
                    let long_gone = |since: &Option<Millis>| since.is_some_and(|at| now >= at + RULES.abandon_ms + RULES.together_ms);
                    prop_assert!(step.is_some() || before.live().is_none() || !away_since.iter().any(long_gone));
                    step
                }
            };
            prop_assert!(step.is_none() || before.live().is_some(), "a finished match changed");
            if let Some(step) = step {
                state.apply(&step);
            }
            prop_assert!(state.record.actions.starts_with(&before.actions));
            prop_assert_eq!(state.record.position(), Ok(state.position));
            let by_goal = state.record.finished().map(|f| f.outcome).filter(|o| o.reason == Reason::Goal);
            prop_assert_eq!(by_goal.map(|outcome| outcome.winner), state.position.winner());
        }
        let stored = codec::decode_match(MatchId(1), &codec::encode_match(&state.record));
        // That is stored beside the log.
        if let Status::Finished(finished) = &mut state.record.status {
            finished.outcome.uncounted = None;
        }
        prop_assert_eq!(stored.ok(), Some(state.record));
    }
}

#[test]
fn the_largest_stored_numbers_do_not_overflow() {
    let mut state = start(RULES);
    let away = BySeat([Some(Away { since: Millis::MAX, deadline: Millis::MAX }); 2]);
    state.record.status = Status::Live(Live { epoch: u32::MAX, away, ..Live::new(NodeId(1)) });
    assert_eq!(state.next_forfeit(), Some((Millis::MAX, Seat::First, Reason::Abandonment)));
    assert_eq!((state.hand_over(NodeId(2), 0), state.adopt(NodeId(2), 0)), (None, None));
}
