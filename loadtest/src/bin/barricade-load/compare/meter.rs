//! Reads what the servers, Redis and the generator have used, and turns two readings into the cost of an action.

use std::time::Instant;

use anyhow::Context;
use serde::Serialize;

use super::peer::RunningPeer;
use super::scripted_match::{Deliveries, SharedDeliveries};
use crate::usage::Usage;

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

/// The counters at one edge of a window.
pub struct Reading {
    at: Instant,
    delivered: u64,
    pub server: Usage,
    redis: Usage,
    generator: Usage,
    commands: Vec<f64>,
}

impl Reading {
    pub async fn take(running: &RunningPeer, deliveries: &SharedDeliveries) -> anyhow::Result<Self> {
        let commands = running.redis_info("total_commands_processed").await?;
        let usage = |pids: &[u32]| Usage::sum(pids).context("a server has stopped");
        let primaries = running.redis().into_iter().flat_map(|redis| &redis.primaries);
        Ok(Self {
            at: Instant::now(),
            delivered: deliveries.lock().delivered,
            server: usage(&running.pids())?,
            redis: usage(&primaries.map(|primary| primary.server.pid()).collect::<Vec<_>>())?,
            generator: usage(&[std::process::id()])?,
            commands,
        })
    }
}

impl Play {
    pub fn between(before: &Reading, after: &Reading, deliveries: &Deliveries) -> anyhow::Result<Self> {
        const EMPTY: &str = "no action fell in the window";
        let actions = (after.delivered - before.delivered) as f64;
        anyhow::ensure!(actions > 0.0, EMPTY);
        let micros =
            |usage: fn(&Reading) -> Usage| (usage(after).cpu_secs - usage(before).cpu_secs) * 1e6 / actions;
        let commands = after.commands.iter().zip(&before.commands);
        Ok(Self {
            actions_per_sec: actions / (after.at - before.at).as_secs_f64(),
            server_us: micros(|reading| reading.server),
            redis_us: micros(|reading| reading.redis),
            generator_us: micros(|reading| reading.generator),
            p50_ms: deliveries.from_due.at(0.5).context(EMPTY)?,
            p99_ms: deliveries.from_due.at(0.99).context(EMPTY)?,
            p99_from_written_ms: deliveries.from_written.at(0.99).context(EMPTY)?,
            redis_commands_per_action: commands.map(|(after, before)| (after - before) / actions).collect(),
        })
    }
}
