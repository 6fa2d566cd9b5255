//! Any text from a client is a message, or is refused briefly as `bad_message`. What a message names, be it an
//! id or an action, is then either taken or refused.

#![no_main]

use barricade::model::{InviteId, MatchId};
use barricade::protocol::{ClientMessage, Code};
use barricade_engine::Position;

const MOST_DEPTH: usize = 8;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let named = ClientMessage::match_named(text);
    let message = match ClientMessage::parse(text, MOST_DEPTH) {
        Ok(message) => message,
        Err(refusal) => {
            assert_eq!(refusal.code, Code::BadMessage);
            return assert!(refusal.message.chars().count() < 300, "a refusal quotes too much");
        }
    };
    // The nesting limit has its own scanner, which must agree with the real parser.
    let value: serde_json::Value = serde_json::from_slice(text).expect("a message is JSON");
    assert!(value.is_object() && depth(&value) <= MOST_DEPTH);

    match message {
        ClientMessage::Act(act) => {
            let start = Position::default();
            assert_eq!(start.play(act.action).is_ok(), start.legal_actions().contains(&act.action));
            check_id::<MatchId>(&act.match_id);
            assert_eq!(named, act.match_id.parse().ok());
        }
        ClientMessage::Resign { match_id }
        | ClientMessage::Sync { match_id }
        | ClientMessage::Watch { match_id }
        | ClientMessage::Rematch { match_id }
        | ClientMessage::Unrematch { match_id } => check_id::<MatchId>(&match_id),
        ClientMessage::Accept { invite } => check_id::<InviteId>(&invite),
        _ => {}
    }
});

/// Ids become parts of keys, so one that is taken holds nothing but its own letters.
fn check_id<Id: std::str::FromStr + ToString>(text: &str) {
    if let Ok(id) = text.parse::<Id>() {
        assert_eq!(id.to_string(), text.to_ascii_lowercase());
    }
}

fn depth(value: &serde_json::Value) -> usize {
    match value {
        serde_json::Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        serde_json::Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}
