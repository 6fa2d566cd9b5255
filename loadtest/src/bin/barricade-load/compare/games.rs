//! The legal games that every peer is given to play. They are the same in every run.

use std::sync::Arc;

use barricade_engine::{Action, Position};
use barricade_load::strategy;
use rand::SeedableRng;
use rand::rngs::SmallRng;

pub type Game = Arc<[Action]>;

/// The length of a whole game, which is about that of one between people.
pub const WHOLE: usize = 60;
/// A race to the goal takes about the rest of a whole game.
const WANDERING: usize = 42;
const GAMES: usize = 64;

/// Games of this length that nobody has won.
pub fn unfinished(length: usize) -> Vec<Game> {
    games(|rng| Some(play(length, length, rng)?.0))
}

/// Games that are won by their last action.
pub fn whole() -> Vec<Game> {
    games(|rng| play(WHOLE, WANDERING, rng).and_then(|(game, end)| end.winner().map(|_| game)))
}

fn games(mut attempt: impl FnMut(&mut SmallRng) -> Option<Game>) -> Vec<Game> {
    let mut rng = SmallRng::seed_from_u64(1);
    std::iter::repeat_with(|| attempt(&mut rng)).flatten().take(GAMES).collect()
}

/// Wanders, and then races. `None` if the game cannot go on for `length` actions.
fn play(length: usize, wandering: usize, rng: &mut SmallRng) -> Option<(Game, Position)> {
    let mut position = Position::default();
    let actions = (0..length).map(|played| {
        let action = if played < wandering {
            strategy::wander(&position, rng)
        } else {
            strategy::race(&position, rng)
        }?;
        position = position.play_unchecked(action);
        Some(action)
    });
    Some((actions.collect::<Option<_>>()?, position))
}
