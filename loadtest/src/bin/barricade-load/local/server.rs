//! A child process that logs to a file, and is ended when its handle is dropped.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, bail};

const START_TIMEOUT: Duration = Duration::from_secs(60);
const STOP_TIMEOUT: Duration = Duration::from_secs(600);
const POLL: Duration = Duration::from_millis(20);

pub struct Server {
    pub name: String,
    child: Child,
    log: PathBuf,
    last_signal: Option<i32>,
}

impl Server {
    pub fn spawn(name: &str, command: &mut Command, logs: &Path) -> anyhow::Result<Self> {
        let log = logs.join(format!("{name}.log"));
        let file = File::create(&log).with_context(|| format!("cannot write {}", log.display()))?;
        // Its own process group keeps the terminal's Ctrl-C from it, so it stays up until the report is written.
        command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file).process_group(0);
        #[cfg(target_os = "linux")]
        // SAFETY: prctl is safe to call between fork and exec. It ends the child even if this process is killed.
        unsafe {
            command.pre_exec(|| match libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) {
                0 => Ok(()),
                _ => Err(std::io::Error::last_os_error()),
            });
        }
        let child =
            command.spawn().with_context(|| format!("cannot run {}", command.get_program().display()))?;
        Ok(Self { name: name.into(), child, log, last_signal: None })
    }

    /// For a server that ends at once on this signal, and cleans up better than after SIGKILL.
    pub fn ended_by(mut self, signal: i32) -> Self {
        self.last_signal = Some(signal);
        self
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Sends SIGTERM, and waits for the exit, which must be a clean one.
    pub async fn terminate(&mut self) -> anyhow::Result<()> {
        if self.child.try_wait()?.is_none() {
            // SAFETY: the child has not been waited for, so the id is still its own.
            unsafe { libc::kill(self.pid() as i32, libc::SIGTERM) };
        }
        let (deadline, name, log) = (Instant::now() + STOP_TIMEOUT, &self.name, self.log.display());
        loop {
            match self.child.try_wait()? {
                Some(status) if status.success() => return Ok(()),
                Some(status) => bail!("{name} failed to drain ({status}); see {log}"),
                None if Instant::now() > deadline => {
                    bail!("{name} did not drain in {STOP_TIMEOUT:?}; see {log}")
                }
                None => tokio::time::sleep(POLL).await,
            }
        }
    }

    /// For a program that does its work and exits.
    pub async fn wait_for_success(&mut self) -> anyhow::Result<()> {
        let exited = self.wait_for(async || None).await;
        if self.child.try_wait()?.is_some_and(|status| status.success()) { Ok(()) } else { exited }
    }

    /// Waits for a line of the log that holds `marker`, and returns the rest of that line.
    pub async fn wait_for_log(&mut self, marker: &str) -> anyhow::Result<String> {
        let log = self.log.clone();
        let line = async || Some(read(&log).split_once(marker)?.1.split_once('\n')?.0.trim().to_owned());
        self.wait_for(line).await
    }

    /// Waits for `ready` to give a value. Fails with the end of the log if the process exits or takes too long.
    pub async fn wait_for<T>(&mut self, mut ready: impl AsyncFnMut() -> Option<T>) -> anyhow::Result<T> {
        let deadline = Instant::now() + START_TIMEOUT;
        let problem = loop {
            if let Some(value) = ready().await {
                return Ok(value);
            }
            match self.child.try_wait()? {
                Some(status) => break format!("stopped ({status})"),
                None if Instant::now() > deadline => break format!("was not ready in {START_TIMEOUT:?}"),
                None => tokio::time::sleep(POLL).await,
            }
        };
        let log = read(&self.log);
        let lines: Vec<_> = log.lines().collect();
        bail!("{} {problem}. Its log ends:\n{}", self.name, lines[lines.len().saturating_sub(8)..].join("\n"))
    }
}

fn read(log: &Path) -> String {
    String::from_utf8_lossy(&std::fs::read(log).unwrap_or_default()).into_owned()
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            // SAFETY: the child has not been waited for, so its id still names its own group. The group
            // holds any process that it forked, as Redis does to rewrite its file.
            unsafe { libc::kill(-(self.pid() as i32), self.last_signal.unwrap_or(libc::SIGKILL)) };
            let _ = self.child.wait();
        }
    }
}
