//! The HAProxy configuration that compose.yaml ships, in front of two nodes.

use std::net::TcpStream;
use std::process::Command;

use barricade_testkit::{Cluster, Process, Redis, Setup, free_port, until};
use tempfile::NamedTempFile;

pub const SERVERS: [&str; 2] = ["a", "b"];

pub struct Proxy {
    pub process: Process,
    pub address: std::net::SocketAddr,
}

impl Proxy {
    pub async fn start(cluster: &Cluster) -> Self {
        let address = ([127, 0, 0, 1], free_port()).into();
        let mut text = include_str!("../../config/compose/haproxy.cfg")
            .replace("bind :8080", &format!("bind {address}"))
            .replace("maxconn 8000", "maxconn 400")
            .replace(" resolvers default", "");
        for (name, node) in SERVERS.iter().zip(&cluster.nodes) {
            let here = format!("{} port {}", node.address, node.ops_address.port());
            text = text.replace(&format!("node-{name}:8080 port 9464"), &here);
        }
        assert!(!text.contains(":8080 "), "an address was not replaced:\n{text}");
        let file = NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        let mut command = Command::new("haproxy");
        command.args(["-db", "-f"]).arg(file.path());
        let process = Process::spawn(command);
        until("HAProxy to listen", async || TcpStream::connect(address).is_ok()).await;
        Self { process, address }
    }

    pub async fn sees(&self, server: &str, state: &str) {
        let prefix = format!("Server nodes/{server} is ");
        until(&format!("{prefix}{state}"), async || {
            self.process.log().rsplit_once(&prefix).is_some_and(|(_, latest)| latest.starts_with(state))
        })
        .await;
    }
}

/// Two nodes that come back on the ports they had.
pub async fn cluster(setup: Setup) -> Cluster {
    let mut cluster = Cluster::on(Redis::start().await, 0, setup).await;
    for _ in SERVERS {
        let port = || format!("127.0.0.1:{}", free_port());
        cluster.add(cluster.setup.clone().set("server.listen", port()).set("ops.listen", port())).await;
    }
    cluster
}
