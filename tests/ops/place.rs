//! Runs `export` and `import`, and writes backups by the manual's description of their format.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{SystemTime, UNIX_EPOCH};

use barricade::model::{MatchId, PlayerId};
use barricade_testkit::{Cluster, Redis, Setup, Value, barricade, json};
use data_encoding::HEXLOWER;
use sha2::{Digest, Sha256};
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;

/// A store, with no node on it.
pub enum Place {
    Folder(TempDir),
    Redis(Redis),
}

pub struct Ran {
    pub ok: bool,
    pub output: String,
    pub errors: String,
}

impl Ran {
    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert!(self.ok, "{}", self.errors);
        self
    }

    #[track_caller]
    pub fn failed(&self, cause: &str) {
        assert!(!self.ok && self.errors.contains(cause), "expected {cause:?}, got {:?}", self.errors);
    }
}

impl Place {
    pub fn folder() -> Self {
        Self::Folder(TempDir::new().unwrap())
    }

    pub async fn redis() -> Self {
        Self::Redis(Redis::start().await)
    }

    pub fn data_dir(&self) -> PathBuf {
        match self {
            Self::Folder(folder) => folder.path().join("data"),
            Self::Redis(_) => panic!("a Redis has no data folder"),
        }
    }

    fn flag(&self) -> (&str, String) {
        match self {
            Self::Folder(_) => ("--data-dir", self.data_dir().display().to_string()),
            Self::Redis(redis) => ("--redis-url", redis.url()),
        }
    }

    pub fn setup(&self) -> Setup {
        let (name, value) = self.flag();
        Setup::default().flag(name, value)
    }

    pub async fn serve(&self) -> Cluster {
        Cluster::join(1, self.setup()).await
    }

    pub fn command(&self, verb: &str, file: impl AsRef<Path>) -> Command {
        let ((name, value), mut command) = (self.flag(), barricade());
        command.arg(verb).arg(file.as_ref()).args([name, &value]);
        command
    }

    pub async fn export(&self) -> String {
        run(self.command("export", "-"), "").await.succeeded().output
    }

    /// From a file.
    pub async fn import(&self, backup: impl AsRef<[u8]>) -> Ran {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, backup).unwrap();
        run(self.command("import", &file), "").await
    }
}

/// Runs a command such as `"import --replace --yes"` on a file, with the settings of a node.
pub async fn run_as(setup: &Setup, words: &str, file: impl AsRef<Path>) -> Ran {
    let mut words = words.split(' ');
    let mut command = setup.subcommand(words.next().unwrap());
    command.args(words).arg(file.as_ref());
    run(command, "").await
}

pub async fn import_as(setup: &Setup, backup: &str) -> Ran {
    let mut command = setup.subcommand("import");
    command.arg("-");
    run(command, backup).await
}

pub async fn run(command: Command, input: &str) -> Ran {
    let mut command = tokio::process::Command::from(command);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let mut child = command.spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    // A command that refuses its input may not read it.
    let feed = async move { stdin.write_all(input.as_bytes()).await.ok() };
    let (_, done) = tokio::join!(feed, barricade_testkit::within("the command", child.wait_with_output()));
    let (done, text) = (done.unwrap(), |bytes| String::from_utf8(bytes).unwrap());
    Ran { ok: done.status.success(), output: text(done.stdout), errors: text(done.stderr) }
}

/// The lines of one type, without their checksums, in the order of their ids.
pub fn entries(backup: &str, kind: &str) -> Vec<Value> {
    let lines = backup.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let mut entries: Vec<_> = lines.filter(|entry| entry["type"] == kind).collect();
    entries.iter_mut().for_each(|entry| _ = entry.as_object_mut().unwrap().remove("check"));
    entries.sort_by_key(|entry| entry["id"].to_string());
    entries
}

pub fn days_ago(days: u64) -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis() as u64 - days * 86_400_000
}

/// The account `player{number}`.
pub fn account(number: u64) -> Value {
    json!({
        "type": "player", "id": PlayerId(number), "name": format!("player{number}"), "password_hash": null,
        "created_at": 1, "banned": false, "rating": 1000 + number, "trophies": 30, "wins": 1, "losses": 1,
    })
}

pub fn game(number: u64, players: [u64; 2], ended_at: u64) -> Value {
    let seat = |number| json!({"id": PlayerId(number), "rating": 1200, "trophies": 0, "provisional": true});
    json!({
        "type": "match", "id": MatchId(number), "ranked": true, "started_at": 1, "ended_at": ended_at,
        "players": players.map(seat), "actions": ["e2", "e8", "e3h"],
        "result": {
            "winner": 0, "reason": "resignation", "rating_change": [20, -20], "trophy_change": [30, 0],
            "uncounted": null,
        },
    })
}

/// As the first release writes one, whose accounts and matches may come in any order.
pub fn backup_of(entries: &[Value]) -> String {
    backup_with(entries, None)
}

pub fn accounts_first(entries: &[Value]) -> String {
    backup_with(entries, Some("accounts_first"))
}

fn backup_with(entries: &[Value], flag: Option<&str>) -> String {
    let count = |kind: &str| entries.iter().filter(|entry| entry["type"] == kind).count();
    let id = rand::random::<u64>().to_string();
    let mut header =
        json!({"type": "backup", "version": 1, "id": id, "taken_at": 1, "players": count("player")});
    flag.inspect(|&flag| header[flag] = true.into());
    let end = json!({"type": "end", "players": count("player"), "matches": count("match")});
    let (mut sum, mut text) = (Sha256::new(), String::new());
    for entry in [&header].into_iter().chain(entries).chain([&end]) {
        let line = entry.to_string();
        let start = line.strip_suffix('}').unwrap();
        sum.update(start);
        text += &format!("{start},\"check\":\"{}\"}}\n", HEXLOWER.encode(&sum.clone().finalize()[..4]));
    }
    text
}
