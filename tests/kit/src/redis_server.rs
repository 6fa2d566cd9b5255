//! A real redis-server in a folder of its own.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::ops::{Deref, DerefMut};
use std::path::Path;
use std::process::Command;
use std::time::UNIX_EPOCH;

use redis::FromRedisValue;
use tempfile::TempDir;

use crate::wall_clock::WallClock;
use crate::{Process, eventually, free_port, until};

/// `redis-server` from PATH, or the program in `BARRICADE_REDIS_SERVER` (such as `valkey-server`).
pub fn redis_program() -> Command {
    Command::new(std::env::var_os("BARRICADE_REDIS_SERVER").unwrap_or("redis-server".into()))
}

pub struct Redis {
    process: Process,
    program: OsString,
    port: u16,
    options: Vec<String>,
    folder: TempDir,
    clock: Option<WallClock>,
}

impl Redis {
    /// Starts one that keeps nothing on disk.
    pub async fn start() -> Self {
        Self::with(&[]).await
    }

    /// Starts one with further options, such as `["--appendonly", "yes"]`.
    pub async fn with(options: &[&str]) -> Self {
        Self::on(free_port(), options).await
    }

    pub async fn on(port: u16, options: &[&str]) -> Self {
        let options = options.iter().map(|&option| option.to_owned()).collect();
        Self::of(redis_program().get_program().to_owned(), port, options, None).await
    }

    /// Starts one with a wall clock of its own, for [`Redis::step_clock`].
    pub async fn with_own_clock(options: &[&str]) -> Self {
        let options = options.iter().map(|&option| option.to_owned()).collect();
        Self::of(redis_program().get_program().to_owned(), free_port(), options, Some(WallClock::new())).await
    }

    pub(crate) async fn of(
        program: OsString,
        port: u16,
        options: Vec<String>,
        mut clock: Option<WallClock>,
    ) -> Self {
        let folder = TempDir::new().unwrap();
        Self {
            process: launch(&program, port, folder.path(), &options, clock.as_mut()).await,
            program,
            port,
            options,
            folder,
            clock,
        }
    }

    /// Kills it, and starts it again on the same port and folder.
    pub async fn restart(&mut self) {
        self.process.kill();
        self.process =
            launch(&self.program, self.port, self.folder.path(), &self.options, self.clock.as_mut()).await;
    }

    /// Steps its wall clock, back if `secs` is negative, and waits until `TIME` shows it.
    pub async fn step_clock(&mut self, secs: i64) {
        let ahead = self.clock.as_mut().expect("this Redis reads the machine's clock").step(secs);
        until("Redis's clock to step", async || {
            let (shown, _): (i64, i64) = self.command(&["TIME"]).await;
            let due = UNIX_EPOCH.elapsed().unwrap().as_secs() as i64 + ahead;
            (shown - due).abs() <= secs.abs() / 2
        })
        .await;
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}/0", self.port)
    }

    /// A new connection, with the password of `--requirepass` if that was given.
    pub async fn connection(&self) -> redis::aio::MultiplexedConnection {
        let password = self.options.iter().skip_while(|option| *option != "--requirepass").nth(1);
        let url =
            password.map_or(self.url(), |password| self.url().replace("//", &format!("//:{password}@")));
        connect(&url).await
    }

    /// Runs one command, such as `["CONFIG", "SET", "maxmemory", "1"]`.
    pub async fn command<T: FromRedisValue>(&self, words: &[&str]) -> T {
        // A Sentinel disconnects every client of a server whose role it changes.
        let answer = eventually(words[0], async || {
            let mut connection = self.connection().await;
            let answer: redis::RedisResult<T> =
                redis::cmd(words[0]).arg(&words[1..]).query_async(&mut connection).await;
            Some(answer).filter(|answer| !answer.as_ref().is_err_and(redis::RedisError::is_io_error))
        });
        answer.await.unwrap_or_else(|error| panic!("{words:?}: {error}"))
    }

    /// The keys of matches, the histories, and what lists matches for the archive.
    pub async fn keys_of_history(&self) -> Vec<String> {
        let mut keys: Vec<String> = self.command(&["KEYS", "*"]).await;
        keys.retain(|key| [":m:{", ":history", ":outbox", ":copied"].iter().any(|part| key.contains(part)));
        keys
    }

    /// Waits until every match has left for the archive.
    pub async fn archived(&self) {
        until("every match to leave Redis", async || self.keys_of_history().await.is_empty()).await;
    }

    /// The ids of the open connections, apart from the one that asks.
    pub async fn clients(&self) -> BTreeSet<String> {
        let list: String = self.command(&["CLIENT", "LIST"]).await;
        let others = list.lines().filter(|client| !client.contains("cmd=client|list"));
        others.map(|client| client.split(' ').next().unwrap().to_owned()).collect()
    }

    /// One field of `INFO`.
    pub async fn info(&self, field: &str) -> String {
        let info: String = self.command(&["INFO", "everything"]).await;
        let value = info.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'));
        value.unwrap_or_else(|| panic!("INFO has no {field}")).to_owned()
    }
}

pub(crate) async fn connect(url: &str) -> redis::aio::MultiplexedConnection {
    let config = redis::AsyncConnectionConfig::new().set_connection_timeout(None).set_response_timeout(None);
    let client = redis::Client::open(url).unwrap();
    let attempt = async || {
        let made = client.get_multiplexed_async_connection_with_config(&config).await;
        Some(made).filter(|made| !made.as_ref().is_err_and(redis::RedisError::is_io_error))
    };
    eventually("Redis to accept", attempt).await.unwrap()
}

async fn launch(
    program: &OsStr,
    port: u16,
    folder: &Path,
    options: &[String],
    clock: Option<&mut WallClock>,
) -> Process {
    let mut command = Command::new(program);
    command.current_dir(folder);
    command.args(["--bind", "127.0.0.1", "--port", &port.to_string(), "--save", ""]);
    // Behind a slow sync Redis holds writes back or stalls, which would be a fault that no test chose.
    command.args(["--appendfsync", "no"]).args(options);
    if let Some(clock) = &clock {
        clock.apply(&mut command);
    }
    let process = Process::spawn(command);
    if let Some(clock) = clock {
        clock.add_reader(process.pid());
    }
    process.logged("Ready to accept connections").await;
    process
}

impl Deref for Redis {
    type Target = Process;

    fn deref(&self) -> &Process {
        &self.process
    }
}

impl DerefMut for Redis {
    fn deref_mut(&mut self) -> &mut Process {
        &mut self.process
    }
}
