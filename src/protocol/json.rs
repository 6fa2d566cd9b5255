//! Parses untrusted JSON from clients.

use serde::de::DeserializeOwned;

use crate::metrics::Limit;

/// Errors quote the input, so they are cut to this many characters.
const MAX_ERROR_CHARS: usize = 200;

/// Parses one JSON object, or says what is wrong with it.
pub fn parse<T: DeserializeOwned>(text: &[u8], max_depth: usize) -> Result<T, String> {
    if !is_object(text) {
        return Err("expected a JSON object".into());
    }
    if depth(text) > max_depth {
        Limit::JsonDepth.hit();
        return Err(format!("nested more than {max_depth} deep"));
    }
    serde_json::from_slice(text).map_err(|error| error.to_string().chars().take(MAX_ERROR_CHARS).collect())
}

/// Checked before parsing, because serde would also accept an array for a struct.
pub(super) fn is_object(text: &[u8]) -> bool {
    text.trim_ascii_start().first() == Some(&b'{')
}

fn depth(text: &[u8]) -> usize {
    let (mut depth, mut deepest, mut in_string, mut escaped) = (0usize, 0, false, false);
    for &byte in text {
        match byte {
            _ if escaped => escaped = false,
            b'\\' if in_string => escaped = true,
            b'"' => in_string = !in_string,
            b'{' | b'[' if !in_string => {
                depth += 1;
                deepest = deepest.max(depth);
            }
            b'}' | b']' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    deepest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_in_strings_are_not_nesting() {
        assert_eq!(depth(br#"{"a": "[[\"[[", "b": [[1], [2]]}"#), 3);
    }
}
