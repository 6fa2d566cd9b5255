//! Messages as they travel on the bus. A batch is JSON Lines: a header, then the messages that were
//! ready together. The bus may drop any batch, so the header says what came before it.

use serde::{Deserialize, Serialize};

use super::NodeMessage;
use crate::model::NodeId;

#[derive(Serialize, Deserialize)]
pub struct Header {
    pub from: NodeId,
    /// Counts the batches for each pair of nodes, from 1.
    pub number: u64,
    /// The first release sends none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub receipt: Option<Receipt>,
}

/// Counts messages and not batches, so that losing an empty batch is no gap.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipt {
    /// How many messages the sender has for the receiver before this batch, and with it.
    pub before: u64,
    pub after: u64,
    /// The last `after` that the sender has had from the receiver, and how many gaps it found up to there.
    pub heard: u64,
    pub gaps: u64,
    /// The sender waits to be told that `after` was heard.
    pub asks: bool,
}

pub fn write_line(bytes: &mut Vec<u8>, value: &impl Serialize) {
    serde_json::to_writer(&mut *bytes, value).expect("messages have only string keys");
    bytes.push(b'\n');
}

/// `None` if this is no batch. Messages of a later release are passed over.
pub fn decode(batch: &[u8]) -> Option<(Header, impl Iterator<Item = NodeMessage>)> {
    let mut lines = str::from_utf8(batch).ok()?.lines();
    let header: Header = serde_json::from_str(lines.next()?).ok()?;
    let from = header.from;
    let messages = lines.filter_map(move |line| {
        let unknown = |error: &serde_json::Error| {
            tracing::debug!(%from, %error, "ignored a message that this release does not know");
        };
        serde_json::from_str(line).inspect_err(unknown).ok()
    });
    Some((header, messages))
}
