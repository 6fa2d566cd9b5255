//! Reads the durations on the command line.

use std::ops::RangeInclusive;
use std::time::Duration;

use anyhow::Context;

/// A bare number is seconds. Every time has a ceiling, so that every run ends.
pub fn parse(text: &str) -> anyhow::Result<Duration> {
    const ALLOWED: RangeInclusive<Duration> = Duration::from_micros(1)..=Duration::from_secs(24 * 3600);
    let time = text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text));
    let time = time.ok().filter(|time| ALLOWED.contains(time));
    time.context("expected a time such as 250ms, 30s or 5m, above zero and at most 24h")
}
