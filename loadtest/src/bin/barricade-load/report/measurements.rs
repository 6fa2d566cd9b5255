//! What a run measured, in the shape of `report.json`.

use std::collections::BTreeMap;

use serde::Serialize;

use super::faults::{FaultCost, Overload};
use super::flood::Flood;
use super::held::{Archive, Held};
use super::human::Human;
use super::problems::{Causes, Failures};
use super::processes::{Process, RoleUse};
use crate::distribution::Percentiles;
use crate::scenario::Scenario;

/// Action figures and CPU cover the measured window. Everything else covers the whole run.
#[derive(Serialize)]
pub struct Measurements {
    pub scenario: Scenario,
    pub ended_at: String,
    pub urls: Vec<String>,
    pub machine: String,
    pub seed: u64,
    pub players: usize,
    pub never_seated: usize,
    pub measured_from_secs: f64,
    pub measured_secs: f64,
    pub actions: u64,
    /// `act` messages of the whole run, repeats included.
    pub acts_sent: usize,
    pub actions_per_sec: f64,
    pub asked_rate: Option<f64>,
    pub action_to_opponent_ms: Option<Percentiles>,
    pub time_to_be_seated_ms: Option<Percentiles>,
    pub rating_gap: Option<Percentiles>,
    pub send_lag_ms: Option<Percentiles>,
    pub time_to_forfeit_ms: Option<Percentiles>,
    /// Leavers who came back to a live match, in a run whose faults may only pause their countdowns.
    pub leavers_spared: Option<u64>,
    pub surge: Option<Surge>,
    pub faults: Vec<FaultCost>,
    /// The part of `action_to_opponent_ms` that met no fault and no recovery, if faults were dealt.
    pub outside_faults_ms: Option<Percentiles>,
    /// The rest of it.
    pub during_faults_ms: Option<Percentiles>,
    pub held: Option<Held>,
    pub archive: Option<Archive>,
    pub human: Option<Human>,
    pub overload: Option<Overload>,
    pub flood: Option<Flood>,
    pub matches: Matches,
    pub read_back: ReadBack,
    pub errors: Causes,
    pub expected: Causes,
    pub violations: Failures,
    pub disagreements: Failures,
    pub forfeits: Failures,
    pub generator_threads: usize,
    /// The processes that held the sockets, or 0 if the generator did so itself.
    pub workers: usize,
    /// How far a worker's clock may have been from the leader's.
    pub clock_error_ms: Option<f64>,
    pub processes: Vec<Process>,
    pub totals: Vec<RoleUse>,
    pub timeline: Vec<Point>,
}

#[derive(Serialize)]
pub struct Surge {
    pub players: usize,
    pub all_seated_secs: Option<f64>,
    /// From the moment that everyone queued until the last was seated.
    pub action_to_opponent_ms: Option<Percentiles>,
}

#[derive(Serialize)]
pub struct Matches {
    pub started: u64,
    pub ended: BTreeMap<String, u64>,
    pub compared: u64,
    pub unfinished: usize,
    pub against_strangers: u64,
}

#[derive(Clone, Default, Serialize)]
pub struct ReadBack {
    pub asked: usize,
    pub answered: usize,
    pub wrong: Failures,
}

/// The state of a run at one moment, with the actions since the point before.
#[derive(Serialize)]
pub struct Point {
    pub secs: f64,
    pub sockets: u64,
    pub matches: u64,
    pub actions_per_sec: f64,
    pub p50_ms: Option<f64>,
    pub p99_ms: Option<f64>,
    pub max_ms: Option<f64>,
    pub errors: u64,
}
