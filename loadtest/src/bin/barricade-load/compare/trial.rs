//! One measurement: a fresh server, its matches seated, a warm-up, and a window in which its cost is counted.

use std::convert::Infallible;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use futures_util::{StreamExt, stream};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use serde::Serialize;
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::options::{Options, Peer, STEP_TIMEOUT};
use super::peer::RunningPeer;
use super::scripted_match::{self, Deliveries, Schedule};
use super::setup::Setup;
use crate::usage::Usage;

const SEATING_CONCURRENCY: usize = 32;
const SCRIPTS: usize = 64;
const MAX_IDLE_WINDOW: Duration = Duration::from_secs(2);

#[derive(Serialize)]
pub struct Trial {
    pub setup: &'static str,
    pub peer: Peer,
    pub round: u32,
    /// Growth of the socket-holding processes' resident memory since they started.
    pub kib_per_socket: f64,
    /// Redis's own count of its memory, for two accounts and their live match.
    pub redis_bytes_per_match: Option<f64>,
    /// `None` for an idle setup.
    pub play: Option<Play>,
}

#[derive(Serialize)]
pub struct Play {
    pub actions_per_sec: f64,
    /// CPU microseconds per action.
    pub server_us: f64,
    pub redis_us: f64,
    pub generator_us: f64,
    pub p50_ms: f64,
    pub p99_ms: f64,
    pub p99_from_written_ms: f64,
    /// For each primary. A script counts as one command, and so does each that it calls.
    pub redis_commands_per_action: Vec<f64>,
}

/// The counters at one edge of the window.
struct Reading {
    at: Instant,
    delivered: u64,
    server: Usage,
    redis: Usage,
    generator: Usage,
    commands: Vec<f64>,
}

struct TrialRun {
    running: RunningPeer,
    matches: JoinSet<anyhow::Result<Infallible>>,
    deliveries: Arc<Mutex<Deliveries>>,
}

pub async fn trial(setup: &Setup, round: u32, options: &Options) -> anyhow::Result<Trial> {
    let running = RunningPeer::start(setup, options).await?;
    let mut run = TrialRun { running, matches: JoinSet::new(), deliveries: Arc::default() };
    let (fresh, fresh_redis) = (run.read().await?, run.redis_info("used_memory").await?);
    run.running.create_accounts(setup.matches).await?;

    let window = if setup.idle { options.window.min(MAX_IDLE_WINDOW) } else { options.window };
    let playing = options.warm_up + if setup.idle { Duration::ZERO } else { window };
    let gap = Duration::from_secs(1) / setup.rate;
    let schedules = watch::Sender::new(None);
    run.seat(setup.matches, playing.div_duration_f64(gap * setup.matches) as usize + 2, &schedules).await?;

    let start = Instant::now() + Duration::from_millis(100);
    let timed_from = start + options.warm_up;
    schedules.send_replace(Some(Schedule {
        start,
        timed_from,
        end: start + playing,
        gap,
        matches: setup.matches,
    }));
    run.run_until(timed_from).await?;
    let before = run.read().await?;
    run.run_until(timed_from + window).await?;
    let after = run.read().await?;
    let deliveries = run.drain(playing.as_nanos().div_ceil(gap.as_nanos()) as u64).await?;

    let redis_growth =
        run.redis_info("used_memory").await?.iter().sum::<f64>() - fresh_redis.iter().sum::<f64>();
    Ok(Trial {
        setup: setup.name,
        peer: setup.peer,
        round,
        kib_per_socket: (after.server.resident_kib - fresh.server.resident_kib)
            / f64::from(2 * setup.matches),
        redis_bytes_per_match: run.running.redis().map(|_| redis_growth / f64::from(setup.matches)),
        play: if setup.idle {
            None
        } else {
            Some(play(&before, &after, &deliveries).context("no action fell in the window")?)
        },
    })
}

fn play(before: &Reading, after: &Reading, deliveries: &Deliveries) -> Option<Play> {
    let actions = Some((after.delivered - before.delivered) as f64).filter(|&actions| actions > 0.0)?;
    let micros =
        |usage: fn(&Reading) -> Usage| (usage(after).cpu_secs - usage(before).cpu_secs) * 1e6 / actions;
    let commands = after.commands.iter().zip(&before.commands);
    Some(Play {
        actions_per_sec: actions / (after.at - before.at).as_secs_f64(),
        server_us: micros(|reading| reading.server),
        redis_us: micros(|reading| reading.redis),
        generator_us: micros(|reading| reading.generator),
        p50_ms: deliveries.from_due.at(0.5)?,
        p99_ms: deliveries.from_due.at(0.99)?,
        p99_from_written_ms: deliveries.from_written.at(0.99)?,
        redis_commands_per_action: commands.map(|(after, before)| (after - before) / actions).collect(),
    })
}

impl TrialRun {
    async fn seat(
        &mut self,
        matches: u32,
        length: usize,
        schedules: &watch::Sender<Option<Schedule>>,
    ) -> anyhow::Result<()> {
        let mut rng = SmallRng::seed_from_u64(1);
        let scripts: Vec<_> = (0..SCRIPTS).map(|_| scripted_match::script(length, &mut rng)).collect();
        let running = &self.running;
        let seat = async |index: u32| {
            (index, tokio::time::timeout(STEP_TIMEOUT, running.seat(index as usize)).await)
        };
        let mut seated = stream::iter(0..matches).map(seat).buffer_unordered(SEATING_CONCURRENCY);
        while let Some((index, scripted)) = seated.next().await {
            let scripted =
                scripted.context("a match was not seated in time")?.context("cannot seat a match")?;
            let script = scripts[index as usize % SCRIPTS].clone();
            self.matches.spawn(scripted.play(index, script, schedules.subscribe(), self.deliveries.clone()));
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
            let mut deliveries = self.deliveries.lock().unwrap_or_else(PoisonError::into_inner);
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

    async fn redis_info(&self, name: &str) -> anyhow::Result<Vec<f64>> {
        match self.running.redis() {
            Some(redis) => redis.info(name).await,
            None => Ok(Vec::new()),
        }
    }

    async fn read(&self) -> anyhow::Result<Reading> {
        let commands = self.redis_info("total_commands_processed").await?;
        let usage = |pids: &[u32]| Usage::sum(pids).context("a server has stopped");
        let primaries = self.running.redis().into_iter().flat_map(|redis| &redis.primaries);
        Ok(Reading {
            at: Instant::now(),
            delivered: self.deliveries.lock().unwrap_or_else(PoisonError::into_inner).delivered,
            server: usage(&self.running.pids())?,
            redis: usage(&primaries.map(|primary| primary.server.pid()).collect::<Vec<_>>())?,
            generator: usage(&[std::process::id()])?,
            commands,
        })
    }
}
