//! Prints the tables of `docs/matchmaking.md`: `cargo run --release --example pairing`.

#[path = "../src/matchmaking/pairing/brute_force.rs"]
mod brute_force;
#[path = "../src/matchmaking/pairing/simulation.rs"]
mod simulation;

use std::hint::black_box;
use std::time::Instant;

use barricade::matchmaking::pairing::{Candidate, Exclusions, REMATCH_ELO, Window, pair, pair_except};
use barricade_engine::bot::Dice;
use simulation::{ARRIVALS_PER_SEC, Pairing, WINDOW, first_fit, simulate};

/// As in the server.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const ROUNDS: usize = 101;

fn main() {
    against_brute_force();
    against_first_fit();
    growth("No blocks", 0);
    growth("Each blocks their five nearest", 5);
}

fn against_brute_force() {
    println!(
        "| Tickets | Pairs blocked | Queues paired optimally | Pairs missed | Extra gap |\n|---|---|---|---|---|"
    );
    for (size, percent) in [0, 5, 20].into_iter().flat_map(|percent| [6, 10, 14].map(|size| (size, percent)))
    {
        let sums = brute_force::distance(size, 2_000, percent);
        let extra = 100.0 * sums.extra_gap as f64 / sums.best_gap as f64;
        println!(
            "| {size} | {percent}% | {} of {} | {} of {} | {extra:.2}% |",
            sums.optimal, sums.queues, sums.missed_pairs, sums.best_pairs
        );
    }
}

fn against_first_fit() {
    println!("\n| Players a second | Pairing | Mean wait | p95 wait | Mean gap | p95 gap |");
    println!("|---|---|---|---|---|---|");
    for per_sec in ARRIVALS_PER_SEC {
        for (name, pairing) in [("ours", pair as Pairing), ("first fit", first_fit)] {
            let (wait, gap) = simulate(pairing, per_sec, 20_000);
            let [mean, p95] = [wait.mean, wait.p95 as f64].map(|ms| ms / 1_000.0);
            println!("| {per_sec} | {name} | {mean:.2} s | {p95:.2} s | {:.1} | {} |", gap.mean, gap.p95);
        }
    }
}

/// Each round times ten small queues and then one large one, so that both are as open to interruption.
fn growth(title: &str, blocks_each: usize) {
    let mut dice = Dice::new(1);
    let mut millis = |size: usize| {
        let queues: Vec<_> = (0..100_000 / size).map(|_| shuffled_queue(size, &mut dice)).collect();
        let blocks: Vec<_> = queues.iter().map(|queue| nearest(queue, blocks_each)).collect();
        let began = Instant::now();
        for (queue, blocks) in queues.iter().zip(&blocks) {
            black_box(pair_except(black_box(queue), WINDOW, blocks));
        }
        began.elapsed().as_secs_f64() * 1_000.0 / queues.len() as f64
    };
    let rounds: Vec<[f64; 2]> = (0..ROUNDS).map(|_| [10_000, 100_000].map(&mut millis)).collect();

    println!("\n| {title} | Median | Middle half of {ROUNDS} rounds |\n|---|---|---|");
    let row = |name: &str, unit: &str, figure: fn(&[f64; 2]) -> f64| {
        let mut figures: Vec<f64> = rounds.iter().map(figure).collect();
        figures.sort_by(f64::total_cmp);
        let [low, median, high] = [1, 2, 3].map(|quarters| figures[ROUNDS * quarters / 4]);
        println!("| {name} | {median:.2}{unit} | {low:.2} to {high:.2} |");
    };
    row("10,000 tickets", " ms", |round| round[0]);
    row("100,000 tickets", " ms", |round| round[1]);
    row("Ratio", "×", |round| round[1] / round[0]);
}

/// The worst case: blocks between just those who would have been paired.
fn nearest(queue: &[Candidate], blocks_each: usize) -> Exclusions {
    let (mut sorted, mut blocks) = (queue.to_vec(), Exclusions::default());
    sorted.sort_by_key(|ticket| ticket.rating);
    for run in sorted.windows(blocks_each + 1) {
        run[1..].iter().for_each(|other| blocks.add(run[0].player, other.player));
    }
    blocks
}

/// Real ids are random. Counted ones would arrive sorted, and flatter the sort that finds double tickets.
fn shuffled_queue(size: usize, dice: &mut Dice) -> Vec<Candidate> {
    let id = |number| Dice::new(number).roll();
    let renamed = |ticket: Candidate| Candidate {
        player: id(ticket.player),
        last_opponent: ticket.last_opponent.map(id),
        ..ticket
    };
    brute_force::queue(size, dice).into_iter().map(renamed).collect()
}
