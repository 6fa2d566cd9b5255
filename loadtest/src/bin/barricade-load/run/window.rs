//! The part of a run that is measured, and what each process on this machine used in it.

use std::time::Instant;

use super::pool::PlayerPool;
use super::recorder::ActionStats;
use crate::report::{Process, RedisUse};
use crate::target::{MonitoredProcess, Target};
use crate::usage::Usage;

struct Reading {
    usage: Usage,
    commands: Option<f64>,
}

impl MonitoredProcess {
    async fn read(&self) -> Option<Reading> {
        Some(Reading { usage: Usage::of(self.pid)?, commands: self.info("total_commands_processed").await })
    }

    async fn info(&self, name: &str) -> Option<f64> {
        self.redis.as_ref()?.number(name).await.ok()
    }

    async fn since(&self, before: &Reading, secs: f64) -> Option<Process> {
        let now = self.read().await?;
        let redis = now.commands.zip(before.commands).zip(self.info("used_memory").await);
        Some(Process {
            name: self.name.clone(),
            pid: self.pid,
            cores: (now.usage.cpu_secs - before.usage.cpu_secs) / secs,
            resident_mib: now.usage.resident_kib / 1024.0,
            redis: redis.map(|((now, before), bytes)| RedisUse {
                commands_per_sec: (now - before) / secs,
                data_mib: bytes / 1024.0 / 1024.0,
            }),
        })
    }
}

/// What a window held.
pub struct Measured {
    pub opened: Instant,
    pub secs: f64,
    pub stats: ActionStats,
    pub processes: Vec<Process>,
}

pub struct Window {
    pub opened: Instant,
    before: Vec<(MonitoredProcess, Reading)>,
}

impl Window {
    pub async fn open(pool: &PlayerPool<'_>, target: &Target) -> Self {
        let own = MonitoredProcess { name: Process::GENERATOR.into(), pid: std::process::id(), redis: None };
        let mut before = Vec::new();
        for process in [own].into_iter().chain(target.processes.clone()) {
            before.extend(process.read().await.map(|reading| (process, reading)));
        }
        pool.recorder().measured = Default::default();
        Self { opened: Instant::now(), before }
    }

    pub async fn close(&self, pool: &PlayerPool<'_>) -> Measured {
        let stats = pool.recorder().measured.clone();
        let secs = self.opened.elapsed().as_secs_f64();
        let mut processes = Vec::new();
        for (process, before) in &self.before {
            processes.extend(process.since(before, secs).await);
        }
        Measured { opened: self.opened, secs, stats, processes }
    }
}
