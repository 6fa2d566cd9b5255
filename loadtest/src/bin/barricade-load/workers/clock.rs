//! The leader's clock, as a process knows it. Only monotonic clocks are read, so the hosts' dates may differ.

use std::time::{Duration, Instant};

use super::wire::Nanos;

#[derive(Clone, Copy)]
pub struct Clock {
    origin: Instant,
    /// What to add to this process's time to get the leader's.
    offset: Nanos,
    best_round_trip: Nanos,
}

impl Clock {
    /// The leader's own, or a worker's before its first ping.
    pub fn new() -> Self {
        Self { origin: Instant::now(), offset: 0, best_round_trip: Nanos::MAX }
    }

    pub fn own_time(&self, at: Instant) -> Nanos {
        (at - self.origin).as_nanos() as Nanos
    }

    pub fn leader_time(&self, at: Instant) -> Nanos {
        self.own_time(at) + self.offset
    }

    pub fn instant(&self, leader_time: Nanos) -> Instant {
        self.origin + Duration::from_nanos((leader_time - self.offset).max(0) as u64)
    }

    /// The leader answered at some moment of a ping's round trip. The quickest trip gives the offset. A slower one
    /// moves it only as far as it proves it wrong, which follows a drift and ignores a busy process's delays.
    pub fn correct(&mut self, sent: Nanos, answered: Nanos, received: Nanos) {
        let (least, most) = (answered - received.max(sent), answered - sent);
        if most - least < self.best_round_trip {
            (self.offset, self.best_round_trip) = (least.midpoint(most), most - least);
        }
        self.offset = self.offset.clamp(least, most);
    }

    /// How wrong the quickest trip can have left the offset.
    pub fn error(&self) -> Duration {
        Duration::from_nanos(self.best_round_trip as u64 / 2)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_offset_ignores_slow_pings_and_follows_a_drift() {
        let mut clock = Clock::new();
        clock.correct(0, 5_100, 200);
        assert_eq!((clock.offset, clock.error()), (5_000, Duration::from_nanos(100)));
        clock.correct(1_000, 15_000, 10_100);
        assert_eq!(clock.offset, 5_000, "the leader was only busy");
        clock.correct(20_000, 27_150, 20_300);
        assert_eq!(clock.offset, 6_850, "the leader's clock has gained 2,000");
    }
}
