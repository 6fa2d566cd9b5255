//! Stalls and throttles processes with SIGSTOP and SIGCONT.
//!
//! It has a thread of its own, so that a busy generator does not change the share that they get.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crate::usage::cpu_time;

const TICK: Duration = Duration::from_millis(1);
/// A throttled process may save up its share of this long.
const BURST: Duration = Duration::from_millis(20);

enum Order {
    Stall,
    EndStall,
    Throttle(f64),
    EndThrottle,
    Quit,
}

/// Drop it before the processes, whose ids it signals. They run freely afterwards.
pub struct Brake {
    orders: Sender<Order>,
    thread: Option<JoinHandle<()>>,
}

/// Ends a stall or a throttle when it is dropped, so also when a run is cut short.
#[must_use]
pub struct Applied {
    orders: Sender<Order>,
    end: Option<Order>,
}

impl Brake {
    pub fn new(pids: impl IntoIterator<Item = u32>) -> std::io::Result<Self> {
        let (orders, received) = mpsc::channel();
        let processes =
            pids.into_iter().map(|pid| Process { pid, stopped: false, allowed: Duration::ZERO }).collect();
        let thread =
            std::thread::Builder::new().name("brake".into()).spawn(move || work(processes, &received))?;
        Ok(Self { orders, thread: Some(thread) })
    }

    pub fn stall(&self) -> Applied {
        self.apply(Order::Stall, Order::EndStall)
    }

    /// Holds each process to this share of a core. It counts CPU time, not time unstopped, so the share holds on a
    /// machine where a process that is let go must wait for a core.
    pub fn throttle(&self, percent: u8) -> Applied {
        self.apply(Order::Throttle(f64::from(percent) / 100.0), Order::EndThrottle)
    }

    fn apply(&self, begin: Order, end: Order) -> Applied {
        self.orders.send(begin).expect("the thread runs until the brake is dropped");
        Applied { orders: self.orders.clone(), end: Some(end) }
    }
}

impl Drop for Applied {
    fn drop(&mut self) {
        // If the brake has gone, it has let go already.
        let _ = self.end.take().map(|end| self.orders.send(end));
    }
}

impl Drop for Brake {
    fn drop(&mut self) {
        let _ = self.orders.send(Order::Quit);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

struct Process {
    pid: u32,
    stopped: bool,
    /// The CPU time that it may reach while throttled.
    allowed: Duration,
}

impl Process {
    /// Grants its share of `elapsed`, and says whether it has used more than it was granted.
    fn is_over(&mut self, share: f64, elapsed: Duration) -> bool {
        let used = cpu_time(self.pid).unwrap_or_default();
        self.allowed = (self.allowed + elapsed.mul_f64(share)).min(used + BURST.mul_f64(share));
        used >= self.allowed
    }

    fn set_stopped(&mut self, stopped: bool) {
        if std::mem::replace(&mut self.stopped, stopped) != stopped {
            // SAFETY: the process is a child that has not been waited for, so the id is still its own.
            unsafe { libc::kill(self.pid as i32, if stopped { libc::SIGSTOP } else { libc::SIGCONT }) };
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.set_stopped(false);
    }
}

fn work(mut processes: Vec<Process>, orders: &Receiver<Order>) {
    let (mut stalls, mut share, mut last) = (0_u32, None, Instant::now());
    loop {
        match orders.recv_timeout(if share.is_some() { TICK } else { Duration::MAX }) {
            Ok(Order::Stall) => stalls += 1,
            Ok(Order::EndStall) => stalls -= 1,
            Ok(Order::Throttle(new)) => {
                share = Some(new);
                processes
                    .iter_mut()
                    .for_each(|process| process.allowed = cpu_time(process.pid).unwrap_or_default());
            }
            Ok(Order::EndThrottle) => share = None,
            Ok(Order::Quit) | Err(RecvTimeoutError::Disconnected) => return,
            Err(RecvTimeoutError::Timeout) => {}
        }
        let elapsed = std::mem::replace(&mut last, Instant::now()).elapsed();
        for process in &mut processes {
            let over = share.is_some_and(|share| process.is_over(share, elapsed));
            process.set_stopped(over || stalls > 0);
        }
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::process::Command;

    use barricade_testkit::{Process, until};

    use super::*;

    fn busy_process() -> Process {
        let mut command = Command::new("sh");
        command.args(["-c", "while :; do :; done"]);
        Process::spawn(command)
    }

    async fn until_stopped_is(process: &Process, stopped: bool) {
        let status = || std::fs::read_to_string(format!("/proc/{}/status", process.pid())).unwrap();
        until(&format!("stopped to be {stopped}"), async || status().contains("T (stopped)") == stopped)
            .await;
    }

    #[tokio::test]
    async fn a_process_runs_again_when_its_stall_or_the_brake_is_dropped() {
        let process = busy_process();
        let brake = Brake::new(vec![process.pid()]).unwrap();
        let stall = brake.stall();
        until_stopped_is(&process, true).await;
        drop(stall);
        until_stopped_is(&process, false).await;
        let _stall = brake.stall();
        until_stopped_is(&process, true).await;
        drop(brake);
        until_stopped_is(&process, false).await;
    }

    #[tokio::test]
    async fn a_throttled_process_is_stopped_and_still_gets_on() {
        let process = busy_process();
        let brake = Brake::new(vec![process.pid()]).unwrap();
        let _throttle = brake.throttle(5);
        for _ in 0..3 {
            until_stopped_is(&process, true).await;
            let used = cpu_time(process.pid());
            until("it to use more", async || cpu_time(process.pid()) > used).await;
        }
    }
}
