//! What `cargo doc` showed at the release keeps its path, signature, fields and traits.

mod examples;
mod libraries;
mod promises;
mod signatures;

use std::path::Path;

use serde_json::Value;

use self::libraries::Libraries;
use self::promises::{HAS_ONLY, Promises};
use crate::builds::Build;

const LIBRARIES: [&str; 3] = ["barricade", "barricade_engine", "barricade_load"];

/// Wire types and settings may gain variants and fields. A module stands for all of its types.
const MAY_GROW: &[&str] = &[
    "barricade::protocol",
    "barricade::_::State",
    "barricade::_::Refused",
    // The `result` of a match and of `ended`.
    "barricade::model::Outcome",
    "barricade::settings",
    "barricade::cluster::Answer",
    "barricade::cluster::Command",
    "barricade::cluster::Event",
    "barricade::cluster::News",
    "barricade::cluster::NodeMessage",
    "barricade::cluster::Request",
    "barricade::cluster::Snapshot",
    "barricade::store::Lease",
    "barricade_load::ClientMessage",
    "barricade_load::ServerMessage",
    "barricade_load::MatchResult",
    "barricade_load::MatchState",
    "barricade_load::Seated",
];

struct Comparison {
    release: Promises,
    today: Promises,
}

impl Comparison {
    /// Each folder holds rustdoc's JSON of `names`.
    fn new(release: &Path, today: &Path, names: &[&str]) -> Self {
        let read = |folder| names.iter().map(|name| libraries::read(folder, name)).collect::<Vec<Value>>();
        let (release, today) = (read(release), read(today));
        let release = Libraries::new(&release, None);
        let today = Libraries::new(&today, Some(&release));
        Self { release: promises::of(&release), today: promises::of(&today) }
    }

    /// Each path with a promise that no longer holds, and what has changed there.
    fn broken(&self, may_grow: &[&str]) -> Vec<(&str, String)> {
        let mut broken = Vec::new();
        for (path, promised) in &self.release {
            let may_grow = may_grow.iter().any(|to| path == to || path.starts_with(&format!("{to}::")));
            let kept = self.today.get(path).cloned().unwrap_or_default();
            let lost = promised.difference(&kept).filter(|lost| !(may_grow && lost.starts_with(HAS_ONLY)));
            let mut changes: Vec<_> = lost.map(|promise| format!("  - {promise}\n")).collect();
            if !changes.is_empty() {
                changes.extend(kept.difference(promised).map(|promise| format!("  + {promise}\n")));
                broken.push((path.as_str(), changes.concat()));
            }
        }
        broken
    }
}

#[test]
fn the_releases_api_is_whole() {
    let comparison = Comparison::new(&Build::Release.api_folder(), &Build::Today.api_folder(), &LIBRARIES);
    // One of each library, to show that they were read properly.
    for path in
        ["barricade::store::Store::open", "barricade_engine::Seat::First", "barricade_load::Account.token"]
    {
        assert!(comparison.release.contains_key(path), "{path} was not found in the release");
    }
    let broken = comparison.broken(MAY_GROW);
    let report: Vec<_> = broken.iter().map(|(path, changes)| format!("{path}\n{changes}")).collect();
    assert!(broken.is_empty(), "the release (-) and today's code (+) differ:\n{}", report.concat());
}
