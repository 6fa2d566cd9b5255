//! Chooses legal, varied actions for a few route searches each, without listing every legal action.

use barricade_engine::{Action, Position};
use rand::seq::IteratorRandom;
use rand::{Rng, RngExt};

const BARRICADE_CHANCE: f64 = 0.4;
const STRAY_CHANCE: f64 = 0.15;

/// An action that mostly heads for the goal, so that a game ends after some twenty-five. `None` once it is won.
pub fn race(position: &Position, rng: &mut impl Rng) -> Option<Action> {
    if let Some(barricade) = barricade(position, rng) {
        return Some(barricade);
    }
    if rng.random_bool(STRAY_CHANCE) {
        return position.pawn_moves().map(Action::Pawn).choose(rng);
    }
    best_step(position, rng)
}

/// An action that wanders for as long as the goal can still be reached within about this many, of both seats.
pub(crate) fn finish_in(actions: usize, position: &Position, rng: &mut impl Rng) -> Option<Action> {
    let has_time = 2 * usize::from(position.distance(position.turn())) < actions;
    has_time.then(|| wander(position, rng)).flatten().or_else(|| best_step(position, rng))
}

fn best_step(position: &Position, rng: &mut impl Rng) -> Option<Action> {
    let steps = position.pawn_moves().map(Action::Pawn);
    steps.min_by_key(|&step| (position.play_unchecked(step).distance(position.turn()), rng.random::<u8>()))
}

/// An action that does not win, for a match that must outlast a measurement. `None` if it found none.
pub fn wander(position: &Position, rng: &mut impl Rng) -> Option<Action> {
    let steps = position.pawn_moves().map(Action::Pawn);
    barricade(position, rng)
        .or_else(|| steps.filter(|&step| position.play_unchecked(step).winner().is_none()).choose(rng))
}

fn barricade(position: &Position, rng: &mut impl Rng) -> Option<Action> {
    if position.barricades_left()[position.turn()] == 0 || !rng.random_bool(BARRICADE_CHANCE) {
        return None;
    }
    std::iter::repeat_with(|| Action::from_byte(rng.random()))
        .flatten()
        .find(|action| matches!(action, Action::Barricade(_)))
        .filter(|&action| position.check(action).is_ok())
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use rand::SeedableRng;
    use rand::rngs::SmallRng;

    use super::*;

    #[test]
    fn races_are_legal_varied_and_end() {
        let mut games = HashSet::new();
        for seed in 0..300 {
            let (mut rng, mut position) = (SmallRng::seed_from_u64(seed), Position::default());
            let mut actions = Vec::new();
            while position.winner().is_none() {
                let action = race(&position, &mut rng).unwrap();
                position = position.play(action).unwrap();
                actions.push(action);
                assert!(actions.len() < 500, "seed {seed} does not end");
            }
            games.insert(actions);
        }
        assert_eq!(games.len(), 300);
    }

    #[test]
    fn wandering_is_legal_and_never_wins() {
        let (mut rng, mut position) = (SmallRng::seed_from_u64(1), Position::default());
        for _ in 0..2000 {
            position = position.play(wander(&position, &mut rng).unwrap()).unwrap();
            assert_eq!(position.winner(), None);
        }
    }
}
