//! Writes a run's report to files and to the terminal.

mod chart;
mod checks;
mod faults;
mod flood;
mod held;
mod html;
mod human;
mod measurements;
mod numbers;
mod problems;
mod processes;
mod section;
mod summary;

use std::io::Write;
use std::path::Path;

use anyhow::Context;

pub use self::checks::{Report, Thresholds};
pub use self::faults::{FaultCost, Overload, Step};
pub use self::flood::{Flood, FloodFigures, Traffic};
pub use self::held::{Archive, Count, Held};
pub use self::human::{Human, LadderReads, Reconnections, Spectators};
pub use self::measurements::{Matches, Measurements, Point, ReadBack, Surge};
pub use self::numbers::{figure, whole};
pub use self::problems::{Causes, Failures};
pub use self::processes::{Process, RedisUse, Role, RoleUse};
use crate::outcome::Outcome;

pub const FILES: [&str; 2] = ["report.json", "report.html"];

/// Writes both files, then prints the summary.
pub fn publish(report: &Report, folder: &Path) -> anyhow::Result<Outcome> {
    let (json, html) = FILES.map(|name| folder.join(name)).into();
    let written = write(&json, &serde_json::to_string_pretty(report)?).and(write(&html, &html::page(report)));
    // Not `println!`: it panics on a closed terminal.
    let _ = writeln!(std::io::stdout(), "{}", summary::text(report));
    written?;
    let _ = writeln!(std::io::stdout(), "Reports: {} and {}", html.display(), json.display());
    Ok(report.outcome)
}

/// Prints both files, so that `sed -n 's/^report.html: //p'` takes one out of a log.
pub fn print(report: &Report) -> anyhow::Result<()> {
    let mut stdout = std::io::stdout().lock();
    for (name, text) in FILES.into_iter().zip([serde_json::to_string(report)?, html::page(report)]) {
        // A closed terminal must not cost the files.
        let _ = text.lines().try_for_each(|line| writeln!(stdout, "{name}: {line}"));
    }
    Ok(())
}

pub fn write(path: &Path, text: &str) -> anyhow::Result<()> {
    std::fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
}

/// Makes the folder and checks that it is writable, so that a finished run cannot lose its report. Deletes
/// earlier `files`, which could be mistaken for this run's if it fails to start.
pub fn prepare_folder(folder: &Path, files: [&str; 2]) -> anyhow::Result<()> {
    let tried = std::fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
    let mut earlier = files.iter().map(|name| folder.join(name)).filter(|path| path.is_file());
    tried
        .and_then(|_| earlier.try_for_each(std::fs::remove_file))
        .with_context(|| format!("cannot write reports in {}", folder.display()))
}
