//! How a node is to be started: its binary, settings and environment.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

pub const OPS_TOKEN: &str = "the-operators-token-for-tests";

/// The binary in `BARRICADE_BIN`, or the one built with this test, free of inherited settings.
pub fn barricade() -> Command {
    let built = || {
        let test = std::env::current_exe().unwrap();
        let found = test.ancestors().skip(1).take(2).map(|dir| dir.join("barricade")).find(|p| p.is_file());
        found.expect("no barricade binary: run `cargo build`, or set BARRICADE_BIN")
    };
    without_settings(&std::env::var_os("BARRICADE_BIN").map_or_else(built, PathBuf::from))
}

fn without_settings(program: &Path) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("BARRICADE_") && name.contains("__")) {
            command.env_remove(name);
        }
    }
    command
}

#[derive(Clone, Debug)]
pub struct Setup {
    program: Option<PathBuf>,
    env: BTreeMap<String, String>,
    args: Vec<String>,
}

/// Free ports, [`OPS_TOKEN`], no per-address limits, and a message rate that a script cannot reach.
impl Default for Setup {
    fn default() -> Self {
        Self { program: None, env: BTreeMap::new(), args: Vec::new() }
            .set("server.listen", "127.0.0.1:0")
            .set("ops.listen", "127.0.0.1:0")
            .set("ops.token", OPS_TOKEN)
            .set("limits.per_ip", false)
            .set("limits.messages_per_sec", 10_000)
    }
}

impl Setup {
    /// Runs this binary in place of [`barricade`].
    pub fn program(self, program: PathBuf) -> Self {
        Self { program: Some(program), ..self }
    }

    /// Sets a setting, such as `("match.abandon_secs", 2)`.
    pub fn set(self, key: &str, value: impl Display) -> Self {
        self.env(&variable(key), value)
    }

    /// Returns a setting to the product's default.
    pub fn unset(self, key: &str) -> Self {
        self.without_env(&variable(key))
    }

    /// Sets a variable, such as `FAILPOINTS`.
    pub fn env(mut self, name: &str, value: impl Display) -> Self {
        self.env.insert(name.to_owned(), value.to_string());
        self
    }

    pub fn without_env(mut self, name: &str) -> Self {
        self.env.remove(name);
        self
    }

    /// Adds a flag of `barricade serve`.
    pub fn flag(mut self, name: &str, value: impl Display) -> Self {
        self.args.extend([name.to_owned(), value.to_string()]);
        self
    }

    /// Joins the nodes on this Redis. Without it a node uses the embedded store.
    pub fn redis(self, url: &str) -> Self {
        self.set("store.redis_url", url)
    }

    pub fn archive(self, url: &str) -> Self {
        self.set("archive.url", url)
    }

    /// Arms fail points, such as `"archive.copied=return(kill)"`, beside those that it has.
    pub fn fail_at(self, points: &str) -> Self {
        let all = [self.env.get("FAILPOINTS").map_or("", String::as_str), points].join(";");
        self.env("FAILPOINTS", all.trim_matches(';'))
    }

    /// Has finished matches leave Redis sooner than any setting may. It needs the `failpoints` feature.
    pub fn archiving_after(self, time: Duration) -> Self {
        self.fail_at(&format!("archive.after_ms=return({})", time.as_millis()))
    }

    pub fn command(&self) -> Command {
        self.subcommand("serve")
    }

    /// A command such as `export`, with the same binary, settings and flags.
    pub fn subcommand(&self, name: &str) -> Command {
        let mut command = self.program.as_deref().map_or_else(barricade, without_settings);
        command.arg(name).args(&self.args).envs(&self.env);
        command
    }
}

fn variable(key: &str) -> String {
    format!("BARRICADE_{}", key.replace('.', "__").to_uppercase())
}
