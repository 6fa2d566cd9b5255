//! The lines in which calls wait for one server of the store. Few calls are out at a time, so a backlog
//! stands on the node, where it can be put in order and refused, and never in front of the lease.

use std::{cell::RefCell, collections::VecDeque, rc::Rc, time::Duration};

use strum::VariantArray;
use tokio::{
    sync::oneshot,
    time::{Instant, timeout},
};

use super::job::{Job, Priority};

const MAX_WAITING: usize = 65_536;
/// While a more urgent line has a backlog, a line keeps this part of its calls, so that none starves.
const YIELDING_DIVISOR: usize = 8;
/// A line that has had a backlog for this long has shown its pace.
const PACE_KNOWN_AFTER: Duration = Duration::from_secs(1);

impl Priority {
    pub fn max_wait(self) -> Duration {
        self.limits().1
    }

    /// How many calls may be out, and how long a call may wait for its turn.
    fn limits(self) -> (usize, Duration) {
        let (calls, wait_ms) = match self {
            Self::Lease => (16, 1500),
            // Two batches of appends, so that the next is full when the first is answered.
            Self::Action => (512, 1500),
            // Long enough for every player of a dead node to arrive, or of a tournament to queue.
            Self::Presence | Self::Request | Self::Repair => (32, 10_000),
            Self::Settlement => (64, 10_000),
            Self::Seating => (128, 3000),
            Self::Read => (32, 3000),
            Self::Archive => (64, 10_000),
        };
        (calls, Duration::from_millis(wait_ms))
    }
}

#[derive(Default)]
pub struct Lines(RefCell<[Line; Priority::VARIANTS.len()]>);

#[derive(Default)]
struct Line {
    out: usize,
    /// Calls of jobs that have begun. They go first, so that overload leaves few jobs half done.
    begun: VecDeque<Waiter>,
    new: VecDeque<Waiter>,
    /// How many jobs have left `new` for the store.
    admitted: u64,
    refused_at: Option<Instant>,
}

struct Waiter {
    turn: oneshot::Sender<Permit>,
    since: Instant,
    admitted_before: u64,
}

/// One call that is out.
pub struct Permit(Rc<Lines>, Priority);

impl Drop for Permit {
    fn drop(&mut self) {
        self.0.0.borrow_mut()[self.1 as usize].out -= 1;
        while let Some((priority, waiter)) = self.0.next_waiter() {
            waiter.turn.send(Permit(self.0.clone(), priority)).ok();
        }
    }
}

impl Line {
    /// Also forgets the waiters in front that have given up.
    fn has_backlog(&mut self) -> bool {
        for waiters in [&mut self.begun, &mut self.new] {
            while waiters.front().is_some_and(|waiter| waiter.turn.is_closed()) {
                waiters.pop_front();
            }
        }
        !(self.begun.is_empty() && self.new.is_empty())
    }

    fn has_room(&self, priority: Priority, must_yield: bool) -> bool {
        self.out < priority.limits().0 / if must_yield { YIELDING_DIVISOR } else { 1 }
    }

    /// Whether a new job would wait too long, at the pace that the line has moved since its first waiter
    /// came. A burst may use half of `max_wait`. Once jobs are being refused, a long line only adds delay.
    fn is_too_slow(&self, max_wait: Duration, now: Instant) -> bool {
        let Some(first) = self.new.front() else { return false };
        let is_overloaded = self.refused_at.is_some_and(|at| now - at < max_wait);
        let (target, waited) = (max_wait / if is_overloaded { 8 } else { 2 }, now - first.since);
        let admitted = (self.admitted - first.admitted_before) as f64;
        waited > target && waited.mul_f64(self.new.len() as f64) > target.mul_f64(admitted)
    }

    /// Whether, at that pace, the turn of the last job will come after `deadline`. A line that stands still
    /// has no pace, and may move again in time.
    fn would_miss(&self, deadline: Instant, now: Instant) -> bool {
        let Some(first) = self.new.front() else { return false };
        let (waited, admitted) = (now - first.since, self.admitted - first.admitted_before);
        waited > PACE_KNOWN_AFTER
            && admitted > 0
            && now + waited.mul_f64(self.new.len() as f64 / admitted as f64) > deadline
    }

    /// Refuses the waiting jobs that would miss their deadline, so that they need not wait for it.
    fn shed(&mut self, max_wait: Duration, now: Instant) {
        while self.new.back().is_some_and(|last| self.would_miss(last.since + max_wait, now)) {
            self.new.pop_back();
        }
    }
}

impl Lines {
    /// Waits for the job's turn. `None` if the call is refused, which is at once where that can be foreseen.
    pub(super) async fn enter(self: &Rc<Self>, job: Job) -> Option<Permit> {
        let (priority, max_wait) = (job.priority, job.priority.max_wait());
        let turn = {
            let mut lines = self.0.borrow_mut();
            let must_yield = lines[..priority as usize].iter_mut().any(Line::has_backlog);
            let line = &mut lines[priority as usize];
            if !line.has_backlog() && line.has_room(priority, must_yield) {
                line.out += 1;
                return Some(Permit(self.clone(), priority));
            }
            let now = Instant::now();
            if line.begun.len() + line.new.len() >= MAX_WAITING
                || !job.has_begun && (line.is_too_slow(max_wait, now) || line.would_miss(now + max_wait, now))
            {
                line.refused_at = Some(now);
                line.shed(max_wait, now);
                return None;
            }
            let (turn, permit) = oneshot::channel();
            let waiter = Waiter { turn, since: now, admitted_before: line.admitted };
            if job.has_begun { &mut line.begun } else { &mut line.new }.push_back(waiter);
            permit
        };
        // Boxed, so that the timer does not enlarge the future of every call.
        Box::pin(timeout(max_wait, turn)).await.ok()?.ok()
    }

    /// Takes the most urgent waiter for whom there is room, and counts its call as out.
    fn next_waiter(&self) -> Option<(Priority, Waiter)> {
        let mut must_yield = false;
        for (line, &priority) in self.0.borrow_mut().iter_mut().zip(Priority::VARIANTS) {
            if line.has_backlog() {
                if line.has_room(priority, must_yield) {
                    line.out += 1;
                    line.admitted += u64::from(line.begun.is_empty());
                    return Some((priority, line.begun.pop_front().or_else(|| line.new.pop_front())?));
                }
                must_yield = true;
            }
        }
        None
    }

    pub fn has_backlog(&self, priority: Priority) -> bool {
        self.0.borrow_mut()[priority as usize].has_backlog()
    }
}

#[cfg(test)]
mod tests;
