//! How many sockets and live matches were held while a run was measured, and what reached the archive.

use serde::Serialize;

use super::faults::FaultCost;
use super::numbers::whole;

/// One reading, at this many seconds since the run began.
pub struct Count {
    pub secs: f64,
    pub sockets: u64,
    pub matches: u64,
}

#[derive(Serialize)]
pub struct Held {
    /// `nodes` if this command started them, and otherwise `players`.
    pub counted_by: &'static str,
    pub readings: usize,
    pub sockets: Extremes,
    pub matches: Extremes,
}

#[derive(Serialize)]
pub struct Extremes {
    pub min: u64,
    /// Among the readings that met no fault and no recovery.
    pub min_outside_faults: Option<u64>,
    pub peak: u64,
}

/// By the nodes' metrics, from their start to the end of the measuring.
#[derive(Serialize)]
pub struct Archive {
    pub copied: u64,
    pub moved: u64,
    pub peak_backlog: u64,
}

impl Held {
    pub fn of(counted_by: &'static str, counts: &[Count], faults: &[FaultCost]) -> Option<Self> {
        let is_calm = |count: &&Count| !faults.iter().any(|fault| fault.meets(count.secs, count.secs));
        let extremes = |value: fn(&Count) -> u64| {
            Some(Extremes {
                min: counts.iter().map(value).min()?,
                min_outside_faults: counts.iter().filter(is_calm).map(value).min(),
                peak: counts.iter().map(value).max()?,
            })
        };
        let (sockets, matches) = (extremes(|count| count.sockets)?, extremes(|count| count.matches)?);
        Some(Self { counted_by, readings: counts.len(), sockets, matches })
    }

    pub(super) fn facts(&self) -> [(String, String); 2] {
        [("Sockets held", &self.sockets), ("Live matches", &self.matches)].map(|(name, held)| {
            let calm = held.min_outside_faults.filter(|&calm| calm != held.min);
            let calm =
                calm.map(|calm| format!("; at least {} outside faults", whole(calm))).unwrap_or_default();
            let (min, peak, by) = (whole(held.min), whole(held.peak), self.counted_by);
            (name.into(), format!("{min} to {peak}, by the {by}' count{calm}"))
        })
    }
}

impl Archive {
    pub(super) fn fact(&self) -> (String, String) {
        let [copied, moved, backlog] = [self.copied, self.moved, self.peak_backlog].map(whole);
        (
            "Archive".into(),
            format!("{copied} matches copied, {moved} moved out of Redis; at most {backlog} waited"),
        )
    }
}
