//! Game records as people write them, in any of the usual styles, and as programs hand them over.
//!
//! ```
//! use barricade_engine::record;
//!
//! let record = record::parse(b"Friday's game\n1. E8 E2 {the old way round} 2. He6")?;
//! assert_eq!(record::write(&record.actions), "1. e2 e8 2. e3h");
//! # Ok::<(), record::RecordError>(())
//! ```

mod encoding;
mod json;
mod link;
mod spelling;
mod trimmings;
mod words;

use std::fmt;

use crate::{Action, BadAddress, Game, Illegal};
use spelling::Spelling;
use words::Word;

/// The size above which a record is refused unread.
pub const MAX_BYTES: usize = 1_000_000;

/// The legal actions that a record holds, in this project's notation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub actions: Vec<Action>,
    /// Something that the reader had to assume, which the user should hear.
    pub note: Option<Note>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Note {
    /// Only a pawn move shows which way round a record is.
    BarricadesAlone,
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            "no pawn move shows which way round this record is, so it is read with the first player on e1",
        )
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RecordError {
    #[error("the record is larger than 1 MB; give one game's actions only")]
    TooLarge,
    #[error("the record holds no action; write them like 1. e2 e8 2. e3h")]
    Empty,
    /// `number` counts actions from 1, and `text` is the action as it was written.
    ///
    /// JSON or a link may be refused before any action is reached. Then `number` and `line` are 0, and `text`
    /// is the whole message.
    #[error(fmt = describe_action)]
    Action { number: usize, line: usize, text: String, fault: Fault },
}

fn describe_action(
    number: &usize,
    line: &usize,
    text: &str,
    fault: &Fault,
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    match number {
        0 => f.write_str(text),
        _ => write!(f, "action {number} (\"{text}\", line {line}): {fault}"),
    }
}

/// A fault in what holds the actions. It has no variant of its own, since a released enum may not gain one.
fn refusal(message: impl Into<String>) -> RecordError {
    RecordError::Action { number: 0, line: 0, text: message.into(), fault: Fault::Unreadable }
}

/// What is wrong with one action of a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("unreadable: {BadAddress}; other text belongs between {{ and }}")]
    Unreadable,
    #[error("{0}")]
    Illegal(Illegal),
}

/// Reads a record. No action is ever skipped: the first that is unreadable or illegal is the error.
pub fn parse(bytes: &[u8]) -> Result<Record, RecordError> {
    check_size(bytes)?;
    read(&encoding::decode(bytes))
}

/// [`parse`] for text that is already decoded. A program that calls only this one, as the page's
/// WebAssembly does, leaves out the decoder and its tables.
///
/// ```
/// use barricade_engine::record;
///
/// assert_eq!(record::parse_text("1. e2 e8")?.actions.len(), 2);
/// let error = record::parse_text("e3h e3v").unwrap_err();
/// assert_eq!(error.to_string(), r#"action 2 ("e3v", line 1): a barricade may not cross another"#);
/// # Ok::<(), record::RecordError>(())
/// ```
pub fn parse_text(text: &str) -> Result<Record, RecordError> {
    check_size(text.as_bytes())?;
    read(text)
}

fn check_size(bytes: &[u8]) -> Result<(), RecordError> {
    if bytes.len() > MAX_BYTES { Err(RecordError::TooLarge) } else { Ok(()) }
}

fn read(text: &str) -> Result<Record, RecordError> {
    // Words come before links, since a link may be the title above a record.
    json::read(text)
        .unwrap_or_else(|| read_words(text).or_else(|error| link::read(text).unwrap_or(Err(error))))
}

fn read_words(text: &str) -> Result<Record, RecordError> {
    let text = words::normalize(text);
    play(&trimmings::actions_among(&words::split(&text)))
}

/// Plays words that each stand for one action.
fn play(written: &[&Word<'_>]) -> Result<Record, RecordError> {
    let spellings: Vec<Spelling> = written.iter().map_while(|word| Spelling::read(word.text)).collect();
    let from_rank_9 = starts_on_rank_9(&spellings);

    let mut game = Game::default();
    for (index, word) in written.iter().enumerate() {
        let spelling = spellings.get(index).ok_or_else(|| error(index, word, Fault::Unreadable))?;
        let action = if from_rank_9 == Some(true) { spelling.action.flipped() } else { spelling.action };
        game.play(action).map_err(|rule| error(index, word, Fault::Illegal(rule)))?;
    }
    if written.is_empty() {
        return Err(RecordError::Empty);
    }
    Ok(Record {
        actions: game.actions().to_vec(),
        note: from_rank_9.is_none().then_some(Note::BarricadesAlone),
    })
}

/// Writes actions with move numbers, as in `1. e2 e8 2. e3h`.
pub fn write(actions: &[Action]) -> String {
    let numbered = actions.iter().enumerate().map(|(index, action)| match index % 2 {
        0 => format!("{}. {action}", index / 2 + 1),
        _ => action.to_string(),
    });
    numbered.collect::<Vec<_>>().join(" ")
}

/// Whether the writer had the first player start on e9, if the record shows it.
fn starts_on_rank_9(spellings: &[Spelling]) -> Option<bool> {
    let by_pawn = spellings.iter().enumerate().find_map(|(index, spelling)| match spelling.action {
        Action::Pawn(square) => Some((square.rank() > 4) == (index % 2 == 0)),
        Action::Barricade(_) => None,
    });
    by_pawn.or_else(|| spellings.iter().any(|spelling| spelling.rank_first).then_some(true))
}

fn error(index: usize, word: &Word<'_>, fault: Fault) -> RecordError {
    RecordError::Action { number: index + 1, line: word.line, text: shown(word.text), fault }
}

/// A user's word as it may go to a terminal or a page: short, and free of control characters.
pub(crate) fn shown(word: &str) -> String {
    word.chars().take(24).map(|c| if c.is_control() { char::REPLACEMENT_CHARACTER } else { c }).collect()
}
