//! How a simulated player behaves: its pace, its deliberate disruptions, and the phases of a run.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

/// What the players should be doing. The caller sends it to all of them on one `watch` channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Phase {
    /// Connect, and do not queue yet.
    Wait,
    /// Queue, play, and queue again.
    Play,
    /// Leave the queue, play any match to its end, and return.
    Finish,
    /// Leave the queue, resign any match within a few seconds, see its result, and return.
    Resign,
    /// Return at once.
    Stop,
}

#[derive(Clone, Debug)]
pub struct Plan {
    /// Decides every choice that the player makes. Give each player its own.
    pub seed: u64,
    /// The index of the node that it tries first. Later connections go to any node.
    pub first_node: usize,
    pub pace: Pace,
    pub habits: Habits,
    /// Return after this many matches; `None` plays until the [`Phase`] ends it.
    pub matches: Option<u32>,
    /// The timeout of a handshake and of a request. A request that times out is sent again.
    pub patience: Duration,
    /// After this long without a frame the player pings, and reconnects if the ping times out.
    pub silence: Duration,
}

impl Default for Plan {
    fn default() -> Self {
        Self {
            seed: 0,
            first_node: 0,
            pace: Pace::Think(Duration::from_millis(100)),
            habits: Habits::default(),
            matches: None,
            patience: Duration::from_secs(5),
            silence: Duration::from_secs(20),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Pace {
    /// Acts between a half and one and a half times this long after its turn comes.
    Think(Duration),
    /// Each match has an action due every `period`, whatever the server does. A player who learns of its turn
    /// late acts at once, and the delay counts as latency. Players share `epoch`, so both seats keep one schedule.
    Beat { period: Duration, epoch: Instant },
}

impl Pace {
    /// When to act on a turn that came at `now`, given when this seat's last action was due.
    pub fn next(self, id: &str, last: Option<Instant>, now: Instant, rng: &mut impl Rng) -> Instant {
        match (self, last) {
            (Self::Think(mean), _) => now + mean.mul_f64(rng.random_range(0.5..1.5)),
            (Self::Beat { period, .. }, Some(last)) => last + 2 * period,
            (Self::Beat { period, epoch }, None) => {
                let period = (period.as_nanos() as u64).max(1);
                let offset = BuildHasherDefault::<DefaultHasher>::new().hash_one(id) % period;
                let into_period = ((now - epoch).as_nanos() as u64 + offset) % period;
                now + Duration::from_nanos(period - into_period)
            }
        }
    }

    /// What stands for the last action of a seat whose opponent is to move when a schedule begins. With it, the
    /// seat's first action is due one period after the opponent's, however late that one arrives.
    pub(super) fn before_first(self, id: &str, now: Instant, rng: &mut impl Rng) -> Option<Instant> {
        let Self::Beat { period, .. } = self else { return None };
        self.next(id, None, now, rng).checked_sub(period)
    }
}

/// The chances, for each seat of each match, of doing one of these things part-way through. They sum to 1 at most.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Habits {
    pub drop: f64,
    pub resign: f64,
    pub abandon: f64,
    /// How long a drop lasts. Keep it well under the server's `match.abandon_secs`.
    pub drop_for: RangeInclusive<Duration>,
    /// How long an abandoning player stays away. Keep it over the server's `match.abandon_secs`.
    pub abandon_for: Duration,
}

impl Default for Habits {
    fn default() -> Self {
        Self {
            drop: 0.0,
            resign: 0.0,
            abandon: 0.0,
            drop_for: Duration::from_millis(100)..=Duration::from_secs(1),
            abandon_for: Duration::from_secs(95),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Disruption {
    Drop(Duration),
    Resign,
    Abandon(Duration),
}

impl Habits {
    /// The disruption, if any, of a new match, and the version at which it happens.
    pub(super) fn draw(&self, rng: &mut impl Rng) -> Option<(usize, Disruption)> {
        let disruption = match rng.random::<f64>() {
            roll if roll < self.drop => Disruption::Drop(rng.random_range(self.drop_for.clone())),
            roll if roll < self.drop + self.resign => Disruption::Resign,
            roll if roll < self.drop + self.resign + self.abandon => Disruption::Abandon(self.abandon_for),
            _ => return None,
        };
        // No game is won in under 13 actions, so the disruption always happens.
        Some((rng.random_range(0..13), disruption))
    }
}
