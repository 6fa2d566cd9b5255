//! Each kind of Redis that a node can use, made of real servers, and the faults peculiar to it.

mod certificates;
mod sentinel;
mod sharded;

use std::collections::BTreeSet;

pub(crate) use certificates::Certificates;
use sentinel::Sentinel;

use crate::{Redis, Setup, Signal, eventually, free_port, redis_program, until};

/// The rights of the nodes' ACL user, as docs/reliability.md gives them to operators.
const ACL_RULES: &str = "~barricade:* &barricade:* +@all -@dangerous +info";
/// Has characters that a URL must escape.
const USER_PASSWORD: (&str, &str) = ("p@ss/w:rd", "p%40ss%2Fw%3Ard");
const ADMIN_PASSWORD: &str = "the-administrators-password";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Topology {
    /// One server with an append-only file.
    Single,
    /// The same, but `valkey-server`.
    Valkey,
    /// A primary, a replica and three Sentinels.
    Sentinel,
    /// A Redis Cluster of three primaries, each with a replica.
    Sharded,
}

pub struct Deployment {
    pub topology: Topology,
    pub servers: Vec<Redis>,
    /// Where nodes and other servers reach each server. With TLS, the test's own port is another.
    ports: Vec<u16>,
    sentinels: Vec<Sentinel>,
    certificates: Option<Certificates>,
}

impl Deployment {
    pub async fn start(topology: Topology) -> Self {
        Self::launch(topology, None).await
    }

    /// A single server whose wall clock can be stepped.
    pub async fn with_own_clock() -> Self {
        let server = Redis::with_own_clock(&["--appendonly", "yes"]).await;
        let (ports, servers) = (vec![server.port()], vec![server]);
        Self { topology: Topology::Single, servers, ports, sentinels: vec![], certificates: None }
    }

    /// With TLS under a new authority, an ACL user for the nodes, and a password on the Sentinels.
    pub async fn secured(topology: Topology) -> Self {
        Self::launch(topology, Some(Certificates::make())).await
    }

    async fn launch(topology: Topology, certificates: Option<Certificates>) -> Self {
        let mut this = Self { topology, servers: vec![], ports: vec![], sentinels: vec![], certificates };
        match topology {
            Topology::Single | Topology::Valkey => this.add_server("--appendonly yes").await,
            Topology::Sentinel => this.form_sentinel().await,
            Topology::Sharded => this.form_shards().await,
        }
        this.replicated().await;
        this
    }

    async fn add_server(&mut self, options: &str) {
        let mut options = format!("{options} --repl-diskless-sync-delay 0");
        let own_port = free_port();
        let port = if self.certificates.is_some() { free_port() } else { own_port };
        if self.certificates.is_some() {
            options += &format!(" --requirepass {ADMIN_PASSWORD} --masterauth {ADMIN_PASSWORD}");
            options += &format!(" --user barricade on >{} {ACL_RULES}", USER_PASSWORD.0);
        }
        let mut options: Vec<_> = options.split_whitespace().map(str::to_owned).collect();
        options.extend(self.certificates.iter().flat_map(|tls| tls.options(port)));
        let program = match self.topology {
            Topology::Valkey => "valkey-server".into(),
            _ => redis_program().get_program().to_owned(),
        };
        self.servers.push(Redis::of(program, own_port, options, None).await);
        self.ports.push(port);
    }

    pub fn url(&self) -> String {
        let hosts =
            |ports: &[u16]| ports.iter().map(|p| format!("localhost:{p}")).collect::<Vec<_>>().join(",");
        let (scheme, user) = match self.certificates {
            Some(_) => ("rediss", format!("barricade:{}@", USER_PASSWORD.1)),
            None => ("redis", String::new()),
        };
        match self.topology {
            Topology::Single | Topology::Valkey => format!("{scheme}://{user}{}", hosts(&self.ports)),
            Topology::Sharded => format!("{scheme}+cluster://{user}{}", hosts(&self.ports[..3])),
            Topology::Sentinel => {
                let ports: Vec<_> = self.sentinels.iter().map(|sentinel| sentinel.port).collect();
                format!("{scheme}+sentinel://{user}{}/{}", hosts(&ports), sentinel::SERVICE)
            }
        }
    }

    /// The keys and values of the `[store]` section that reach this deployment.
    pub fn settings(&self) -> Vec<(&'static str, String)> {
        let mut settings = vec![("redis_url", self.url())];
        if let Some(certificates) = &self.certificates {
            settings.push(("ca_file", certificates.authority()));
            if self.topology == Topology::Sentinel {
                settings.push(("sentinel_password", sentinel::PASSWORD.into()));
            }
        }
        settings
    }

