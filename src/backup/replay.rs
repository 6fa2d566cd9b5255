//! Finds the deletions and bans in a node's log, text or JSON, even with a collector's prefix on each line.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read},
    path::Path,
};

use anyhow::{Context, Result, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Deserialize;

use crate::model::{AccountStatus, STATUS_MESSAGE};

const LEVELS: [&str; 5] = [" ERROR ", " WARN ", " INFO ", " DEBUG ", " TRACE "];
/// Far longer than a node's lines. It bounds the memory for a file that is no log.
const MAX_LINE_BYTES: u64 = 1 << 20;

#[derive(Deserialize)]
struct JsonLine {
    message: String,
    replay: Option<String>,
}

pub fn read(path: &Path) -> Result<Vec<AccountStatus>> {
    let read = || {
        let mut text =
            BufReader::new(DecodeReaderBytesBuilder::new().strip_bom(true).build(File::open(path)?));
        let (mut statuses, mut line) = (Vec::new(), Vec::new());
        for number in 1.. {
            line.clear();
            if (&mut text).take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? == 0 {
                break;
            }
            ensure!(number > 1 || !line.starts_with(b"\x1f\x8b"), "this is compressed; unpack it first");
            for part in String::from_utf8_lossy(&line).split('\r') {
                statuses.extend(status_in(part).with_context(|| format!("line {number}"))?);
            }
        }
        match statuses.len() {
            0 => eprintln!(
                "warning: {} tells of no deletion and no ban; check that it is a node's log",
                path.display()
            ),
            count => eprintln!("Lines about an account's status in {}: {count}.", path.display()),
        }
        Ok(statuses)
    };
    read().with_context(|| format!("cannot replay {}", path.display()))
}

/// Only the line's own message counts, so nobody can plant a status in a reason that another line quotes.
fn status_in(line: &str) -> Result<Option<AccountStatus>> {
    if !line.contains(STATUS_MESSAGE) {
        return Ok(None);
    }
    let level = LEVELS.iter().filter_map(|level| Some(line.find(level)? + level.len())).min();
    let replay = match (line.find('{'), level) {
        (brace, Some(level)) if brace.is_none_or(|brace| level <= brace) => {
            let Some(fields) = line[level..].strip_prefix(STATUS_MESSAGE) else { return Ok(None) };
            fields.split_once(" replay=").map(|(_, replay)| replay.to_owned())
        }
        (Some(brace), _) => match serde_json::from_str::<JsonLine>(&line[brace..]) {
            Ok(json) if json.message != STATUS_MESSAGE && !json.message.contains(" replay=") => {
                return Ok(None);
            }
            json => json.ok().and_then(|json| json.replay),
        },
        _ => None,
    };
    match replay.map(|replay| serde_json::from_str(&replay)) {
        Some(Ok(status)) => Ok(Some(status)),
        _ => bail!(
            "this is about an account's status, but not as a node writes it; give the node's own lines, whole"
        ),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::PlayerId;

    const DELETED: AccountStatus = AccountStatus { player: PlayerId(7), at: 5, deleted: true, ban: None };

    fn text_line() -> String {
        format!(
            r#"2027-01-01T00:00:00Z  INFO {STATUS_MESSAGE} event="account_status" replay={}"#,
            json!(DELETED)
        )
    }

    #[test]
    fn a_status_is_found_in_text_and_in_json_behind_any_prefix() {
        let json = json!({"level": "INFO", "message": STATUS_MESSAGE, "replay": json!(DELETED).to_string()});
        for line in [text_line(), json.to_string()] {
            for prefix in ["", "node-a-1  | ", "[pod/barricade-1/barricade] "] {
                assert_eq!(status_in(&format!("{prefix}{line}\n")).unwrap(), Some(DELETED));
            }
        }
    }

    #[test]
    fn a_status_that_a_reason_quotes_is_passed_over() {
        let text = format!("2027-01-01T00:00:00Z  INFO banned a player cause={}", text_line());
        let json = json!({"level": "INFO", "message": "banned a player", "cause": text_line()});
        assert_eq!([status_in(&text).unwrap(), status_in(&json.to_string()).unwrap()], [None, None]);
    }

    #[test]
    fn a_line_that_is_cut_off_or_wrapped_is_an_error() {
        let line = text_line();
        for bad in [
            line[..line.len() - 3].into(),
            json!({"log": line}).to_string(),
            json!({"message": line}).to_string(),
        ] {
            assert!(status_in(&bad).is_err(), "{bad}");
        }
    }
}
