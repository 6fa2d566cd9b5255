//! Writes a run's report to files and to the terminal.

mod chart;
mod html;
mod measurements;
mod numbers;
mod problems;
mod summary;
mod verdict;

use std::io::Write;
use std::path::Path;

use anyhow::Context;

pub use self::measurements::{Matches, Measurements, Point, Process, ReadBack, RedisUse, Surge};
pub use self::numbers::{figure, whole};
pub use self::problems::{Breaches, Causes};
pub use self::verdict::{Report, Thresholds};
use crate::outcome::Outcome;

pub const FILES: [&str; 2] = ["report.json", "report.html"];

/// Writes both files, then prints the summary.
pub fn publish(report: &Report, folder: &Path) -> anyhow::Result<Outcome> {
    let (json, html) = FILES.map(|name| folder.join(name)).into();
    let written = write(&json, &serde_json::to_string_pretty(report)?).and(write(&html, &html::page(report)));
    // The files matter more than a terminal that has gone.
    let _ = writeln!(std::io::stdout(), "{}", summary::text(report));
    written?;
    let _ = writeln!(std::io::stdout(), "Reports: {} and {}", html.display(), json.display());
    Ok(report.outcome)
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
