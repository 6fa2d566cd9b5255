//! What has passed between this node and one other. Each tells the other how much it has heard, so even the
//! loss of a last message shows, and two nodes with nothing to say exchange nothing.

use foldhash::HashMap;

use super::{
    Event, News, NodeMessage,
    batch::{Header, Receipt, write_line},
};
use crate::model::{NodeId, PlayerId};

/// Past this, what waits for a node is dropped, and that node sees a gap.
const MAX_WAITING_BYTES: usize = 4 << 20;

#[derive(Default)]
pub struct Exchange {
    outgoing: Outgoing,
    incoming: Incoming,
}

#[derive(Default)]
struct Outgoing {
    lines: Vec<u8>,
    waiting: usize,
    last_number: u64,
    /// Messages so far, those that wait and those that were dropped included.
    count: u64,
    /// What the other node has last said that it heard, and how many gaps it had found.
    heard: u64,
    gaps: u64,
    /// Players whose news the other node could not know to ask for, each with the count at their last.
    unannounced: HashMap<PlayerId, u64>,
}

#[derive(Default)]
struct Incoming {
    last_number: u64,
    count: u64,
    gaps: u64,
    is_receipt_owed: bool,
}

impl Exchange {
    pub fn push(&mut self, message: &NodeMessage) {
        if self.outgoing.lines.len() > MAX_WAITING_BYTES {
            (self.outgoing.lines, self.outgoing.waiting) = (Vec::new(), 0);
            self.force_gap();
        }
        let outgoing = &mut self.outgoing;
        write_line(&mut outgoing.lines, message);
        outgoing.waiting += 1;
        outgoing.count += 1;
        let players = match message {
            NodeMessage::Refresh { player } => std::slice::from_ref(player),
            NodeMessage::News(News { seats, event: Event::State(_), .. }) => &seats.0,
            _ => &[],
        };
        outgoing.unannounced.extend(players.iter().map(|&player| (player, outgoing.count)));
    }

    pub fn force_gap(&mut self) {
        self.outgoing.last_number += 1;
        self.outgoing.count += 1;
    }

    pub fn is_empty(&self) -> bool {
        self.outgoing.waiting == 0
    }

    /// Whether either node waits for a receipt. One of the first release sends none, so it is asked for ever.
    pub fn is_open(&self) -> bool {
        self.incoming.is_receipt_owed || self.outgoing.heard != self.outgoing.count
    }

    /// The next batch.
    pub fn take(&mut self, from: NodeId) -> Vec<u8> {
        let Self { outgoing, incoming } = self;
        let messages = std::mem::take(&mut outgoing.waiting);
        let receipt = Receipt {
            before: outgoing.count - messages as u64,
            after: outgoing.count,
            heard: incoming.count,
            gaps: incoming.gaps,
            asks: outgoing.heard != outgoing.count,
        };
        outgoing.last_number += 1;
        incoming.is_receipt_owed = false;
        let mut batch = Vec::with_capacity(160 + outgoing.lines.len());
        write_line(&mut batch, &Header { from, number: outgoing.last_number, receipt: Some(receipt) });
        batch.append(&mut outgoing.lines);
        batch
    }

    /// Returns whether messages were lost before this batch. If the other node has lost some of ours, the
    /// players whom they may have concerned are refreshed.
    pub fn receive(&mut self, header: &Header) -> bool {
        let last_number = std::mem::replace(&mut self.incoming.last_number, header.number);
        let Some(receipt) = header.receipt else {
            self.outgoing.unannounced.clear();
            return header.number.wrapping_sub(last_number) != 1;
        };
        if std::mem::replace(&mut self.outgoing.gaps, receipt.gaps) != receipt.gaps {
            self.forget_heard();
            for player in std::mem::take(&mut self.outgoing.unannounced).into_keys() {
                self.push(&NodeMessage::Refresh { player });
            }
        }
        self.outgoing.heard = receipt.heard;
        let is_gap = std::mem::replace(&mut self.incoming.count, receipt.after) != receipt.before;
        self.incoming.gaps += u64::from(is_gap);
        self.incoming.is_receipt_owed |= receipt.asks || is_gap;
        is_gap
    }

    pub fn forget_heard(&mut self) {
        let Outgoing { unannounced, heard, .. } = &mut self.outgoing;
        unannounced.retain(|_, count| count > heard);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::batch::decode;

    fn refresh(player: u64) -> NodeMessage {
        NodeMessage::Refresh { player: PlayerId(player) }
    }

    /// Whether the receiver saw a gap, and the players that it was told to refresh.
    fn deliver(from: &mut Exchange, to: &mut Exchange) -> (bool, Vec<u64>) {
        let batch = from.take(NodeId(1));
        let (header, messages) = decode(&batch).unwrap();
        let player =
            |message| if let NodeMessage::Refresh { player } = message { Some(player.0) } else { None };
        (to.receive(&header), messages.filter_map(player).collect())
    }

    #[test]
    fn two_nodes_fall_silent_once_everything_is_heard_even_if_a_receipt_is_lost() {
        let [mut a, mut b] = [(); 2].map(|()| Exchange::default());
        a.push(&refresh(7));
        assert_eq!(deliver(&mut a, &mut b), (false, vec![7]));
        b.take(NodeId(2));
        assert!(a.is_open() && !b.is_open());
        assert_eq!([deliver(&mut a, &mut b), deliver(&mut b, &mut a)], [(false, vec![]), (false, vec![])]);
        assert!(!a.is_open() && !b.is_open());
    }

    #[test]
    fn a_lost_last_message_shows_as_a_gap_and_only_its_player_is_refreshed() {
        let [mut a, mut b] = [(); 2].map(|()| Exchange::default());
        a.push(&refresh(7));
        deliver(&mut a, &mut b);
        deliver(&mut b, &mut a);
        a.push(&refresh(8));
        a.take(NodeId(1));
        assert!(a.is_open());
        assert_eq!(deliver(&mut a, &mut b), (true, vec![]));
        deliver(&mut b, &mut a);
        assert_eq!(deliver(&mut a, &mut b), (false, vec![8]));
    }

    #[test]
    fn a_backlog_that_grows_too_big_is_dropped_and_shows_as_a_gap() {
        let [mut a, mut b] = [(); 2].map(|()| Exchange::default());
        while a.outgoing.lines.len() <= MAX_WAITING_BYTES {
            a.push(&refresh(7));
        }
        a.push(&refresh(8));
        assert_eq!(deliver(&mut a, &mut b), (true, vec![8]));
    }

    #[test]
    fn a_node_of_the_first_release_is_judged_by_the_numbers_of_its_batches() {
        let mut exchange = Exchange::default();
        let gaps =
            [1, 2, 4].map(|number| exchange.receive(&Header { from: NodeId(1), number, receipt: None }));
        assert_eq!(gaps, [false, false, true]);
    }
}