    /// `setup`, pointed at this deployment.
    pub fn serving(&self, setup: Setup) -> Setup {
        self.settings()
            .into_iter()
            .fold(setup, |setup, (key, value)| setup.set(&format!("store.{key}"), value))
    }

    /// The running servers that take writes, by index.
    pub async fn primaries(&self) -> Vec<usize> {
        let mut primaries = Vec::new();
        for (index, server) in self.servers.iter().enumerate() {
            if server.is_running() && server.info("role").await == "master" {
                primaries.push(index);
            }
        }
        primaries
    }

    pub async fn keys(&self, pattern: &str) -> BTreeSet<String> {
        let mut keys = BTreeSet::new();
        for primary in self.primaries().await {
            keys.extend(self.servers[primary].command::<Vec<String>>(&["KEYS", pattern]).await);
        }
        keys
    }

    /// Runs a command on the primary that holds its key, the second word. `None` if there is no such key.
    pub async fn read<T: redis::FromRedisValue>(&self, words: &[&str]) -> Option<T> {
        let holder = self.find(words[1]).await?;
        Some(self.servers[holder].command(words).await)
    }

    /// The primary that holds a key matching `pattern`.
    pub async fn holder(&self, pattern: &str) -> usize {
        self.find(pattern).await.unwrap_or_else(|| panic!("no key matches {pattern}"))
    }

    async fn find(&self, pattern: &str) -> Option<usize> {
        for primary in self.primaries().await {
            if !self.servers[primary].command::<Vec<String>>(&["KEYS", pattern]).await.is_empty() {
                return Some(primary);
            }
        }
        None
    }

    /// Servers come in pairs, a primary and its replica, which swap roles at a failover.
    fn partner(&self, server: usize) -> usize {
        (server + self.servers.len() / 2) % self.servers.len()
    }

    /// Waits until every primary has its replica, which holds all that was written before the call.
    pub async fn replicated(&self) {
        if self.servers.len() == 1 {
            return;
        }
        let primaries = eventually("each pair to have one primary", async || {
            Some(self.primaries().await).filter(|primaries| primaries.len() * 2 == self.servers.len())
        });
        for index in primaries.await {
            let (primary, replica) = (&self.servers[index], &self.servers[self.partner(index)]);
            let offset =
                async |server: &Redis| server.info("master_repl_offset").await.parse::<u64>().unwrap();
            let written = offset(primary).await;
            until("the replica to catch up", async || {
                replica.info("master_link_status").await == "up"
                    && primary.command::<String>(&["INFO", "replication"]).await.contains("state=online")
                    && offset(replica).await >= written
            })
            .await;
        }
        match self.topology {
            Topology::Sentinel => self.sentinels_agree().await,
            _ => self.shards_agree().await,
        }
    }

    /// Cuts a primary's replica off, so that a failover will lose whatever is written from now on.
    pub async fn cut_replication(&self, primary: usize) {
        let replica = &self.servers[self.partner(primary)];
        replica.command::<()>(&["CONFIG", "SET", "masteruser", "nobody", "masterauth", "wrong"]).await;
        self.servers[primary].command::<()>(&["CLIENT", "KILL", "TYPE", "replica"]).await;
    }

    /// Ends a primary with `Kill`, or hangs it with `Stop`, and waits until its replica has taken over.
    pub async fn fail_over(&mut self, primary: usize, signal: Signal) {
        match signal {
            Signal::Kill => self.servers[primary].kill(),
            _ => self.servers[primary].signal(signal),
        }
        let heir = self.promoted(primary).await;
        let password = if self.certificates.is_some() { ADMIN_PASSWORD } else { "" };
        heir.command::<()>(&["CONFIG", "SET", "masteruser", "", "masterauth", password]).await;
    }

    /// Brings back a primary that [`Deployment::fail_over`] took away. It becomes the replica.
    pub async fn rejoin(&mut self, former: usize) {
        if self.servers[former].is_running() {
            self.servers[former].signal(Signal::Cont);
        } else {
            self.servers[former].restart().await;
        }
        self.replicated().await;
    }

    /// The failover that an operator asks for, with both servers running.
    pub async fn switch_over(&self, primary: usize) {
        match self.topology {
            Topology::Sentinel => self.ask_sentinel_to_fail_over().await,
            _ => self.ask_replica_to_fail_over(self.partner(primary)).await,
        }
        self.promoted(primary).await;
    }

    async fn promoted(&self, former: usize) -> &Redis {
        let heir = &self.servers[self.partner(former)];
        until("the replica to be promoted", async || heir.info("role").await == "master").await;
        heir
    }
}
