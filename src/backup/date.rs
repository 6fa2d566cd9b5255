//! Times as an operator reads them.

use std::time::Duration;

use time::{OffsetDateTime, macros::format_description};

use crate::model::Millis;

pub fn show(at: Millis) -> String {
    let date = time::Duration::try_from(Duration::from_millis(at)).ok();
    let date = date.and_then(|since| OffsetDateTime::UNIX_EPOCH.checked_add(since));
    let format = format_description!("[year]-[month]-[day] [hour]:[minute]:[second] UTC");
    date.and_then(|date| date.format(format).ok()).unwrap_or_else(|| format!("{at} ms"))
}
