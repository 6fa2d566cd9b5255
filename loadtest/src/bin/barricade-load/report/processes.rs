//! What a run's processes used: their part of `report.json`, and the same in words.

use serde::Serialize;

use super::numbers::{figure, whole};

/// A role with more processes is shown only as a total. `report.json` has each.
const MAX_LISTED: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Generator,
    Node,
    Redis,
    Postgres,
}

#[derive(Serialize)]
pub struct Process {
    pub name: String,
    pub pid: u32,
    pub role: Role,
    pub cores: f64,
    pub resident_mib: f64,
    pub peak_resident_mib: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub redis: Option<RedisUse>,
}

#[derive(Serialize)]
pub struct RedisUse {
    /// A script counts as one command, and so does each that it calls.
    pub commands_per_sec: f64,
    pub data_mib: f64,
}

/// All the processes of one role together.
#[derive(Serialize)]
pub struct RoleUse {
    pub role: Role,
    pub processes: usize,
    pub cores: f64,
    pub peak_resident_mib: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commands_per_sec: Option<f64>,
}

pub(super) fn facts(processes: &[Process], totals: &[RoleUse]) -> Vec<(String, String)> {
    let mut facts = Vec::new();
    for total in totals {
        if total.processes > 1 {
            let name = match total.role {
                Role::Generator => "All generators",
                Role::Node => "All nodes",
                Role::Redis => "All of Redis",
                Role::Postgres => "All of PostgreSQL",
            };
            let used = used(total.cores, total.peak_resident_mib, total.commands_per_sec);
            facts.push((name.into(), format!("{used}, in {} processes", total.processes)));
        }
        let listed =
            processes.iter().filter(|process| process.role == total.role && total.processes <= MAX_LISTED);
        facts.extend(listed.map(|process| {
            let commands = process.redis.as_ref().map(|redis| redis.commands_per_sec);
            (format!("Use by {}", process.name), used(process.cores, process.peak_resident_mib, commands))
        }));
    }
    facts
}

fn used(cores: f64, mib: f64, commands_per_sec: Option<f64>) -> String {
    let commands = commands_per_sec.map(|rate| format!(", {} commands a second", figure(rate)));
    let mib = whole(mib.round() as u64);
    format!("{:.0}% of a core, up to {mib} MiB{}", cores * 100.0, commands.unwrap_or_default())
}
