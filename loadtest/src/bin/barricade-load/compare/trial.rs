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

use super::duel::{self, Beat, Tally};
use super::options::{Options, PATIENCE, Peer};
use super::peer::Running;
use super::setup::Setup;
use crate::accounting::Usage;

const SEATED_AT_ONCE: usize = 32;
const SCRIPTS: usize = 64;
const IDLE_FOR_AT_MOST: Duration = Duration::from_secs(2);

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

struct Bench {
    running: Running,
    duels: JoinSet<anyhow::Result<Infallible>>,
    tally: Arc<Mutex<Tally>>,
}

pub async fn trial(setup: &Setup, round: u32, options: &Options) -> anyhow::Result<Trial> {
    let running = Running::start(setup, options).await?;
    let mut bench = Bench { running, duels: JoinSet::new(), tally: Arc::default() };
    let (fresh, fresh_redis) = (bench.read().await?, bench.redis_info("used_memory").await?);
    bench.running.enrol(setup.matches).await?;

    let window = if setup.idle { options.window.min(IDLE_FOR_AT_MOST) } else { options.window };
    let playing = options.warm_up + if setup.idle { Duration::ZERO } else { window };
    let gap = Duration::from_secs(1) / setup.rate;
    let beats = watch::Sender::new(None);
    bench.seat(setup.matches, playing.div_duration_f64(gap * setup.matches) as usize + 2, &beats).await?;

    let start = Instant::now() + Duration::from_millis(100);
    let timed_from = start + options.warm_up;
    beats.send_replace(Some(Beat { start, timed_from, end: start + playing, gap, matches: setup.matches }));
    bench.watch_until(timed_from).await?;
    let before = bench.read().await?;
    bench.watch_until(timed_from + window).await?;
    let after = bench.read().await?;
    let tally = bench.drain(playing.as_nanos().div_ceil(gap.as_nanos()) as u64).await?;

    let redis_growth =
        bench.redis_info("used_memory").await?.iter().sum::<f64>() - fresh_redis.iter().sum::<f64>();
    Ok(Trial {
        setup: setup.name,
        peer: setup.peer,
        round,
        kib_per_socket: (after.server.resident_kib - fresh.server.resident_kib)
            / f64::from(2 * setup.matches),
        redis_bytes_per_match: bench.running.redis().map(|_| redis_growth / f64::from(setup.matches)),
        play: if setup.idle {
            None
        } else {
            Some(play(&before, &after, &tally).context("no action fell in the window")?)
        },
    })
}

fn play(before: &Reading, after: &Reading, tally: &Tally) -> Option<Play> {
    let actions = Some((after.delivered - before.delivered) as f64).filter(|&actions| actions > 0.0)?;
    let micros =
        |usage: fn(&Reading) -> Usage| (usage(after).cpu_secs - usage(before).cpu_secs) * 1e6 / actions;
    let commands = after.commands.iter().zip(&before.commands);
    Some(Play {
        actions_per_sec: actions / (after.at - before.at).as_secs_f64(),
        server_us: micros(|reading| reading.server),
        redis_us: micros(|reading| reading.redis),
        generator_us: micros(|reading| reading.generator),
        p50_ms: tally.from_due.at(0.5)?,
        p99_ms: tally.from_due.at(0.99)?,
        p99_from_written_ms: tally.from_written.at(0.99)?,
        redis_commands_per_action: commands.map(|(after, before)| (after - before) / actions).collect(),
    })
}

impl Bench {
    async fn seat(
        &mut self,
        matches: u32,
        length: usize,
        beats: &watch::Sender<Option<Beat>>,
    ) -> anyhow::Result<()> {
        let mut rng = SmallRng::seed_from_u64(1);
        let scripts: Vec<_> = (0..SCRIPTS).map(|_| duel::script(length, &mut rng)).collect();
        let running = &self.running;
        let seat =
            async |place: u32| (place, tokio::time::timeout(PATIENCE, running.seat(place as usize)).await);
        let mut seated = stream::iter(0..matches).map(seat).buffer_unordered(SEATED_AT_ONCE);
        while let Some((place, duel)) = seated.next().await {
            let duel = duel.context("a match was not seated in time")?.context("cannot seat a match")?;
            let script = scripts[place as usize % SCRIPTS].clone();
            self.duels.spawn(duel.play(place, script, beats.subscribe(), self.tally.clone()));
        }
        Ok(())
    }

    /// Sleeps, unless a match goes wrong.
    async fn watch_until(&mut self, until: Instant) -> anyhow::Result<()> {
        match tokio::time::timeout_at(until.into(), self.duels.join_next()).await {
            Ok(Some(fault)) => match fault?? {},
            _ => Ok(()),
        }
    }

    /// Waits until both seats have heard every action that was due, so that the slowest are timed too.
    async fn drain(&mut self, due: u64) -> anyhow::Result<Tally> {
        let mut progress = (0, Instant::now());
        loop {
            self.watch_until(Instant::now() + Duration::from_millis(10)).await?;
            let mut tally = self.tally.lock().unwrap_or_else(PoisonError::into_inner);
            match tally.delivered {
                delivered if delivered == due => return Ok(std::mem::take(&mut tally)),
                delivered if delivered > progress.0 => progress = (delivered, Instant::now()),
                delivered if progress.1.elapsed() > PATIENCE => {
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
            delivered: self.tally.lock().unwrap_or_else(PoisonError::into_inner).delivered,
            server: usage(&self.running.pids())?,
            redis: usage(&primaries.map(|primary| primary.server.pid()).collect::<Vec<_>>())?,
            generator: usage(&[std::process::id()])?,
            commands,
        })
    }
}
