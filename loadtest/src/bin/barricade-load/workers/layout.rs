//! Decides how many processes a run has, and where.

use std::time::Duration;

use anyhow::{Context, ensure};
use clap::{Args, value_parser};
use rand::distr::{Alphanumeric, SampleString};

use super::wire::SECRET_VARIABLE;
use super::worker::WorkerOptions;
use crate::{descriptors, duration};

const MAX_PROCESSES: usize = 64;
const JOIN_WITHIN: Duration = Duration::from_secs(180);

#[derive(Args, Debug)]
#[command(next_help_heading = "Several hosts")]
pub struct HostOptions {
    /// How many hosts or pods run this same command as one run. Each needs BARRICADE_LOAD_SECRET
    #[arg(long, default_value = "1", value_parser = value_parser!(u16).range(1..=256))]
    hosts: u16,
    /// Which of them this is. Host 0 is the leader: its options count, and it writes the report
    #[arg(long, default_value = "0")]
    host_index: u16,
    /// Where the other hosts reach the leader
    #[arg(long, value_name = "HOST:PORT")]
    leader: Option<String>,
    /// Where the leader listens for them [default: --leader]
    #[arg(long, value_name = "ADDRESS:PORT")]
    leader_listen: Option<String>,
    /// How long the hosts wait for each other [default: 3m]
    #[arg(long, value_parser = duration::parse)]
    join_within: Option<Duration>,
}

/// The workers of a run. A run whose players are all in one process has no layout.
pub struct Layout {
    pub(super) children: usize,
    pub(super) remote: usize,
    pub(super) listen: String,
    pub(super) secret: String,
    pub(super) join_within: Duration,
}

impl HostOptions {
    /// What to do instead of leading, if this is not host 0.
    pub fn worker(&self) -> anyhow::Result<Option<WorkerOptions>> {
        ensure!(self.host_index < self.hosts, "--host-index must be below --hosts, which is {}", self.hosts);
        if self.host_index == 0 {
            return Ok(None);
        }
        let leader = self.leader.clone().context("--hosts needs --leader")?;
        let join_within = self.join_within.unwrap_or(JOIN_WITHIN);
        Ok(Some(WorkerOptions { leader, secret: secret()?, join_within }))
    }

    /// The arguments are those of [`Layout::on_this_host`].
    pub fn layout(&self, processes: Option<u8>, shared: usize, own: usize) -> anyhow::Result<Option<Layout>> {
        if self.hosts == 1 {
            return Layout::on_this_host(processes, shared, own);
        }
        ensure!(
            processes.is_none(),
            "with --hosts, each host has one worker: raise --hosts, not --processes"
        );
        descriptors::raise_limit_for(shared.div_ceil(self.hosts.into()))?;
        let listen = self.leader_listen.as_ref().or(self.leader.as_ref());
        Ok(Some(Layout {
            children: 1,
            remote: usize::from(self.hosts) - 1,
            listen: listen.context("--hosts needs --leader")?.clone(),
            secret: secret()?,
            join_within: self.join_within.unwrap_or(JOIN_WITHIN),
        }))
    }
}

fn secret() -> anyhow::Result<String> {
    let secret = std::env::var(SECRET_VARIABLE).ok().filter(|secret| (16..=1024).contains(&secret.len()));
    secret.with_context(|| {
        format!("--hosts needs {SECRET_VARIABLE}, of 16 to 1024 characters and the same on every host")
    })
}

impl Layout {
    /// Workers can hold the `shared` sockets, and this process must hold its `own`. Raises the descriptor limit.
    pub fn on_this_host(processes: Option<u8>, shared: usize, own: usize) -> anyhow::Result<Option<Self>> {
        let room = descriptors::room()?.max(1);
        let needed = if shared + own <= room { 1 } else { shared.div_ceil(room).clamp(2, MAX_PROCESSES) };
        let children = processes.map_or(needed, usize::from);
        if children == 1 {
            return descriptors::raise_limit_for(shared + own).map(|()| None);
        }
        descriptors::raise_limit_for(shared.div_ceil(children).max(own))?;
        Ok(Some(Self {
            children,
            remote: 0,
            listen: "127.0.0.1:0".into(),
            secret: Alphanumeric.sample_string(&mut rand::rng(), 32),
            join_within: JOIN_WITHIN,
        }))
    }

    pub fn workers(&self) -> usize {
        self.children + self.remote
    }
}
