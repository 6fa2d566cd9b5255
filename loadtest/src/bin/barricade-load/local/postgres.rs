//! A throwaway PostgreSQL on loopback, for the nodes' archive.

use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use anyhow::Context;
use backon::Retryable;
use rand::distr::{Alphanumeric, SampleString};
use tempfile::TempDir;

use super::redis::Persistence;
use super::server::Server;
use crate::retry;

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65_534;
/// A node takes up to seven, and a run has up to 64 nodes.
const MAX_CONNECTIONS: &str = "max_connections=500";

pub struct Postgres {
    pub server: Server,
    pub url: String,
    /// Declared after the server, so that it is removed after the server has gone.
    _folder: TempDir,
}

impl Postgres {
    pub async fn start(persistence: Persistence, logs: &Path) -> anyhow::Result<Self> {
        let folder = tempfile::Builder::new().prefix("barricade-load-").tempdir()?;
        std::fs::set_permissions(&folder, PermissionsExt::from_mode(0o700))?;
        // Without one, any user of this machine could run programs through the server.
        let password = Alphanumeric.sample_string(&mut rand::rng(), 32);
        let file = folder.path().join("password");
        std::fs::write(&file, &password)?;
        for path in [&file, folder.path()] {
            chown(path, owner(), owner())?;
        }
        let mut initdb = program("initdb", folder.path())?;
        initdb.args(["--username=barricade", "--pwfile=password", "--auth=scram-sha-256"]);
        initdb.args(["--no-sync", "--encoding=UTF8", "--no-locale"]);
        Server::spawn("initdb", &mut initdb, logs)?.wait_for_success().await?;

        let spawn = || async {
            let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
            let mut command = program("postgres", folder.path())?;
            command.args(["-h", "127.0.0.1", "-k", "", "-p", &port.to_string(), "-c", MAX_CONNECTIONS]);
            if persistence == Persistence::None {
                command.args(["-c", "fsync=off"]);
            }
            // SIGKILL would leave its shared memory behind.
            let mut server = Server::spawn("postgres", &mut command, logs)?.ended_by(libc::SIGQUIT);
            server.wait_for_log("ready to accept connections").await?;
            anyhow::Ok((server, port))
        };
        // It cannot pick a port itself, and another process may take a free one first.
        let port_was_taken = |error: &anyhow::Error| error.to_string().contains("already in use");
        let (server, port) = spawn.retry(retry::POLICY.with_max_times(3)).when(port_was_taken).await?;
        let url = format!("postgres://barricade:{password}@127.0.0.1:{port}/postgres?sslmode=disable");
        Ok(Self { server, url, _folder: folder })
    }
}

fn owner() -> Option<u32> {
    // SAFETY: it has no argument, and cannot fail.
    (unsafe { libc::geteuid() } == 0).then_some(NOBODY)
}

/// Debian keeps PostgreSQL's programs off PATH, so they are looked for beside the real `postgres`.
fn program(name: &str, folder: &Path) -> anyhow::Result<Command> {
    let paths = std::env::var_os("PATH").unwrap_or_default();
    let server = std::env::split_paths(&paths).find_map(|path| path.join("postgres").canonicalize().ok());
    let server =
        server.context("--archive needs postgres on PATH. Debian has it in /usr/lib/postgresql/*/bin")?;
    let mut command = Command::new(server.with_file_name(name));
    command.current_dir(folder).args(["-D", "data"]);
    if let Some(id) = owner() {
        command.uid(id).gid(id);
    }
    Ok(command)
}
