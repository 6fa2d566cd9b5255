//! The `overload` scenario: finds what a throttled Redis carries, offers a multiple of it, and lets go.

use std::time::{Duration, Instant};

use anyhow::Context;

use super::options::Options;
use super::pool::PlayerPool;
use super::trace::{OVERLOAD, per_sec, times};
use super::window::{Measured, Window};
use crate::distribution::Distribution;
use crate::fault::NORMAL_SECS;
use crate::local::{Cluster, metrics};
use crate::report::{Overload, Step};

/// Each step of the search asks for this much more than the last.
const GROWTH: f64 = 1.2;
/// Each long step asks for this much of the last.
const DECLINE: f64 = 0.93;
const MAX_STEPS: usize = 60;
const LONGEST_STEP: Duration = Duration::from_secs(2);
/// How many short steps a long one lasts.
const LONG_STEP: u32 = 5;
/// The share of capacity that is played before the overload and after it.
const CALM: f64 = 0.5;
const ACTIONS_PER_MATCH: f64 = 25.0;

/// Stops early, with no `Overload`, if the run is interrupted before the offer.
pub async fn measure(
    pool: &mut PlayerPool<'_>,
    options: &Options,
    cluster: &mut Cluster,
) -> anyhow::Result<(Measured, Option<Overload>)> {
    let early = Window::open(pool, options).await;
    pool.mix_ages(options.ageing_limit()).await?;

    let lost = metrics::counter(&cluster.nodes, metrics::FULL_REPAIRS).await?;
    let mut steps = search(pool, options, cluster).await?;
    let capacity = confirm(pool, options, cluster, &mut steps).await?;
    if pool.interrupted() {
        return Ok((early.close(pool).await, None));
    }
    drop(early);
    let capacity = capacity.context("the throttled Redis kept up with no rate: raise --throttle")?;
    let offered = capacity * f64::from(options.offer()) / 100.0;
    let calm = offered.min(capacity * CALM);
    settle(pool, options, calm).await?;
    let steady = Instant::now();
    pool.pause("playing calmly", step_length(options) * 2).await?;

    let window = Window::open(pool, options).await;
    let throttle = cluster.brake.throttle(options.throttle());
    let fault = pool.recorder().trace().begin_fault(OVERLOAD.into(), steady);
    let sent = pool.recorder().acts_sent;
    pool.set_rate(offered);
    let dealer = pool.dealer(window.opened);
    let span = dealer.deal_during(&options.faults, cluster, pool.play("measuring", options.duration)).await?;
    let sent = pool.recorder().acts_sent - sent;
    drop(throttle);
    pool.set_rate(calm);
    pool.recorder().trace().end_fault(fault);
    let measured = window.close(pool).await;
    watch_recovery(pool, options, fault).await?;

    let lost = metrics::rise(&lost, metrics::counter(&cluster.nodes, metrics::FULL_REPAIRS).await?);
    let mut recorder = pool.recorder();
    let trace = recorder.trace();
    let through = per_sec(trace.arrived(&span).len(), &span);
    let last_third = span.end - (span.end - span.start) / 3.0..span.end;
    let mut refusal_times = Distribution::default();
    trace.refused(&span).for_each(|refusal| refusal_times.record_time(refusal.took));
    let overload = Overload {
        throttle_percent: options.throttle(),
        steps,
        capacity_per_sec: capacity,
        offered_per_sec: offered,
        sent_per_sec: per_sec(sent, &span),
        through_per_sec: through,
        through_at_end_per_sec: per_sec(trace.arrived(&last_third).len(), &last_third),
        percent_of_capacity: 100.0 * through / capacity,
        action_refusals: trace.refused(&span).filter(|refusal| refusal.of_action).count(),
        other_refusals: trace.refused(&span).filter(|refusal| !refusal.of_action).count(),
        refusals_without_retry_in_ms: trace.refused(&span).filter(|refusal| !refusal.hinted).count(),
        time_to_refusal_ms: refusal_times.percentiles(),
        leases_lost: lost.values().sum(),
    };
    Ok((measured, Some(overload)))
}

fn step_length(options: &Options) -> Duration {
    (options.duration / 8).min(LONGEST_STEP)
}

/// Raises the rate until the throttled Redis falls behind. Small steps keep it from being pushed far past that.
async fn search(
    pool: &mut PlayerPool<'_>,
    options: &Options,
    cluster: &Cluster,
) -> anyhow::Result<Vec<Step>> {
    let (mut steps, mut rate, mut throttle) = (Vec::new(), options.players as f64 / 10.0, None);
    let mut live = 0;
    while steps.len() < MAX_STEPS && !pool.interrupted() {
        if throttle.is_none() {
            settle(pool, options, rate).await?;
            live = live_matches(cluster).await?;
            throttle = Some(cluster.brake.throttle(options.throttle()));
        }
        steps.push(play_step(pool, cluster, rate, step_length(options), live).await?);
        if has_found_peak(&steps) {
            break;
        } else if peak(&steps) > 0.0 {
            rate *= GROWTH;
        } else {
            // Even the first step was too much, so start again from lower down.
            (rate, throttle) = ((rate / 2.0).max(1.0), None);
        }
    }
    Ok(steps)
}

