//! The 81 squares, and sets of them as bitboards.

use std::fmt;
use std::str::FromStr;

use crate::{Action, BadAddress};

/// A square of the board, `a1` to `i9`.
///
/// ```
/// use barricade_engine::Square;
///
/// let square: Square = "e2".parse()?;
/// assert_eq!((square.file(), square.rank()), (4, 1));
/// assert_eq!(Square::new(9, 0), None);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Square(pub(crate) u8);

impl Square {
    /// The square at a file and a rank, both counted from 0.
    pub const fn new(file: u8, rank: u8) -> Option<Square> {
        if file < 9 && rank < 9 { Some(Square(rank * 9 + file)) } else { None }
    }

    /// 0 for file a.
    pub const fn file(self) -> u8 {
        self.0 % 9
    }

    /// 0 for rank 1.
    pub const fn rank(self) -> u8 {
        self.0 / 9
    }

    pub(crate) const fn bit(self) -> u128 {
        1 << self.0
    }

    /// The lowest square of a bitboard that is not empty.
    pub(crate) const fn lowest(squares: u128) -> Square {
        Square(squares.trailing_zeros() as u8)
    }
}

impl fmt::Display for Square {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", char::from(b'a' + self.file()), self.rank() + 1)
    }
}

impl fmt::Debug for Square {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Square {
    type Err = BadAddress;

    fn from_str(text: &str) -> Result<Self, BadAddress> {
        match text.parse()? {
            Action::Pawn(square) => Ok(square),
            Action::Barricade(_) => Err(BadAddress),
        }
    }
}

/// A set of squares, which iterates rank by rank from `a1`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Squares(pub(crate) u128);

impl Iterator for Squares {
    type Item = Square;

    fn next(&mut self) -> Option<Square> {
        let square = (self.0 != 0).then(|| Square::lowest(self.0))?;
        self.0 &= self.0 - 1;
        Some(square)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let count = self.0.count_ones() as usize;
        (count, Some(count))
    }
}

impl ExactSizeIterator for Squares {}
