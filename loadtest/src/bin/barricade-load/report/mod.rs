//! What a run measured, in the shape of `report.json`, and the writing of it.

mod chart;
mod html;
mod summary;
mod verdict;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use anyhow::Context;
use serde::Serialize;

use self::verdict::Check;
use crate::Outcome;
use crate::distribution::Percentiles;
use crate::run::{Breaches, Causes, ReadBack, Scenario};

#[derive(Serialize)]
pub struct Report {
    outcome: Outcome,
    checks: Vec<Check>,
    warnings: Vec<String>,
    #[serde(flatten)]
    run: Measurements,
}

/// Action figures and CPU cover the measured stretch. Everything else covers the whole run.
#[derive(Serialize)]
pub struct Measurements {
    pub scenario: Scenario,
    pub ended_at: String,
    pub urls: Vec<String>,
    pub machine: String,
    pub seed: u64,
    pub players: usize,
    pub never_seated: usize,
    pub measured_from_secs: f64,
    pub measured_secs: f64,
    pub actions: u64,
    pub actions_per_sec: f64,
    pub asked_rate: Option<f64>,
    pub action_to_opponent_ms: Option<Percentiles>,
    pub time_to_be_seated_ms: Option<Percentiles>,
    pub rating_gap: Option<Percentiles>,
    pub send_lag_ms: Option<Percentiles>,
    pub surge: Option<Surge>,
    pub matches: Matches,
    pub read_back: ReadBack,
    pub errors: Causes,
    pub expected: Causes,
    pub violations: Breaches,
    pub disagreements: Breaches,
    pub forfeits: Breaches,
    pub generator_threads: usize,
    pub processes: Vec<Process>,
    pub timeline: Vec<Point>,
}

#[derive(Serialize)]
pub struct Surge {
    pub players: usize,
    pub all_seated_secs: Option<f64>,
    /// From the moment that everyone queued until the last was seated.
    pub action_to_opponent_ms: Option<Percentiles>,
}

#[derive(Serialize)]
pub struct Matches {
    pub started: u64,
    pub ended: BTreeMap<String, u64>,
    pub compared: u64,
    pub unfinished: usize,
    pub against_strangers: u64,
}

#[derive(Serialize)]
pub struct Process {
    pub name: String,
    pub pid: u32,
    pub cores: f64,
    pub resident_mib: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub redis: Option<RedisUse>,
}

#[derive(Serialize)]
pub struct RedisUse {
    /// A script counts as one command, and so does each that it calls.
    pub commands_per_sec: f64,
    pub data_mib: f64,
}

impl Process {
    pub const GENERATOR: &str = "generator";
}

/// The state of a run at one moment, with the actions since the point before.
#[derive(Serialize)]
pub struct Point {
    pub secs: f64,
    pub sockets: u64,
    pub matches: u64,
    pub actions_per_sec: f64,
    pub p50_ms: Option<f64>,
    pub p99_ms: Option<f64>,
    pub max_ms: Option<f64>,
    pub errors: u64,
}

pub const FILES: [&str; 2] = ["report.json", "report.html"];

impl Report {
    /// Writes both files, then prints the summary.
    pub fn publish(&self, folder: &Path) -> anyhow::Result<Outcome> {
        let (json, html) = FILES.map(|name| folder.join(name)).into();
        let written = write(&json, &serde_json::to_string_pretty(self)?).and(write(&html, &html::page(self)));
        // The files matter more than a terminal that has gone.
        let _ = writeln!(std::io::stdout(), "{}", summary::text(self));
        written?;
        let _ = writeln!(std::io::stdout(), "Reports: {} and {}", html.display(), json.display());
        Ok(self.outcome)
    }
}

pub fn write(path: &Path, text: &str) -> anyhow::Result<()> {
    std::fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
}

/// Makes the folder and tries it, since finding out after the run would lose the run. Earlier `files`
/// go, or they would pass for the results of a run that could not be made.
pub fn prepare_folder(folder: &Path, files: [&str; 2]) -> anyhow::Result<()> {
    let tried = std::fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
    let mut earlier = files.iter().map(|name| folder.join(name)).filter(|path| path.is_file());
    tried
        .and_then(|_| earlier.try_for_each(std::fs::remove_file))
        .with_context(|| format!("cannot write reports in {}", folder.display()))
}

/// A number to about three significant figures, with its thousands marked.
pub fn figure(value: f64) -> String {
    match value.abs() {
        size if size < 9.995 => format!("{value:.2}"),
        size if size < 99.95 => format!("{value:.1}"),
        _ => whole(value.round() as i64),
    }
}

pub fn whole(count: impl ToString) -> String {
    let mut text = count.to_string();
    let sign = usize::from(text.starts_with('-'));
    for place in (sign + 1..text.len()).rev().skip(2).step_by(3) {
        text.insert(place, ',');
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn figures_keep_three_digits_and_mark_thousands() {
        let figures = [0.1234, 12.34, 99.97, 999.0, -123.0, -1000.0, 1_234_567.0].map(super::figure);
        assert_eq!(figures, ["0.12", "12.3", "100", "999", "-123", "-1,000", "1,234,567"]);
    }
}
