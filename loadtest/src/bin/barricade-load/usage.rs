//! What the kernel says a process has used, and what machine this is. Linux only: elsewhere the readings are `None`.

use std::fs::read_to_string;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// How many of utime, stime, cutime and cstime to sum.
const OWN: usize = 2;
const WITH_ENDED_CHILDREN: usize = 4;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Usage {
    /// User and system time of all threads, and of children that have ended, such as Redis's rewrites.
    pub cpu_secs: f64,
    pub resident_kib: f64,
}

impl Usage {
    pub fn of(pid: u32) -> Option<Self> {
        Self::read(pid, WITH_ENDED_CHILDREN)
    }

    /// For a process whose children are counted by themselves.
    pub fn without_children(pid: u32) -> Option<Self> {
        Self::read(pid, OWN)
    }

    fn read(pid: u32, fields: usize) -> Option<Self> {
        let ticks = cpu_ticks(&read_to_string(format!("/proc/{pid}/stat")).ok()?, fields)?;
        // SAFETY: sysconf only reads a constant of the system.
        let ticks_per_sec = unsafe { libc::sysconf(libc::_SC_CLK_TCK) };
        let resident_kib = kib(&format!("/proc/{pid}/status"), "VmRSS")?;
        Some(Self { cpu_secs: ticks as f64 / ticks_per_sec as f64, resident_kib })
    }

    /// For a server that forks. Memory that its processes share counts once, where the kernel says how much that is.
    pub fn with_children(pid: u32) -> Option<Self> {
        let pids = std::fs::read_dir("/proc")
            .ok()?
            .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        let family = pids.filter(|&other| other == pid || parent(other) == Some(pid)).filter_map(|pid| {
            let usage = Self::of(pid)?;
            Some((
                usage.cpu_secs,
                kib(&format!("/proc/{pid}/smaps_rollup"), "Pss").unwrap_or(usage.resident_kib),
            ))
        });
        let (cpu_secs, resident_kib) = family.reduce(|sum, more| (sum.0 + more.0, sum.1 + more.1))?;
        Some(Self { cpu_secs, resident_kib })
    }

    pub fn sum(pids: &[u32]) -> Option<Self> {
        pids.iter().try_fold(Self::default(), |sum, &pid| {
            let Self { cpu_secs, resident_kib } = Self::of(pid)?;
            Some(Self { cpu_secs: sum.cpu_secs + cpu_secs, resident_kib: sum.resident_kib + resident_kib })
        })
    }
}

/// The CPU time of a process's main thread, which is far finer than the ticks of [`Usage`].
pub fn cpu_time(pid: u32) -> Option<Duration> {
    let stats = read_to_string(format!("/proc/{pid}/schedstat")).ok()?;
    stats.split(' ').next()?.parse().ok().map(Duration::from_nanos)
}

/// The command's name may hold anything, so fields count from its end.
fn cpu_ticks(stat: &str, fields: usize) -> Option<u64> {
    stat.rsplit_once(") ")?.1.split(' ').skip(11).take(fields).map(|field| field.parse::<u64>().ok()).sum()
}

fn parent(pid: u32) -> Option<u32> {
    read_to_string(format!("/proc/{pid}/stat")).ok()?.rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok()
}

fn field(path: &str, name: &str) -> Option<String> {
    let text = read_to_string(path).ok()?;
    Some(text.lines().find_map(|line| line.strip_prefix(name))?.split_once(':')?.1.trim().to_owned())
}

fn kib(path: &str, name: &str) -> Option<f64> {
    field(path, name)?.strip_suffix(" kB")?.parse().ok()
}

/// One line on the hardware, for a report.
pub fn machine() -> String {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let model = field("/proc/cpuinfo", "model name").unwrap_or_else(|| std::env::consts::ARCH.into());
    let memory = kib("/proc/meminfo", "MemTotal").map(|kib| format!(", {:.0} GiB", kib / 1024.0 / 1024.0));
    format!("{cores} cores of {model}{}, {}", memory.unwrap_or_default(), std::env::consts::OS)
}

#[cfg(test)]
mod tests {
    #[test]
    fn cpu_time_is_read_whatever_the_process_is_called() {
        let stat = "7 (a) b (c) S 1 7 7 0 -1 4194304 90 0 0 0 1000 200 30 4 20 0 1 0 5";
        assert_eq!(super::cpu_ticks(stat, super::WITH_ENDED_CHILDREN), Some(1234));
        assert_eq!(super::cpu_ticks(stat, super::OWN), Some(1200));
    }
}
