//! Any bytes are refused with a printable message, or read as a legal game that survives being written again.
//! On the way, the action generator is held against the validator.

#![no_main]

use barricade_engine::{Action, Game, record};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let actions = match record::parse(bytes) {
        Ok(record) => record.actions,
        Err(error) => return assert!(!error.to_string().contains(char::is_control)),
    };
    let mut game = Game::default();
    for &action in &actions {
        game.play(action).expect("a record holds only legal actions");
    }
    let generated = game.position().legal_actions();
    for action in (0..=u8::MAX).filter_map(Action::from_byte) {
        assert_eq!(game.position().check(action).is_ok(), generated.contains(&action));
    }
    let again = record::parse(record::write(&actions).as_bytes());
    assert_eq!(again.map(|record| record.actions), Ok(actions));
});
