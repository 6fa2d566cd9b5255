//! The beat on which a busy node talks to its store. Most of a call's cost is waking the two
//! processes, however much it carries, so appends and parcels that wait for one beat share that cost.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};

#[derive(Clone, Copy, Debug)]
pub struct Beat {
    origin: Instant,
    period: Duration,
}

impl Beat {
    pub fn every(period: Duration) -> Self {
        Self { origin: Instant::now(), period }
    }

    /// Follows a call that began at `began`. One that carried a single thing shows a quiet node,
    /// which never waits; nor does one that outlasted the beat.
    pub async fn rest(self, began: Instant, carried: usize) {
        if carried < 2 || self.period.is_zero() {
            return;
        }
        let into_beat = (began - self.origin).as_nanos() % self.period.as_nanos();
        let next = began + self.period - Duration::from_nanos(into_beat as u64);
        if next > Instant::now() {
            sleep_until(next).await;
        }
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::advance;

    use super::*;

    async fn rest_ms(beat: Beat, call_ms: u64, carried: usize) -> u128 {
        let began = Instant::now();
        advance(Duration::from_millis(call_ms)).await;
        let answered = Instant::now();
        beat.rest(began, carried).await;
        answered.elapsed().as_millis()
    }

    #[tokio::test(start_paused = true)]
    async fn only_a_quick_call_that_carried_several_things_waits_for_the_beat() {
        let beat = Beat::every(Duration::from_millis(10));
        assert_eq!(rest_ms(beat, 3, 1).await, 0, "a quiet node");
        assert_eq!(rest_ms(beat, 3, 2).await, 4, "a busy one, at 6 ms");
        assert_eq!(rest_ms(beat, 11, 2).await, 0, "a slow call");
        assert_eq!(rest_ms(Beat::every(Duration::ZERO), 3, 2).await, 0, "no beat");
    }
}
