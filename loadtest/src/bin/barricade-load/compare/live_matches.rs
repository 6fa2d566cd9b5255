//! Measures matches that are all seated first and never end: a warm-up, and a window in which their cost is counted.

use std::convert::Infallible;
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use futures_util::{StreamExt, stream};
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::figures::Figures;
use super::meter::{Play, Reading};
use super::options::{Options, Peer, STEP_TIMEOUT};
use super::peer::RunningPeer;
use super::scripted_match::{Deliveries, Schedule, SharedDeliveries};
use super::setup::{Setup, Workload};
use super::{games, storing};

const SEATING_CONCURRENCY: usize = 32;
const MAX_IDLE_WINDOW: Duration = Duration::from_secs(2);

struct LiveMatches {
    running: RunningPeer,
    matches: JoinSet<anyhow::Result<Infallible>>,
    deliveries: SharedDeliveries,
}

pub async fn measure(running: RunningPeer, setup: &Setup, options: &Options) -> anyhow::Result<Figures> {
    let mut run = LiveMatches { running, matches: JoinSet::new(), deliveries: SharedDeliveries::default() };
    let (fresh, fresh_redis) = (run.read().await?, run.redis_memory().await?);
    run.running.create_accounts(setup).await?;

    let idle = setup.workload == Workload::Idle;
    let window = if idle { options.window.min(MAX_IDLE_WINDOW) } else { options.window };
    let playing = options.warm_up + if idle { Duration::ZERO } else { window };
    let gap = Duration::from_secs(1) / setup.rate;
    let schedules = watch::Sender::new(None);
    run.seat(setup.matches, playing.div_duration_f64(gap * setup.matches) as usize + 2, &schedules).await?;

    let start = Instant::now() + Duration::from_millis(100);
    let (timed_from, end) = (start + options.warm_up, start + playing);
    schedules.send_replace(Some(Schedule {
        start,
        end: Some(end),
        timed: timed_from..end,
        gap,
        matches: setup.matches,
    }));
    run.run_until(timed_from).await?;
    let before = run.read().await?;
    run.run_until(timed_from + window).await?;
    let after = run.read().await?;
    let deliveries = run.drain(playing.as_nanos().div_ceil(gap.as_nanos()) as u64).await?;

    let redis_growth = run.redis_memory().await? - fresh_redis;
    let memory_growth = after.server.resident_kib - fresh.server.resident_kib;
    Ok(Figures {
        kib_per_socket: Some(memory_growth / f64::from(2 * setup.matches)),
        redis_bytes_per_match: run.running.redis().map(|_| redis_growth / f64::from(setup.matches)),
        play: (!idle).then(|| Play::between(&before, &after, &deliveries)).transpose()?,
        stored_actions: match run.running.redis().filter(|_| setup.peer == Peer::Colyseus) {
            Some(redis) => Some(storing::check(&run.running, redis, deliveries.delivered).await?),
            None => None,
        },
        ..Figures::default()
    })
}

impl LiveMatches {
    async fn seat(
        &mut self,
        matches: u32,
        length: usize,
        schedules: &watch::Sender<Option<Schedule>>,
    ) -> anyhow::Result<()> {
        let games = games::unfinished(length);
        let running = &self.running;
        let seat = async |index: u32| {
            (index, tokio::time::timeout(STEP_TIMEOUT, running.seat(index as usize)).await)
        };
        let mut seated = stream::iter(0..matches).map(seat).buffer_unordered(SEATING_CONCURRENCY);
        while let Some((index, scripted)) = seated.next().await {
            let mut scripted =
                scripted.context("a match was not seated in time")?.context("cannot seat a match")?;
            let game = games[index as usize % games.len()].clone();
            let (schedules, deliveries) = (schedules.subscribe(), self.deliveries.clone());
            self.matches.spawn(async move {
                let schedule = scripted.wait_for(schedules).await?;
                scripted.play(index, &game, &schedule, &deliveries).await?;
                bail!("the script ran out")
            });
        }
        Ok(())
    }

    /// Sleeps, but returns the error at once if a match fails.
    async fn run_until(&mut self, until: Instant) -> anyhow::Result<()> {
        match tokio::time::timeout_at(until.into(), self.matches.join_next()).await {
            Ok(Some(failure)) => match failure?? {},
            _ => Ok(()),
        }
    }

    /// Waits until both seats have received every action that was due, so that the slowest are timed too.
    async fn drain(&mut self, due: u64) -> anyhow::Result<Deliveries> {
        let mut progress = (0, Instant::now());
        loop {
            self.run_until(Instant::now() + Duration::from_millis(10)).await?;
            let mut deliveries = self.deliveries.lock();
            match deliveries.delivered {
                delivered if delivered == due => return Ok(std::mem::take(&mut deliveries)),
                delivered if delivered > progress.0 => progress = (delivered, Instant::now()),
                delivered if progress.1.elapsed() > STEP_TIMEOUT => {
                    bail!("only {delivered} of {due} actions arrived")
                }
                _ => {}
            }
        }
    }

    async fn redis_memory(&self) -> anyhow::Result<f64> {
        Ok(self.running.redis_info("used_memory").await?.iter().sum())
    }

    async fn read(&self) -> anyhow::Result<Reading> {
        Reading::take(&self.running, &self.deliveries).await
    }
}
