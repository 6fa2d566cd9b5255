//! Checks a run's figures against its thresholds, and warns when the generator itself was the bottleneck.

use std::time::Duration;

use clap::{Args, value_parser};
use serde::Serialize;

use super::{Failures, Flood, Measurements, Role, figure, whole};
use crate::distribution::Percentiles;
use crate::duration;
use crate::outcome::Outcome;
use crate::scenario::Scenario;

/// Timers tick by the millisecond, so a little lateness is normal.
const NORMAL_LAG_MS: f64 = 5.0;
/// A share of an offer that counts as all of it.
const ALL_PERCENT: f64 = 90.0;
const BUSY: f64 = 0.85;

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Thresholds")]
pub struct Thresholds {
    /// The highest 99th percentile of the time from an action to the opponent
    #[arg(long, default_value = "250ms", value_parser = duration::parse)]
    pub max_p99: Duration,
    /// The highest 99th percentile of the time to be seated
    #[arg(long, default_value = "30s", value_parser = duration::parse)]
    pub max_seat_p99: Duration,
    /// Failed connections, lost sockets, refusals and unanswered requests to allow
    #[arg(long, default_value = "0")]
    pub max_errors: u64,
    /// The least share of --rate to reach, in percent
    #[arg(long, default_value = "95", value_parser = value_parser!(u32).range(0..=100))]
    pub min_rate_percent: u32,
    /// The fewest sockets to hold while measuring, outside faults, spectators included
    #[arg(long)]
    pub min_sockets: Option<u64>,
    /// The fewest live matches to hold while measuring, outside faults
    #[arg(long)]
    pub min_matches: Option<u64>,
    /// The longest recovery from a fault. For this long after its end, a fault also explains refusals
    #[arg(long, default_value = "10s", value_parser = duration::parse)]
    pub max_recovery: Duration,
    /// The least share of capacity, or of a lower offer, to go through, in percent (overload)
    #[arg(long, default_value = "80", value_parser = value_parser!(u32).range(0..=100))]
    pub min_capacity_percent: u32,
    /// The players' highest p99 beside sync or watch, as a multiple of that beside ping (flood)
    #[arg(long, default_value = "3", value_parser = value_parser!(u32).range(1..=1_000_000))]
    pub max_flood_ratio: u32,
}

#[derive(Serialize)]
pub struct Report {
    pub(super) outcome: Outcome,
    pub(super) checks: Vec<Check>,
    pub(super) warnings: Vec<String>,
    #[serde(flatten)]
    pub(super) run: Measurements,
}

#[derive(Serialize)]
pub struct Check {
    pub name: &'static str,
    pub passed: bool,
    pub detail: String,
}

impl Report {
    pub fn new(run: Measurements, thresholds: &Thresholds, interrupted: bool) -> Self {
        let checks = checks(&run, thresholds, interrupted);
        let outcome = match checks.iter().all(|check| check.passed) {
            _ if interrupted => Outcome::Interrupted,
            true => Outcome::Passed,
            false => Outcome::Failed,
        };
        Self { outcome, checks, warnings: warnings(&run), run }
    }
}

