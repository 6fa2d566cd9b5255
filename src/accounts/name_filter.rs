//! Refuses names that pass for staff, are plainly offensive, or hold a word that the operator listed.

use std::{collections::HashSet, sync::LazyLock};

use rustrict::{Censor, Replacements, Type};
use unicode_normalization::UnicodeNormalization;
use unicode_security::skeleton;

use crate::model::Name;

/// Reserved at the start of any word, but not further in: Padmini and Badminton are innocent.
const TITLES: &str = "admin moderator sysadmin sysop barricadestaff barricademod barricadesupport barricadeteam";
/// Reserved as a name's first word (`Mod_Bob`), but not after another (`MagicStaff`).
const ROLES: &str = "admin administrator moderator mod mods staff support helpdesk";
/// Reserved only as the whole name, so that `Joe_Root` and `BarricadeFan` pass.
const SERVICE: &str = "barricade system root official operator owner security server webmaster deleted";
const STAFF_FILLERS: &str = "the real team head chief super site game tech help account player user xx";

/// Offensive wherever they stand in a word, unless rustrict knows that word as innocent.
const STEMS: &str = "fuck fvck phuck cunt bitch nigger nigga faggot whore hitler";
/// Offensive as a word. rustrict's own short entries are too often someone's name (Dong, Phuc, Coon).
const SHORT_WORDS: &str = "shit twat slut wank jizz porn nazi rape fag fags kkk pussy retard rapist tranny";
const INSULT_FILLERS: &str = "big little my your you eat holy dumb pieceof head face hole bag lord king xx";
/// Real names, and words that people use of themselves, which the other rules would refuse.
const INNOCENT: &str = "bitche boner bonner coomer cummer cumming cummings cracker dacunto glasscock \
    haddouche homosexual hooker horny lesbian minge niger semen whitler";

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
            allowed_words: allowed_words.iter().map(|word| fold(word)).filter(|word| !word.is_empty()).collect(),
        }
    }

    pub fn check(&self, name: &Name) -> Result<(), RefusedName> {
        // The whole name goes first, or allowing "Joe" would leave `Joe_Root` as the reserved "Root".
        self.check_text(name.as_str())
            .or_else(|_| self.blank_allowed(name.as_str()).split(' ').try_for_each(|rest| self.check_text(rest)))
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
            let (is_first, is_whole, is_joined) = (span.start == 0, span.len() == words.len(), span.len() > 1);
            // A name and an initial, such as `Wan_K`, are not one word.
            let run = words[span.clone()].concat();
            if span.len() == 2 && run.len() < 5 && words[span.end - 1].len() == 1 && !text.contains(&run) {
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

fn is_reserved(word: &str, is_first: bool, is_whole: bool, is_joined: bool) -> bool {
    static LISTS: LazyLock<[String; 4]> = LazyLock::new(|| [TITLES, ROLES, SERVICE, STAFF_FILLERS].map(shape));
    let [titles, roles, service, fillers] = &*LISTS;
    titles.split(' ').any(|title| if is_joined { word == title } else { word.starts_with(title) })
        || is_first && is_compound(word, &[roles], &[service, fillers])
        || is_whole && is_compound(word, &[service], &[fillers])
}

fn is_offensive(word: &str, is_joined: bool) -> bool {
    // rustrict's own look-alikes (k for c, i for l, any script for Latin) refuse too many real names.
    static NO_LOOK_ALIKES: LazyLock<Replacements> = LazyLock::new(Replacements::new);
    if INNOCENT.split(' ').any(|innocent| word == innocent) {
        return false;
    }
    let starred = |severity| {
        let kinds = (Type::PROFANE | Type::OFFENSIVE | Type::SEXUAL) & severity;
        let mut censor = Censor::from_str(word);
        censor.with_replacements(&NO_LOOK_ALIKES).with_censor_threshold(kinds);
        censor.with_censor_first_character_threshold(kinds).censor().replace(|c| c != '*', " ")
    };
    let (matches, is_part) = (starred(Type::MODERATE_OR_HIGHER), |part| !is_joined && word.contains(part));
    let is_whole = |matches: &str| !matches.contains(' ');
    // The shorter a match, the likelier it is chance: 7 letters count anywhere, 5 as a severe whole word.
    is_compound(word, &[SHORT_WORDS], &[INSULT_FILLERS])
        || matches.contains('*') && STEMS.split(' ').any(|stem| word == stem || is_part(stem))
        || matches.contains("*******") && (!is_joined || is_whole(&matches))
        || matches.contains("*****") && is_whole(&starred(Type::SEVERE))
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

/// Splits at `_`, `-` and camelCase. Not at digits, or random tags such as `x3mod9q` would hold words.
fn split_words(text: &str) -> Vec<String> {
    let (mut spaced, mut is_after_lowercase) = (String::new(), false);
    for c in text.chars() {
        if c.is_uppercase() && is_after_lowercase {
            spaced.push(' ');
        }
        is_after_lowercase = c.is_lowercase() || is_after_lowercase && c.is_numeric();
        spaced.push(c);
    }
    spaced.split([' ', '_', '-']).filter(|word| !word.is_empty()).map(String::from).collect()
}

/// The ways to read `text`: as it is, without the numbers around it, and with digits as letters.
fn readings(text: &str) -> Vec<String> {
    let is_digit = |c: char| c.is_ascii_digit();
    let mut readings = Vec::new();
    for word in latin_spellings(text) {
        let unnumbered = word.trim_end_matches(is_digit);
        // Counters and hexadecimal ids spell words by chance: `Ana1`, `57aff`.
        let is_id = word.split(|c: char| !c.is_ascii_hexdigit()).any(|hex| hex.len() >= word.len().min(6));
        if unnumbered.contains(is_digit) && !is_id {
            for letters in [b"oizeasgtbg", b"olzeasgtbg"] {
                let read = |c: char| c.to_digit(10).map_or(c, |digit| letters[digit as usize].into());
                readings.extend([&word, unnumbered].map(|word| word.chars().map(read).collect()));
            }
        }
        readings.extend([word.trim_matches(is_digit).into(), word]);
    }
    readings.sort();
    readings.dedup();
    readings
}

/// `text` in lower case, without accents or separators, and with Latin letters for their look-alikes.
/// Each case has look-alikes of its own: Cyrillic `М` passes for `M`, but `м` not for `m`.
fn latin_spellings(text: &str) -> [String; 3] {
    let latin = |c: char| if c.is_ascii() { c.into() } else { String::from_iter(skeleton(&c.to_string())) };
    [text.into(), text.to_lowercase(), text.to_uppercase()].map(|text| {
        fold(&text.nfkd().map(latin).collect::<String>()).replace(|c| ('\u{300}'..='\u{36f}').contains(&c), "")
    })
}

/// One spelling for the Latin letters and digits that pass for each other.
fn shape(word: &str) -> String {
    word.replace(['l', '1'], "i").replace('0', "o").replace("rn", "m")
}

/// Equal for any case and any separators.
fn fold(text: &str) -> String {
    let folded: String = caseless::default_case_fold_str(text).nfkd().collect();
    folded.replace("i\u{307}", "i").replace('ı', "i").replace(|c: char| c.is_whitespace() || "_-".contains(c), "")
}

#[cfg(test)]
mod tests;
