//! A running `barricade-load`, in a folder of its own.

use std::path::PathBuf;
use std::process::Command;

use barricade_testkit::{Cluster, OPS_TOKEN, Process, Signal, Value, barricade};
use tempfile::TempDir;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_barricade-load");

/// Limits that no slowness of the machine can break, and ratings that pair at once.
pub const LENIENT: &str = "--max-seat-p99 1h --min-rate-percent 0 --rating-spread 40";

pub struct Generator {
    pub process: Process,
    folder: TempDir,
}

impl Generator {
    pub fn start(arguments: &str) -> Self {
        let mut command = Command::new(PROGRAM);
        command.args(arguments.split_whitespace());
        Self::spawn(command)
    }

    pub fn spawn(mut command: Command) -> Self {
        let folder = TempDir::new().unwrap();
        std::fs::create_dir(folder.path().join("tmp")).unwrap();
        command
            .current_dir(&folder)
            .env("TMPDIR", folder.path().join("tmp"))
            .env_remove("BARRICADE_OPS__TOKEN");
        Self { process: Process::spawn(command), folder }
    }

    /// For the commands that start nodes themselves.
    pub fn with_node(arguments: &str) -> Self {
        let mut command = Command::new(PROGRAM);
        command.args(arguments.split_whitespace()).arg("--barricade").arg(barricade().get_program());
        if arguments.starts_with("compare") {
            command.args(["--loadtest", env!("CARGO_MANIFEST_DIR")]);
        }
        Self::spawn(command)
    }

    pub fn against(cluster: &Cluster, arguments: &str) -> Self {
        let (urls, ops) = (urls(cluster), cluster.node(0).ops_address);
        Self::start(&format!(
            "run {arguments} {LENIENT} --url {urls} --ops-url http://{ops} --admin-token {OPS_TOKEN}"
        ))
    }

    /// Waits for the exit, and returns all that was printed.
    pub async fn exits_with(&mut self, code: i32) -> String {
        assert_eq!(self.process.exited().await.code(), Some(code));
        self.process.log()
    }

    /// Sends Ctrl-C, and returns the report.
    pub async fn interrupt(mut self) -> Value {
        self.process.signal(Signal::Int);
        self.exits_with(130).await;
        self.report()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn file(&self, name: &str) -> String {
        std::fs::read_to_string(self.path("load-report").join(name)).unwrap()
    }

    pub fn report(&self) -> Value {
        self.file("report.json").parse().unwrap()
    }
}

pub fn urls(cluster: &Cluster) -> String {
    cluster.nodes.iter().map(|node| node.url()).collect::<Vec<_>>().join(",")
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

pub fn failed_checks(report: &Value) -> Vec<&str> {
    let checks = report["checks"].as_array().unwrap().iter();
    checks.filter(|check| check["passed"] != true).map(|check| check["name"].as_str().unwrap()).collect()
}