fn checks(run: &Measurements, limits: &Thresholds, interrupted: bool) -> Vec<Check> {
    let during_surge = run.surge.as_ref().and_then(|surge| surge.action_to_opponent_ms.as_ref());
    let (name, actions) = match run.faults[..] {
        [] => ("action to opponent", &run.action_to_opponent_ms),
        _ => ("actions outside faults", &run.outside_faults_ms),
    };
    let timed = [
        (name, actions.as_ref(), limits.max_p99),
        ("actions during the surge", during_surge, limits.max_p99),
        ("time to be seated", run.time_to_be_seated_ms.as_ref(), limits.max_seat_p99),
    ];
    // An overload makes players wait on purpose.
    let timed = timed.into_iter().filter(|_| run.scenario != Scenario::Overload);
    let mut checks: Vec<_> =
        timed.filter_map(|(name, times, limit)| Some(p99(name, times?, limit))).collect();
    let mut check = |name, passed, detail| checks.push(Check { name, passed, detail });

    // An interrupted run had no time to meet these checks.
    if !interrupted {
        let seated = format!("{} of {}", whole(run.players - run.never_seated), whole(run.players));
        check("everyone was seated", run.never_seated == 0, seated);
        if let Some(asked) = run.asked_rate {
            let (percent, least) = (100.0 * rate_outside_faults(run) / asked, limits.min_rate_percent);
            let detail = format!("{percent:.1}% of {} a second (at least {least}%)", figure(asked));
            check("action rate", percent >= least.into(), detail);
        }
        held_checks(run, limits, &mut check);
        fault_checks(run, limits, &mut check);
        run.human.iter().for_each(|human| human.check(&mut check));
        let ended = whole(run.matches.started - run.matches.unfinished as u64);
        check(
            "every match ended",
            run.matches.unfinished == 0,
            format!("{ended} of {}", whole(run.matches.started)),
        );
    }
    let errors = run.errors.total();
    check(
        "errors",
        errors <= limits.max_errors,
        format!("{} (at most {})", whole(errors), limits.max_errors),
    );

    let found = |failures: &Failures| format!("{} found", whole(failures.count));
    check("no lost or illegal action", run.violations.count == 0, found(&run.violations));
    check("no unplanned forfeit", run.forfeits.count == 0, found(&run.forfeits));
    let compared =
        format!("{} compared, {} differ", whole(run.matches.compared), whole(run.disagreements.count));
    check("both seats saw one match", run.disagreements.count == 0, compared);
    let (asked, answered, wrong) = (run.read_back.asked, run.read_back.answered, run.read_back.wrong.count);
    let read = format!("{answered} of {asked} read back, {wrong} differ");
    check("the store agrees", wrong == 0 && answered == asked, read);
    checks
}

