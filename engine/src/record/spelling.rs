//! The ways in which one action is spelt.

use crate::{Action, Orientation};

/// An action on the writer's board, which may be upside down.
#[derive(Clone, Copy)]
pub(super) struct Spelling {
    pub action: Action,
    /// Written like `8e` or `H67ef`, the style whose first player starts on e9.
    pub rank_first: bool,
}

impl Spelling {
    pub fn read(word: &str) -> Option<Spelling> {
        let word = word.trim_end_matches(['!', '?', '+', '#']).to_ascii_lowercase();
        let (file, rank, direction, rank_first) = match *word.as_bytes() {
            [file, rank @ b'1'..=b'9'] => (file, rank, None, false),
            [rank @ b'1'..=b'9', file] => (file, rank, None, true),
            [file, rank @ b'1'..=b'9', direction] | [direction, file, rank] => {
                (file, rank, Some(direction), false)
            }
            [direction, rank, other_rank, file, other_file] => (
                lower_neighbour(file, other_file)?,
                lower_neighbour(rank, other_rank)?,
                Some(direction),
                true,
            ),
            _ => return None,
        };
        let orientation = match direction {
            None => None,
            Some(b'h') => Some(Orientation::Horizontal),
            Some(b'v') => Some(Orientation::Vertical),
            Some(_) => return None,
        };
        let action = Action::at(file.wrapping_sub(b'a'), rank.wrapping_sub(b'1'), orientation)?;
        Some(Spelling { action, rank_first })
    }
}

fn lower_neighbour(one: u8, other: u8) -> Option<u8> {
    (one.abs_diff(other) == 1).then_some(one.min(other))
}

/// Whether a word is an action with more of the kind stuck to it, like `e4hh`, `e2-e8` or `*e3h*`.
pub(super) fn is_run_on(word: &str) -> bool {
    let word = word.trim_start_matches(|c: char| c.is_ascii_punctuation());
    word.bytes().all(|byte| {
        byte.is_ascii_punctuation() || b"0123456789abcdefghiv".contains(&byte.to_ascii_lowercase())
    }) && (2..=5).any(|length| word.get(..length).and_then(Spelling::read).is_some())
}

/// Whether a word is an action or a slip of the pen for one, like `e10`, `j2` or `H35cd`.
pub(super) fn resembles_action(word: &str) -> bool {
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    // A keyboard may have been left in Greek or Cyrillic.
    let letters = word.chars().filter(|c| matches!(c, 'a'..='z' | 'A'..='Z' | '\u{370}'..='\u{4ff}')).count();
    let short = match (digits, letters) {
        (1..=2, 1..=2) => true,
        (2, 3) => word.starts_with(['h', 'v', 'H', 'V']),
        _ => false,
    };
    (short && digits + letters == word.chars().count()) || is_run_on(word)
}
