//! The words of a record that are not meant as actions: its title, its move numbers and its result.

use super::spelling::{Spelling, is_run_on, resembles_action};
use super::words::Word;

const SCORES: &str = "1-0 0-1 1/2-1/2 ½-½ *";
const VERDICTS: &str = "win wins won winner lost loses resign resigns resigned resignation abandoned abandonment \
    forfeit forfeits result";
const FILLERS: &str = "white black red blue light dark first second 1st 2nd player seat p1 p2 the by on and is game \
    goal time idle 0 1 2 -";

/// The words that stand where an action should.
pub(super) fn actions_among<'a>(words: &'a [Word<'a>]) -> Vec<&'a Word<'a>> {
    let style = words.iter().rev().find_map(|word| Spelling::read(word.text));
    let rank_first = style.is_none_or(|last| last.rank_first);
    let title: usize = lines(words).take_while(|line| is_title(line, rank_first)).map(<[_]>::len).sum();
    let mut actions = Vec::new();
    for word in without_result(&words[title..]) {
        if !is_move_number(word, actions.len()) {
            actions.push(word);
        }
    }
    actions
}

fn lines<'a>(words: &'a [Word<'a>]) -> impl Iterator<Item = &'a [Word<'a>]> {
    words.chunk_by(|one, next| one.line == next.line)
}

/// A line of nothing but mistyped actions is no title: it has to be reported.
/// The `2a` of `Round 2a` is an action only in a record that is written that way round.
fn is_title(line: &[Word<'_>], rank_first: bool) -> bool {
    let texts: Vec<_> = line.iter().map(|word| word.text).filter(|text| !is_number(text)).collect();
    let is_label = |index: usize| {
        let text = texts[index];
        let follows_word = index > 0 && !resembles_action(texts[index - 1]);
        !rank_first && follows_word && text.len() == 2 && text.starts_with(|c: char| c.is_ascii_digit())
    };
    let mistyped = !texts.is_empty() && texts.iter().all(|text| resembles_action(text));
    !mistyped && (0..texts.len()).all(|index| !is_run_on(texts[index]) || is_label(index))
}

/// A bare number might be half an action, so it passes only where the count of moves or of actions has got to.
fn is_move_number(word: &Word<'_>, actions: usize) -> bool {
    let counts =
        |number: usize| number == actions + 1 || (actions.is_multiple_of(2) && number == actions / 2 + 1);
    is_number(word.text) && (word.labels || word.text.parse().is_ok_and(counts))
}

fn is_number(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn without_result<'a>(words: &'a [Word<'a>]) -> &'a [Word<'a>] {
    let is_slip = |word: &Word<'_>| resembles_action(word.text) && !among(FILLERS, word);
    let (body, tail) = words.split_at(words.iter().rposition(is_slip).map_or(0, |last| last + 1));
    let mut end = words.len();
    for line in lines(tail).collect::<Vec<_>>().into_iter().rev() {
        let own_line = body.last().is_none_or(|last| last.line != line[0].line);
        if !is_result(line, own_line) {
            break;
        }
        end -= line.len();
    }
    &words[..end]
}

/// On a line of its own a verdict may say anything, and a score may have names round it. Where an action
/// would stand, the only unknown words allowed are a name before the verdict, since any other could be a
/// mistyped action.
fn is_result(words: &[Word<'_>], own_line: bool) -> bool {
    let known = |word| among(SCORES, word) || among(VERDICTS, word) || among(FILLERS, word);
    let verdict = words.iter().position(|word| among(VERDICTS, word));
    let score = words.iter().any(|word| among(SCORES, word))
        || matches!(
            words.iter().map(|word| word.text).collect::<Vec<_>>()[..],
            ["1", "0"] | ["0", "1"] | ["1", "-", "0"] | ["0", "-", "1"]
        );
    let numbered =
        matches!(words, [first, next, ..] if first.labels && is_number(first.text) && !is_number(next.text));
    let allowed = |(index, word): (usize, _)| {
        let text = words[index].text;
        let free = match verdict {
            Some(at) if own_line && (!numbered || index > at) => true,
            Some(at) => (at == index + 1 && text.len() > 2) || (at > index && is_name(text)),
            None => own_line && is_name(text),
        };
        known(word) || free || (word.labels && is_number(word.text))
    };
    (verdict.is_some() || score) && words.iter().enumerate().all(allowed)
}

fn is_name(text: &str) -> bool {
    text.len() > 2
        && text.starts_with(|c: char| c.is_ascii_uppercase() || !c.is_ascii())
        && !text.contains(|c: char| c.is_ascii_digit())
}

fn among(list: &str, word: &Word<'_>) -> bool {
    list.split(' ').any(|known| known.eq_ignore_ascii_case(word.text.trim_end_matches('!')))
}
