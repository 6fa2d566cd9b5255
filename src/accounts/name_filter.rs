//! Refuses names that pass for staff, are plainly offensive, or hold a word that the operator listed.

mod spellings;
#[cfg(test)]
mod tests;

use std::{collections::HashSet, sync::LazyLock};

use rustrict::{Censor, CensorStr, Replacements, Type};

use self::spellings::{fold, latin_spellings, readings, shape, split_words};
use crate::model::Name;

/// Reserved at the start of any word, but not further in: Padmini and Badminton are innocent.
const TITLES: &str =
    "admin moderator sysadmin sysop barricadestaff barricademod barricadesupport barricadeteam";
/// Reserved as a name's first word (`Mod_Bob`), but not after another (`MagicStaff`).
const ROLES: &str = "admin administrator moderator mod mods staff support helpdesk official";
/// Reserved only as the whole name, so that `Joe_Root` and `BarricadeFan` pass.
const SERVICE: &str = "barricade system root official operator owner security server webmaster deleted";
const STAFF_FILLERS: &str =
    "the real team head chief super site game tech help account player user xx dev hq mr iam";

/// Offensive wherever they stand in a word, unless rustrict knows that word as innocent.
const STEMS: &str = "fuck fvck fcuk phuck cunt bitch nigger nigga faggot whore hitler \
    suckmydick suckmycock killalljews whitepower neonazi cumslut";
/// Offensive as a word. rustrict's own short entries are too often someone's name (Dong, Phuc, Coon).
const SHORT_WORDS: &str = "shit twat slut wank jizz porn nazi nazis rape fag fags kkk pussy retard rapist tranny \
    shitty sluts wetback niglet bigdick bigcock";
const INSULT_FILLERS: &str =
    "big little my your you eat holy dumb pieceof head face hole bag lord king xx ilove";
/// Real names, and words that people use of themselves, which the other rules would refuse.
const INNOCENT: &str = "bitche boner bonner coomer cummer cumming cummings cracker dacunto \
    glasscock haddouche homosexual hooker horny lesbian minge niger semen whitler";

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum RefusedName {
    #[error("That name is reserved, as it could be taken for the site or its staff. Please choose another.")]
    Reserved,
    #[error("That name could offend other players. Please choose another.")]
    Offensive,
    #[error("That name contains a word that this site does not allow. Please choose another.")]
    Listed,
}

pub struct NameFilter {
    is_built_in_on: bool,
    refused_shapes: Vec<String>,
    allowed_words: HashSet<String>,
}

impl NameFilter {
    /// `is_built_in_on` false turns the built-in reserved and offensive checks off; the operator's lists
    /// still apply.
    pub fn new(is_built_in_on: bool, refused_words: &[String], allowed_words: &[String]) -> Self {
        let refused = refused_words.iter().flat_map(|word| latin_spellings(word)).map(|word| shape(&word));
        Self {
            is_built_in_on,
            refused_shapes: refused.filter(|word| !word.is_empty()).collect(),
            allowed_words: allowed_words
                .iter()
                .map(|word| fold(word))
                .filter(|word| !word.is_empty())
                .collect(),
        }
    }

    pub fn check(&self, name: &Name) -> Result<(), RefusedName> {
        // The whole name goes first, or allowing "Joe" would leave `Joe_Root` as the reserved "Root".
        self.check_text(name.as_str()).or_else(|_| {
            self.blank_allowed(name.as_str()).split(' ').try_for_each(|rest| self.check_text(rest))
        })
    }

    /// The name with a space for each character of an allowed word.
    fn blank_allowed(&self, name: &str) -> String {
        let letters: Vec<char> = name.chars().collect();
        let mut rest = letters.clone();
        for span in spans(letters.len()) {
            if self.allowed_words.contains(&fold(&String::from_iter(&letters[span.clone()]))) {
                rest[span].fill(' ');
            }
        }
        String::from_iter(rest)
    }

