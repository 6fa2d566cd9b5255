//! A game as programs hand it over: a JSON object with `actions` or `historyCsv` at its top level.

use std::borrow::Cow;

use hifijson::str::LexAlloc as _;
use hifijson::token::Lex as _;
use hifijson::{Error, Expect, Read as _, SliceLexer};

use super::words::{self, Word};
use super::{Record, RecordError, play, read_words, refusal, shown};

/// Deeper values are refused, since each level takes stack.
const MAX_DEPTH: usize = 64;

/// A value as it is written, with the values directly inside it.
struct Value<'a> {
    /// Its field's name, or empty.
    name: Cow<'a, str>,
    raw: &'a str,
    position: usize,
    parts: Vec<Value<'a>>,
}

/// `None` if the text is not meant as a JSON object.
pub(super) fn read(text: &str) -> Option<Result<Record, RecordError>> {
    // Not `words::normalize`, which would turn a full-width quote in a player's name into the end of it.
    let text: String = text.chars().filter_map(words::visible).collect();
    let text = text.trim_end_matches([' ', '\t', '\r', '\n', ',', ';', '`']);
    let mut lexer = SliceLexer::new(text.as_bytes());
    // A Markdown fence or a line of comment may stand above it.
    while let (Some(_), [b'`', b'`', b'`', ..] | [b'/', b'/', ..]) = (lexer.ws_peek(), lexer.as_slice()) {
        lexer.skip_until(|byte| matches!(byte, b'\n' | b'\r' | b'{'));
    }
    if lexer.ws_peek() != Some(b'{') {
        return None;
    }
    let parsed = parse(text, &mut lexer, 0);
    lexer.eat_whitespace();
    let rest = lexer.as_slice();
    let cause = match parsed {
        Ok(object) if rest.is_empty() => return Some(game(&object, text)),
        // A record may open with a comment, which is in braces too, but closes before it has named a field.
        _ if text.bytes().find(|byte| matches!(byte, b':' | b'}')) == Some(b'}') => return None,
        // The lexer stops after the first letter of a `true`, `false` or `null` that is not whole.
        Err(_) if [&b"rue"[..], b"alse", b"ull"].iter().any(|word| word.starts_with(rest)) => {
            "the JSON is cut off; copy all of it, to its last }"
        }
        _ if !is_damaged_json(text) => return None,
        Ok(_) => "more follows the JSON; give one game's object only",
        Err(Error::Depth) => "the JSON is nested too deeply to be a game",
        Err(_) => "the JSON is not valid; copy it again, unchanged",
    };
    let line = 1 + line_breaks(text, 0, text.len() - rest.len());
    Some(Err(refusal(format!("line {line}: {cause}"))))
}

fn parse<'a>(text: &'a str, lexer: &mut SliceLexer<'a>, depth: usize) -> Result<Value<'a>, Error> {
    let first = lexer.ws_peek().ok_or(Expect::Value)?;
    let position = text.len() - lexer.as_slice().len();
    let mut parts = Vec::new();
    match first {
        b'{' | b'[' if depth == MAX_DEPTH => return Err(Error::Depth),
        b'{' | b'[' => {
            let last = if first == b'{' { b'}' } else { b']' };
            lexer.discarded().seq(last, SliceLexer::ws_peek, |_, lexer| {
                let mut name = Cow::default();
                if first == b'{' {
                    lexer.expect(SliceLexer::ws_peek, b'"').ok_or(Expect::String)?;
                    name = lexer.str_string()?;
                    lexer.expect(SliceLexer::ws_peek, b':').ok_or(Expect::Colon)?;
                }
                parts.push(Value { name, ..parse(text, lexer, depth + 1)? });
                Ok::<_, Error>(())
            })?;
        }
        _ => hifijson::ignore::parse(first, lexer)?,
    }
    let raw = text.get(position..text.len() - lexer.as_slice().len()).unwrap_or_default();
    Ok(Value { name: Cow::default(), raw, position, parts })
}

/// Whether text that opens with a brace has fields, and is no comment with actions after it.
fn is_damaged_json(text: &str) -> bool {
    let bytes = text.as_bytes();
    let Some(colon) = bytes.iter().position(|&byte| byte == b':') else { return false };
    let is_open = !bytes.contains(&b'}') && bytes[..colon].ends_with(b"\"");
    is_open || matches!(read_words(text), Err(RecordError::Empty))
}

fn game(object: &Value<'_>, text: &str) -> Result<Record, RecordError> {
    // First, since another board's actions would be reported as illegal on ours.
    for field in &object.parts {
        if field.name == "boardSize" && !matches!(field.raw, "9" | "9.0") {
            return Err(field.is_not("\"boardSize\" must be 9, the only size played here"));
        }
    }
    let mut found: Option<Record> = None;
    for field in &object.parts {
        let record = match &*field.name {
            "actions" => from_list(field, text)?,
            "historyCsv" => from_csv(field, text)?,
            _ => continue,
        };
        if found.is_some_and(|earlier| earlier.actions != record.actions) {
            return Err(refusal(
                "the JSON holds two different games; keep one \"actions\" or \"historyCsv\"",
            ));
        }
        found = Some(record);
    }
    found.ok_or_else(|| {
        refusal(
            "the JSON has neither \"actions\" nor \"historyCsv\" at its top level; give one game's object",
        )
    })
}

fn from_list(list: &Value<'_>, text: &str) -> Result<Record, RecordError> {
    const RULE: &str = "\"actions\" must be a list of strings like [\"e2\", \"e8\"]";
    if !list.raw.starts_with('[') {
        return Err(list.is_not(RULE));
    }
    let mut items = Vec::new();
    let (mut line, mut counted) = (1, 0);
    for item in &list.parts {
        line += line_breaks(text, counted, item.position);
        counted = item.position;
        items.push((item.string(RULE)?, line));
    }
    // The field is this project's own, so there is no doubt which way round it is.
    Ok(Record { note: None, ..play_items(&items)? })
}

fn from_csv(field: &Value<'_>, text: &str) -> Result<Record, RecordError> {
    let csv = field.string("\"historyCsv\" must be a string like \"e2,e8\"")?;
    let line = 1 + line_breaks(text, 0, field.position);
    let mut items = Vec::new();
    for item in csv.split(',').filter(|item| !item.trim().is_empty()) {
        items.push((item.into(), line));
    }
    play_items(&items)
}

/// Each item, with its line, must be one action: a program writes no titles or comments.
fn play_items(items: &[(Cow<'_, str>, usize)]) -> Result<Record, RecordError> {
    let words: Vec<_> =
        items.iter().map(|(item, line)| Word { text: item.trim(), line: *line, labels: false }).collect();
    play(&words.iter().collect::<Vec<_>>())
}

impl<'a> Value<'a> {
    fn string(&self, rule: &str) -> Result<Cow<'a, str>, RecordError> {
        let inside = self.raw.as_bytes().strip_prefix(b"\"");
        inside.and_then(|bytes| SliceLexer::new(bytes).str_string().ok()).ok_or_else(|| self.is_not(rule))
    }

    fn is_not(&self, rule: &str) -> RecordError {
        let found = match self.raw.as_bytes() {
            [b'[', ..] => "a list",
            [b'{', ..] => "an object",
            _ => self.raw,
        };
        refusal(format!("{rule}, not {}", shown(found)))
    }
}

fn line_breaks(text: &str, from: usize, to: usize) -> usize {
    let is_at = |at: usize, byte| text.as_bytes().get(at) == Some(&byte);
    (from..to).filter(|&at| is_at(at, b'\n') || (is_at(at, b'\r') && !is_at(at + 1, b'\n'))).count()
}
