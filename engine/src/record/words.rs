//! From the text of a record to its words, without comments and separators.

pub(super) struct Word<'a> {
    pub text: &'a str,
    /// Counted from 1.
    pub line: usize,
    /// Followed by `.`, `)` or the like, as a move number is.
    pub labels: bool,
}

/// The text with each character in its usual form.
pub(super) fn normalize(text: &str) -> String {
    text.chars().filter_map(plain).collect()
}

/// Drops invisible characters, and gives the full-width ones of East Asian keyboards their usual form.
fn plain(c: char) -> Option<char> {
    match c {
        '\u{feff}' | '\u{ad}' | '\u{1a}' | '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}' => {
            None
        }
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(u32::from(c) - 0xfee0),
        '\u{200b}' | '、' => Some(' '),
        '\u{2010}'..='\u{2015}' | '\u{2212}' => Some('-'),
        _ => Some(c),
    }
}

/// Drops invisible characters, and makes a space of the unusual ones that copying from a web page brings.
pub(super) fn visible(c: char) -> Option<char> {
    plain(c).map(|usual| if !c.is_ascii() && usual.is_whitespace() { ' ' } else { c })
}

pub(super) fn split(text: &str) -> Vec<Word<'_>> {
    let closers = closers(text);
    // Brackets round everything are a list, as in JSON, and not a comment.
    let (first, last) = (text.len() - text.trim_start().len(), text.trim_end().len());
    let list = text[first..].starts_with('[') && closers[first] as usize == last;

    let mut words = Vec::new();
    let (mut line, mut start, mut comment_end) = (1, 0, 0);
    for (at, c) in text.char_indices().chain([(text.len(), ' ')]) {
        let rim = list && (at == first || at + 1 == last);
        if at >= comment_end && !rim {
            comment_end = closers.get(at).map_or(0, |&end| end as usize);
        }
        let labels = matches!(c, '.' | '…' | ')' | ':');
        let separates =
            c.is_whitespace() || matches!(c, ',' | ';' | '|' | '"' | '\'' | '`' | '“' | '”' | '‘' | '’');
        if at < comment_end || rim || labels || separates {
            if start < at {
                words.push(Word { text: &text[start..at], line, labels });
            }
            start = at + c.len_utf8();
        }
        line += usize::from(ends_line(c) && !text[at..].starts_with("\r\n"));
    }
    words
}

fn ends_line(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// The number that stands by itself at the end of `text`.
fn last_number(text: &str) -> Option<u32> {
    let rest = text.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_apart = rest.chars().next_back().is_none_or(|c| c.is_whitespace() || matches!(c, ',' | ';'));
    text[rest.len()..].parse().ok().filter(|_| is_apart)
}

/// For each byte that opens a comment, where the comment ends; 0 elsewhere. A bracket that is never closed
/// stays part of its word, so that it cannot swallow actions.
fn closers(text: &str) -> Vec<u32> {
    let mut closers = vec![0; text.len()];
    let mut open: [Vec<usize>; 3] = Default::default();
    let mut next_move = None;
    for (at, c) in text.char_indices() {
        // Once moves are numbered like `1)`, the next number must not close a stray `(`.
        if c == ')'
            && let Some(number) = last_number(&text[..at])
            && (next_move == Some(number) || open.iter().all(Vec::is_empty))
        {
            next_move = number.checked_add(1);
        } else if let Some(kind) = ['(', '[', '{'].iter().position(|&opener| opener == c) {
            open[kind].push(at);
        } else if let Some(kind) = [')', ']', '}'].iter().position(|&closer| closer == c) {
            if let Some(opener) = open[kind].pop() {
                closers[opener] = at as u32 + 1;
            }
        } else if ends_line(c) {
            // A round bracket also follows move numbers, so it closes nothing from an earlier line.
            open[0].clear();
        }
    }
    closers
}
