//! The rules, against reference answers from another engine and against each other.

use barricade_engine::{Action, Barricade, Illegal, Orientation, Position, Seat};
use serde_json::Value;

fn after(actions: &str) -> Position {
    actions.split_whitespace().fold(Position::default(), |position, word| {
        position.play(word.parse().unwrap()).unwrap_or_else(|rule| panic!("{word}: {rule}"))
    })
}

fn words(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect()
}

fn every_action() -> impl Iterator<Item = Action> {
    (0..=u8::MAX).filter_map(Action::from_byte)
}

#[test]
fn perft_matches_the_reference() {
    let cases: Vec<Value> = serde_json::from_str(include_str!("data/perft.json")).unwrap();
    assert_eq!(cases.len(), 21);
    for case in cases {
        let position = after(&words(&case["moves"]).join(" "));
        for (count, depth) in case["perft"].as_array().unwrap().iter().zip(1..) {
            assert_eq!(Some(position.perft(depth)), count.as_u64(), "{} at depth {depth}", case["name"]);
        }
    }
}

#[test]
fn generator_validator_and_routes_agree_with_the_reference_games() {
    let games: Vec<Value> =
        include_str!("data/games.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(games.len(), 80);
    for game in games {
        let mut position = Position::default();
        for (played, legal) in words(&game["moves"]).into_iter().zip(game["legal"].as_array().unwrap()) {
            let bits = u128::from_str_radix(legal["walls"].as_str().unwrap(), 16).unwrap();
            let barricades = (0..128).filter(|bit| bits >> bit & 1 == 1).map(|bit: u8| {
                let orientation = if bit < 64 { Orientation::Horizontal } else { Orientation::Vertical };
                Barricade::new(bit % 8, bit / 8 % 8, orientation).unwrap().to_string()
            });
            let mut expected: Vec<String> =
                words(&legal["pawn"]).into_iter().map(String::from).chain(barricades).collect();
            expected.sort();

            let generated = position.legal_actions();
            assert_eq!(generated.iter().map(Action::to_string).collect::<Vec<_>>(), expected);
            for action in every_action() {
                assert_eq!(position.check(action).is_ok(), generated.contains(&action), "{action}");
            }
            for (seat, goal) in [(Seat::First, 8), (Seat::Second, 0)] {
                let route = position.route(seat);
                assert_eq!(route.len(), usize::from(position.distance(seat)));
                assert_eq!(route.last().unwrap().rank(), goal);
            }
            position = position.play(played.parse().unwrap()).unwrap();
        }
        assert_eq!(position.winner().map(|seat| seat.index() as u64), game["winner"].as_u64());
    }
}

#[test]
fn each_refusal_names_its_rule() {
    let facing = "e2 e8 e3 e7 e4 e6 e5";
    let spent = "a2h e8 c2h e7 e2h e8 g2h e7 b4h e8 d4h e7 f4h e8 h4h e7 a6h e8 c6h e7";
    for (actions, action, rule) in [
        ("", "e1", Illegal::NoPass),
        ("", "e3", Illegal::TooFar),
        ("", "d2", Illegal::TooFar),
        ("e1h e8", "e2", Illegal::Blocked),
        (facing, "e5", Illegal::Occupied),
        (facing, "d5", Illegal::StraightJumpOpen),
        (&format!("{facing} e6h"), "e7", Illegal::Blocked),
        (&format!("{facing} e6h d6v a1h"), "d6", Illegal::Blocked),
        ("e3h", "e3h", Illegal::Overlaps),
        ("e3h", "f3h", Illegal::Overlaps),
        ("e3v", "e2v", Illegal::Overlaps),
        ("e3h", "e3v", Illegal::Crosses),
        ("d1v e1v", "d2h", Illegal::CutsRoute(Seat::First)),
        ("d8v e8v", "d7h", Illegal::CutsRoute(Seat::Second)),
        (spent, "a8h", Illegal::NoBarricadesLeft),
        ("e2 d9 e3 c9 e4 b9 e5 a9 e6 a8 e7 a7 e8 a6 e9", "a5", Illegal::GameOver),
    ] {
        assert_eq!(after(actions).check(action.parse().unwrap()), Err(rule), "{action} after {actions}");
    }
}

#[test]
fn a_route_goes_round_a_barricade() {
    let route = after("e1h").route(Seat::First);
    assert_eq!(format!("{route:?}"), "[d1, d2, d3, d4, d5, d6, d7, d8, d9]");
}

#[test]
fn stored_bytes_never_change() {
    for (address, byte) in
        [("a1", 0), ("e2", 13), ("i9", 80), ("a1h", 81), ("b1h", 82), ("a1v", 145), ("h8v", 208)]
    {
        assert_eq!(address.parse::<Action>().unwrap().to_byte(), byte);
    }
    assert_eq!(every_action().count(), Action::COUNT);
}

#[test]
fn every_action_survives_its_address_and_its_byte() {
    for action in every_action() {
        assert_eq!(action.to_string().to_uppercase().parse(), Ok(action));
        assert_eq!(Action::from_byte(action.to_byte()), Some(action));
    }
}

#[test]
fn text_that_is_no_address_is_refused() {
    for text in ["", "e", "e0", "j1", "e10", "i1h", "a9v", "e3x", "e 3", "é3", "e3hh", "3e"] {
        assert!(text.parse::<Action>().is_err(), "{text}");
    }
}

#[cfg(feature = "serde")]
#[test]
fn json_holds_addresses_and_seat_numbers() {
    use barricade_engine::BySeat;

    let value = (Seat::Second, BySeat(["e2", "e3h"].map(|word| word.parse::<Action>().unwrap())));
    let json = r#"[1,["e2","e3h"]]"#;
    assert_eq!(serde_json::to_string(&value).unwrap(), json);
    assert_eq!(serde_json::from_str::<(Seat, BySeat<Action>)>(json).unwrap(), value);
    assert!(serde_json::from_str::<Seat>("2").is_err());
}

/// The page and other programs compare these, so renaming a variant must not change them.
#[test]
fn the_codes_of_the_rules_are_stable() {
    for (rule, code) in [
        (Illegal::GameOver, "game_over"),
        (Illegal::NoPass, "no_pass"),
        (Illegal::Occupied, "occupied"),
        (Illegal::TooFar, "too_far"),
        (Illegal::Blocked, "blocked"),
        (Illegal::StraightJumpOpen, "straight_jump_open"),
        (Illegal::NoBarricadesLeft, "no_barricades_left"),
        (Illegal::Overlaps, "overlaps"),
        (Illegal::Crosses, "crosses"),
        (Illegal::CutsRoute(Seat::First), "cuts_route"),
    ] {
        assert_eq!(rule.code(), code);
    }
}
