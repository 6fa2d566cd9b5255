//! Games of the bot against itself, turned into lessons.

use barricade_engine::bot::network::Network;
use barricade_engine::bot::{self, Dice, Effort, Inputs};
use barricade_engine::{Action, BySeat, Game, Position};

/// How much of a lesson comes from what happened later, and not from the search at that turn.
const HINDSIGHT: f32 = 0.75;

/// A position, and the chance of winning that the network should give the seat to move.
pub struct Lesson {
    pub inputs: Inputs,
    pub chance: f32,
}

pub fn game(network: Network<'_>, positions: u32, dice: &mut Dice) -> Vec<Lesson> {
    let mut game = Game::default();
    // Most real games begin with both pawns walking to the middle.
    for address in ["e2", "e8", "e3", "e7", "e4", "e6"].iter().take(dice.below(9) as usize) {
        game.play(address.parse().expect("an address")).expect("a legal opening");
    }
    let mut turns = Vec::new();
    let mut outcome = 0.0;
    while let Some(choice) =
        bot::choose(&game, Effort { whim: 10, ..Effort::full(positions) }, network, dice.roll())
    {
        let position = *game.position();
        outcome = choice.score.chance();
        // The search meets foolish actions all the time, so the network has to know them too.
        let strays = dice.below(100) < if game.actions().len() < 12 { 15 } else { 5 };
        turns.push((position, outcome, strays));
        if choice.score.is_decisive() && position.barricades_left().iter().any(|&left| left == 0) {
            break;
        }
        let action = if strays { stray(&position, dice) } else { choice.action };
        game.play(action).expect("a legal action");
        if game.actions().len() > 200 {
            break;
        }
    }
    let mut lessons = Vec::new();
    for (position, searched, strayed) in turns.into_iter().rev() {
        let chance = if strayed { searched } else { HINDSIGHT * outcome + (1.0 - HINDSIGHT) * searched };
        if position.barricades_left() != BySeat([0, 0]) {
            lessons.push(Lesson { inputs: Inputs::of(&position), chance });
        }
        outcome = 1.0 - chance;
    }
    lessons
}

/// A pawn move, a barricade in the opponent's way or any action, in about equal shares.
fn stray(position: &Position, dice: &mut Dice) -> Action {
    let (legal, opponent, kind) = (position.legal_actions(), position.turn().other(), dice.below(3));
    let suits = |action: &Action| match kind {
        0 => matches!(action, Action::Pawn(_)),
        1 => position.play_unchecked(*action).distance(opponent) > position.distance(opponent),
        _ => true,
    };
    let suitable: Vec<Action> = legal.iter().copied().filter(suits).collect();
    dice.pick(&suitable).or_else(|| dice.pick(&legal)).expect("an unfinished game has an action")
}
