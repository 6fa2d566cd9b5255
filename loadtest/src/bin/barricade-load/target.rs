//! The nodes that a run plays against.

use std::time::Duration;

use anyhow::Context;
use barricade_load::{NodeUrl, Registrar};
use clap::Args;

use crate::duration;
use crate::monitored::{Kind, MonitoredProcess};

const TOKEN_VARIABLE: &str = "BARRICADE_OPS__TOKEN";
/// The nodes' default `match.abandon_secs`.
pub const DEFAULT_ABANDON_SECS: u64 = 90;

#[derive(Args, Debug)]
#[command(next_help_heading = "Target")]
pub struct TargetOptions {
    /// A node or a balancer. Repeat it, or separate with commas, to spread the players over several
    #[arg(short, long, default_value = "http://127.0.0.1:8080", value_delimiter = ',')]
    url: Vec<NodeUrl>,
    /// Make accounts through this operations listener, rather than by signing up
    #[arg(long)]
    ops_url: Option<NodeUrl>,
    /// The nodes' ops.token [env: BARRICADE_OPS__TOKEN]
    #[arg(long, requires = "ops_url")]
    admin_token: Option<String>,
    /// Keep trying this long for nodes that are still starting
    #[arg(long, value_parser = duration::parse)]
    wait: Option<Duration>,
}

pub struct Target {
    pub urls: Vec<NodeUrl>,
    pub registrars: Vec<Registrar>,
    pub abandon_secs: u64,
    /// How long the nodes may take to come up.
    pub wait: Duration,
    /// The servers, if this command started them.
    pub processes: Vec<MonitoredProcess>,
}

impl Target {
    pub fn has_archive(&self) -> bool {
        self.processes.iter().any(|process| matches!(process.kind, Kind::Postgres))
    }
}

impl TargetOptions {
    pub fn resolve(self) -> anyhow::Result<Target> {
        let registrars = match &self.ops_url {
            Some(ops) => {
                let token = self.admin_token.or_else(|| std::env::var(TOKEN_VARIABLE).ok());
                let token = token.filter(|token| !token.is_empty()).with_context(|| {
                    format!("--ops-url needs the admin token: pass --admin-token, or set {TOKEN_VARIABLE}")
                })?;
                vec![Registrar::admin(ops, &token)?]
            }
            None => self.url.iter().map(Registrar::sign_up).collect::<Result<_, _>>()?,
        };
        Ok(Target {
            urls: self.url,
            registrars,
            abandon_secs: DEFAULT_ABANDON_SECS,
            wait: self.wait.unwrap_or_default(),
            processes: Vec::new(),
        })
    }
}
