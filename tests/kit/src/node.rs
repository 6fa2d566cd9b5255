//! One running node. It dereferences to its [`Process`], for signals and logs.

use std::net::SocketAddr;
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};

use serde_json::json;
use tempfile::TempDir;

use crate::{Api, Metrics, OPS_TOKEN, Player, Process, Setup, Socket, until};

pub struct Node {
    process: Process,
    /// What [`Node::restart`] will start it with.
    pub setup: Setup,
    pub address: SocketAddr,
    pub ops_address: SocketAddr,
    http: Api,
    folder: TempDir,
}

impl Node {
    /// Starts a node in a new folder, and waits until it is ready.
    pub async fn start(setup: Setup) -> Self {
        let node = Self::spawn(setup).await;
        node.ready().await;
        node
    }

    /// Starts a node, and waits only until it listens.
    pub async fn spawn(setup: Setup) -> Self {
        let folder = TempDir::new().unwrap();
        let (process, address, ops_address) = launch(&setup, folder.path()).await;
        Self { process, setup, address, ops_address, http: Api::new(address), folder }
    }

    /// Kills it if it still runs, and starts it again on its folder. Its ports change unless they are set.
    pub async fn restart(&mut self) {
        self.process.kill();
        (self.process, self.address, self.ops_address) = launch(&self.setup, self.folder.path()).await;
        self.http = Api::new(self.address);
        self.ready().await;
    }

    pub async fn ready(&self) {
        until("the node to be ready", async || self.ops().get("/readyz").await.status == 200).await;
    }

    /// Where the embedded store is, unless the setup says otherwise.
    pub fn data_dir(&self) -> PathBuf {
        self.folder.path().join("data")
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The public listener, signed out.
    pub fn api(&self) -> Api {
        self.http.clone()
    }

    /// The operations listener, with no token.
    pub fn ops(&self) -> Api {
        self.http.at(self.ops_address)
    }

    /// The operations listener, with the operator's token.
    pub fn admin(&self) -> Api {
        self.ops().bearer(OPS_TOKEN)
    }

    pub async fn metrics(&self) -> Metrics {
        Metrics::parse(&self.ops().get("/metrics").await.text)
    }

    /// Shorthand for [`Metrics::sum`].
    pub async fn metric(&self, series: &str) -> f64 {
        self.metrics().await.sum(series)
    }

    /// A new account without a password, rated 1200.
    pub async fn player(&self, name: &str) -> Player {
        self.rated_player(name, 1200).await
    }

    pub async fn rated_player(&self, name: &str, rating: u32) -> Player {
        let reply = self.admin().post("/admin/players", json!({"name": name, "rating": rating})).await;
        Player::from_session(&reply.expect(201))
    }

    /// A socket of `player`, past its `hello`.
    pub async fn connect(&self, player: &Player) -> Socket {
        self.api().bearer(&player.token).socket().await
    }
}

async fn launch(setup: &Setup, folder: &Path) -> (Process, SocketAddr, SocketAddr) {
    let mut command = setup.command();
    command.current_dir(folder);
    let process = Process::spawn(command);
    let address = |line: String| line.rsplit("http://").next().unwrap().trim().parse().unwrap();
    let public = address(process.logged("Barricade is at http://").await);
    let ops = address(process.logged("Operations are at http://").await);
    (process, public, ops)
}

impl Deref for Node {
    type Target = Process;

    fn deref(&self) -> &Process {
        &self.process
    }
}

impl DerefMut for Node {
    fn deref_mut(&mut self) -> &mut Process {
        &mut self.process
    }
}
