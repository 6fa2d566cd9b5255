//! Messages as they travel on the bus. A batch is JSON Lines: a header, then the messages that were
//! ready together. The bus may drop any batch, so batches are numbered for each pair of nodes.

use serde::{Deserialize, Serialize};

use super::NodeMessage;
use crate::model::NodeId;

/// Past this, what waits for a node is dropped, and that node sees a gap.
const MAX_WAITING_BYTES: usize = 4 << 20;

#[derive(Serialize, Deserialize)]
pub struct Header {
    pub from: NodeId,
    /// From 1.
    pub number: u64,
}

/// The messages that wait for one node.
#[derive(Default)]
pub struct BatchBuilder {
    last_number: u64,
    lines: Vec<u8>,
    messages: usize,
}

fn write_line(bytes: &mut Vec<u8>, value: &impl Serialize) {
    serde_json::to_writer(&mut *bytes, value).expect("messages have only string keys");
    bytes.push(b'\n');
}

impl BatchBuilder {
    pub fn push(&mut self, message: &NodeMessage) {
        if self.lines.len() > MAX_WAITING_BYTES {
            self.lines.clear();
            self.messages = 0;
            self.skip_number();
        }
        write_line(&mut self.lines, message);
        self.messages += 1;
    }

    /// Makes the receiver see a gap, and so read the store again.
    pub fn skip_number(&mut self) {
        self.last_number += 1;
    }

    pub fn is_empty(&self) -> bool {
        self.messages == 0
    }

    /// The next batch, and how many messages it holds.
    pub fn take(&mut self, from: NodeId) -> (Vec<u8>, usize) {
        self.last_number += 1;
        let mut batch = Vec::with_capacity(64 + self.lines.len());
        write_line(&mut batch, &Header { from, number: self.last_number });
        batch.append(&mut self.lines);
        (batch, std::mem::take(&mut self.messages))
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    fn number_and_count(builder: &mut BatchBuilder) -> (u64, usize) {
        let (batch, count) = builder.take(NodeId(1));
        let (header, messages) = decode(&batch).unwrap();
        assert_eq!(messages.count(), count);
        (header.number, count)
    }

    #[test]
    fn a_backlog_that_grows_too_big_is_dropped_and_shows_as_a_gap() {
        let mut builder = BatchBuilder::default();
        builder.push(&NodeMessage::Queued);
        assert_eq!(number_and_count(&mut builder), (1, 1));
        while builder.lines.len() <= MAX_WAITING_BYTES {
            builder.push(&NodeMessage::Queued);
        }
        builder.push(&NodeMessage::Queued);
        assert_eq!(number_and_count(&mut builder), (3, 1));
    }
}
