//! A wall clock that one process reads in place of the machine's, through libfaketime.

use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

pub struct WallClock {
    folder: TempDir,
    ahead_secs: i64,
    /// The processes that have read it.
    readers: Vec<u32>,
}

impl WallClock {
    pub fn new() -> Self {
        let mut clock = Self { folder: TempDir::new().unwrap(), ahead_secs: 0, readers: Vec::new() };
        clock.step(0);
        clock
    }

    fn file(&self) -> PathBuf {
        self.folder.path().join("offset")
    }

    /// Readers follow at once. Returns how far it is now ahead of the machine's clock.
    pub fn step(&mut self, secs: i64) -> i64 {
        self.ahead_secs += secs;
        let draft = self.folder.path().join("draft");
        std::fs::write(&draft, format!("{:+}", self.ahead_secs)).unwrap();
        std::fs::rename(draft, self.file()).unwrap();
        self.ahead_secs
    }

    /// Has `command` read this clock. Its monotonic clock stays the machine's.
    pub fn apply(&self, command: &mut Command) {
        let asked = Command::new("faketime").args(["-m", "-f", "+0", "printenv", "LD_PRELOAD"]).output();
        let library = asked.expect("no faketime: run `scripts/install-tools faketime`").stdout;
        // libc's malloc must come before jemalloc's, which reads the clock while libfaketime starts.
        command.env("LD_PRELOAD", format!("{}:libc.so.6", String::from_utf8(library).unwrap().trim()));
        command.env("FAKETIME_TIMESTAMP_FILE", self.file());
        command.envs([("FAKETIME_NO_CACHE", "1"), ("FAKETIME_DONT_FAKE_MONOTONIC", "1")]);
    }

    pub fn add_reader(&mut self, pid: u32) {
        self.readers.push(pid);
    }
}

/// A process that is killed leaves libfaketime's shared memory behind.
impl Drop for WallClock {
    fn drop(&mut self) {
        for pid in &self.readers {
            let _ = std::fs::remove_file(format!("/dev/shm/faketime_shm_{pid}"));
            let _ = std::fs::remove_file(format!("/dev/shm/sem.faketime_sem_{pid}"));
        }
    }
}
