//! Who plays whom: a pure function of the waiting tickets. `docs/matchmaking.md` has its measurements.

use std::{cmp::Reverse, collections::VecDeque};

use foldhash::HashSet;

#[cfg(test)]
mod brute_force;
#[cfg(test)]
mod simulation;
#[cfg(test)]
mod tests;

/// Meeting one's last opponent again counts as this much more gap, so anyone within it is preferred.
pub const REMATCH_ELO: u64 = 50;
/// How many places up the order of ratings a ticket looks for its best partner.
const REACH: usize = 4;
/// The ways in which the next `REACH` tickets can already be taken, one bit each.
const PATTERNS: usize = 1 << REACH;

/// A ticket, as far as pairing cares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Candidate {
    pub player: u64,
    pub rating: u32,
    pub waited_ms: u64,
    pub last_opponent: Option<u64>,
}

/// The rating gap that a ticket accepts: `start` Elo, and `per_sec` more for each second waited.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub start: u32,
    pub per_sec: u32,
}

/// Pairs of players who must not meet.
#[derive(Clone, Debug, Default)]
pub struct Exclusions(HashSet<(u64, u64)>);

impl Exclusions {
    pub fn add(&mut self, one: u64, other: u64) {
        self.0.insert((one.min(other), one.max(other)));
    }

    pub fn contains(&self, one: u64, other: u64) -> bool {
        self.0.contains(&(one.min(other), one.max(other)))
    }
}

/// Pairs tickets whose gap is within the mean of their windows. It seeks the most pairs, then the least total
/// gap, then the longest waits, and leaves no two tickets that could have paired.
///
/// Returns indexes into `tickets`, longest wait first within each pair and among the pairs. Of a player's
/// tickets only the oldest takes part.
pub fn pair(tickets: &[Candidate], window: Window) -> Vec<(usize, usize)> {
    pair_except(tickets, window, &Exclusions::default())
}

/// As [`pair`], leaving out the excluded pairs. Each of those adds one step at most.
pub fn pair_except(tickets: &[Candidate], window: Window, exclusions: &Exclusions) -> Vec<(usize, usize)> {
    let entries: Vec<Entry> =
        by_rating(tickets).map(|index| Entry::new(index, tickets[index], window)).collect();

    let mut pairs = Vec::with_capacity(entries.len() / 2);
    let mut join = |one: &Entry, other: &Entry| {
        let [one, other] = [one, other].map(|entry| (Reverse(entry.ticket.waited_ms), entry.index));
        pairs.push((one.min(other), one.max(other).1));
    };
    let passed_over = pair_neighbours(&entries, exclusions, &mut join);
    pair_any(passed_over, exclusions, &mut join);
    pairs.sort_unstable();
    pairs.into_iter().map(|((_, longer), shorter)| (longer, shorter)).collect()
}

/// The index of each player's oldest ticket, lowest rating first.
fn by_rating(tickets: &[Candidate]) -> impl Iterator<Item = usize> {
    let mut order: Vec<(u64, usize)> = tickets.iter().map(|ticket| ticket.player).zip(0..).collect();
    order.sort_unstable_by_key(|&(player, _)| player);
    order.dedup_by(|other, kept| {
        let same_player = other.0 == kept.0;
        if same_player && tickets[other.1].waited_ms > tickets[kept.1].waited_ms {
            *kept = *other;
        }
        same_player
    });
    order.iter_mut().for_each(|(key, index)| *key = tickets[*index].rating.into());
    order.sort_unstable_by_key(|&(rating, _)| rating);
    order.into_iter().map(|(_, index)| index)
}

/// A ticket with the ratings that lie within half its window. A gap is within the mean of two windows exactly
/// when two such spans overlap.
#[derive(Clone, Copy)]
struct Entry {
    index: usize,
    ticket: Candidate,
    /// In 2,000ths of a point, so that half a window is whole for every millisecond waited.
    low: i64,
    high: i64,
}

