//! A throwaway Barricade cluster on loopback: Redis and some nodes, all ended when it is dropped.

mod redis;
mod server;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Context;
use barricade_load::{NodeUrl, Registrar};
use clap::{Args, value_parser};
use rand::distr::{Alphanumeric, SampleString};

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
    nodes: u8,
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

pub struct Node {
    pub server: Server,
    pub url: NodeUrl,
    pub registrar: Registrar,
}

pub struct Cluster {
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
        let (http, token) =
            (barricade_load::http_client()?, Alphanumeric.sample_string(&mut rand::rng(), 32));
        let mut cluster =
            Self { nodes: Vec::new(), redis: Redis::start(shards, programs.persistence, logs).await? };
        for number in 1..=nodes {
            let mut command = Command::new(&program);
            command.args(["serve", "--listen", "127.0.0.1:0", "--ops-listen", "127.0.0.1:0"]);
            command.args(["--redis-url", &cluster.redis.url()]);
            command.env("BARRICADE_OPS__TOKEN", &token).env("BARRICADE_LIMITS__PER_IP", "false");
            command.envs(abandon_secs.map(|secs| ("BARRICADE_MATCH__ABANDON_SECS", secs.to_string())));
            let mut server = Server::spawn(&format!("node-{number}"), &mut command, logs)
                .context("build the node (cargo build --release --workspace), or name it with --barricade")?;
            let url = server.wait_for_log("Barricade is at ").await?.parse()?;
            let ops: NodeUrl = server.wait_for_log("Operations are at ").await?.parse()?;
            server
                .wait_for(async || {
                    http.get(format!("{ops}/readyz")).send().await.ok()?.error_for_status().ok()
                })
                .await?;
            cluster.nodes.push(Node { server, url, registrar: Registrar::admin(&ops, &token)? });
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
