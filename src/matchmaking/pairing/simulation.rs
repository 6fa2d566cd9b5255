//! Players arriving at random in virtual time, paired in waves, and first-fit pairing to compare with.

use barricade_engine::bot::Dice;

use super::{Candidate, Window};

pub const WINDOW: Window = Window { start: 100, per_sec: 20 };
pub const ARRIVALS_PER_SEC: [f64; 3] = [0.1, 10.0, 1_000.0];
const WAVE_MS: u64 = 200;

pub type Pairing = fn(&[Candidate], Window) -> Vec<(usize, usize)>;

/// The mean and the 95th percentile.
#[derive(Debug)]
pub struct Spread {
    pub mean: f64,
    pub p95: u64,
}

impl Spread {
    fn of(mut values: Vec<u64>) -> Spread {
        values.sort_unstable();
        Spread {
            mean: values.iter().sum::<u64>() as f64 / values.len() as f64,
            p95: values[values.len() * 95 / 100],
        }
    }
}

/// The waits in milliseconds and the gaps in Elo of an even number of players. The arrivals are the same for
/// every `pairing`.
pub fn simulate(pairing: Pairing, per_sec: f64, players: u64) -> (Spread, Spread) {
    let (mut dice, mut clock) = (Dice::new(7), 0.0);
    let mut arrivals = (0..players)
        .map(|player| {
            clock -= fraction(&mut dice).ln() * 1_000.0 / per_sec;
            (clock as u64, Candidate { player, rating: rating(&mut dice), waited_ms: 0, last_opponent: None })
        })
        .peekable();
    let (mut queue, mut waits, mut gaps, mut now) = (Vec::<Candidate>::new(), Vec::new(), Vec::new(), 0);
    while arrivals.peek().is_some() || queue.len() > 1 {
        now += WAVE_MS;
        queue.iter_mut().for_each(|ticket| ticket.waited_ms += WAVE_MS);
        while let Some((at, ticket)) = arrivals.next_if(|&(at, _)| at <= now) {
            queue.push(Candidate { waited_ms: now - at, ..ticket });
        }
        let mut seated = vec![false; queue.len()];
        for (a, b) in pairing(&queue, WINDOW) {
            assert!(allowed(&queue[a], &queue[b]) && !seated[a] && !seated[b]);
            (seated[a], seated[b]) = (true, true);
            waits.extend([queue[a].waited_ms, queue[b].waited_ms]);
            gaps.push(queue[a].rating.abs_diff(queue[b].rating).into());
        }
        queue =
            queue.into_iter().zip(seated).filter(|(_, seated)| !seated).map(|(ticket, _)| ticket).collect();
    }
    (Spread::of(waits), Spread::of(gaps))
}

/// Each ticket, oldest first, takes the oldest that it may. `tickets` are in order of arrival.
pub fn first_fit(tickets: &[Candidate], _: Window) -> Vec<(usize, usize)> {
    let (mut waiting, mut pairs) = (Vec::<usize>::new(), Vec::new());
    for (index, ticket) in tickets.iter().enumerate() {
        match waiting.iter().position(|&older| allowed(&tickets[older], ticket)) {
            Some(place) => pairs.push((waiting.remove(place), index)),
            None => waiting.push(index),
        }
    }
    pairs
}

/// The rule as it is told to players, apart from how `pair` computes it.
pub fn allowed(a: &Candidate, b: &Candidate) -> bool {
    let window =
        |ticket: &Candidate| u64::from(WINDOW.start) * 1_000 + u64::from(WINDOW.per_sec) * ticket.waited_ms;
    a.player != b.player && u64::from(a.rating.abs_diff(b.rating)) * 1_000 <= (window(a) + window(b)) / 2
}

/// About normal, with a mean of 1200 and a standard deviation of 250.
pub fn rating(dice: &mut Dice) -> u32 {
    let normal = (0..12).map(|_| fraction(dice)).sum::<f64>() - 6.0;
    (1_200.0 + 250.0 * normal).max(100.0) as u32
}

/// Above 0, and at most 1.
fn fraction(dice: &mut Dice) -> f64 {
    f64::from(dice.below(1 << 30) + 1) / f64::from(1 << 30)
}
