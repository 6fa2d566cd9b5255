//! Works out from a trace how long play took to recover from a fault, and what the fault cost.

use std::ops::Range;

use super::trace::{BASELINE_SECS, Dealt, OVERLOAD, Secs, Timed, Trace, per_sec, times};
use crate::distribution::Percentiles;
use crate::fault::NORMAL_SECS;
use crate::report::FaultCost;

const RESOLUTION: Secs = 0.05;
/// A fast server's p99 doubles from noise alone, so an action is late only if it also loses this much.
const MARGIN_MS: f64 = 50.0;

/// Play around one fault, measured against the play before it.
struct Play<'a> {
    trace: &'a Trace,
    rate: f64,
    /// An action that takes longer than this is late.
    limit_ms: f64,
    /// The late actions since the fault began.
    late: Vec<Timed>,
    /// When each of them became late, and when it arrived. Both are sorted.
    late_from: Vec<Secs>,
    late_until: Vec<Secs>,
}

impl<'a> Play<'a> {
    /// `None` if no action arrived before the fault, so that nothing shows what is normal.
    fn new(trace: &'a Trace, in_flight: &[Timed], fault: &Dealt) -> Option<Self> {
        let before = trace.arrived(&fault.before);
        let p99 = times(before).at(0.99)?;
        let limit_ms = (2.0 * p99).max(p99 + MARGIN_MS);
        let since = trace.arrived(&(fault.began..Secs::INFINITY)).iter().chain(in_flight);
        let late: Vec<_> = since.filter(|action| action.ms() > limit_ms).copied().collect();
        Some(Self {
            trace,
            rate: per_sec(before.len(), &fault.before),
            limit_ms,
            late_from: sorted(late.iter().map(|action| action.due + limit_ms / 1000.0)),
            late_until: sorted(late.iter().map(|action| action.arrived)),
            late,
        })
    }

    /// An action counts as late for as long as it waits, so matches that are frozen cannot hide behind the others.
    fn is_normal(&self, second: &Range<Secs>) -> bool {
        let late = count_before(&self.late_from, second.end) - count_before(&self.late_until, second.start);
        // The root allows for chance, which is large in a small run.
        let least = 0.9 * self.rate - 2.0 * self.rate.sqrt();
        late as f64 <= 0.01 * self.rate && self.trace.arrived(second).len() as f64 >= least.max(1.0)
    }

    fn recovered_at(&self, fault: &Dealt) -> Option<Secs> {
        let (ended, until) = (fault.ended?, fault.watched_until.unwrap_or_else(|| self.trace.now()));
        let normal = |from: Secs| {
            (0..NORMAL_SECS).map(|n| from + f64::from(n)).all(|at| self.is_normal(&(at..at + 1.0)))
        };
        let moments = (0..).map(|step| ended + f64::from(step) * RESOLUTION);
        moments.take_while(|from| from + f64::from(NORMAL_SECS) <= until).find(|&from| normal(from))
    }
}

fn sorted(times: impl Iterator<Item = Secs>) -> Vec<Secs> {
    let mut times: Vec<_> = times.collect();
    times.sort_by(f64::total_cmp);
    times
}

fn count_before(sorted: &[Secs], at: Secs) -> usize {
    sorted.partition_point(|&time| time < at)
}

fn most_at_once(actions: &[Timed]) -> usize {
    let sent = sorted(actions.iter().map(|action| action.sent));
    let arrived = sorted(actions.iter().map(|action| action.arrived));
    sent.iter().enumerate().map(|(index, &at)| index + 1 - count_before(&arrived, at)).max().unwrap_or(0)
}

