//! Holds a process back with SIGSTOP and SIGCONT, and never leaves it stopped.

use std::marker::PhantomData;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::Process;

/// The process runs freely again once this is dropped.
#[must_use]
pub struct Throttle<'a> {
    thread: Option<(Sender<()>, JoinHandle<()>)>,
    /// A borrowed process cannot be reaped, so its id stays its own.
    process: PhantomData<&'a Process>,
}

impl Process {
    /// Stops the process, at once, until the result is dropped.
    pub fn stall(&self) -> Throttle<'_> {
        self.throttle(Duration::ZERO, Duration::MAX)
    }

    /// Stops the process for `stopped`, lets it run for `running`, and so on until the result is dropped.
    pub fn throttle(&self, running: Duration, stopped: Duration) -> Throttle<'_> {
        assert!(self.is_running(), "the process has ended");
        let pid = self.pid() as libc::pid_t;
        // SAFETY: the child has not been reaped, and cannot be before the thread is joined.
        let signal = move |signal| _ = unsafe { libc::kill(pid, signal) };
        let (hold, released) = mpsc::channel();
        signal(libc::SIGSTOP);
        let thread = thread::spawn(move || {
            while released.recv_timeout(stopped) == Err(RecvTimeoutError::Timeout) {
                signal(libc::SIGCONT);
                thread::sleep(running);
                signal(libc::SIGSTOP);
            }
            signal(libc::SIGCONT);
        });
        Throttle { thread: Some((hold, thread)), process: PhantomData }
    }
}

impl Drop for Throttle<'_> {
    fn drop(&mut self) {
        if let Some((hold, thread)) = self.thread.take() {
            drop(hold);
            let _ = thread.join();
        }
    }
}
