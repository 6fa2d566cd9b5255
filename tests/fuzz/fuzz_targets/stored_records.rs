//! Any bytes in the store are reported as damaged, or read as a record that a node can work with and write back.

#![no_main]

use std::fmt::Debug;

use barricade::cluster::Command;
use barricade::matches::state::{MatchState, Rules, Step};
use barricade::model::{MatchId, MatchRecord, Millis, NodeId, Player};
use barricade::protocol::PlayerView;
use barricade::store::{Format, Invite, Lease, Session, codec};
use barricade_engine::BySeat;
use serde::{Serialize, de::DeserializeOwned};

const NOW: Millis = 1_800_000_000_000;
const RULES: Rules =
    Rules { abandon_ms: 90_000, together_ms: 2_000, idle_ms: Some(120_000), quick_actions: 10 };

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(record) = codec::decode_match(MatchId(1), bytes) {
        run_match(record);
    }
    if let Some(player) = survives::<Player>(bytes) {
        serde_json::to_vec(&PlayerView::from(&player)).expect("a player can be shown");
        player.name.inspect(|name| drop(name.shapes()));
    }
    survives::<Session>(bytes);
    survives::<Invite>(bytes);
    survives::<Lease>(bytes);
    survives::<Format>(bytes).inspect(|format| drop(format.check()));
});

/// Takes each step that an owner could, from the match as it was read and as adoption leaves it.
fn run_match(record: MatchRecord) {
    let Ok(mut state) = MatchState::new(record, BySeat::default(), RULES, NOW) else { return };
    for _ in 0..2 {
        serde_json::to_vec(&state.snapshot(NOW)).expect("a match can be shown");
        let mover = Some(state.record().setup.players()[state.position().turn()]);
        let legal = state.position().legal_actions();
        let act = |action| Command::Act { version: state.record().version(), action };
        let commands = legal.iter().rev().step_by(40).copied().map(act).chain([Command::Resign]);
        let decided = commands.map(|command| state.decide(mover, command, NOW + 5_000).ok());
        let timed = [
            state.overdue(state.next_deadline().unwrap_or(NOW)),
            state.observe(BySeat([false, true]), false, NOW),
            state.observe(BySeat([false, false]), true, NOW),
            state.hand_over(NodeId(2), NOW),
        ];
        decided.chain(timed).flatten().for_each(|step| drop(stored(state.clone(), &step)));
        let Some(adoption) = state.adopt(NodeId(1), NOW) else { return };
        state = stored(state, &adoption);
    }
}

fn stored(mut state: MatchState, step: &Step) -> MatchState {
    state.apply(step);
    let record = state.record();
    let read =
        codec::decode_match(record.id, &codec::encode_match(record)).expect("what is written reads back");
    assert_eq!((&read, read.position()), (record, Ok(*state.position())));
    state
}

fn survives<T: Serialize + DeserializeOwned + PartialEq + Debug>(bytes: &[u8]) -> Option<T> {
    let value: T = serde_json::from_slice(bytes).ok()?;
    let written = serde_json::to_vec(&value).expect("what is read can be written");
    assert_eq!(serde_json::from_slice::<T>(&written).expect("what is written reads back"), value);
    Some(value)
}
