//! One wave of pairing under the rules of fair play, as a pure function of the tickets and their terms.

use super::pairing::{Candidate, Exclusions, Window, pair_except};
use crate::model::QueueTerms;

/// As [`pair_except`], where `terms` has an entry for each ticket. Bots meet only bots, and a blocked pair never
/// meets. Two who are at the pair limit meet only if nobody else is left for either.
pub fn pair(tickets: &[Candidate], terms: &[Option<QueueTerms>], window: Window) -> Vec<(usize, usize)> {
    let (mut blocked, mut avoided) = (Exclusions::default(), Exclusions::default());
    for (ticket, terms) in
        tickets.iter().zip(terms).filter_map(|(ticket, terms)| Some((ticket, terms.as_ref()?)))
    {
        terms.blocks.iter().for_each(|other| blocked.add(ticket.player, other.0));
        terms.blocks.iter().chain(&terms.at_pair_limit).for_each(|other| avoided.add(ticket.player, other.0));
    }
    let is_bot = |index: usize| terms[index].as_ref().is_some_and(|terms| terms.bot);
    let (mut pairs, mut is_paired) = (Vec::new(), vec![false; tickets.len()]);
    for (bots, exclusions) in [(false, &avoided), (false, &blocked), (true, &avoided), (true, &blocked)] {
        let left: Vec<_> =
            (0..tickets.len()).filter(|&index| !is_paired[index] && is_bot(index) == bots).collect();
        let candidates: Vec<_> = left.iter().map(|&index| tickets[index]).collect();
        for (older, newer) in pair_except(&candidates, window, exclusions) {
            (is_paired[left[older]], is_paired[left[newer]]) = (true, true);
            pairs.push((left[older], left[newer]));
        }
    }
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::PlayerId;

    /// The first two are the closest in rating. Each player's number is their index.
    fn pairs(terms: &[QueueTerms]) -> Vec<(usize, usize)> {
        let ticket = |player: u64| Candidate {
            player,
            rating: 1200 + 10 * player.pow(2) as u32,
            waited_ms: 0,
            last_opponent: None,
        };
        let tickets: Vec<_> = (0..terms.len() as u64).map(ticket).collect();
        pair(&tickets, &Vec::from_iter(terms.iter().cloned().map(Some)), Window { start: 100, per_sec: 0 })
    }

    #[test]
    fn a_blocked_pair_never_meets_and_either_meets_somebody_else() {
        let (blocker, plain) =
            (QueueTerms { blocks: vec![PlayerId(1)], ..QueueTerms::default() }, QueueTerms::default);
        assert_eq!(pairs(&[blocker.clone(), plain()]), []);
        assert_eq!(pairs(&[blocker, plain(), plain()]), [(1, 2)]);
    }

    #[test]
    fn two_at_the_pair_limit_meet_only_if_nobody_else_can() {
        let (sated, plain) =
            (QueueTerms { at_pair_limit: vec![PlayerId(1)], ..QueueTerms::default() }, QueueTerms::default);
        assert_eq!(pairs(&[sated.clone(), plain()]), [(0, 1)]);
        assert_eq!(pairs(&[sated, plain(), plain()]), [(1, 2)]);
    }

    #[test]
    fn bots_meet_only_bots() {
        let (bot, person) = (|| QueueTerms { bot: true, ..QueueTerms::default() }, QueueTerms::default);
        assert_eq!(pairs(&[bot(), person()]), []);
        assert_eq!(pairs(&[bot(), person(), bot(), person()]), [(1, 3), (0, 2)]);
    }
}
