//! A child process whose output is kept, and which never outlives its test.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicU16, Ordering};
use std::sync::{Arc, LazyLock, Mutex, mpsc};
use std::thread::{self, JoinHandle};

use crate::{eventually, until};

#[derive(Clone, Copy, Debug)]
#[repr(i32)]
pub enum Signal {
    Term = libc::SIGTERM,
    Int = libc::SIGINT,
    Hup = libc::SIGHUP,
    Quit = libc::SIGQUIT,
    User1 = libc::SIGUSR1,
    Kill = libc::SIGKILL,
    Stop = libc::SIGSTOP,
    Cont = libc::SIGCONT,
}

pub struct Process {
    program: String,
    child: Child,
    log: Arc<Mutex<String>>,
    reader: JoinHandle<()>,
    killed: bool,
}

impl Process {
    /// Starts `command`, with standard output and standard error going to one log.
    pub fn spawn(mut command: Command) -> Self {
        let program = command.get_program().to_string_lossy().into_owned();
        let (output, input) = std::io::pipe().unwrap();
        command.stdin(Stdio::null()).stdout(input.try_clone().unwrap()).stderr(input);
        // SAFETY: both calls are async-signal-safe.
        unsafe {
            command.pre_exec(|| {
                // A write past `limit_file_size` then fails as on a full disk, rather than kill.
                libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
                #[cfg(target_os = "linux")]
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                Ok(())
            });
        }
        let log = Arc::new(Mutex::new(String::new()));
        let lines = log.clone();
        let (started, child) = mpsc::channel();
        // The death signal is tied to the spawning thread, so that thread lasts as long as the child.
        let reader = thread::spawn(move || {
            started.send(command.spawn()).unwrap();
            drop(command);
            for line in BufReader::new(output).split(b'\n').map_while(Result::ok) {
                let mut lines = lines.lock().unwrap();
                lines.push_str(&String::from_utf8_lossy(&line));
                lines.push('\n');
            }
        });
        let child = child.recv().unwrap().unwrap_or_else(|error| panic!("cannot start {program}: {error}"));
        Self { program, child, log, reader, killed: false }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Everything printed so far.
    pub fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    /// Waits for a line that holds `text`, and returns it.
    pub async fn logged(&self, text: &str) -> String {
        let line = self.logged_unless_ended(text).await;
        line.unwrap_or_else(|| panic!("{} ended without printing {text:?}", self.program))
    }

    pub(crate) async fn logged_unless_ended(&self, text: &str) -> Option<String> {
        eventually(&format!("{} to print {text:?}", self.program), async || {
            let ended = self.reader.is_finished();
            let line = self.log().lines().find(|line| line.contains(text)).map(str::to_owned);
            (ended || line.is_some()).then_some(line)
        })
        .await
    }

    pub fn is_running(&self) -> bool {
        !self.killed && !self.reader.is_finished()
    }

    pub fn signal(&mut self, signal: Signal) {
        if self.child.try_wait().unwrap().is_none() {
            // SAFETY: the child has not been reaped, so the id is still its own.
            unsafe { libc::kill(self.pid() as libc::pid_t, signal as i32) };
        }
    }

    /// `kill -9`. The process is gone when this returns.
    pub fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        self.killed = true;
    }

    /// Blocks until the process has ended.
    pub(crate) fn wait(&mut self) {
        let _ = self.child.wait();
    }

    /// Waits for the process to end. Its log is then complete.
    pub async fn exited(&mut self) -> ExitStatus {
        until(&format!("{} to exit", self.program), async || self.reader.is_finished()).await;
        self.child.wait().unwrap()
    }

    /// A field of `/proc/PID/status`: `VmRSS` is the resident memory, and `VmHWM` its peak.
    #[cfg(target_os = "linux")]
    pub fn memory_kib(&self, field: &str) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.pid())).unwrap();
        let line = status.lines().find(|line| line.starts_with(field)).unwrap();
        line.split_whitespace().nth(1).unwrap().parse().unwrap()
    }

    /// Makes writes past this offset of any file fail. `None` lifts the limit.
    #[cfg(target_os = "linux")]
    pub fn limit_file_size(&self, bytes: Option<u64>) {
        let limit =
            libc::rlimit { rlim_cur: bytes.unwrap_or(libc::RLIM_INFINITY), rlim_max: libc::RLIM_INFINITY };
        // SAFETY: `limit` outlives the call, and a null old limit is allowed.
        let failed =
            unsafe { libc::prlimit(self.pid() as _, libc::RLIMIT_FSIZE, &limit, std::ptr::null_mut()) };
        assert_eq!(failed, 0, "{}", std::io::Error::last_os_error());
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if thread::panicking() {
            let log = self.log();
            let lines: Vec<_> = log.lines().collect();
            let tail = lines[lines.len().saturating_sub(40)..].join("\n");
            eprintln!("--- {} ({}) ---\n{tail}", self.program, self.pid());
        }
    }
}

/// A loopback port for a server that cannot take port 0, or must come back on the same one.
///
/// It lies below the ephemeral range, where no outgoing connection takes it meanwhile. So does the
/// port 10,000 above it, which is free too, for a Redis Cluster's bus.
pub fn free_port() -> u16 {
    static NEXT: LazyLock<AtomicU16> = LazyLock::new(|| AtomicU16::new(rand::random_range(0..10_000)));
    let is_free = |port| TcpListener::bind(("127.0.0.1", port)).is_ok();
    (0..10_000)
        .map(|_| 12_000 + NEXT.fetch_add(1, Ordering::Relaxed) % 10_000)
        .find(|&port| is_free(port) && is_free(port + 10_000))
        .expect("no loopback port is free")
}
