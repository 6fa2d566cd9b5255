//! Plans how long a match lasts, for players who take as many actions as people do.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use barricade_engine::Seat;
use rand::rngs::SmallRng;
use rand::{Rng, RngExt, SeedableRng};

use super::plan::Disruption;

/// Two pawns that walk straight to their goals take about this many actions.
const SHORTEST_RACE: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Length {
    whole: usize,
    /// The version at about which the match ends.
    pub end: usize,
}

impl Length {
    /// Drawn from the match's id, so that both seats agree. A player's first match is only the rest of one, as if
    /// the run had begun in its middle. Otherwise all the first matches would end together.
    pub fn of(id: &str, mean: usize, is_first: bool) -> Self {
        let mut rng = SmallRng::seed_from_u64(BuildHasherDefault::<DefaultHasher>::new().hash_one(id));
        let whole = rng.random_range(mean / 2..=mean + mean / 2).max(1);
        Self { whole, end: if is_first { rng.random_range(1..=whole) } else { whole } }
    }

    /// Moves a seat's disruption to anywhere in the match. One that is too short for a goal is resigned.
    pub fn disruption(
        self,
        seat: Seat,
        drawn: Option<Disruption>,
        rng: &mut impl Rng,
    ) -> Option<(usize, Disruption)> {
        if self.end < SHORTEST_RACE && self.end % 2 == seat.index() {
            return Some((self.end, Disruption::Resign));
        }
        drawn.map(|disruption| (rng.random_range(0..self.whole), disruption))
    }
}

#[cfg(test)]
mod tests {
    use barricade_engine::Position;

    use super::*;
    use crate::strategy;

    /// The actions of a match between two seats that follow their plans.
    fn play(number: u64, is_first: bool) -> usize {
        let length = Length::of(&number.to_string(), 60, is_first);
        let (mut rng, mut position) = (SmallRng::seed_from_u64(number), Position::default());
        let resigns_at = Seat::BOTH.into_iter().find_map(|seat| length.disruption(seat, None, &mut rng));
        let mut version = 0;
        while position.winner().is_none() && resigns_at.is_none_or(|(at, _)| version < at) {
            let action = strategy::finish_in(length.end.saturating_sub(version), &position, &mut rng);
            position = position.play(action.unwrap()).unwrap();
            version += 1;
        }
        version
    }

    #[test]
    fn matches_last_about_as_long_as_asked() {
        let mean = (0..500).map(|number| play(number, false)).sum::<usize>() / 500;
        assert!((56..=64).contains(&mean), "{mean}");
    }

    #[test]
    fn first_matches_end_evenly_from_the_start() {
        let ends: Vec<_> = (0..1200).map(|number| play(number, true)).collect();
        for tens in 0..4 {
            let count = ends.iter().filter(|&&end| end / 10 == tens).count();
            assert!((130..=290).contains(&count), "{count} end in ten actions from {tens}0");
        }
    }
}
