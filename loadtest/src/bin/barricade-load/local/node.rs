//! A throwaway node on loopback, and how to start one more.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Context;
use barricade_load::{NodeUrl, Registrar};

use super::server::Server;
use crate::monitored::{Kind, MonitoredProcess};

pub struct Node {
    pub number: usize,
    pub server: Server,
    pub url: NodeUrl,
    pub ops: NodeUrl,
    pub registrar: Registrar,
}

impl Node {
    pub fn monitored(&self) -> MonitoredProcess {
        let kind = Kind::Node { ops: self.ops.clone() };
        MonitoredProcess { name: self.server.name.clone(), pid: self.server.pid(), kind }
    }
}

pub struct Launcher {
    pub program: PathBuf,
    pub redis_url: String,
    pub archive_url: Option<String>,
    pub admin_token: String,
    pub abandon_secs: Option<u64>,
    pub logs: PathBuf,
    pub http: reqwest::Client,
    pub started: usize,
}

impl Launcher {
    /// Starts the next node, and waits until it is ready.
    pub async fn launch(&mut self) -> anyhow::Result<Node> {
        self.launch_with(&[]).await
    }

    pub async fn launch_with(&mut self, variables: &[(&str, &str)]) -> anyhow::Result<Node> {
        self.started += 1;
        let number = self.started;
        let mut command = Command::new(&self.program);
        command.args(["serve", "--listen", "127.0.0.1:0", "--ops-listen", "127.0.0.1:0"]);
        command.args(["--redis-url", &self.redis_url]);
        command.env("BARRICADE_OPS__TOKEN", &self.admin_token).env("BARRICADE_LIMITS__PER_IP", "false");
        // The banner has the addresses. It is on by default, and an older node would refuse the setting.
        command.env_remove("BARRICADE_LOG__BANNER");
        command.envs(self.abandon_secs.map(|secs| ("BARRICADE_MATCH__ABANDON_SECS", secs.to_string())));
        command.envs(self.archive_url.iter().map(|url| ("BARRICADE_ARCHIVE__URL", url)));
        command.envs(variables.iter().copied());
        let mut server = Server::spawn(&format!("node-{number}"), &mut command, &self.logs)
            .context("build the node (cargo build --release --workspace), or name it with --barricade")?;
        let url = server.wait_for_log("Barricade is at ").await?.parse()?;
        let ops: NodeUrl = server.wait_for_log("Operations are at ").await?.parse()?;
        let ready =
            async || self.http.get(format!("{ops}/readyz")).send().await.ok()?.error_for_status().ok();
        server.wait_for(ready).await?;
        Ok(Node { number, server, url, registrar: Registrar::admin(&ops, &self.admin_token)?, ops })
    }
}