/// Lowers the rate from the search's peak until it lasts for a long step, and returns what then went through.
/// A short step hides work that is put off.
async fn confirm(
    pool: &mut PlayerPool<'_>,
    options: &Options,
    cluster: &Cluster,
    steps: &mut Vec<Step>,
) -> anyhow::Result<Option<f64>> {
    let mut rate = peak(steps);
    while rate > 0.0 && steps.len() < MAX_STEPS && !pool.interrupted() {
        settle(pool, options, rate).await?;
        let live = live_matches(cluster).await?;
        let _throttle = cluster.brake.throttle(options.throttle());
        let step = play_step(pool, cluster, rate, step_length(options) * LONG_STEP, live).await?;
        steps.push(step);
        if could_last(&step) {
            return Ok(Some(step.through_per_sec));
        }
        rate *= DECLINE;
    }
    Ok(None)
}

/// `live` is how many matches were live before the throttle.
async fn play_step(
    pool: &mut PlayerPool<'_>,
    cluster: &Cluster,
    rate: f64,
    length: Duration,
    live: u64,
) -> anyhow::Result<Step> {
    pool.set_rate(rate);
    let span = pool.play("finding capacity", length).await?;
    let matches_unreplaced = live.saturating_sub(live_matches(cluster).await?);
    let mut recorder = pool.recorder();
    let trace = recorder.trace();
    Ok(Step {
        secs: span.end - span.start,
        asked_per_sec: rate,
        through_per_sec: per_sec(trace.arrived(&span).len(), &span),
        p99_ms: times(trace.arrived(&span)).at(0.99),
        refusals: trace.refused(&span).count(),
        matches_unreplaced,
    })
}

/// By the nodes' count, since players hear of an ending only once it is settled.
async fn live_matches(cluster: &Cluster) -> anyhow::Result<u64> {
    Ok(metrics::counter(&cluster.nodes, metrics::LIVE_MATCHES).await?.values().sum())
}

/// One step may fall behind by chance, so it takes two in a row.
fn has_found_peak(steps: &[Step]) -> bool {
    matches!(steps, [earlier @ .., a, b] if !kept_up(a) && !kept_up(b) && peak(&steps[..=earlier.len()]) > 0.0)
}

fn kept_up(step: &Step) -> bool {
    let due = step.asked_per_sec * step.secs;
    // The root allows for chance, which is large in a small run.
    could_last(step) && step.through_per_sec * step.secs >= 0.9 * due - 2.0 * due.sqrt()
}

/// Whether nothing was refused, and matches that ended were replaced within about a second. Actions go first, so
/// for a while a node carries more of them than it can settle and seat matches for.
fn could_last(step: &Step) -> bool {
    let ended_per_sec = step.through_per_sec / ACTIONS_PER_MATCH;
    step.refusals == 0 && step.matches_unreplaced as f64 <= ended_per_sec + 2.0 * ended_per_sec.sqrt()
}

fn peak(steps: &[Step]) -> f64 {
    steps.iter().filter(|step| could_last(step)).map(|step| step.through_per_sec).fold(0.0, f64::max)
}

/// Sets a rate, and waits until what an earlier one held up has gone through.
async fn settle(pool: &mut PlayerPool<'_>, options: &Options, rate: f64) -> anyhow::Result<()> {
    pool.set_rate(rate);
    pool.clear_backlog(options.grace).await?;
    pool.pause("settling", step_length(options) / 2).await?;
    Ok(())
}

async fn watch_recovery(pool: &mut PlayerPool<'_>, options: &Options, fault: usize) -> anyhow::Result<()> {
    let normal = Duration::from_secs(NORMAL_SECS.into());
    let deadline = Instant::now() + options.grace + normal;
    pool.pause("recovering", normal).await?;
    while Instant::now() < deadline
        && !pool.interrupted()
        && pool.recorder().fault_costs()[fault].recovery_secs.is_none()
    {
        pool.pause("recovering", Duration::from_secs(1)).await?;
    }
    pool.recorder().trace().stop_watching(fault);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(asked_per_sec: f64, through_per_sec: f64, refusals: usize) -> Step {
        Step { secs: 2.0, asked_per_sec, through_per_sec, p99_ms: None, refusals, matches_unreplaced: 0 }
    }

    #[test]
    fn the_peak_is_the_most_that_went_through_without_a_refusal() {
        let steps = [step(1000.0, 980.0, 0), step(1400.0, 1100.0, 0), step(1400.0, 1390.0, 1)];
        assert_eq!(steps.each_ref().map(kept_up), [true, false, false]);
        assert_eq!(peak(&steps), 1100.0);
    }

    #[test]
    fn a_rate_at_which_seating_falls_behind_is_not_the_peak() {
        let steps = [(2500.0, 100), (3000.0, 300)]
            .map(|(rate, matches_unreplaced)| Step { matches_unreplaced, ..step(rate, rate, 0) });
        assert_eq!(steps.each_ref().map(kept_up), [true, false]);
        assert_eq!(peak(&steps), 2500.0);
    }

    #[test]
    fn the_search_goes_on_past_one_bad_step() {
        let steps = [(100.0, 100.0), (120.0, 60.0), (144.0, 144.0), (173.0, 120.0), (207.0, 130.0)];
        let steps = steps.map(|(asked, through)| step(asked, through, 0));
        assert_eq!([2, 3, 4, 5].map(|made| has_found_peak(&steps[..made])), [false, false, false, true]);
    }
}
