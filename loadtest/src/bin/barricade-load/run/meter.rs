//! Adds up the CPU and memory of a run's processes, also of those that start or end while it is measured.

use std::collections::BTreeMap;

use crate::monitored::{Kind, MonitoredProcess};
use crate::report::{Process, Role, RoleUse};
use crate::usage::Usage;

struct Tally {
    process: MonitoredProcess,
    cpu_secs_before: f64,
    last: Usage,
    peak_kib: f64,
}

#[derive(Default)]
pub struct Meter {
    tallies: Vec<Tally>,
    /// The most that a role's processes held at one moment.
    peak_kib: BTreeMap<Role, f64>,
}

fn role(process: &MonitoredProcess) -> Role {
    match process.kind {
        Kind::Generator | Kind::Worker(_) => Role::Generator,
        Kind::Node { .. } => Role::Node,
        Kind::Redis(_) => Role::Redis,
        Kind::Postgres => Role::Postgres,
    }
}

impl Meter {
    pub fn start(running: Vec<MonitoredProcess>) -> Self {
        let mut meter = Self::default();
        meter.read(running);
        meter.tallies.iter_mut().for_each(|tally| tally.cpu_secs_before = tally.last.cpu_secs);
        meter
    }

    pub fn read(&mut self, running: Vec<MonitoredProcess>) {
        let mut held = BTreeMap::<Role, f64>::new();
        for process in running {
            let Some(last) = process.usage() else { continue };
            *held.entry(role(&process)).or_default() += last.resident_kib;
            match self.tallies.iter_mut().find(|tally| tally.process.name == process.name) {
                Some(tally) => (tally.last, tally.peak_kib) = (last, tally.peak_kib.max(last.resident_kib)),
                None => {
                    self.tallies.push(Tally {
                        process,
                        cpu_secs_before: 0.0,
                        last,
                        peak_kib: last.resident_kib,
                    });
                }
            }
        }
        for (role, kib) in held {
            let peak = self.peak_kib.entry(role).or_default();
            *peak = peak.max(kib);
        }
    }

    /// Cores are a mean over all of `secs`, however long the process ran, so that they add up.
    pub fn processes(&self, secs: f64) -> Vec<Process> {
        let figures = |Tally { process, cpu_secs_before, last, peak_kib }: &Tally| Process {
            name: process.name.clone(),
            pid: process.pid,
            role: role(process),
            cores: (last.cpu_secs - cpu_secs_before) / secs,
            resident_mib: last.resident_kib / 1024.0,
            peak_resident_mib: peak_kib / 1024.0,
            redis: None,
        };
        self.tallies.iter().map(figures).collect()
    }

    pub fn totals(&self, processes: &[Process]) -> Vec<RoleUse> {
        let total = |(&role, peak_kib): (&Role, &f64)| {
            let own = || processes.iter().filter(|process| process.role == role);
            let commands = own().filter_map(|process| Some(process.redis.as_ref()?.commands_per_sec));
            RoleUse {
                role,
                processes: own().count(),
                cores: own().map(|process| process.cores).sum(),
                peak_resident_mib: peak_kib / 1024.0,
                commands_per_sec: commands.reduce(|sum, more| sum + more),
            }
        };
        self.peak_kib.iter().map(total).collect()
    }
}
