//! A game so far: legal actions from the start, and the position that they lead to.

use crate::{Action, Illegal, Position};

/// A sequence of legal actions from the start. The default is the empty one.
///
/// ```
/// use barricade_engine::{Game, Illegal, Seat};
///
/// let mut game = Game::default();
/// game.play("e2".parse()?)?;
/// assert_eq!(game.play("e5".parse()?), Err(Illegal::TooFar));
/// assert_eq!(game.actions().len(), 1);
/// assert_eq!(game.position().turn(), Seat::Second);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Game {
    actions: Vec<Action>,
    position: Position,
}

impl Game {
    /// Adds an action, or leaves the game as it was.
    pub fn play(&mut self, action: Action) -> Result<(), Illegal> {
        self.position = self.position.play(action)?;
        self.actions.push(action);
        Ok(())
    }

    pub fn actions(&self) -> &[Action] {
        &self.actions
    }

    pub fn position(&self) -> &Position {
        &self.position
    }

    /// Each action with the position in which it was played.
    pub fn turns(&self) -> impl Iterator<Item = (Position, Action)> {
        self.actions.iter().scan(Position::default(), |position, &action| {
            Some((std::mem::replace(position, position.play_unchecked(action)), action))
        })
    }
}
