//! The leases as they were last read, and for how long each has been seen unchanged. That time is taken on
//! this node's monotonic clock, so a step of the store's clock neither ends a lease nor prolongs one.

use std::{collections::BTreeMap, time::Duration};

use tokio::time::Instant;

use super::health::overdue_after;
use crate::{
    model::{Millis, NodeId},
    store::StoredLease,
};

#[derive(Default)]
pub struct Roster {
    /// When the read began.
    pub read_at: Option<Instant>,
    pub entries: BTreeMap<NodeId, Entry>,
}

pub struct Entry {
    pub stored: StoredLease,
    /// How often the node has come back after it was taken for dead.
    pub rejoins: u64,
    /// When this renewal was first read, and how old it was then.
    first_seen: (Instant, Duration),
}

impl Entry {
    pub fn is_alive(&self) -> bool {
        !self.stored.is_revoked()
    }

    fn length(&self) -> Duration {
        Duration::from_millis(self.stored.lease.expires_at.saturating_sub(self.stored.lease.renewed_at))
    }
}

impl Roster {
    /// The roster after a read that began at `read_at` and has just ended, at `now` on the store's clock.
    pub fn next(&self, leases: Vec<(NodeId, StoredLease)>, read_at: Instant, now: Millis) -> Self {
        let seen_at = Instant::now();
        let entry = |(node, stored): (NodeId, StoredLease)| {
            let mut entry = Entry { stored, rejoins: 0, first_seen: (seen_at, Duration::ZERO) };
            // The store's clock is believed only as far as ours allows, and never enough to end a lease.
            let age = Duration::from_millis(now.saturating_sub(entry.stored.lease.renewed_at));
            let since_last_read = self.read_at.map_or(Duration::MAX, |at| seen_at - at);
            entry.first_seen.1 = age.min(since_last_read).min(overdue_after(entry.length()));
            if let Some(before) = self.entries.get(&node) {
                entry.rejoins = before.rejoins + u64::from(entry.is_alive() && !before.is_alive());
                if before.stored.lease == entry.stored.lease {
                    entry.first_seen = before.first_seen;
                }
            }
            (node, entry)
        };
        Self { read_at: Some(read_at), entries: leases.into_iter().map(entry).collect() }
    }

    pub fn set(&mut self, node: NodeId, stored: StoredLease) {
        self.entries.insert(node, Entry { stored, rejoins: 0, first_seen: (Instant::now(), Duration::ZERO) });
    }

    fn age(&self, Entry { first_seen: (at, age), .. }: &Entry) -> Duration {
        self.read_at.map_or(*age, |read_at| *age + read_at.saturating_duration_since(*at))
    }

    pub fn is_late(&self, entry: &Entry) -> bool {
        entry.is_alive() && self.age(entry) >= overdue_after(entry.length())
    }

    pub fn has_run_out(&self, entry: &Entry) -> bool {
        entry.is_alive() && self.age(entry) >= entry.length()
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::advance;

    use super::*;
    use crate::store::Lease;

    const NODE: NodeId = NodeId(1);
    const RENEWED_AT: Millis = 1_000_000;

    /// How many reads, a second apart, show a 5 s lease unchanged before it has run out.
    async fn reads_until_run_out(mut roster: Roster, clock_step: i64) -> u64 {
        let lease = Lease { renewed_at: RENEWED_AT, expires_at: RENEWED_AT + 5000, ..Lease::default() };
        for reads in 1.. {
            advance(Duration::from_secs(1)).await;
            let now = (RENEWED_AT + reads * 1000).saturating_add_signed(clock_step);
            roster = roster.next(vec![(NODE, lease.clone().into())], Instant::now(), now);
            if roster.has_run_out(&roster.entries[&NODE]) {
                return reads;
            }
        }
        unreachable!()
    }

    #[tokio::test(start_paused = true)]
    async fn a_step_of_the_stores_clock_moves_the_end_of_a_lease_by_one_read_at_most() {
        for (step, reads) in [(0, 5), (300_000, 5), (-300_000, 6)] {
            let watching = Roster { read_at: Some(Instant::now()), ..Roster::default() };
            assert_eq!(reads_until_run_out(watching, step).await, reads, "{step}");
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_lease_that_looks_old_to_a_new_node_has_two_renewals_to_change() {
        assert_eq!(reads_until_run_out(Roster::default(), 300_000).await, 3);
    }
}
