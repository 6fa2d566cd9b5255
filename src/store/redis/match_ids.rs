//! Draws match ids that share a hash slot, so that a busy node's appends can share a script on Redis Cluster.

use std::cell::Cell;

use crc16::{State, XMODEM};
use foldhash::HashMap;

use crate::model::MatchId;

const SLOTS: u16 = 16_384;
/// A slot gets this many of a node's matches, which keeps slots even in size and quick to move.
const MATCHES_PER_SLOT: u32 = 4096;
/// The bits of an id's last six characters.
const END: u64 = (1 << 29) - 1;

#[derive(Default)]
pub struct MatchIds {
    slot: Cell<u16>,
    left: Cell<u32>,
}

fn slot_of(id: u64) -> u16 {
    State::<XMODEM>::calculate(MatchId(id).to_string().as_bytes()) % SLOTS
}

/// A CRC is linear, so the slots of an id's start and of its end give the id's own. That takes some 256 draws, where
/// drawing whole ids would take 16,384.
fn random_in(slot: u16) -> MatchId {
    let starts = std::iter::repeat_with(|| rand::random::<u64>() & !END).take(128);
    let (starts, target): (HashMap<_, _>, _) =
        (starts.map(|start| (slot_of(start), start)).collect(), slot ^ slot_of(0));
    loop {
        let end = rand::random::<u64>() & END;
        if let Some(start) = starts.get(&(slot_of(end) ^ target)) {
            return MatchId(start | end);
        }
    }
}

impl MatchIds {
    pub fn next(&self) -> MatchId {
        if self.left.get() == 0 {
            self.slot.set(rand::random_range(0..SLOTS));
            self.left.set(MATCHES_PER_SLOT);
        }
        self.left.update(|left| left - 1);
        random_in(self.slot.get())
    }

    /// The slot's shard may be away.
    pub fn change_slot(&self) {
        self.left.set(0);
    }
}

#[cfg(test)]
mod tests {
    use foldhash::HashSet;
    use redis::cluster_routing::Slot;

    use super::*;
    use crate::store::keys;

    #[test]
    fn ids_are_distinct_and_share_a_slot_until_it_is_changed() {
        let (ids, slot) = (MatchIds::default(), |id| Slot::for_key(keys::record(id).0));
        let drawn: HashSet<_> = (0..100).map(|_| ids.next()).collect();
        let slots: HashSet<_> = drawn.iter().copied().map(slot).collect();
        assert_eq!((drawn.len(), slots.len()), (100, 1));
        let after_change = |_| {
            ids.change_slot();
            slot(ids.next())
        };
        assert!((0..20).map(after_change).collect::<HashSet<_>>().len() > 10);
    }
}
