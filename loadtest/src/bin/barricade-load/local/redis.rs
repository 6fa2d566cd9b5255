//! A throwaway Redis on loopback: one server, or a Cluster of primaries.

use std::net::TcpListener;
use std::path::Path;
use std::process::Command;

use anyhow::Context;
use backon::Retryable;
use clap::ValueEnum;
use redis::aio::MultiplexedConnection;
use tempfile::TempDir;

use super::Server;
use crate::redis_info::RedisInfo;
use crate::retry;

const SLOTS: usize = 16_384;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Persistence {
    /// Nothing goes to disk
    None,
    /// An append-only file, synced every second
    Everysec,
    /// An append-only file, synced before every reply
    Always,
}

impl Persistence {
    pub fn settings(self) -> [(&'static str, &'static str); 2] {
        [
            ("appendonly", if self == Self::None { "no" } else { "yes" }),
            ("appendfsync", if self == Self::Always { "always" } else { "everysec" }),
        ]
    }
}

pub struct Primary {
    pub server: Server,
    connection: MultiplexedConnection,
    port: u16,
    bus_port: u16,
    /// Declared after the server, so that it is removed after the server has gone.
    _data: TempDir,
}

pub struct Redis {
    pub primaries: Vec<Primary>,
}

impl Redis {
    pub async fn start(shards: usize, persistence: Persistence, logs: &Path) -> anyhow::Result<Self> {
        let mut primaries = Vec::new();
        for index in 0..shards {
            let name = if shards == 1 { "redis".into() } else { format!("redis-{}", index + 1) };
            primaries.push(Primary::start(&name, shards > 1, persistence, logs).await?);
        }
        if shards > 1 {
            form_cluster(&mut primaries).await?;
        }
        Ok(Self { primaries })
    }

    pub fn url(&self) -> String {
        let hosts: Vec<_> =
            self.primaries.iter().map(|primary| format!("127.0.0.1:{}", primary.port)).collect();
        format!("redis{}://{}", if hosts.len() > 1 { "+cluster" } else { "" }, hosts.join(","))
    }

    pub fn readers(&self) -> Vec<RedisInfo> {
        self.primaries.iter().map(Primary::info).collect()
    }

    /// One of the numbers in `INFO`, from each primary.
    pub async fn info(&self, name: &str) -> anyhow::Result<Vec<f64>> {
        let mut values = Vec::new();
        for primary in &self.primaries {
            values.push(primary.info().number(name).await?);
        }
        Ok(values)
    }
}

impl Primary {
    pub fn info(&self) -> RedisInfo {
        RedisInfo(self.connection.clone())
    }

    async fn start(
        name: &str,
        clustered: bool,
        persistence: Persistence,
        logs: &Path,
    ) -> anyhow::Result<Self> {
        let data = tempfile::Builder::new().prefix("barricade-load-").tempdir()?;
        let spawn = || async {
            let [port, bus_port] = free_ports()?;
            let mut command = Command::new("redis-server");
            command
                .args(["--bind", "127.0.0.1", "--port", &port.to_string(), "--save", "", "--dir"])
                .arg(data.path());
            for (setting, value) in persistence.settings() {
                command.arg(format!("--{setting}")).arg(value);
            }
            if clustered {
                command.args(["--cluster-enabled", "yes", "--cluster-port", &bus_port.to_string()]);
            }
            let mut server =
                Server::spawn(name, &mut command, logs).context("Redis 7 or later must be on PATH")?;
            server.wait_for_log("Ready to accept connections").await?;
            anyhow::Ok((server, port, bus_port))
        };
        // Redis cannot pick a port itself, and another process may take a free one first.
        let port_was_taken = |error: &anyhow::Error| error.to_string().contains("already in use");
        let (server, port, bus_port) =
            spawn.retry(retry::POLICY.with_max_times(3)).when(port_was_taken).await?;
        let timeouts = redis::AsyncConnectionConfig::new()
            .set_connection_timeout(Some(std::time::Duration::from_secs(30)))
            .set_response_timeout(Some(std::time::Duration::from_secs(30)));
        let client = redis::Client::open(("127.0.0.1", port))?;
        let connection = client.get_multiplexed_async_connection_with_config(&timeouts).await?;
        Ok(Self { server, connection, port, bus_port, _data: data })
    }
}

fn free_ports() -> std::io::Result<[u16; 2]> {
    let (first, second) = (TcpListener::bind("127.0.0.1:0")?, TcpListener::bind("127.0.0.1:0")?);
    Ok([first.local_addr()?.port(), second.local_addr()?.port()])
}

async fn form_cluster(primaries: &mut [Primary]) -> anyhow::Result<()> {
    let (count, seed) = (primaries.len(), (primaries[0].port, primaries[0].bus_port));
    for (index, Primary { connection, .. }) in primaries.iter_mut().enumerate() {
        let slots = (index * SLOTS / count, (index + 1) * SLOTS / count - 1);
        redis::cmd("CLUSTER").arg("ADDSLOTSRANGE").arg(slots).exec_async(connection).await?;
        redis::cmd("CLUSTER").arg("MEET").arg("127.0.0.1").arg(seed).exec_async(connection).await?;
    }
    for Primary { server, connection, .. } in primaries {
        let formed = async || {
            let info: String = redis::cmd("CLUSTER").arg("INFO").query_async(connection).await.ok()?;
            info.contains("cluster_state:ok").then_some(())
        };
        server.wait_for(formed).await?;
    }
    Ok(())
}
