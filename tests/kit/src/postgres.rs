//! A real PostgreSQL in a folder of its own, with a database that an ordinary user owns.

use std::os::unix::{fs::PermissionsExt, process::CommandExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use sqlx::{Connection, PgConnection};
use tempfile::TempDir;

use crate::deployment::Certificates;
use crate::{Process, Signal, eventually, free_port};

pub const POSTGRES_PASSWORD: &str = "the-archives-password";
/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65_534;
/// Nothing here cuts the power, and a test needs little memory.
const QUICK: [&str; 2] = ["fsync=off", "shared_buffers=16MB"];

pub struct Postgres {
    process: Process,
    port: u16,
    settings: Vec<String>,
    folder: TempDir,
    /// Those that [`Postgres::freeze`] has stopped.
    frozen: Vec<i32>,
}

fn owner() -> Option<u32> {
    // SAFETY: it has no argument, and cannot fail.
    (unsafe { libc::geteuid() } == 0).then_some(NOBODY)
}

/// Debian keeps PostgreSQL's programs off PATH, so they are looked for beside the real `postgres`.
fn program(name: &str, folder: &Path) -> Command {
    let paths = std::env::var_os("PATH").unwrap_or_default();
    let server = std::env::split_paths(&paths).find_map(|path| path.join("postgres").canonicalize().ok());
    let mut command =
        Command::new(server.expect("no postgres: run `scripts/install-tools postgres`").with_file_name(name));
    command.current_dir(folder).args(["-D", "data"]);
    if let Some(id) = owner() {
        command.uid(id).gid(id);
    }
    command
}

fn hand_over(path: &Path, mode: u32) {
    std::fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap();
    std::os::unix::fs::chown(path, owner(), owner()).unwrap();
}

impl Postgres {
    pub async fn start() -> Self {
        Self::with(&QUICK).await
    }

    /// With PostgreSQL's defaults but for these, such as `["fsync=off"]`.
    pub async fn with(settings: &[&str]) -> Self {
        Self::make(settings, None).await
    }

    /// One that takes its user only over TLS. Its certificate is from [`Postgres::authority`].
    pub async fn secured() -> Self {
        let tls = ["ssl=on", "ssl_cert_file=../server.pem", "ssl_key_file=../server.key"];
        Self::make(&[&QUICK[..], &tls].concat(), Some(Certificates::make())).await
    }

    async fn make(settings: &[&str], certificates: Option<Certificates>) -> Self {
        let (folder, port) = (TempDir::new().unwrap(), free_port());
        hand_over(folder.path(), 0o700);
        let mut initdb = program("initdb", folder.path());
        initdb.args(["--username=postgres", "--no-sync", "--encoding=UTF8", "--no-locale"]);
        let mut initdb = Process::spawn(initdb);
        assert!(initdb.exited().await.success(), "{}", initdb.log());
        let kind = if certificates.is_some() { "hostssl" } else { "host" };
        let access =
            format!("host all postgres 127.0.0.1/32 trust\n{kind} all all 127.0.0.1/32 scram-sha-256\n");
        std::fs::write(folder.path().join("data/pg_hba.conf"), access).unwrap();
        for (certificates, file) in
            certificates.iter().flat_map(|it| ["ca.pem", "server.pem", "server.key"].map(|file| (it, file)))
        {
            std::fs::copy(certificates.path(file), folder.path().join(file)).unwrap();
            hand_over(&folder.path().join(file), 0o600);
        }
        let settings: Vec<_> = settings.iter().map(ToString::to_string).collect();
        let process = launch(folder.path(), port, &settings).await;
        let server = Self { process, port, settings, folder, frozen: Vec::new() };
        server.administer(&format!("CREATE USER barricade PASSWORD '{POSTGRES_PASSWORD}'")).await;
        server.add_database("barricade").await;
        server
    }

    /// Makes a further empty database, and returns its URL.
    pub async fn add_database(&self, name: &str) -> String {
        self.administer(&format!("CREATE DATABASE {name} OWNER barricade")).await;
        self.url_of(name)
    }

    pub fn url(&self) -> String {
        self.url_of("barricade")
    }

    fn url_of(&self, database: &str) -> String {
        format!("postgres://barricade:{POSTGRES_PASSWORD}@127.0.0.1:{}/{database}", self.port)
    }

    pub fn authority(&self) -> PathBuf {
        self.folder.path().join("ca.pem")
    }

    async fn connect(&self, database: &str) -> PgConnection {
        let url = format!("postgres://postgres@127.0.0.1:{}/{database}?sslmode=disable", self.port);
        eventually("PostgreSQL to accept", async || PgConnection::connect(&url).await.ok()).await
    }

    async fn administer(&self, statement: &str) {
        sqlx::raw_sql(statement).execute(&mut self.connect("postgres").await).await.unwrap();
    }

    /// Runs statements in the archive. A transaction that they leave open lasts until the result is dropped.
    pub async fn execute(&self, statements: &str) -> impl Sized + use<> {
        let mut connection = self.connect("barricade").await;
        sqlx::raw_sql(statements)
            .execute(&mut connection)
            .await
            .unwrap_or_else(|error| panic!("{statements}: {error}"));
        connection
    }

    /// The rows of a query of the archive, as objects.
    pub async fn rows(&self, query: &str) -> Vec<Value> {
        let (as_json, mut connection) =
            (format!("SELECT to_json(it)::text FROM ({query}) it"), self.connect("barricade").await);
        let rows: Vec<String> = sqlx::query_scalar(&as_json)
            .fetch_all(&mut connection)
            .await
            .unwrap_or_else(|error| panic!("{query}: {error}"));
        rows.iter().map(|row| serde_json::from_str(row).unwrap()).collect()
    }

    /// `rows` is what follows FROM.
    pub async fn count(&self, rows: &str) -> usize {
        self.rows(&format!("SELECT count(*) FROM {rows}")).await[0]["count"].as_u64().unwrap() as usize
    }

    /// Ends it without a checkpoint, as a crash does.
    pub async fn crash(&mut self) {
        self.process.signal(Signal::Quit);
        self.process.exited().await;
    }

    pub async fn restart(&mut self) {
        self.crash().await;
        self.process = launch(self.folder.path(), self.port, &self.settings).await;
    }

    /// Stops its processes. The kernel still accepts connections, and nothing answers.
    pub async fn freeze(&mut self) {
        let backends = self.rows("SELECT pid FROM pg_stat_activity WHERE usename = 'barricade'").await;
        self.frozen = backends.iter().map(|row| row["pid"].as_i64().unwrap() as i32).collect();
        self.frozen.push(self.process.pid() as i32);
        self.signal_frozen(Signal::Stop);
    }

    pub fn thaw(&mut self) {
        self.signal_frozen(Signal::Cont);
        self.frozen.clear();
    }

    /// The server first, which so cannot reap a backend, and free its id for a stranger, until all are signalled.
    fn signal_frozen(&self, signal: Signal) {
        let mut in_order = self.frozen.clone();
        if matches!(signal, Signal::Stop) {
            in_order.reverse();
        }
        for pid in in_order {
            // SAFETY: it only sends a signal, to this server or to a child that it has just listed.
            unsafe { libc::kill(pid, signal as i32) };
        }
    }

    /// Has it answer reads and refuse writes, as a managed PostgreSQL does when its disk is full.
    pub async fn set_full(&self, is_full: bool) {
        self.administer(&format!("ALTER SYSTEM SET default_transaction_read_only = {is_full}")).await;
        self.administer("SELECT pg_reload_conf()").await;
        let setting = "SELECT current_setting('default_transaction_read_only')::boolean AS full";
        crate::until("the setting to apply", async || self.rows(setting).await[0]["full"] == is_full).await;
    }
}

async fn launch(folder: &Path, port: u16, settings: &[String]) -> Process {
    let mut command = program("postgres", folder);
    command.args(["-h", "127.0.0.1", "-k", "", "-p", &port.to_string()]);
    command.args(settings.iter().flat_map(|setting| ["-c", setting]));
    let process = Process::spawn(command);
    process.logged("database system is ready to accept connections").await;
    process
}

/// `kill -9` would leave its shared memory behind.
impl Drop for Postgres {
    fn drop(&mut self) {
        self.thaw();
        self.process.signal(Signal::Quit);
        self.process.wait();
    }
}
