//! What requests cost, in one unit, and the rates at which that may be spent. A unit is about the work of
//! sending one KiB that is already encoded.

use std::{
    cell::{Cell, RefCell},
    hash::Hash,
    time::Duration,
};

use hashlink::LinkedHashMap;
use tokio::time::Instant;

pub const STORE_CALL: u64 = 4;
/// Replaying and encoding a KiB of a match, against only sending it.
pub const ENCODING: u64 = 4;

/// The whole KiB that a match's actions take as JSON. For a match of ordinary length it is 0.
pub fn kib_of(actions: u64) -> u64 {
    actions / 200
}

/// A token bucket's rule. Unlike `governor`'s, it can be overdrawn, since a cost may be known only afterwards.
#[derive(Clone, Copy)]
pub struct Rate {
    per_unit: Duration,
    burst: u64,
}

/// What one party has spent, as the time by which its rate will have covered it.
#[derive(Default)]
pub struct Spent(Cell<Option<Instant>>);

impl Spent {
    fn backlog(&self) -> Duration {
        self.0.get().map_or(Duration::ZERO, |at| at.saturating_duration_since(Instant::now()))
    }

    fn is_covered(&self) -> bool {
        self.backlog().is_zero()
    }
}

impl Rate {
    pub fn new(per_sec: f64, burst_secs: f64) -> Self {
        Self {
            per_unit: Duration::from_secs_f64(per_sec.recip()),
            burst: (per_sec * burst_secs).ceil() as u64,
        }
    }

    pub fn burst(self) -> u64 {
        self.burst
    }

    fn time_for(self, units: u64) -> Duration {
        self.per_unit.mul_f64(units as f64)
    }

    /// How long until `units` are left, or `None` if they are. More than the burst needs a full bucket.
    pub fn wait_for(self, spent: &Spent, units: u64) -> Option<Duration> {
        let wait = spent.backlog().checked_sub(self.time_for(self.burst.saturating_sub(units)));
        wait.filter(|wait| !wait.is_zero())
    }

    pub fn spend(self, spent: &Spent, units: u64) {
        let now = Instant::now();
        spent.0.set(Some(spent.0.get().map_or(now, |at| at.max(now)) + self.time_for(units)));
    }

    /// Leaves nothing, and no debt.
    pub fn empty(self, spent: &Spent) {
        spent.0.set(Some(Instant::now() + self.time_for(self.burst)));
    }
}

/// What many parties have spent at one rate. Whoever is covered takes no memory.
pub struct Ledger<K> {
    rate: Rate,
    /// The one that spent longest ago comes first.
    spent: RefCell<LinkedHashMap<K, Spent>>,
}

impl<K: Hash + Eq> Ledger<K> {
    pub fn new(rate: Rate) -> Self {
        Self { rate, spent: RefCell::new(LinkedHashMap::new()) }
    }

    /// How long until the party has anything left, or `None` if it has.
    pub fn wait_for(&self, party: K) -> Option<Duration> {
        self.rate.wait_for(self.spent.borrow().get(&party)?, 1)
    }

    pub fn spend(&self, party: K, units: u64) {
        let mut all = self.spent.borrow_mut();
        while all.front().is_some_and(|(_, spent)| spent.is_covered()) {
            all.pop_front();
        }
        let spent = all.remove(&party).unwrap_or_default();
        self.rate.spend(&spent, units);
        all.insert(party, spent);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_burst_is_free_and_a_debt_is_paid_off_at_the_rate() {
        let (rate, spent) = (Rate::new(4.0, 2.0), Spent::default());
        assert_eq!(rate.wait_for(&spent, 100), None);
        rate.spend(&spent, 7);
        assert_eq!(
            [1, 2].map(|units| rate.wait_for(&spent, units)),
            [None, Some(Duration::from_millis(250))]
        );
        rate.spend(&spent, 4);
        assert_eq!(rate.wait_for(&spent, 1), Some(Duration::from_secs(1)));
        tokio::time::advance(Duration::from_secs(1)).await;
        assert_eq!((rate.wait_for(&spent, 1), spent.is_covered()), (None, false));
    }

    #[tokio::test(start_paused = true)]
    async fn each_party_spends_its_own_and_is_forgotten_once_covered() {
        let ledger = Ledger::new(Rate::new(4.0, 2.0));
        ledger.spend('a', 8);
        assert_eq!(['a', 'b'].map(|party| ledger.wait_for(party).is_some()), [true, false]);
        tokio::time::advance(Duration::from_secs(2)).await;
        ledger.spend('b', 1);
        assert_eq!(ledger.spent.borrow().len(), 1);
    }
}
