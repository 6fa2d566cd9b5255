//! Links to this project's own pages, of which review's and practice's hold a game in their fragment.

use percent_encoding::percent_decode_str;

use super::{Record, RecordError, read_words, refusal, words};

/// What mail and chat programs, and sentences, put round a link.
const WRAPPING: &str = "<>()\"'`“”‘’„«».,;";

/// `None` if the text is no such link. The host may be any, or missing.
pub(super) fn read(text: &str) -> Option<Result<Record, RecordError>> {
    let text = words::normalize(text);
    let link = text.trim_matches(|c: char| c.is_whitespace() || WRAPPING.chars().any(|mark| mark == c));
    let mut parts = link.splitn(2, '#');
    let (address, fragment) = (parts.next()?.to_ascii_lowercase(), parts.next().unwrap_or_default());
    if address.chars().any(char::is_whitespace) {
        return None;
    }
    let segments: Vec<_> = address.split('?').next()?.trim_end_matches('/').split('/').collect();
    Some(match segments[..] {
        [.., _, "review" | "practice", "game"] | [.., _, "practice" | "review"] => game(fragment),
        [.., _, "review", _] if !fragment.is_empty() => game(fragment),
        [.., _, "review" | "match", _] => Err(refusal(
            "this link only names a match, and holds no actions; open it, and copy the record from its review",
        )),
        _ => return None,
    })
}

fn game(fragment: &str) -> Result<Record, RecordError> {
    match read_words(&percent_decode_str(fragment).decode_utf8_lossy()) {
        // Our own pages wrote it, so there is no doubt which way round it is.
        Ok(record) => Ok(Record { note: None, ..record }),
        Err(RecordError::Empty) => {
            Err(refusal("this link holds no actions; copy all of it, with the # and what follows"))
        }
        Err(error) => Err(error),
    }
}
