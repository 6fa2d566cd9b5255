//! The words of a name, and the ways in which each can be read.

use unicode_normalization::UnicodeNormalization;
use unicode_security::skeleton;

/// Splits at `_`, `-` and camelCase. Not at digits, or random tags such as `x3mod9q` would hold words.
pub fn split_words(text: &str) -> Vec<String> {
    let (mut spaced, mut is_after_lowercase) = (String::new(), false);
    for c in text.chars() {
        if c.is_uppercase() && is_after_lowercase {
            spaced.push(' ');
        }
        is_after_lowercase = c.is_lowercase() || is_after_lowercase && c.is_numeric();
        spaced.push(c);
    }
    let mut words: Vec<_> = spaced.split([' ', '_', '-']).filter(|word| !word.is_empty()).collect();
    // A counter at the end is not a word.
    while words.pop_if(|word| word.chars().all(char::is_numeric)).is_some() {}
    words.into_iter().map(String::from).collect()
}

/// The ways to read `text`: as it is, without the numbers around it, and with digits as letters.
pub fn readings(text: &str) -> Vec<String> {
    let is_digit = |c: char| c.is_ascii_digit();
    let mut readings = Vec::new();
    for word in latin_spellings(text) {
        let unnumbered = word.trim_end_matches(is_digit);
        // Counters and hexadecimal ids spell words by chance: `Ana1`, `57aff`.
        let is_id = word.split(|c: char| !c.is_ascii_hexdigit()).any(|hex| hex.len() >= word.len().min(5));
        if !is_id && unnumbered.contains(is_digit) && word.matches(is_digit).count() * 2 <= word.len() {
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
pub fn latin_spellings(text: &str) -> [String; 3] {
    let latin = |c: char| if c.is_ascii() { c.into() } else { String::from_iter(skeleton(&c.to_string())) };
    [text.into(), text.to_lowercase(), text.to_uppercase()].map(|text| {
        fold(&text.nfkd().map(latin).collect::<String>())
            .replace(|c| ('\u{300}'..='\u{36f}').contains(&c), "")
    })
}

/// One spelling for the Latin letters and digits that pass for each other.
pub fn shape(word: &str) -> String {
    word.replace(['l', '1'], "i").replace('0', "o").replace("rn", "m")
}

/// Equal for any case and any separators.
pub fn fold(text: &str) -> String {
    let folded: String = caseless::default_case_fold_str(text).nfkd().collect();
    folded
        .replace("i\u{307}", "i")
        .replace('ı', "i")
        .replace(|c: char| c.is_whitespace() || "_-".contains(c), "")
}
