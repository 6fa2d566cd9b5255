//! What faults and an overload cost: their part of `report.json`, and the same in words.

use serde::Serialize;

use super::numbers::{figure, whole};
use super::section::Section;
use crate::distribution::Percentiles;

/// Times are seconds since the run began, as in the timeline.
#[derive(Serialize)]
pub struct FaultCost {
    pub fault: String,
    pub began_secs: f64,
    pub ended_secs: Option<f64>,
    /// From the fault's end until play was normal. `None` if it was not seen to be.
    pub recovery_secs: Option<f64>,
    pub actions_per_sec_before: f64,
    pub late_after_ms: Option<f64>,
    pub actions_late: usize,
    /// The most late actions that had been sent and had not arrived, at one moment.
    pub actions_waiting: usize,
    pub action_refusals: usize,
    pub other_refusals: usize,
    /// From the fault's beginning, for the refusals and the commands.
    pub counted_secs: f64,
    pub normal_redis_commands_per_sec: Option<f64>,
    pub extra_redis_commands: Option<f64>,
    pub extra_redis_commands_per_player: Option<f64>,
    pub extra_redis_commands_per_waiting_action: Option<f64>,
}

#[derive(Serialize)]
pub struct Overload {
    pub throttle_percent: u8,
    pub steps: Vec<Step>,
    pub capacity_per_sec: f64,
    /// The rate at which actions fell due.
    pub offered_per_sec: f64,
    /// `act` messages, repeats included. A match has one action in flight, so this may be less than was offered.
    pub sent_per_sec: f64,
    pub through_per_sec: f64,
    /// In the last third. A mean can hide a collapse behind a good start.
    pub through_at_end_per_sec: f64,
    pub percent_of_capacity: f64,
    pub action_refusals: usize,
    pub other_refusals: usize,
    pub refusals_without_retry_in_ms: usize,
    pub time_to_refusal_ms: Option<Percentiles>,
    /// No node leaves, so each adoption means that one lost its lease.
    pub leases_lost: u64,
}

/// One rate of the search for capacity.
#[derive(Clone, Copy, Serialize)]
pub struct Step {
    pub secs: f64,
    pub asked_per_sec: f64,
    pub through_per_sec: f64,
    pub p99_ms: Option<f64>,
    pub refusals: usize,
    /// How many fewer matches were live at its end than before the throttle.
    pub matches_unreplaced: u64,
}

impl FaultCost {
    pub fn recovered_secs(&self) -> Option<f64> {
        Some(self.ended_secs? + self.recovery_secs?)
    }

    /// Whether the time between these two seconds meets the fault or its recovery.
    pub fn meets(&self, from: f64, until: f64) -> bool {
        until >= self.began_secs && self.recovered_secs().is_none_or(|over| from <= over)
    }

    pub(super) fn recovery(&self) -> String {
        match (self.recovery_secs, self.late_after_ms) {
            (Some(secs), _) => format!("normal {secs:.2} s after its end"),
            (None, None) => "not known, since no action arrived before it".into(),
            (None, _) => "never recovered".into(),
        }
    }

    fn extra_commands(&self) -> Option<String> {
        let mut text = format!(
            "{} in {:.1} s, over Redis's {} a second; {} a player",
            whole(self.extra_redis_commands?.round() as i64),
            self.counted_secs,
            figure(self.normal_redis_commands_per_sec?),
            figure(self.extra_redis_commands_per_player?)
        );
        if let Some(each) = self.extra_redis_commands_per_waiting_action {
            text += &format!(", {} a waiting action", figure(each));
        }
        Some(text)
    }

    pub(super) fn section(&self) -> Section {
        let ended = self.ended_secs.map_or("the end".into(), |secs| format!("{secs:.1} s"));
        let mut facts = vec![("Recovery", self.recovery())];
        facts.extend(self.late_after_ms.map(|ms| {
            let (late, waiting) = (whole(self.actions_late), whole(self.actions_waiting));
            ("Waited", format!("{late} actions took over {} ms; {waiting} waited at once", figure(ms)))
        }));
        facts.push(("Refused", refusals(self.action_refusals, self.other_refusals)));
        facts.extend(self.extra_commands().map(|extra| ("Extra commands", extra)));
        (format!("Fault {}, from {:.1} s to {ended}", self.fault, self.began_secs), facts)
    }
}

impl Overload {
    pub(super) fn section(&self) -> Section {
        let capacity = format!(
            "{} actions a second, found in {} steps",
            figure(self.capacity_per_sec),
            self.steps.len()
        );
        let offered = format!(
            "{} a second; {} sent, with repeats",
            figure(self.offered_per_sec),
            figure(self.sent_per_sec)
        );
        let through = format!(
            "{} a second, or {:.1}% of capacity; {} in the last third",
            figure(self.through_per_sec),
            self.percent_of_capacity,
            figure(self.through_at_end_per_sec)
        );
        let mut refused = refusals(self.action_refusals, self.other_refusals);
        if let Some(times) = &self.time_to_refusal_ms {
            refused +=
                &format!(", after {} ms at p50 and {} ms at p99", figure(times.p50), figure(times.p99));
        }
        let facts = vec![
            ("Capacity", capacity),
            ("Offered", offered),
            ("Went through", through),
            ("Refused", refused),
        ];
        (format!("Redis throttled to {}% of a core", self.throttle_percent), facts)
    }
}

fn refusals(of_actions: usize, others: usize) -> String {
    format!("{} acts and {} other requests", whole(of_actions), whole(others))
}