impl Entry {
    fn new(index: usize, ticket: Candidate, window: Window) -> Entry {
        let growth =
            i64::try_from(ticket.waited_ms).unwrap_or(i64::MAX).saturating_mul(window.per_sec.into());
        let half = growth.saturating_add(i64::from(window.start) * 1_000);
        let centre = i64::from(ticket.rating) * 2_000;
        Entry { index, ticket, low: centre - half, high: centre.saturating_add(half) }
    }

    fn overlaps(&self, other: &Entry) -> bool {
        self.low <= other.high && other.low <= self.high
    }
}

/// How good a set of pairs is. Greater is better, by the fields in this order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Merit {
    pairs: usize,
    gap: Reverse<u64>,
    waited_ms: u64,
}

impl Merit {
    fn of(one: &Candidate, other: &Candidate) -> Merit {
        let rematch = one.last_opponent == Some(other.player) || other.last_opponent == Some(one.player);
        let gap = u64::from(one.rating.abs_diff(other.rating)) + if rematch { REMATCH_ELO } else { 0 };
        Merit { pairs: 1, gap: Reverse(gap), waited_ms: one.waited_ms.saturating_add(other.waited_ms) }
    }

    fn and(self, other: Merit) -> Merit {
        Merit {
            pairs: self.pairs + other.pairs,
            gap: Reverse(self.gap.0 + other.gap.0),
            waited_ms: self.waited_ms.saturating_add(other.waited_ms),
        }
    }
}

/// The best of all pairings whose partners are at most `REACH` places apart, by dynamic programming from the
/// highest rating down. Returns the tickets that it leaves alone.
fn pair_neighbours(
    entries: &[Entry],
    exclusions: &Exclusions,
    join: &mut impl FnMut(&Entry, &Entry),
) -> Vec<Entry> {
    // For each ticket and pattern, how many places up its partner is; 0 for none.
    let mut plans = vec![[0_u8; PATTERNS]; entries.len()];
    let mut best_above = [Merit::default(); PATTERNS];
    for (place, entry) in entries.iter().enumerate().rev() {
        let mut best: [Merit; PATTERNS] = std::array::from_fn(|taken| best_above[taken >> 1]);
        for (partner, step) in entries[place + 1..].iter().zip(1..=REACH) {
            if !entry.overlaps(partner) || exclusions.contains(entry.ticket.player, partner.ticket.player) {
                continue;
            }
            let (merit, both) = (Merit::of(&entry.ticket, &partner.ticket), 1 | 1 << step);
            for taken in (0..PATTERNS).filter(|taken| taken & both == 0) {
                let total = merit.and(best_above[(taken | both) >> 1]);
                if total > best[taken] {
                    (best[taken], plans[place][taken]) = (total, step as u8);
                }
            }
        }
        best_above = best;
    }

    let (mut taken, mut alone) = (0, Vec::new());
    for (place, entry) in entries.iter().enumerate() {
        let step = usize::from(plans[place][taken]);
        if step > 0 {
            join(entry, &entries[place + step]);
        } else if taken & 1 == 0 {
            alone.push(*entry);
        }
        taken = (taken | 1 << step) >> 1;
    }
    alone
}

/// Pairs whatever still can be: long waits reach past any number of neighbours.
fn pair_any(mut entries: Vec<Entry>, exclusions: &Exclusions, join: &mut impl FnMut(&Entry, &Entry)) {
    entries.sort_by_key(|entry| entry.low);
    let mut rest = VecDeque::from(entries);
    while let Some(one) = rest.pop_front() {
        // In this order a span that misses one misses all the later ones too.
        let mut within_reach = rest.iter().take_while(|other| one.overlaps(other));
        let place =
            within_reach.position(|other| !exclusions.contains(one.ticket.player, other.ticket.player));
        if let Some(other) = place.and_then(|place| rest.remove(place)) {
            join(&one, &other);
        }
    }
}
