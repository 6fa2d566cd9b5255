//! A throwaway Barricade cluster on loopback: Redis and some nodes, all ended when it is dropped.

mod brake;
pub mod metrics;
mod node;
mod redis;
mod server;

use std::path::{Path, PathBuf};

use clap::{Args, value_parser};
use rand::distr::{Alphanumeric, SampleString};

pub use self::brake::Brake;
pub use self::node::{Launcher, Node};
pub use self::redis::{Persistence, Redis};
pub use self::server::Server;
use crate::scenario::Scenario;
use crate::target::{MonitoredProcess, Target};

/// Short, so that a churn run sees abandoned matches end.
const ABANDON_SECS: u64 = 5;

#[derive(Args, Debug)]
#[group(id = "local")]
#[command(next_help_heading = "Cluster")]
pub struct Options {
    /// Nodes to start. They take further settings from this command's BARRICADE_* variables
    #[arg(short, long, default_value = "2", value_parser = value_parser!(u8).range(1..=64))]
    pub nodes: u8,
    /// Redis primaries. More than one makes a Redis Cluster
    #[arg(long, default_value = "1", value_parser = value_parser!(u8).range(1..=16))]
    shards: u8,
    #[command(flatten)]
    programs: Programs,
}

#[derive(Args, Clone, Debug)]
pub struct Programs {
    /// The node's program [default: the barricade beside this program, or on PATH]
    #[arg(long, value_name = "PATH")]
    barricade: Option<PathBuf>,
    /// What Redis writes to disk, under the temporary folder
    #[arg(long, default_value = "everysec")]
    pub persistence: Persistence,
}

impl Options {
    pub async fn start(
        &self,
        scenario: Scenario,
        abandon_secs: Option<u64>,
        logs: &Path,
    ) -> anyhow::Result<Cluster> {
        let countdown = abandon_secs.or((scenario == Scenario::Churn).then_some(ABANDON_SECS));
        Cluster::start(&self.programs, self.nodes.into(), self.shards.into(), countdown, logs).await
    }
}

pub struct Cluster {
    /// Acts on every primary. Declared before Redis, so that it is dropped first.
    pub brake: Brake,
    pub launcher: Launcher,
    pub nodes: Vec<Node>,
    pub redis: Redis,
}

impl Cluster {
    pub async fn start(
        programs: &Programs,
        nodes: usize,
        shards: usize,
        abandon_secs: Option<u64>,
        logs: &Path,
    ) -> anyhow::Result<Self> {
        let beside = std::env::current_exe()
            .ok()
            .map(|own| own.with_file_name("barricade"))
            .filter(|path| path.is_file());
        let program = programs.barricade.clone().or(beside).unwrap_or("barricade".into());
        let redis = Redis::start(shards, programs.persistence, logs).await?;
        let launcher = Launcher {
            program,
            redis_url: redis.url(),
            admin_token: Alphanumeric.sample_string(&mut rand::rng(), 32),
            abandon_secs,
            logs: logs.into(),
            http: barricade_load::http_client()?,
            started: 0,
        };
        let brake = Brake::new(redis.primaries.iter().map(|primary| primary.server.pid()))?;
        let mut cluster = Self { brake, launcher, nodes: Vec::new(), redis };
        for _ in 0..nodes {
            cluster.nodes.push(cluster.launcher.launch().await?);
        }
        Ok(cluster)
    }

    pub fn target(&self) -> Target {
        let redis = self.redis.primaries.iter().map(|primary| (&primary.server, Some(primary.info())));
        let servers = self.nodes.iter().map(|node| (&node.server, None)).chain(redis);
        let monitored = |(server, redis): (&Server, _)| MonitoredProcess {
            name: server.name.clone(),
            pid: server.pid(),
            redis,
        };
        Target {
            urls: self.nodes.iter().map(|node| node.url.clone()).collect(),
            registrars: self.nodes.iter().map(|node| node.registrar.clone()).collect(),
            abandon_secs: ABANDON_SECS,
            wait: std::time::Duration::ZERO,
            processes: servers.map(monitored).collect(),
        }
    }
}