/// The time in which a fault's cost is counted, and the commands a second that would have been normal in it.
fn counted(trace: &Trace, fault: &Dealt, normal_from: Option<Secs>) -> (Range<Secs>, Option<f64>) {
    let (began, watched) = (fault.began, fault.watched_until.unwrap_or_else(|| trace.now()));
    // Work that a node puts off until play is normal is a cost too, so the normal seconds count.
    let until = normal_from.map_or(watched, |at| watched.min(at + f64::from(NORMAL_SECS)));
    let before = trace.commands_per_sec(&fault.before);
    if !fault.removed_node {
        return (began..until, before);
    }
    let next = trace.faults.iter().map(|other| other.began).find(|&at| at > began);
    let undisturbed = next.map_or(watched, |next| next.min(watched));
    let until = until.max(undisturbed.min(began + trace.aftermath.as_secs_f64()));
    // The node's own commands have stopped, and that saving would hide as much of the cost.
    let after = Some(until..undisturbed.min(until + BASELINE_SECS))
        .filter(|after| after.end - after.start >= f64::from(NORMAL_SECS))
        .and_then(|after| trace.commands_per_sec(&after));
    (began..until, before.map(|before| after.map_or(before, |after| after.min(before))))
}

/// `in_flight` holds the actions that have not arrived, as if they arrived now.
pub fn cost(trace: &Trace, in_flight: &[Timed], fault: &Dealt, players: usize) -> FaultCost {
    let play = Play::new(trace, in_flight, fault);
    let recovered = play.as_ref().and_then(|play| play.recovered_at(fault));
    let nobody_acted = trace.actions.is_empty() && in_flight.is_empty();
    let (span, command_rate) = counted(trace, fault, if nobody_acted { fault.ended } else { recovered });
    let late = play.iter().flat_map(|play| &play.late);
    let late: Vec<_> = late.filter(|action| action.due < recovered.unwrap_or(span.end)).copied().collect();
    let waiting = most_at_once(&late);
    // An overload changes the load, so it has no normal rate to exceed.
    let command_rate = command_rate.filter(|_| fault.name != OVERLOAD);
    let extra = trace
        .commands_in(&span)
        .zip(command_rate)
        .map(|(count, rate)| count - rate * (span.end - span.start));
    FaultCost {
        fault: fault.name.clone(),
        began_secs: span.start,
        ended_secs: fault.ended,
        recovery_secs: recovered.zip(fault.ended).map(|(recovered, ended)| recovered - ended),
        actions_per_sec_before: play.as_ref().map_or(0.0, |play| play.rate),
        late_after_ms: play.as_ref().map(|play| play.limit_ms),
        actions_late: late.len(),
        actions_waiting: waiting,
        action_refusals: trace.refused(&span).filter(|refusal| refusal.of_action).count(),
        other_refusals: trace.refused(&span).filter(|refusal| !refusal.of_action).count(),
        counted_secs: span.end - span.start,
        normal_redis_commands_per_sec: command_rate,
        extra_redis_commands: extra,
        extra_redis_commands_per_player: extra.map(|extra| extra / players as f64),
        extra_redis_commands_per_waiting_action: extra
            .filter(|_| waiting > 0)
            .map(|extra| extra / waiting as f64),
    }
}

