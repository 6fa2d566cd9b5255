//! Reads `retry_in_ms`, with which a node says how long to wait before a refused request is sent again.

use std::time::Duration;

use serde::Deserialize;

/// Longer than any limit's window, and short enough to add to an `Instant`.
const LONGEST: Duration = Duration::from_secs(24 * 3600);

/// An error, and the least time to wait before the next try.
#[derive(Debug)]
pub struct Hinted<E> {
    pub error: E,
    pub retry_in: Duration,
}

impl<E> From<E> for Hinted<E> {
    fn from(error: E) -> Self {
        Self { error, retry_in: Duration::ZERO }
    }
}

/// The wait that a `refused` message or the body of an HTTP failure asks for.
pub fn retry_in(json: &[u8]) -> Option<Duration> {
    #[derive(Deserialize)]
    struct Refusal {
        retry_in_ms: u64,
    }
    let refusal: Refusal = serde_json::from_slice(json).ok()?;
    Some(Duration::from_millis(refusal.retry_in_ms).min(LONGEST))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hint_is_read_if_there_is_one_and_is_bounded() {
        assert_eq!(retry_in(br#"{"code": "x", "retry_in_ms": 500}"#), Some(Duration::from_millis(500)));
        assert_eq!(retry_in(br#"{"retry_in_ms": 18446744073709551615}"#), Some(LONGEST));
        for none in [r#"{"code": "x"}"#, r#"{"retry_in_ms": null}"#, "<html>", ""] {
            assert_eq!(retry_in(none.as_bytes()), None, "{none}");
        }
    }
}
