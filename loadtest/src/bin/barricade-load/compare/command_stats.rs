//! Counts the commands that one Redis runs, in all and by name.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::Context;
use redis::aio::MultiplexedConnection;

pub struct CommandStats {
    connection: MultiplexedConnection,
    readings: u32,
}

/// A script counts as one command, and so does each that it calls.
pub struct Counts {
    at: Instant,
    total: f64,
    by_name: BTreeMap<String, f64>,
}

/// What Redis ran between two readings.
pub struct Span {
    pub lasted: Duration,
    pub total: f64,
    pub by_name: BTreeMap<String, f64>,
}

impl CommandStats {
    pub fn new(connection: MultiplexedConnection) -> Self {
        Self { connection, readings: 0 }
    }

    /// Leaves out its own earlier readings.
    pub async fn read(&mut self) -> anyhow::Result<Counts> {
        let info: String =
            redis::cmd("INFO").arg(("stats", "commandstats")).query_async(&mut self.connection).await?;
        let total = info.lines().find_map(|line| line.strip_prefix("total_commands_processed:"));
        let total: f64 = total.context("Redis's INFO has no count of commands")?.parse()?;
        let mut by_name: BTreeMap<_, _> = info.lines().filter_map(calls).collect();
        let own = f64::from(self.readings);
        *by_name.entry("info".into()).or_default() -= own;
        self.readings += 1;
        Ok(Counts { at: Instant::now(), total: total - own, by_name })
    }
}

/// Reads a line such as `cmdstat_get:calls=7,usec=21`.
fn calls(line: &str) -> Option<(String, f64)> {
    let (name, rest) = line.strip_prefix("cmdstat_")?.split_once(":calls=")?;
    Some((name.into(), rest.split(',').next()?.parse().ok()?))
}

impl Counts {
    pub fn since(&self, before: &Self) -> Span {
        let rise =
            |(name, calls): (&String, &f64)| (name.clone(), calls - before.by_name.get(name).unwrap_or(&0.0));
        Span {
            lasted: self.at - before.at,
            total: self.total - before.total,
            by_name: self.by_name.iter().map(rise).collect(),
        }
    }
}

impl Span {
    pub fn per_sec(&self) -> f64 {
        self.total / self.lasted.as_secs_f64()
    }

    /// Takes away what would have run anyway, at the rates of `background`.
    pub fn above(mut self, background: &Self) -> Self {
        let times = self.lasted.div_duration_f64(background.lasted);
        self.total -= times * background.total;
        for (name, calls) in &mut self.by_name {
            *calls -= times * background.by_name.get(name).unwrap_or(&0.0);
        }
        self
    }
}
