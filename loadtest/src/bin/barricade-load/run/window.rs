//! The part of a run that is measured, and what the processes used and held in it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::Mutex;
use tokio::task::JoinSet;
use tokio::time::sleep;

use super::census::{self, Census};
use super::meter::Meter;
use super::options::Options;
use super::pool::PlayerPool;
use super::recorder::ActionStats;
use crate::monitored::{Kind, ProcessList};
use crate::redis_info::RedisInfo;
use crate::report::{Process, RedisUse, RoleUse};

const METER_EVERY: Duration = Duration::from_secs(1);
const COMMANDS: &str = "total_commands_processed";

/// What a window held.
pub struct Measured {
    pub opened: Instant,
    pub secs: f64,
    pub stats: ActionStats,
    pub processes: Vec<Process>,
    pub totals: Vec<RoleUse>,
    pub census: Census,
}

#[derive(Clone)]
struct Readings {
    running: ProcessList,
    http: reqwest::Client,
    meter: Arc<Mutex<Meter>>,
    census: Arc<Mutex<Census>>,
}

pub struct Window {
    pub opened: Instant,
    readings: Readings,
    /// Each Redis by its name, and the commands that it had run.
    redis: Vec<(String, RedisInfo, f64)>,
    _tasks: JoinSet<()>,
}

impl Readings {
    async fn read_usage(&self) {
        self.meter.lock().await.read(self.running.now());
    }

    async fn count(&self) {
        let at = Instant::now();
        if let Some(pages) = census::scrape(&self.http, self.running.now()).await {
            self.census.lock().await.add(at, &pages);
        }
    }
}

impl Window {
    pub async fn open(pool: &PlayerPool<'_>, options: &Options) -> Self {
        let (running, mut redis) = (pool.processes.clone(), Vec::new());
        for process in running.now() {
            if let Kind::Redis(info) = process.kind
                && let Ok(commands) = info.number(COMMANDS).await
            {
                redis.push((process.name, info, commands));
            }
        }
        let meter = Arc::new(Mutex::new(Meter::start(running.now())));
        let readings = Readings { running, http: pool.http.clone(), meter, census: Arc::default() };
        // A node counts its descriptors for each scrape, so a long run asks no oftener than Prometheus would.
        let count_every = (options.duration / 60).clamp(Duration::from_millis(500), Duration::from_secs(5));
        let (mut tasks, metered, counted) = (JoinSet::new(), readings.clone(), readings.clone());
        tasks.spawn(async move {
            loop {
                sleep(METER_EVERY).await;
                metered.read_usage().await;
            }
        });
        tasks.spawn(async move {
            loop {
                counted.count().await;
                sleep(count_every).await;
            }
        });
        pool.recorder().measured = Default::default();
        Self { opened: Instant::now(), readings, redis, _tasks: tasks }
    }

    pub async fn close(self, pool: &PlayerPool<'_>) -> Measured {
        let stats = pool.recorder().measured.clone();
        let secs = self.opened.elapsed().as_secs_f64();
        self.readings.read_usage().await;
        let meter = self.readings.meter.lock().await;
        let mut processes = meter.processes(secs);
        for process in &mut processes {
            let Some((_, info, before)) = self.redis.iter().find(|(name, ..)| *name == process.name) else {
                continue;
            };
            if let Ok((now, bytes)) = tokio::try_join!(info.number(COMMANDS), info.number("used_memory")) {
                let data_mib = bytes / 1024.0 / 1024.0;
                process.redis = Some(RedisUse { commands_per_sec: (now - before) / secs, data_mib });
            }
        }
        self.readings.count().await;
        let census = self.readings.census.lock().await.clone();
        Measured { opened: self.opened, secs, stats, totals: meter.totals(&processes), processes, census }
    }
}
