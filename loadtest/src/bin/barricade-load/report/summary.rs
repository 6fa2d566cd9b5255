//! A report in words, for the terminal. The HTML page uses the same pieces.

use super::faults::{FaultCost, Overload};
use super::flood::Flood;
use super::held::{Archive, Held};
use super::human::Human;
use super::processes;
use super::section::Section;
use super::{Report, figure, whole};
use crate::distribution::Percentiles;
use crate::outcome::Outcome;

pub const COLUMNS: [&str; 6] = ["p50", "p90", "p99", "p99.9", "max", "samples"];

impl Report {
    pub(super) fn verdict(&self) -> &'static str {
        match self.outcome {
            Outcome::Passed => "Passed",
            Outcome::Failed => "Failed",
            Outcome::Interrupted => "Interrupted",
        }
    }

    pub(super) fn title(&self) -> String {
        format!(
            "{:?}: {} players for {:.0} s",
            self.run.scenario,
            whole(self.run.players),
            self.run.measured_secs
        )
    }

    /// One row for each histogram, under [`COLUMNS`].
    pub(super) fn percentile_rows(&self) -> Vec<(&'static str, [String; 6])> {
        let run = &self.run;
        let rows = [
            ("Action to opponent, ms", run.action_to_opponent_ms.as_ref()),
            (
                "  during the surge, ms",
                run.surge.as_ref().and_then(|surge| surge.action_to_opponent_ms.as_ref()),
            ),
            ("  outside faults, ms", run.outside_faults_ms.as_ref()),
            ("  during faults, ms", run.during_faults_ms.as_ref()),
            ("Time to be seated, ms", run.time_to_be_seated_ms.as_ref()),
            ("Leaving to forfeit, ms", run.time_to_forfeit_ms.as_ref()),
            ("Rating gap, Elo", run.rating_gap.as_ref()),
            ("Generator's send lag, ms", run.send_lag_ms.as_ref()),
        ];
        let cells = |p: &Percentiles| {
            [figure(p.p50), figure(p.p90), figure(p.p99), figure(p.p999), figure(p.max), whole(p.count)]
        };
        let rows = rows.into_iter().chain(run.human.iter().flat_map(Human::times));
        rows.filter_map(|(name, percentiles)| Some((name, cells(percentiles?)))).collect()
    }

    pub(super) fn facts(&self) -> Vec<(String, String)> {
        let run = &self.run;
        let list = |counts: &std::collections::BTreeMap<String, u64>| {
            counts
                .iter()
                .map(|(name, count)| format!("{} {name}", whole(count)))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let mut facts = vec![
            (
                "Actions".into(),
                format!("{}, or {} a second", whole(run.actions), figure(run.actions_per_sec)),
            ),
            ("Matches".into(), format!("{} started", whole(run.matches.started))),
        ];
        for (name, counts) in [("Endings", &run.matches.ended), ("Expected", &run.expected.0)] {
            facts.extend((!counts.is_empty()).then(|| (name.into(), list(counts))));
        }
        if let Some(surge) = &run.surge {
            let seated = surge.all_seated_secs.map(|secs| format!("all seated in {} s", figure(secs)));
            let seated = seated.unwrap_or("not all were seated".into());
            facts.push(("Surge".into(), format!("{} queued at once; {seated}", whole(surge.players))));
        }
        facts.extend(run.held.iter().flat_map(Held::facts));
        facts.extend(run.archive.iter().map(Archive::fact));
        facts.extend(run.clock_error_ms.map(|ms| {
            (
                "Workers".into(),
                format!("{}, with clocks within {} ms of the leader's", run.workers, figure(ms)),
            )
        }));
        facts.extend(processes::facts(&run.processes, &run.totals));
        facts
    }

    pub(super) fn sections(&self) -> Vec<Section> {
        let run = &self.run;
        let (overload, flood) =
            (run.overload.iter().map(Overload::section), run.flood.iter().flat_map(Flood::sections));
        run.human
            .iter()
            .map(Human::section)
            .chain(overload)
            .chain(flood)
            .chain(run.faults.iter().map(FaultCost::section))
            .collect()
    }

    /// Errors by cause, and examples of failed checks.
    pub(super) fn problems(&self) -> Vec<String> {
        let run = &self.run;
        let errors = run.errors.0.iter().map(|(cause, count)| format!("{} × {cause}", whole(count)));
        let failures = [&run.violations, &run.disagreements, &run.forfeits, &run.read_back.wrong];
        let human = run.human.iter().flat_map(|human| [&human.spectators.wrong, &human.ladder_reads.wrong]);
        errors
            .chain(failures.into_iter().chain(human).flat_map(|failures| failures.examples.clone()))
            .collect()
    }
}

pub fn text(report: &Report) -> String {
    let row = |name: &str, cells: [String; 6]| {
        format!("{name:<26}{}", cells.map(|cell| format!("{cell:>10}")).concat())
    };
    let mut lines = vec![String::new(), report.title(), String::new(), row("", COLUMNS.map(String::from))];
    lines.extend(report.percentile_rows().into_iter().map(|(name, cells)| row(name, cells)));
    lines.push(String::new());
    lines.extend(report.facts().iter().map(|(name, fact)| format!("{name:<18}{fact}")));
    for (heading, facts) in report.sections() {
        lines.extend([String::new(), heading]);
        lines.extend(facts.iter().map(|(name, fact)| format!("  {name:<16}{fact}")));
    }
    lines.push(String::new());
    lines.extend(report.checks.iter().map(|check| {
        format!("{:<6}{:<27}{}", if check.passed { "ok" } else { "FAIL" }, check.name, check.detail)
    }));
    lines.extend(report.problems().iter().map(|problem| format!("      {problem}")));
    lines.extend(report.warnings.iter().map(|warning| format!("\nWarning: {warning}")));
    lines.push(format!("\n{}.", report.verdict()));
    // Some of this text comes from the server, so strip terminal escape codes.
    lines.join("\n").replace(|c: char| c.is_control() && c != '\n', " ")
}