    fn check_text(&self, text: &str) -> Result<(), RefusedName> {
        let shapes: Vec<String> = readings(text).iter().map(|reading| shape(reading)).collect();
        if shapes.iter().any(|shape| self.refused_shapes.iter().any(|word| shape.contains(word))) {
            return Err(RefusedName::Listed);
        } else if !self.is_built_in_on {
            return Ok(());
        }
        let words = split_words(text);
        // Neighbouring words are also read as one, for `a_d_m_i_n` and `aDmIn`.
        for span in spans(words.len()) {
            let (is_first, is_whole, is_joined) =
                (span.start == 0, span.len() == words.len(), span.len() > 1);
            let run = words[span.clone()].concat();
            // A short name and an initial, such as `Wan_K`, are not one word.
            let last = words[span.end - 1].trim_end_matches(char::is_numeric);
            let is_initial = last.len() == 1 && !last.contains(char::is_lowercase);
            if span.len() == 2 && is_initial && words[span.start].len() < 4 && !text.contains(&run) {
                continue;
            }
            for word in readings(&run) {
                if is_reserved(&shape(&word), is_first, is_whole, is_joined) {
                    return Err(RefusedName::Reserved);
                } else if is_offensive(&word, is_joined) {
                    return Err(RefusedName::Offensive);
                }
            }
        }
        Ok(())
    }
}

/// `word` is a run of a name's words: at its start (`is_first`), all of them (`is_whole`), or several
/// (`is_joined`). A joined run must match in full, as neighbours spell things by chance: `Ad_Minh`.
fn is_reserved(word: &str, is_first: bool, is_whole: bool, is_joined: bool) -> bool {
    static LISTS: LazyLock<[String; 4]> =
        LazyLock::new(|| [TITLES, ROLES, SERVICE, STAFF_FILLERS].map(shape));
    let [titles, roles, service, fillers] = &*LISTS;
    titles.split(' ').any(|title| if is_joined { word == title } else { word.starts_with(title) })
        || is_first && is_compound(word, &[roles], &[service, fillers])
        || is_whole && is_compound(word, &[service], &[fillers])
}

fn is_offensive(word: &str, is_joined: bool) -> bool {
    if INNOCENT.split(' ').any(|innocent| word.trim_matches(char::is_numeric) == innocent) {
        return false;
    }
    let mut letters: Vec<char> = word.chars().collect();
    letters.dedup();
    let squeezed = String::from_iter(letters);
    let has_stem = |stem| [word, &squeezed].iter().any(|&w| w == stem || !is_joined && w.contains(stem));
    // The shorter a match, the likelier it is chance: 7 letters count anywhere, 5 as a severe whole word.
    let longest = longest_match(word, Type::MODERATE_OR_HIGHER);
    is_compound(word, &[SHORT_WORDS], &[INSULT_FILLERS])
        || STEMS.split(' ').any(|stem| shape(stem) == shape(word))
        || STEMS.split(' ').any(has_stem) && word.is_inappropriate()
        || longest >= 7 && (!is_joined || longest == word.len())
        || longest >= 5 && longest_match(word, Type::SEVERE) == word.len()
}

/// How many letters the longest obscenity or slur in `word` has, of those that rustrict rates `severity`.
fn longest_match(word: &str, severity: Type) -> usize {
    // rustrict's own look-alikes (k for c, i for l, any script for Latin) refuse too many real names.
    static NO_LOOK_ALIKES: LazyLock<Replacements> = LazyLock::new(Replacements::new);
    // It also skips digits, and so finds words in random ids. So it is given only the runs of letters.
    let lengths = word.split(|c: char| !c.is_ascii_lowercase()).filter_map(|letters| {
        let censored = Censor::from_str(letters)
            .with_replacements(&NO_LOOK_ALIKES)
            .with_censor_threshold((Type::PROFANE | Type::OFFENSIVE | Type::SEXUAL) & severity)
            // A match keeps its first letter, so two short ones in a row do not look like a long one.
            .with_censor_first_character_threshold(Type::NONE)
            .censor();
        censored.split(|c| c != '*').map(|stars| stars.len() + 1).max()
    });
    lengths.max().unwrap_or(0)
}

/// Whether `word` is glued together from the words of these lists, with at least one of `cores`.
fn is_compound(word: &str, cores: &[&str], fillers: &[&str]) -> bool {
    fn is_glued(word: &str, lists: &[&str]) -> bool {
        let parts = lists.iter().flat_map(|list| list.split(' '));
        word.is_empty() || parts.filter_map(|part| word.strip_prefix(part)).any(|rest| is_glued(rest, lists))
    }
    cores.iter().flat_map(|list| list.split(' ')).any(|core| word.contains(core))
        && is_glued(word, &[cores, fillers].concat())
}

fn spans(length: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    (0..length).flat_map(move |start| (start + 1..=length).map(move |end| start..end))
}
