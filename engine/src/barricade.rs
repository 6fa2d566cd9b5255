//! The 128 places for a barricade, and sets of them as bitboards.

use std::fmt;
use std::str::FromStr;

use crate::{Action, BadAddress, Square};

/// Which way a barricade lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Orientation {
    /// Between two ranks.
    Horizontal,
    /// Between two files.
    Vertical,
}

/// A place for a barricade, named by the lowest file and rank of the four squares it touches.
///
/// ```
/// use barricade_engine::{Barricade, Orientation};
///
/// let barricade: Barricade = "e3h".parse()?;
/// assert_eq!(Barricade::new(4, 2, Orientation::Horizontal), Some(barricade));
/// assert!("i1v".parse::<Barricade>().is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
// Bit 6 is set for a vertical one, bits 3 to 5 are the rank and bits 0 to 2 the file.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Barricade(pub(crate) u8);

impl Barricade {
    /// The barricade at a file and a rank, both counted from 0.
    pub const fn new(file: u8, rank: u8, orientation: Orientation) -> Option<Barricade> {
        if file < 8 && rank < 8 { Some(Barricade(orientation as u8 * 64 + rank * 8 + file)) } else { None }
    }

    /// 0 for file a.
    pub const fn file(self) -> u8 {
        self.0 & 7
    }

    /// 0 for rank 1.
    pub const fn rank(self) -> u8 {
        self.0 >> 3 & 7
    }

    pub const fn orientation(self) -> Orientation {
        if self.0 < 64 { Orientation::Horizontal } else { Orientation::Vertical }
    }

    /// The square that it is named after.
    pub(crate) const fn corner(self) -> Square {
        Square(self.rank() * 9 + self.file())
    }

    pub(crate) const fn bit(self) -> u128 {
        1 << self.0
    }
}

impl fmt::Display for Barricade {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = match self.orientation() {
            Orientation::Horizontal => 'h',
            Orientation::Vertical => 'v',
        };
        write!(f, "{}{letter}", self.corner())
    }
}

impl fmt::Debug for Barricade {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Barricade {
    type Err = BadAddress;

    fn from_str(text: &str) -> Result<Self, BadAddress> {
        match text.parse()? {
            Action::Barricade(barricade) => Ok(barricade),
            Action::Pawn(_) => Err(BadAddress),
        }
    }
}

/// A set of barricades, which iterates over the horizontal ones first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Barricades(pub(crate) u128);

impl Iterator for Barricades {
    type Item = Barricade;

    fn next(&mut self) -> Option<Barricade> {
        let barricade = (self.0 != 0).then(|| Barricade(self.0.trailing_zeros() as u8))?;
        self.0 &= self.0 - 1;
        Some(barricade)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let count = self.0.count_ones() as usize;
        (count, Some(count))
    }
}

impl ExactSizeIterator for Barricades {}
