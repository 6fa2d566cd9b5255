//! What pairing promises.

use barricade_engine::bot::Dice;

use super::simulation::{ARRIVALS_PER_SEC, WINDOW, allowed, first_fit, simulate};
use super::{Candidate, Exclusions, Window, brute_force, pair, pair_except};

/// Each player's number is their index.
fn queue(ratings_and_waits: &[(u32, u64)]) -> Vec<Candidate> {
    let ticket =
        |(&(rating, waited_ms), player)| Candidate { player, rating, waited_ms, last_opponent: None };
    ratings_and_waits.iter().zip(0..).map(ticket).collect()
}

fn pairs(ratings_and_waits: &[(u32, u64)]) -> Vec<(usize, usize)> {
    pair(&queue(ratings_and_waits), WINDOW)
}

#[test]
fn a_gap_must_be_within_the_mean_of_both_windows() {
    assert_eq!(pairs(&[(1200, 0), (1300, 0)]), [(0, 1)]);
    assert_eq!(pairs(&[(1200, 0), (1301, 0)]), []);
    assert_eq!(pairs(&[(1200, 0), (1400, 9_999)]), []);
    assert_eq!(pairs(&[(1200, 0), (1400, 10_000)]), [(1, 0)]);
}

#[test]
fn a_small_gap_comes_before_a_long_wait() {
    assert_eq!(pairs(&[(1199, 0), (1201, 0), (1250, 30_000)]), [(0, 1)]);
}

#[test]
fn between_equal_gaps_the_longer_wait_plays() {
    assert_eq!(pairs(&[(1180, 100), (1200, 0), (1220, 900)]), [(2, 1)]);
    assert_eq!(pairs(&[(1200, 500), (1200, 0), (1200, 900)]), [(2, 0)]);
}

#[test]
fn the_closest_two_part_if_that_seats_all_four() {
    assert_eq!(pairs(&[(1000, 0), (1090, 0), (1100, 0), (1190, 0)]), [(0, 1), (2, 3)]);
}

#[test]
fn a_last_opponent_is_avoided_only_for_someone_comparable() {
    for (third, expected) in [(1240, 2), (1290, 1)] {
        let mut tickets = queue(&[(1200, 900), (1200, 500), (third, 0)]);
        tickets[1].last_opponent = Some(0);
        assert_eq!(pair(&tickets, WINDOW), [(0, expected)]);
        assert_eq!(pair(&tickets[..2], WINDOW), [(0, 1)]);
    }
}

#[test]
fn two_hundred_equal_tickets_make_a_hundred_pairs_of_new_opponents() {
    let mut tickets = queue(&[(1200, 0); 200]);
    tickets.iter_mut().for_each(|ticket| ticket.last_opponent = Some(ticket.player ^ 1));
    let pairs = pair(&tickets, WINDOW);
    assert_eq!(pairs.len(), 100);
    assert!(pairs.iter().all(|&(a, b)| a ^ 1 != b));
}

#[test]
fn a_player_with_two_tickets_plays_once_and_never_themself() {
    let mut tickets = queue(&[(1200, 0), (1200, 700), (1210, 0), (1290, 0)]);
    tickets[1].player = 0;
    assert_eq!(pair(&tickets[..2], WINDOW), []);
    assert_eq!(pair(&tickets, WINDOW), [(1, 2)]);
}

#[test]
fn long_waits_meet_across_any_crowd() {
    let mut tickets = vec![(100, 150_000), (3000, 140_000)];
    tickets.extend([(1650, 0); 20]);
    assert_eq!(pairs(&tickets).len(), 11);
}

#[test]
fn extreme_numbers_do_not_overflow() {
    let tickets = queue(&[(0, u64::MAX), (u32::MAX, u64::MAX), (7, u64::MAX), (u32::MAX, 0)]);
    assert_eq!(pair(&tickets, Window { start: u32::MAX, per_sec: u32::MAX }), [(0, 2), (1, 3)]);
    assert_eq!(pair(&tickets, Window { start: 0, per_sec: 0 }), [(1, 3)]);
    assert_eq!(pair(&[], WINDOW), []);
}

#[test]
fn pairs_are_allowed_apart_and_in_order_and_none_is_left_out() {
    let mut dice = Dice::new(1);
    for size in (0..2_000).map(|round| round % 40) {
        let mut tickets = brute_force::queue(size, &mut dice);
        // Wide ratings and a few long waits, so that partners lie far apart.
        for ticket in &mut tickets {
            ticket.rating *= 5;
            ticket.waited_ms *= if dice.below(5) == 0 { 30 } else { 0 };
        }
        let percent = [0, 10, 60][dice.below(3) as usize];
        let blocks = brute_force::blocks(size, percent, &mut dice);
        let allowed = |a: &Candidate, b: &Candidate| allowed(a, b) && !blocks.contains(a.player, b.player);
        let pairs = pair_except(&tickets, WINDOW, &blocks);
        assert!(pairs.is_sorted_by(|one, next| tickets[one.0].waited_ms >= tickets[next.0].waited_ms));
        let mut left: Vec<_> = tickets.into_iter().map(Some).collect();
        for (a, b) in pairs {
            let (a, b) = (left[a].take().unwrap(), left[b].take().unwrap());
            assert!(allowed(&a, &b) && a.waited_ms >= b.waited_ms);
        }
        assert!(left.iter().flatten().all(|a| left.iter().flatten().all(|b| !allowed(a, b))));
    }
}

#[test]
fn small_queues_are_paired_as_well_as_by_brute_force() {
    for (percent_blocked, least_optimal) in [(0, 99), (20, 95)] {
        let within_reach = brute_force::distance(5, 1_000, percent_blocked);
        assert_eq!(within_reach.optimal, within_reach.queues);
        let larger = brute_force::distance(10, 500, percent_blocked);
        assert!(larger.optimal * 100 >= larger.queues * least_optimal, "{larger:?}");
        assert!(larger.missed_pairs * 500 <= larger.best_pairs, "{larger:?}");
        assert!(larger.extra_gap * 500 <= larger.best_gap, "{larger:?}");
    }
}

#[test]
fn the_only_two_who_may_meet_do_so_across_any_number_of_blocks() {
    let tickets = queue(&Vec::from_iter((0..30).map(|place| (1200 + place, 0))));
    let mut blocks = Exclusions::default();
    let all = (0..30).flat_map(|one| (0..one).map(move |other| (one, other)));
    all.filter(|&pair| pair != (27, 2)).for_each(|(one, other)| blocks.add(one, other));
    assert_eq!(pair_except(&tickets, WINDOW, &blocks), [(2, 27)]);
}

#[test]
fn arrivals_wait_no_longer_than_under_first_fit_and_meet_closer_opponents() {
    // A lone arrival leaves no choice, so the gain grows with the crowd.
    for (per_sec, gap_ratio) in ARRIVALS_PER_SEC.into_iter().zip([1.02, 1.0, 0.25]) {
        let [(wait, gap), (their_wait, their_gap)] =
            [pair, first_fit].map(|pairing| simulate(pairing, per_sec, 4_000));
        assert!(wait.mean <= their_wait.mean * 1.05, "{per_sec}/s: {wait:?} against {their_wait:?}");
        assert!(wait.p95 <= their_wait.p95 * 6 / 5, "{per_sec}/s: {wait:?} against {their_wait:?}");
        assert!(gap.mean <= their_gap.mean * gap_ratio, "{per_sec}/s: {gap:?} against {their_gap:?}");
    }
}
