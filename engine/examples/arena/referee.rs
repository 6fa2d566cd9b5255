//! One game between two programs, with every action checked.

use std::fmt;

use barricade_engine::bot::Dice;
use barricade_engine::{Action, BySeat, Game, Seat};

use crate::program::Program;

/// The rules have no limit, but a run has to end.
const MAX_ACTIONS: usize = 400;

pub enum Ending {
    Goal(Seat),
    Forfeit { loser: Seat, answer: String, cause: String },
    Unfinished,
}

impl Ending {
    pub fn winner(&self) -> Option<Seat> {
        match self {
            Ending::Goal(winner) => Some(*winner),
            Ending::Forfeit { loser, .. } => Some(loser.other()),
            Ending::Unfinished => None,
        }
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Ending::Goal(winner) => write!(f, "seat {} wins", winner.index()),
            Ending::Forfeit { loser, answer, cause } => {
                write!(f, "seat {} forfeits with {answer:?}: {cause}", loser.index())
            }
            Ending::Unfinished => write!(f, "unfinished after {MAX_ACTIONS} actions"),
        }
    }
}

/// Up to three steps forward each, then a pawn move or any action each, by lot.
pub fn opening(dice: &mut Dice) -> Game {
    let mut game = Game::default();
    for _ in 0..2 * dice.below(4) {
        let forward = game.position().route(game.position().turn())[0];
        game.play(Action::Pawn(forward)).expect("the pawns have not met");
    }
    let pawns_only = dice.below(2) == 0;
    for _ in Seat::BOTH {
        let mut actions = game.position().legal_actions();
        actions.retain(|action| !pawns_only || matches!(action, Action::Pawn(_)));
        game.play(dice.pick(&actions).expect("a pawn can always move")).expect("a legal action");
    }
    game
}

pub fn play(mut game: Game, mut players: BySeat<&mut Program>) -> Result<(Game, Ending), String> {
    while game.position().winner().is_none() && game.actions().len() < MAX_ACTIONS {
        let seat = game.position().turn();
        let answer = players[seat].best(&game)?;
        let action = answer.parse::<Action>().map_err(|bad| bad.to_string());
        if let Err(cause) = action.and_then(|action| game.play(action).map_err(|rule| rule.to_string())) {
            players[seat].forfeits += 1;
            return Ok((game, Ending::Forfeit { loser: seat, answer, cause }));
        }
    }
    let ending = game.position().winner().map_or(Ending::Unfinished, Ending::Goal);
    Ok((game, ending))
}

#[cfg(unix)]
#[test]
fn a_bad_answer_forfeits_and_a_dead_program_ends_the_run() {
    let start = |command| Program::start("A", "1", command).unwrap();
    // `cat` answers with the question, which is no action.
    let (mut echo, mut dead) = (start("cat"), start("true"));
    let (_, ending) = play(Game::default(), BySeat([&mut echo, &mut dead])).unwrap();
    assert_eq!((ending.winner(), echo.forfeits), (Some(Seat::Second), 1));
    assert!(play(Game::default(), BySeat([&mut dead, &mut echo])).is_err());
}
