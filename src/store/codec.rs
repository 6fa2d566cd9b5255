//! How records become bytes.
//!
//! A match is one log: its setup, a byte for each action, a marker, and its status. The status
//! names the owner and the epoch, and its offset gives the version, so comparing the end of the log
//! checks all three.

use barricade_engine::Action;
use serde::{Serialize, de::DeserializeOwned};

use super::{Key, Result, StoreError};
use crate::model::{MatchId, MatchRecord, Setup, Status};

/// No action has this byte.
const MARKER: u8 = 0xff;

pub fn encode_match(record: &MatchRecord) -> Vec<u8> {
    let mut bytes = to_binary(&record.setup);
    bytes.extend(encode_end(&record.actions, &record.status));
    bytes
}

pub fn decode_match(id: MatchId, bytes: &[u8]) -> Result<MatchRecord> {
    let decoded = || {
        let (setup, rest) = postcard::take_from_bytes::<Setup>(bytes).ok()?;
        let (actions, end) = rest.split_at(rest.iter().position(|&byte| byte == MARKER)?);
        let actions = actions.iter().map(|&byte| Action::from_byte(byte)).collect::<Option<_>>()?;
        let record = MatchRecord { id, setup, actions, status: postcard::from_bytes(&end[1..]).ok()? };
        // Writes compare bytes, so a record spelled any other way could never be changed.
        (encode_match(&record) == bytes).then_some(record)
    };
    decoded().ok_or_else(|| StoreError::Damaged(format!("match {id}")))
}

/// Where the end of the record's log starts.
pub(super) fn end_offset(record: &MatchRecord) -> usize {
    let size = postcard::ser_flavors::Size::default();
    postcard::serialize_with_flavor(&record.setup, size).expect("counting cannot fail") + record.actions.len()
}

pub(super) fn encode_end(actions: &[Action], status: &Status) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(actions.len() + 24);
    bytes.extend(actions.iter().map(|action| action.to_byte()));
    bytes.push(MARKER);
    postcard::to_extend(status, bytes).expect("a vector has room")
}

pub(super) fn to_binary(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("a vector has room")
}

pub(super) fn to_json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("records have only string keys")
}

pub fn from_json<T: DeserializeOwned>(bytes: &[u8], key: &Key) -> Result<T> {
    serde_json::from_slice(bytes).map_err(|_| damaged(key))
}

pub(super) fn damaged(key: &Key) -> StoreError {
    StoreError::Damaged(format!("entry at {key}"))
}
