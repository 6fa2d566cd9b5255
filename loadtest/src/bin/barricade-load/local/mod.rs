//! A throwaway Barricade cluster on loopback: Redis, some nodes and perhaps PostgreSQL, all ended when it is dropped.

mod brake;
pub mod metrics;
mod node;
mod postgres;
mod redis;
mod server;

use std::path::{Path, PathBuf};

use anyhow::ensure;
use clap::{Args, value_parser};
use rand::distr::{Alphanumeric, SampleString};

pub use self::brake::Brake;
pub use self::node::{Launcher, Node};
use self::postgres::Postgres;
pub use self::redis::{Persistence, Redis};
pub use self::server::Server;
use crate::descriptors;
use crate::monitored::{Kind, MonitoredProcess};
use crate::scenario::Scenario;
use crate::target::{DEFAULT_ABANDON_SECS, Target};

/// Short, so that a churn run sees abandoned matches end.
const ABANDON_SECS: u64 = 5;
/// What a node keeps from its sockets, unless that is over a quarter of its limit.
const NODE_SPARE_DESCRIPTORS: u64 = 512;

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
    /// Also start PostgreSQL, as the nodes' archive of finished matches
    #[arg(long)]
    archive: bool,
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
    /// The nodes have this process's descriptor limit.
    pub fn check_room_for(&self, sockets: usize) -> anyhow::Result<()> {
        let limit = descriptors::limit()?;
        let each = limit - NODE_SPARE_DESCRIPTORS.min(limit / 4);
        let needed = (sockets as u64).div_ceil(each);
        ensure!(
            needed <= self.nodes.into(),
            "a node that may open {limit} descriptors holds {each} sockets: for {sockets}, raise --nodes to {needed} or more"
        );
        Ok(())
    }

    pub async fn start(
        &self,
        scenario: Scenario,
        abandon_secs: Option<u64>,
        logs: &Path,
    ) -> anyhow::Result<Cluster> {
        let countdown = abandon_secs.or((scenario == Scenario::Churn).then_some(ABANDON_SECS));
        let mut cluster = Cluster::start(&self.programs, 0, self.shards.into(), countdown, logs).await?;
        if self.archive {
            let postgres =
                cluster.postgres.insert(Postgres::start(self.programs.persistence, logs).await?.into());
            cluster.launcher.archive_url = Some(postgres.url.clone());
        }
        cluster.add_nodes(self.nodes.into()).await?;
        Ok(cluster)
    }
}

pub struct Cluster {
    /// Acts on every primary. Declared before Redis, so that it is dropped first.
    pub brake: Brake,
    pub launcher: Launcher,
    pub nodes: Vec<Node>,
    pub redis: Redis,
    postgres: Option<Box<Postgres>>,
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
            archive_url: None,
            admin_token: Alphanumeric.sample_string(&mut rand::rng(), 32),
            abandon_secs,
            logs: logs.into(),
            http: barricade_load::http_client()?,
            started: 0,
        };
        let brake = Brake::new(redis.primaries.iter().map(|primary| primary.server.pid()))?;
        let mut cluster = Self { brake, launcher, nodes: Vec::new(), redis, postgres: None };
        cluster.add_nodes(nodes).await?;
        Ok(cluster)
    }

    async fn add_nodes(&mut self, count: usize) -> anyhow::Result<()> {
        for _ in 0..count {
            self.nodes.push(self.launcher.launch().await?);
        }
        Ok(())
    }

    pub fn target(&self) -> Target {
        let redis = self.redis.primaries.iter().map(|primary| (&primary.server, Kind::Redis(primary.info())));
        let stores = redis.chain(self.postgres.iter().map(|postgres| (&postgres.server, Kind::Postgres)));
        let stores = stores.map(|(server, kind)| MonitoredProcess {
            name: server.name.clone(),
            pid: server.pid(),
            kind,
        });
        Target {
            urls: self.nodes.iter().map(|node| node.url.clone()).collect(),
            registrars: self.nodes.iter().map(|node| node.registrar.clone()).collect(),
            abandon_secs: self.launcher.abandon_secs.unwrap_or(DEFAULT_ABANDON_SECS),
            wait: std::time::Duration::ZERO,
            processes: self.nodes.iter().map(Node::monitored).chain(stores).collect(),
        }
    }
}
