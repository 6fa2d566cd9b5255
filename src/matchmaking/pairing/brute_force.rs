//! The best pairing of a small queue, found by trying them all, and how far `pair` is from it.

use std::cmp::Reverse;

use barricade_engine::bot::Dice;

use super::simulation::{WINDOW, allowed, rating};
use super::{Candidate, Exclusions, REMATCH_ELO, pair_except};

/// The number of pairs, their total gap with rematches counted in, and their total wait. Greater is better.
type Outcome = (usize, Reverse<u64>, u64);

/// Sums over many queues.
#[derive(Debug, Default)]
pub struct Distance {
    pub queues: usize,
    /// Queues in which `pair` was as good as the best in all three respects.
    pub optimal: usize,
    pub best_pairs: usize,
    pub missed_pairs: usize,
    /// Over the queues in which no pair was missed: the least possible gap, and how much more `pair` gave.
    pub best_gap: u64,
    pub extra_gap: u64,
}

/// Tries `queues` random queues of `size` tickets, in which each pair is blocked with a chance of `percent`.
pub fn distance(size: usize, queues: usize, percent: u32) -> Distance {
    let mut dice = Dice::new(size as u64);
    let mut sums = Distance { queues, ..Distance::default() };
    for _ in 0..queues {
        let tickets = queue(size, &mut dice);
        let blocks = blocks(size, percent, &mut dice);
        let pairs = pair_except(&tickets, WINDOW, &blocks);
        assert!(pairs.iter().all(|&(a, b)| !blocks.contains(tickets[a].player, tickets[b].player)));
        let ours =
            pairs.iter().fold(Outcome::default(), |sum, &(a, b)| with_pair(sum, &tickets[a], &tickets[b]));
        let best = best(&tickets, &blocks);
        sums.optimal += usize::from(ours == best);
        sums.best_pairs += best.0;
        sums.missed_pairs += best.0 - ours.0;
        if ours.0 == best.0 {
            sums.best_gap += best.1.0;
            sums.extra_gap += ours.1.0 - best.1.0;
        }
    }
    sums
}

/// Waits are up to 10 s, and a quarter of the players last met somebody in the same queue.
pub fn queue(size: usize, dice: &mut Dice) -> Vec<Candidate> {
    let ticket = |player| Candidate {
        player,
        rating: rating(dice),
        waited_ms: dice.below(10_000).into(),
        last_opponent: Some(dice.below(4 * size as u32).into()),
    };
    (0..size as u64).map(ticket).collect()
}

/// Each pair of a `queue`'s players, with a chance of `percent`.
pub fn blocks(size: usize, percent: u32, dice: &mut Dice) -> Exclusions {
    let mut blocks = Exclusions::default();
    for (one, other) in (0..size as u64).flat_map(|one| (0..one).map(move |other| (one, other))) {
        if percent > 0 && dice.below(100) < percent {
            blocks.add(one, other);
        }
    }
    blocks
}

fn best(tickets: &[Candidate], blocks: &Exclusions) -> Outcome {
    let [first, rest @ ..] = tickets else { return Outcome::default() };
    let partners = (0..rest.len())
        .filter(|&index| allowed(first, &rest[index]) && !blocks.contains(first.player, rest[index].player));
    let paired = partners.map(|index| {
        let others = [&rest[..index], &rest[index + 1..]].concat();
        with_pair(best(&others, blocks), first, &rest[index])
    });
    paired.fold(best(rest, blocks), Outcome::max)
}

fn with_pair((pairs, Reverse(gap), waited): Outcome, a: &Candidate, b: &Candidate) -> Outcome {
    let rematch = a.last_opponent == Some(b.player) || b.last_opponent == Some(a.player);
    let gap = gap + u64::from(a.rating.abs_diff(b.rating)) + u64::from(rematch) * REMATCH_ELO;
    (pairs + 1, Reverse(gap), waited + a.waited_ms + b.waited_ms)
}
