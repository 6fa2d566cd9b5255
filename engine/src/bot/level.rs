//! The five levels. Each is a budget of positions and not of time, so it is as strong on every machine.

use std::str::FromStr;

/// A strength from 1 to 5.
///
/// ```
/// use barricade_engine::bot::{BadLevel, Level};
///
/// assert_eq!("3".parse(), Level::new(3));
/// assert_eq!(Level::new(6), Err(BadLevel));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Level(u8);

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the level must be 1 to 5")]
pub struct BadLevel;

/// How hard the bot tries.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// How many positions it searches. It always looks at each of its own actions once.
    pub positions: u32,
    /// The most, in points of a [`Score`](super::Score), that chance adds to an action.
    pub whim: u16,
    /// The percentage of barricades that it thinks of placing.
    pub notices: u8,
    /// Whether it only steps along a shortest route or places a barricade that gains steps at once.
    pub plain: bool,
}

impl Effort {
    /// The best play that `positions` allow.
    pub const fn full(positions: u32) -> Effort {
        Effort { positions, whim: 0, notices: 100, plain: false }
    }
}

impl Level {
    pub const fn new(level: u8) -> Result<Level, BadLevel> {
        if matches!(level, 1..=5) { Ok(Level(level)) } else { Err(BadLevel) }
    }

    pub const fn effort(self) -> Effort {
        match self.0 {
            1 => Effort { positions: 10, whim: 200, notices: 15, plain: true },
            2 => Effort { positions: 60, whim: 120, notices: 60, plain: true },
            3 => Effort { whim: 40, ..Effort::full(1_000) },
            4 => Effort::full(15_000),
            _ => Effort::full(240_000),
        }
    }
}

impl FromStr for Level {
    type Err = BadLevel;

    fn from_str(text: &str) -> Result<Level, BadLevel> {
        Level::new(text.parse().map_err(|_| BadLevel)?)
    }
}