/// The times of the actions in `measured` that met no fault and no recovery, and of those that did.
pub fn outside_and_during(
    trace: &Trace,
    measured: &Range<Secs>,
    costs: &[FaultCost],
) -> [Option<Percentiles>; 2] {
    let met = |action: &Timed| costs.iter().any(|cost| cost.meets(action.due, action.arrived));
    [false, true].map(|during| {
        times(trace.arrived(measured).iter().filter(|action| met(action) == during)).percentiles()
    })
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, Instant};

    use super::*;

    /// 1,000 actions due each second for 30 s, around a fault from 10 s to 12 s. `arrival` says when each comes, if
    /// ever. Redis runs 2,000 commands a second, and 3,000 more at the fault's end.
    fn cost_of(arrival: impl Fn(usize, Secs) -> Option<Secs>) -> FaultCost {
        let mut trace = Trace::new(Instant::now(), Duration::ZERO);
        let mut in_flight = Vec::new();
        for index in 0..30_000 {
            let due = index as f64 / 1000.0;
            match arrival(index, due) {
                Some(arrived) => trace.actions.push(Timed { due, sent: due, arrived: arrived + 0.002 }),
                None => in_flight.push(Timed { due, sent: due, arrived: 30.0 }),
            }
        }
        trace.actions.sort_by(|a, b| a.arrived.total_cmp(&b.arrived));
        let total = |secs: f64| 2000.0 * secs + if secs > 12.0 { 3000.0 } else { 0.0 };
        trace.commands = (0..=31).map(f64::from).map(|secs| (secs, total(secs))).collect();
        cost(&trace, &in_flight, &fault(), 1000)
    }

    fn fault() -> Dealt {
        Dealt {
            name: "x".into(),
            before: 5.0..10.0,
            began: 10.0,
            ended: Some(12.0),
            removed_node: false,
            watched_until: Some(30.0),
        }
    }

    fn tenths(cost: &FaultCost) -> Option<f64> {
        cost.recovery_secs.map(|secs| (secs * 10.0).round())
    }

    #[test]
    fn a_fault_that_nobody_felt_has_no_recovery_time() {
        let cost = cost_of(|_, due| Some(due));
        assert_eq!((cost.recovery_secs, cost.actions_late), (Some(0.0), 0));
        assert_eq!(cost.extra_redis_commands_per_waiting_action, None);
    }

    #[test]
    fn recovery_runs_from_the_end_of_the_fault_until_the_backlog_has_gone() {
        let cost = cost_of(|_, due| Some(if (10.0..12.0).contains(&due) { 12.68 } else { due }));
        assert_eq!((tenths(&cost), cost.actions_late, cost.actions_waiting), (Some(7.0), 2000, 2000));
        assert_eq!(cost.extra_redis_commands.map(f64::round), Some(3000.0));
        assert_eq!(
            cost.extra_redis_commands_per_waiting_action.map(|each| (each * 10.0).round()),
            Some(15.0)
        );
    }

    #[test]
    fn a_few_frozen_matches_count_although_the_rest_play_on() {
        let frozen = |index: usize, due| index.is_multiple_of(20) && (10.0..11.0).contains(&due);
        assert_eq!(
            tenths(&cost_of(|index, due| Some(if frozen(index, due) { 17.48 } else { due }))),
            Some(55.0)
        );
        assert_eq!(tenths(&cost_of(|index, due| (!frozen(index, due)).then_some(due))), None);
    }

    #[test]
    fn a_death_that_is_noticed_late_is_counted_and_is_not_offset_by_the_nodes_own_commands() {
        let mut trace = Trace::new(Instant::now(), Duration::from_secs(10));
        let total = |secs: f64| 10.0 * (secs + secs.min(10.0)) + if secs > 17.0 { 80.0 } else { 0.0 };
        trace.commands = (0..=31).map(f64::from).map(|secs| (secs, total(secs))).collect();
        let cost = cost(&trace, &[], &Dealt { ended: Some(10.0), removed_node: true, ..fault() }, 1000);
        assert_eq!((cost.counted_secs, cost.extra_redis_commands_per_player), (10.0, Some(0.08)));
    }

    #[test]
    fn a_short_calm_is_no_recovery() {
        let cost = cost_of(|_, due| Some(if (14.0..15.0).contains(&due) { 15.18 } else { due }));
        assert_eq!(tenths(&cost), Some(32.0));
    }

    #[test]
    fn quick_answers_at_a_lower_rate_are_no_recovery() {
        let mut trace = Trace::new(Instant::now(), Duration::ZERO);
        let dues = (0..30_000)
            .filter(|index| *index < 10_000 || index % 2 == 0)
            .map(|index| f64::from(index) / 1000.0);
        trace.actions = dues.map(|due| Timed { due, sent: due, arrived: due }).collect();
        assert_eq!(tenths(&cost(&trace, &[], &fault(), 1000)), None);
    }
}
