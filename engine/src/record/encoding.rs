//! From the bytes of a record's file to its text.

use std::borrow::Cow;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// Reads UTF-8, the UTF-16 that Windows tools save, or failing those Windows-1252.
pub(super) fn decode(mut bytes: &[u8]) -> Cow<'_, str> {
    // The library follows a mark, and needs a default for files without one. A record is too short for a
    // statistical detector, which takes its curly quotes for Shift JIS.
    let default = match bytes {
        [1..=255, 0, ..] => UTF_16LE,
        [0, 1..=255, ..] => UTF_16BE,
        _ if str::from_utf8(bytes).is_ok() => UTF_8,
        _ => WINDOWS_1252,
    };
    // UTF-8's byte-order mark is not trusted: Windows tools append Windows-1252 to files that have one.
    while let [0xef, 0xbb, 0xbf, rest @ ..] = bytes {
        bytes = rest;
    }
    default.decode(bytes).0
}
