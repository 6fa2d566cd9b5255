//! Players' names: what is allowed, and when two are the same or look the same.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};
use unicode_security::skeleton;

const LENGTH: std::ops::RangeInclusive<usize> = 2..=20;
/// No script needs more combining marks on one letter, and a tall stack would cover other text.
const MAX_MARKS_IN_A_ROW: usize = 4;

/// A trimmed, normalised name, in the case its owner chose.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Name(Box<str>);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("A name is 2 to 20 letters, digits, _ or -, with no spaces.")]
pub struct InvalidName;

impl FromStr for Name {
    type Err = InvalidName;

    fn from_str(text: &str) -> Result<Self, InvalidName> {
        let name: String = text.trim().nfkc().collect();
        let (mut length, mut marks, mut after_letter) = (0, 0, false);
        for c in name.chars() {
            if is_invisible(c) {
                return Err(InvalidName);
            } else if is_combining_mark(c) {
                marks += 1;
                if !after_letter || marks > MAX_MARKS_IN_A_ROW {
                    return Err(InvalidName);
                }
            } else if c.is_alphanumeric() || c == '_' || c == '-' {
                (length, marks, after_letter) = (length + 1, 0, c.is_alphabetic());
            } else {
                return Err(InvalidName);
            }
        }
        if LENGTH.contains(&length) { Ok(Self(name.into())) } else { Err(InvalidName) }
    }
}

/// The letters and marks that Unicode lists as default-ignorable: they draw nothing.
fn is_invisible(c: char) -> bool {
    matches!(c, '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{180b}'..='\u{180f}'
        | '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}')
}

/// In Turkish `I` is the capital of `ı`, and `İ` that of `i`, so all four are one letter here.
fn fold(text: &str) -> String {
    caseless::default_case_fold_str(text).nfd().collect::<String>().replace("i\u{307}", "i").replace('ı', "i")
}

fn shape(text: &str) -> String {
    fold(&skeleton(text).collect::<String>())
}

impl Name {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Equal for every spelling of this name, in any case.
    pub fn folded(&self) -> String {
        fold(&self.0)
    }

    /// The Unicode skeletons ("shapes") that this name reserves, which look-alike names share. The first
    /// is the same for every spelling of the name.
    ///
    /// There are two because capitals have look-alikes of their own: Cyrillic `В` passes for `B`,
    /// but `в` not for `b`.
    pub fn shapes(&self) -> [String; 2] {
        [shape(&self.folded()), shape(&self.0)]
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(text: &str) -> Name {
        text.parse().unwrap()
    }

    fn clash(a: &str, b: &str) -> bool {
        name(a).shapes().iter().any(|shape| name(b).shapes().contains(shape))
    }

    #[test]
    fn names_of_any_script_are_good() {
        for text in ["Zoë", "李雷", "अनिल", "a_b-9", "abcdefghijklmnopqrst"] {
            assert_eq!(name(text).as_str(), text);
        }
    }

    #[test]
    fn markup_spaces_and_invisible_letters_are_refused() {
        let long = "a".repeat(21);
        for text in ["", "a", &long, "a b", "<b>", "a{b}", "a\nb", "\u{301}ab", "ab\u{3164}", "ab\u{fe0f}"] {
            assert_eq!(text.parse::<Name>(), Err(InvalidName), "{text:?}");
        }
    }

    #[test]
    fn case_spaces_and_composition_do_not_make_another_name() {
        assert_eq!(name(" ZOE\u{308} ").folded(), name("zoë").folded());
        assert_eq!(name("STRASSE").shapes()[0], name("straße").shapes()[0]);
        for (own, typed) in [("Işık", "IŞIK"), ("Işık", "ışık"), ("İpek", "ipek")] {
            assert_eq!(name(own).folded(), name(typed).folded());
            assert_eq!(name(own).shapes()[0], name(typed).shapes()[0]);
        }
    }

    #[test]
    fn look_alikes_clash_and_other_names_do_not() {
        assert!(clash("ada", "аdа") && clash("Bob", "Вob") && clash("Ian", "lan"));
        assert!(!clash("ada", "eda") && !clash("zoe", "zoë"));
    }
}
