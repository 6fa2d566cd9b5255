//! Spaces out a busy node's calls to its store. Most of a call's cost is waking the two processes,
//! however much it carries, so appends and messages that wait for the same tick share that cost.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};

#[derive(Clone, Copy, Debug)]
pub struct BatchTimer {
    origin: Instant,
    period: Duration,
}

impl BatchTimer {
    pub fn every(period: Duration) -> Self {
        Self { origin: Instant::now(), period }
    }

    /// Waits for the next tick after a call that began at `began` and carried this many items. There is
    /// no wait after a single item, which shows a quiet node, or after a call that outlasted the tick.
    pub async fn wait(self, began: Instant, carried: usize) {
        if carried < 2 || self.period.is_zero() {
            return;
        }
        let into_period = (began - self.origin).as_nanos() % self.period.as_nanos();
        let next = began + self.period - Duration::from_nanos(into_period as u64);
        if next > Instant::now() {
            sleep_until(next).await;
        }
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::advance;

    use super::*;

    async fn wait_ms(timer: BatchTimer, call_ms: u64, carried: usize) -> u128 {
        let began = Instant::now();
        advance(Duration::from_millis(call_ms)).await;
        let answered = Instant::now();
        timer.wait(began, carried).await;
        answered.elapsed().as_millis()
    }

    #[tokio::test(start_paused = true)]
    async fn only_a_quick_call_that_carried_several_things_waits_for_the_tick() {
        let timer = BatchTimer::every(Duration::from_millis(10));
        assert_eq!(wait_ms(timer, 3, 1).await, 0, "a quiet node");
        assert_eq!(wait_ms(timer, 3, 2).await, 4, "a busy one, at 6 ms");
        assert_eq!(wait_ms(timer, 11, 2).await, 0, "a slow call");
        assert_eq!(wait_ms(BatchTimer::every(Duration::ZERO), 3, 2).await, 0, "no batching");
    }
}