fn held_checks(run: &Measurements, limits: &Thresholds, check: &mut impl FnMut(&'static str, bool, String)) {
    let held = run.held.as_ref();
    for (name, held, least) in [
        ("sockets held", held.map(|held| &held.sockets), limits.min_sockets),
        ("live matches held", held.map(|held| &held.matches), limits.min_matches),
    ] {
        let (Some(least), fewest) = (least, held.and_then(|held| held.min_outside_faults)) else { continue };
        let detail = format!("{} (at least {})", fewest.map_or("not counted".into(), whole), whole(least));
        check(name, fewest.is_some_and(|fewest| fewest >= least), detail);
    }
}

fn rate_outside_faults(run: &Measurements) -> f64 {
    let Some(outside) = &run.outside_faults_ms else { return run.actions_per_sec };
    let end = run.measured_from_secs + run.measured_secs;
    let (mut secs, mut disturbed_until) = (run.measured_secs, 0.0_f64);
    for fault in &run.faults {
        let over = fault.recovered_secs().unwrap_or(end).max(disturbed_until);
        secs -= over - fault.began_secs.max(disturbed_until);
        disturbed_until = over;
    }
    outside.count as f64 / secs
}

/// The checks of a run that acts on its servers.
fn fault_checks(run: &Measurements, limits: &Thresholds, check: &mut impl FnMut(&'static str, bool, String)) {
    for fault in run.faults.iter().filter(|_| run.acts_sent > 0) {
        let (limit, in_time) = (limits.max_recovery, |secs| secs <= limits.max_recovery.as_secs_f64());
        let detail =
            format!("{}: {} (at most {})", fault.fault, fault.recovery(), humantime::format_duration(limit));
        check("recovery", fault.recovery_secs.is_some_and(in_time), detail);
    }
    if let Some(spared) = run.leavers_spared {
        check("every leaver forfeited", spared == 0, format!("{} came back to a live match", whole(spared)));
    }
    if let Some(overload) = &run.overload {
        let (most, least) =
            (overload.capacity_per_sec.min(overload.offered_per_sec), limits.min_capacity_percent);
        let [all, end] =
            [overload.through_per_sec, overload.through_at_end_per_sec].map(|rate| 100.0 * rate / most);
        let detail =
            format!("{all:.1}% of {} a second, {end:.1}% at the end (at least {least}%)", figure(most));
        check("throughput held", all.min(end) >= least.into(), detail);
        // If such an offer goes through, the search stopped too soon and the share above means nothing.
        if overload.offered_per_sec >= 2.0 * overload.capacity_per_sec {
            let percent = 100.0 * overload.through_per_sec / overload.offered_per_sec;
            let detail = format!("{percent:.1}% of the offer went through (under {ALL_PERCENT}%)");
            check("Redis was overloaded", percent < ALL_PERCENT, detail);
        }
        let (all, bare) =
            (overload.action_refusals + overload.other_refusals, overload.refusals_without_retry_in_ms);
        check("refusals had retry_in_ms", bare == 0, format!("{} of {}", whole(all - bare), whole(all)));
    }
    for figures in run.flood.iter().flat_map(Flood::reads) {
        let passed = figures.p99_over_ping.is_some_and(|ratio| ratio <= limits.max_flood_ratio.into());
        let detail = format!("{}: {} (at most {}×)", figures.message, figures.p99(), limits.max_flood_ratio);
        check("play beside a flood", passed, detail);
    }
    let lost = run.overload.as_ref().map(|overload| overload.leases_lost);
    if let Some(lost) = lost.or(run.flood.as_ref().map(|flood| flood.leases_lost)) {
        check("no lease was lost", lost == 0, format!("{} lost", whole(lost)));
    }
}

fn p99(name: &'static str, times: &Percentiles, limit: Duration) -> Check {
    let detail = format!("p99 {} ms (at most {})", figure(times.p99), humantime::format_duration(limit));
    Check { name, passed: times.p99 <= limit.as_secs_f64() * 1000.0, detail }
}

fn warnings(run: &Measurements) -> Vec<String> {
    let generators = run.processes.iter().filter(|process| process.role == Role::Generator);
    let cores = generators.map(|process| process.cores).reduce(f64::max);
    let busy = cores.map(|cores| cores / run.generator_threads as f64);
    let [lag, action] = [&run.send_lag_ms, &run.action_to_opponent_ms]
        .map(|times| times.as_ref().map_or(0.0, |times| times.p99));
    let mut warnings = Vec::from_iter(bottleneck(busy, lag, action));
    if run.surge.as_ref().is_some_and(|surge| surge.action_to_opponent_ms.is_none()) {
        let hint = "Raise --players or --playing, or lower --think.";
        warnings
            .push(format!("No action was due during the surge, so its effect on play is not known. {hint}"));
    }
    if let Some(overload) = &run.overload
        && overload.offered_per_sec > overload.capacity_per_sec
        && overload.action_refusals == 0
    {
        let cause = "A match has one action in flight, and the nodes held them all. Raise --players";
        warnings.push(format!("No action was refused. {cause} to see them shed load."));
    }
    if let Some(flood) = &run.flood {
        let asked = f64::from(flood.strangers * flood.messages_per_sec_each);
        for figures in
            flood.reads().filter(|figures| (figures.traffic.sent as f64) < 0.8 * asked * figures.secs)
        {
            let cause = "Either the nodes stopped reading, or the generator needs cores of its own";
            warnings
                .push(format!("The strangers sent {} at under 80% of their rate. {cause}.", figures.message));
        }
    }
    if run.matches.against_strangers > 0 {
        warnings.push(format!(
            "{} matches were against players from outside this run. Their actions are timed to the sender's own \
             answer, and their seats are not compared.",
            whole(run.matches.against_strangers)
        ));
    }
    warnings
}

fn bottleneck(busy: Option<f64>, lag_p99: f64, action_p99: f64) -> Option<String> {
    let evidence = match busy {
        Some(busy) if busy >= BUSY => format!("it was {:.0}% busy. Raise --threads", busy * 100.0),
        _ if lag_p99 > NORMAL_LAG_MS && lag_p99 >= action_p99 / 2.0 => format!(
            "it sent actions {} ms late at p99, of the {} ms measured. Give it cores of its own",
            figure(lag_p99),
            figure(action_p99)
        ),
        _ => return None,
    };
    Some(format!("The generator was a bottleneck, so the times overstate the server's: {evidence}."))
}

#[cfg(test)]
mod tests {
    use super::bottleneck;

    #[test]
    fn the_generator_blames_itself_only_when_it_was_busy_or_late() {
        assert!(bottleneck(Some(0.97), 1.0, 2.0).unwrap().contains("97% busy"));
        assert!(bottleneck(None, 80.0, 100.0).unwrap().contains("80.0 ms late"));
        assert_eq!(bottleneck(Some(0.3), 1.9, 2.5), None, "a fast server");
        assert_eq!(bottleneck(Some(0.3), 8.0, 900.0), None, "a slow server");
    }
}
