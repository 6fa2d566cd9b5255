//! One turn's action, with its address and its stored byte.

use std::fmt;
use std::str::FromStr;

use crate::{Barricade, Orientation, Square};

/// What a player does in a turn.
///
/// ```
/// let action: barricade_engine::Action = " E3H ".parse()?;
/// assert_eq!(action.to_string(), "e3h");
/// # Ok::<(), barricade_engine::BadAddress>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Action {
    /// Move the pawn to this square, by a step or a jump.
    Pawn(Square),
    Barricade(Barricade),
}

/// Text that names no action.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("an address is a square from a1 to i9, like e2, or a barricade from a1 to h8 with h or v, like e3h")]
pub struct BadAddress;

impl Action {
    /// The number of different actions; every byte is below it.
    pub const COUNT: usize = 209;

    /// The action as stored: squares rank by rank from 0, then horizontal and vertical barricades likewise.
    /// Stores hold these bytes, so they can never change.
    ///
    /// ```
    /// use barricade_engine::Action;
    ///
    /// let action: Action = "a1h".parse()?;
    /// assert_eq!(action.to_byte(), 81);
    /// assert_eq!(Action::from_byte(81), Some(action));
    /// assert_eq!(Action::from_byte(209), None);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub const fn to_byte(self) -> u8 {
        match self {
            Action::Pawn(square) => square.0,
            Action::Barricade(barricade) => 81 + barricade.0,
        }
    }

    pub const fn from_byte(byte: u8) -> Option<Action> {
        match byte {
            0..81 => Some(Action::Pawn(Square(byte))),
            81..209 => Some(Action::Barricade(Barricade(byte - 81))),
            _ => None,
        }
    }

    /// The same action with the board turned over from left to right.
    ///
    /// ```
    /// use barricade_engine::Action;
    ///
    /// assert_eq!("a3h".parse::<Action>()?.mirrored().to_string(), "h3h");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    pub const fn mirrored(self) -> Action {
        match self {
            Action::Pawn(square) => Action::Pawn(Square(square.rank() * 9 + 8 - square.file())),
            Action::Barricade(barricade) => Action::Barricade(Barricade(barricade.0 ^ 7)),
        }
    }

    /// The same action with rank 1 and rank 9 exchanged.
    ///
    /// ```
    /// use barricade_engine::Action;
    ///
    /// assert_eq!("e3h".parse::<Action>()?.flipped().to_string(), "e6h");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    pub const fn flipped(self) -> Action {
        match self {
            Action::Pawn(square) => Action::Pawn(Square((8 - square.rank()) * 9 + square.file())),
            Action::Barricade(barricade) => Action::Barricade(Barricade(barricade.0 ^ 56)),
        }
    }

    /// The action at a file and rank from 0: a barricade if it has an orientation.
    pub(crate) fn at(file: u8, rank: u8, orientation: Option<Orientation>) -> Option<Action> {
        match orientation {
            None => Square::new(file, rank).map(Action::Pawn),
            Some(orientation) => Barricade::new(file, rank, orientation).map(Action::Barricade),
        }
    }

    /// Every action, sorted by address.
    pub(crate) fn all() -> impl Iterator<Item = Action> {
        const KINDS: [Option<Orientation>; 3] =
            [None, Some(Orientation::Horizontal), Some(Orientation::Vertical)];
        (0..243).filter_map(|n: u8| Action::at(n / 27, n / 3 % 9, KINDS[usize::from(n % 3)]))
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Action::Pawn(square) => square.fmt(f),
            Action::Barricade(barricade) => barricade.fmt(f),
        }
    }
}

impl fmt::Debug for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Action {
    type Err = BadAddress;

    fn from_str(text: &str) -> Result<Self, BadAddress> {
        let (file, rank, orientation) = match *text.trim().as_bytes() {
            [file, rank] => (file, rank, None),
            [file, rank, b'h' | b'H'] => (file, rank, Some(Orientation::Horizontal)),
            [file, rank, b'v' | b'V'] => (file, rank, Some(Orientation::Vertical)),
            _ => return Err(BadAddress),
        };
        Action::at(file.to_ascii_lowercase().wrapping_sub(b'a'), rank.wrapping_sub(b'1'), orientation)
            .ok_or(BadAddress)
    }
}
