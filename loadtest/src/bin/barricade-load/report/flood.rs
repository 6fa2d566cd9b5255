//! What a flood of strangers cost the players: its part of `report.json`, and the same in words.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use serde::Serialize;

use super::numbers::{figure, whole};
use super::section::Section;
use crate::distribution::Percentiles;

#[derive(Serialize)]
pub struct Flood {
    pub strangers: u32,
    pub messages_per_sec_each: u32,
    pub match_actions: usize,
    pub messages: Vec<FloodFigures>,
    /// No node leaves, so each adoption means that one lost its lease.
    pub leases_lost: u64,
}

/// While the strangers sent one message.
#[derive(Serialize)]
pub struct FloodFigures {
    pub message: &'static str,
    pub secs: f64,
    pub action_to_opponent_ms: Option<Percentiles>,
    pub p99_over_ping: Option<f64>,
    #[serde(flatten)]
    pub traffic: Traffic,
    pub redis_commands_per_sec: Option<f64>,
    pub limits_hit: BTreeMap<String, u64>,
}

/// The strangers' own messages and sockets.
#[derive(Default, Serialize)]
pub struct Traffic {
    pub sent: u64,
    pub answered: u64,
    pub refused: u64,
    pub sockets_lost: u64,
}

impl AddAssign for Traffic {
    fn add_assign(&mut self, other: Self) {
        self.sent += other.sent;
        self.answered += other.answered;
        self.refused += other.refused;
        self.sockets_lost += other.sockets_lost;
    }
}

impl Flood {
    pub(super) fn sections(&self) -> impl Iterator<Item = Section> {
        self.messages.iter().map(|figures| {
            let heading = format!("Beside {} strangers who send {}", whole(self.strangers), figures.message);
            (heading, figures.facts())
        })
    }

    /// The floods that name the finished match.
    pub(super) fn reads(&self) -> impl Iterator<Item = &FloodFigures> {
        self.messages.iter().filter(|figures| matches!(figures.message, "sync" | "watch"))
    }
}

impl FloodFigures {
    pub(super) fn p99(&self) -> String {
        match (&self.action_to_opponent_ms, self.p99_over_ping) {
            (Some(times), Some(ratio)) => {
                format!("p99 {} ms, {ratio:.2}× that beside ping", figure(times.p99))
            }
            (Some(times), None) => format!("p99 {} ms, and no action was due beside ping", figure(times.p99)),
            (None, _) => "no action was due".into(),
        }
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let Traffic { sent, answered, refused, sockets_lost } = self.traffic;
        let mut facts = vec![("Players", self.p99())];
        facts.extend((sent > 0).then(|| {
            let [sent, answered, refused] =
                [sent, answered, refused].map(|count| figure(count as f64 / self.secs));
            let lost = whole(sockets_lost);
            (
                "Strangers",
                format!("{sent} a second: {answered} answered, {refused} refused; {lost} sockets lost"),
            )
        }));
        facts.extend(
            self.redis_commands_per_sec.map(|rate| ("Redis", format!("{} commands a second", figure(rate)))),
        );
        let limits: Vec<_> =
            self.limits_hit.iter().map(|(limit, hits)| format!("{} {limit}", whole(hits))).collect();
        facts.push(("Limits hit", if limits.is_empty() { "none".into() } else { limits.join(", ") }));
        facts
    }
}
