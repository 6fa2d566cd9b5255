//! Spaces out a busy node's calls to its store. Most of a call's cost is waking the two processes, however much it
//! carries, so appends and messages that wait for the same tick share that cost.

use std::{
    cell::{Cell, RefCell},
    rc::{Rc, Weak},
    time::Duration,
};

use tokio::{
    sync::Notify,
    task::yield_now,
    time::{Instant, timeout_at},
};

/// With this many things in a tick, a longer wait would save little.
const FULL_BATCH: u32 = 16;
/// How many rounds of the event loop a tick waits for what has just been read from sockets.
const MAX_LAST_ROUNDS: usize = 3;
/// A nap delays everything else on the node too.
const MAX_NAP: Duration = Duration::from_millis(4);

thread_local! {
    /// The pacer for whose tick something is waiting.
    static WAITING: RefCell<Weak<Pacer>> = const { RefCell::new(Weak::new()) };
}

pub(crate) struct Pacer {
    longest: Duration,
    /// How long a full batch has lately taken to gather, but at most `longest`.
    period: Cell<Duration>,
    last_tick: Cell<Instant>,
    next_tick: Cell<Instant>,
    /// Since the last tick.
    added: Cell<u32>,
    calls_out: Cell<usize>,
    is_timing: Cell<bool>,
    ticked: Notify,
    napped: Notify,
}

/// A call whose answer must be able to wake the event loop.
pub(super) struct CallOut<'a>(&'a Pacer);

impl Drop for CallOut<'_> {
    fn drop(&mut self) {
        self.0.calls_out.update(|calls| calls - 1);
    }
}

/// Held by the first waiter, who keeps time for all. Dropping it is the tick.
struct Timing<'a>(&'a Pacer);

impl Drop for Timing<'_> {
    fn drop(&mut self) {
        self.0.tick();
    }
}

impl Pacer {
    pub fn new(longest: Duration) -> Rc<Self> {
        Rc::new(Self {
            longest,
            period: Cell::new(longest),
            last_tick: Cell::new(Instant::now()),
            next_tick: Cell::new(Instant::now()),
            added: Cell::new(0),
            calls_out: Cell::new(0),
            is_timing: Cell::new(false),
            ticked: Notify::new(),
            napped: Notify::new(),
        })
    }

    pub fn longest(&self) -> Duration {
        self.longest
    }

    /// Counts one thing that is to be sent.
    pub fn add(&self) {
        self.added.update(|added| added.saturating_add(1));
    }

    pub(super) fn call_out(&self) -> CallOut<'_> {
        self.calls_out.update(|calls| calls + 1);
        CallOut(self)
    }

    /// Returns when the next batch may be sent.
    pub async fn wait(self: &Rc<Self>) {
        if self.is_timing.replace(true) {
            return self.ticked.notified().await;
        }
        let _timing = Timing(self);
        if self.next_tick.get() <= Instant::now() {
            return;
        }
        WAITING.set(Rc::downgrade(self));
        timeout_at(self.next_tick.get(), self.napped.notified()).await.ok();
        for _ in 0..MAX_LAST_ROUNDS {
            let added = self.added.get();
            yield_now().await;
            if self.added.get() == added {
                break;
            }
        }
    }

    fn tick(&self) {
        let (now, added) = (Instant::now(), self.added.take());
        let gathered_in = now - self.last_tick.replace(now);
        // A single thing shows a quiet node, which has nothing to wait for.
        if added >= 2 {
            let to_fill = (gathered_in * FULL_BATCH / added).min(self.longest);
            self.period.update(|period| (3 * period + to_fill) / 4);
            self.next_tick.set(now + self.period.get());
        }
        self.is_timing.set(false);
        self.ticked.notify_waiters();
    }
}

/// For an event loop that has run out of work. Most of what its sockets bring before the tick is actions, which would
/// wait for it anyway. So the loop sleeps until then and reads them together, in place of waking for each.
pub(crate) fn nap_until_tick() {
    let is_waiting = |pacer: &Rc<Pacer>| pacer.is_timing.get() && pacer.calls_out.get() == 0;
    let Some(pacer) = WAITING.with_borrow(Weak::upgrade).filter(is_waiting) else { return };
    let left = pacer.next_tick.get().saturating_duration_since(Instant::now());
    if left <= MAX_NAP {
        std::thread::sleep(left);
        pacer.napped.notify_waiters();
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::{advance, sleep};

    use super::*;

    const LONGEST: Duration = Duration::from_millis(100);

    /// The time from call to call, which each take 5 ms, once things have been coming this far apart for a while.
    async fn period_ms(longest_ms: u64, gap_ms: u64) -> u128 {
        let (pacer, mut period) = (Pacer::new(Duration::from_millis(longest_ms)), Duration::ZERO);
        let adding = async {
            loop {
                sleep(Duration::from_millis(gap_ms)).await;
                pacer.add();
            }
        };
        let calling = async {
            for _ in 0..50 {
                let began = Instant::now();
                sleep(Duration::from_millis(5)).await;
                pacer.wait().await;
                period = began.elapsed();
            }
        };
        tokio::select! {
            biased;
            () = adding => unreachable!(),
            () = calling => period.as_millis(),
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_tick_waits_for_a_full_batch_but_no_longer_than_allowed_and_not_at_all_when_quiet() {
        assert_eq!(period_ms(100, 200).await, 5, "a quiet node");
        assert_eq!(period_ms(0, 1).await, 5, "no batching");
        assert_eq!(period_ms(10, 1).await, 10, "the longest wait");
        for (gap_ms, expected_ms) in [(1, 16), (2, 32)] {
            let period_ms = period_ms(100, gap_ms).await;
            assert!(period_ms.abs_diff(expected_ms) <= 2, "{period_ms} ms for one every {gap_ms} ms");
        }
    }

    #[tokio::test(start_paused = true)]
    async fn waiters_share_a_tick_and_a_slow_call_has_waited_enough() {
        let pacer = Pacer::new(LONGEST);
        let waited = async || {
            let began = Instant::now();
            pacer.add();
            pacer.add();
            pacer.wait().await;
            began.elapsed()
        };
        advance(LONGEST).await;
        waited().await;
        assert_eq!(tokio::join!(waited(), waited()), (LONGEST, LONGEST));
        advance(LONGEST).await;
        assert_eq!(waited().await, Duration::ZERO);
    }
}
