//! The named openings, and how a game is recognised as one.

use crate::Action;

/// A way to begin that has a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opening {
    Reed,
    ReedCountered,
    Shiller,
}

impl Opening {
    pub const ALL: [Opening; 3] = [Opening::Reed, Opening::ReedCountered, Opening::Shiller];

    /// The opening that a game began with, either way round from left to right.
    ///
    /// ```
    /// use barricade_engine::{Opening, record};
    ///
    /// let actions = record::parse_text("1. c6h e8 2. f6h")?.actions;
    /// assert_eq!(Opening::of(&actions), Some(Opening::Reed));
    /// assert_eq!(Opening::of(&actions[..2]), None);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn of(actions: &[Action]) -> Option<Opening> {
        let start: Vec<String> = actions.iter().take(7).map(Action::to_string).collect();
        match start.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["c6h", reply, "f6h", ref rest @ ..] | ["f6h", reply, "c6h", ref rest @ ..] => {
                match (reply, rest) {
                    ("a6h", ["h6h", ..]) | ("h6h", ["a6h", ..]) => Some(Opening::ReedCountered),
                    _ => Some(Opening::Reed),
                }
            }
            ["e2", "e8", "e3", "e7", "e4", "e6", "c1v" | "d1v" | "e1v" | "f1v"] => Some(Opening::Shiller),
            _ => None,
        }
    }

    pub const fn name(self) -> &'static str {
        match self {
            Opening::Reed => "Reed",
            Opening::ReedCountered => "Reed, countered",
            Opening::Shiller => "Shiller",
        }
    }

    /// The addresses of one way to play it.
    pub const fn example(self) -> &'static [&'static str] {
        match self {
            Opening::Reed => &["c6h", "e8", "f6h"],
            Opening::ReedCountered => &["c6h", "a6h", "f6h", "h6h"],
            Opening::Shiller => &["e2", "e8", "e3", "e7", "e4", "e6", "c1v"],
        }
    }
}
