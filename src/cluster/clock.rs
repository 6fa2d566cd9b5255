//! The store's clock, carried forward between readings.

use std::{cell::Cell, time::Instant};

use crate::{
    model::Millis,
    store::{Result, Store},
};

/// A smaller correction is drift, or the delay of an answer.
const LEAST_STEP_MS: u64 = 250;

pub struct Clock {
    /// A time on the store's clock, and when it was that time.
    reading: Cell<(Millis, Instant)>,
    stepped: Cell<i64>,
}

impl Default for Clock {
    fn default() -> Self {
        Self::new(Instant::now())
    }
}

impl Clock {
    fn new(start: Instant) -> Self {
        Self { reading: Cell::new((0, start)), stepped: Cell::new(0) }
    }

    /// The sum of the steps that the store's clock has made, in milliseconds. Whoever keeps a time for long
    /// moves it by the steps made since.
    pub fn stepped(&self) -> i64 {
        self.stepped.get()
    }

    pub fn now(&self) -> Millis {
        self.at(Instant::now())
    }

    /// Corrects this clock by the store's, and returns the store's reading.
    pub(super) async fn sync(&self, store: &Store) -> Result<Millis> {
        let (asked, reading) = (Instant::now(), store.now().await?);
        self.correct(reading, asked, Instant::now());
        Ok(reading)
    }

    fn at(&self, instant: Instant) -> Millis {
        let (then, since) = self.reading.get();
        then + (instant - since).as_millis() as Millis
    }

    /// The store read its clock somewhere between `asked` and `answered`. Ours moves only as far as it
    /// must to agree, so an answer that sat unread on a busy or paused node does not set it back.
    fn correct(&self, reading: Millis, asked: Instant, answered: Instant) {
        let latest = reading + (answered - asked).as_millis() as Millis + 1;
        let ours = self.at(answered);
        if !(reading..=latest).contains(&ours) {
            let now = ours.clamp(reading, latest);
            let (before, _) = self.reading.replace((now, answered));
            if before != 0 && now.abs_diff(ours) >= LEAST_STEP_MS {
                self.stepped.update(|stepped| stepped + now as i64 - ours as i64);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    /// What the clock says at 10 s, after readings of (the store's time, asked, answered) in ms.
    fn after(readings: &[(Millis, u64, u64)]) -> Millis {
        let start = Instant::now();
        let (clock, at) = (Clock::new(start), |ms| start + Duration::from_millis(ms));
        for &(reading, asked, answered) in readings {
            clock.correct(reading, at(asked), at(answered));
        }
        clock.at(at(10_000))
    }

    #[test]
    fn a_late_answer_does_not_set_it_back() {
        assert_eq!(after(&[(50_000, 0, 0), (51_000, 1000, 1150)]), 60_000);
        assert_eq!(after(&[(50_000, 0, 0), (51_000, 1000, 9000)]), 60_000);
    }

    #[test]
    fn a_prompt_answer_makes_up_for_a_late_first_one() {
        assert_eq!(after(&[(50_000, 0, 150)]), 59_850);
        assert_eq!(after(&[(50_000, 0, 150), (51_000, 1000, 1000)]), 60_000);
    }

    #[test]
    fn it_follows_a_new_primary_whose_clock_differs() {
        assert_eq!(after(&[(50_000, 0, 0), (54_000, 1000, 1000)]), 63_000);
        assert_eq!(after(&[(50_000, 0, 0), (48_000, 1000, 1000)]), 57_001);
    }

    #[test]
    fn only_a_large_correction_after_the_first_is_a_step() {
        let start = Instant::now();
        let clock = Clock::new(start);
        let steps = [900_000, 900_100, 600_100, 1_000_000].map(|reading| {
            clock.correct(reading, start, start);
            clock.stepped()
        });
        assert_eq!(steps, [0, 0, -299_999, 99_900]);
    }
}
