//! Every action, refusal and fault of a run with its times, for the figures that need more than a histogram.

use std::ops::Range;
use std::time::{Duration, Instant};

use barricade_load::NodeUrl;

use crate::distribution::Distribution;
use crate::fault::NORMAL_SECS;

/// Seconds since the run began.
pub type Secs = f64;

#[derive(Clone, Copy)]
pub struct Timed {
    pub due: Secs,
    pub sent: Secs,
    pub arrived: Secs,
}

impl Timed {
    pub fn ms(&self) -> f64 {
        (self.arrived - self.due) * 1000.0
    }
}

/// A refusal as `unavailable`.
pub struct Refusal {
    pub at: Secs,
    /// Since the request was sent.
    pub took: Duration,
    pub of_action: bool,
    pub hinted: bool,
}

/// The name under which an overload is traced, so that its recovery is measured like a fault's.
pub const OVERLOAD: &str = "overload";

#[derive(Clone)]
pub struct Dealt {
    pub name: String,
    /// The play that shows what was normal.
    pub before: Range<Secs>,
    pub began: Secs,
    pub ended: Option<Secs>,
    /// A node was killed or drained, which the others may notice only when its lease ends.
    pub removed_node: bool,
    /// When the load changed or stopped, after which a recovery cannot be seen.
    pub watched_until: Option<Secs>,
}

pub struct Trace {
    origin: Instant,
    /// How long after its end a fault still explains an error.
    pub aftermath: Duration,
    /// In the order of arrival.
    pub actions: Vec<Timed>,
    pub refusals: Vec<Refusal>,
    pub faults: Vec<Dealt>,
    /// Readings of the commands that Redis has run.
    pub commands: Vec<(Secs, f64)>,
    /// Nodes that were killed or drained.
    pub gone: Vec<NodeUrl>,
    /// The whole run asks too much on purpose.
    pub overloading: bool,
}

/// The most play before a fault that is taken for normal.
pub const BASELINE_SECS: Secs = 5.0;

impl Trace {
    pub fn new(origin: Instant, aftermath: Duration) -> Self {
        let (actions, refusals, faults, commands, gone) = Default::default();
        Self { origin, aftermath, actions, refusals, faults, commands, gone, overloading: false }
    }

    pub fn secs(&self, at: Instant) -> Secs {
        (at - self.origin).as_secs_f64()
    }

    pub fn now(&self) -> Secs {
        self.secs(Instant::now())
    }

    pub fn add_action(&mut self, action: Timed) {
        // Players on several threads report slightly out of order.
        let place = self.actions.iter().rposition(|other| other.arrived <= action.arrived);
        self.actions.insert(place.map_or(0, |place| place + 1), action);
    }

    /// Notes that a fault begins, under a load that has been steady since `steady`. Returns its index.
    pub fn begin_fault(&mut self, name: String, steady: Instant) -> usize {
        let began = self.now();
        let before = self.normal_play(self.secs(steady), began);
        self.faults.push(Dealt {
            name,
            before,
            began,
            ended: None,
            removed_node: false,
            watched_until: None,
        });
        self.faults.len() - 1
    }

    /// The seconds before `began`. If the last fault may still have been felt in them, the seconds before that one.
    fn normal_play(&self, steady: Secs, began: Secs) -> Range<Secs> {
        let own = steady.max(began - BASELINE_SECS)..began;
        let is_felt = |last: &&Dealt| {
            let settling = if last.removed_node { self.aftermath.as_secs_f64() } else { NORMAL_SECS.into() };
            last.before.start >= steady && last.ended.is_none_or(|ended| ended + settling > own.start)
        };
        self.faults.last().filter(is_felt).map_or(own.clone(), |last| last.before.clone())
    }

    pub fn remove_node(&mut self, index: usize, node: NodeUrl) {
        self.faults[index].removed_node = true;
        self.gone.push(node);
    }

    pub fn end_fault(&mut self, index: usize) {
        self.faults[index].ended = Some(self.now());
    }

    /// Ends the time in which the faults from index `first` on can be seen to recover.
    pub fn stop_watching(&mut self, first: usize) {
        let now = self.now();
        for fault in &mut self.faults[first..] {
            fault.watched_until.get_or_insert(now);
        }
    }

    /// Whether a fault explains that the service was unavailable at this time.
    pub fn explains(&self, at: Instant) -> bool {
        let since = self.secs(at) - self.aftermath.as_secs_f64();
        self.overloading || self.faults.iter().any(|fault| fault.ended.is_none_or(|ended| ended >= since))
    }

    /// The actions that arrived in `span`.
    pub fn arrived(&self, span: &Range<Secs>) -> &[Timed] {
        let index = |at| self.actions.partition_point(|action| action.arrived < at);
        &self.actions[index(span.start)..index(span.end)]
    }

    pub fn refused(&self, span: &Range<Secs>) -> impl Iterator<Item = &Refusal> {
        self.refusals.iter().filter(|refusal| span.contains(&refusal.at))
    }

    pub fn commands_per_sec(&self, span: &Range<Secs>) -> Option<f64> {
        Some(self.commands_in(span)? / (span.end - span.start))
    }

    /// The commands that Redis ran in `span`. `None` unless there are readings on both sides of it.
    pub fn commands_in(&self, span: &Range<Secs>) -> Option<f64> {
        let total = |at| {
            let next = self.commands.partition_point(|&(read, _)| read <= at);
            let (&(from, low), &(to, high)) =
                (self.commands.get(next.checked_sub(1)?)?, self.commands.get(next)?);
            Some(low + (high - low) * (at - from) / (to - from))
        };
        Some(total(span.end)? - total(span.start)?)
    }
}

pub fn times<'a>(actions: impl IntoIterator<Item = &'a Timed>) -> Distribution {
    let mut times = Distribution::default();
    actions.into_iter().for_each(|action| times.record(action.ms()));
    times
}

pub fn per_sec(count: usize, span: &Range<Secs>) -> f64 {
    count as f64 / (span.end - span.start)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_aftermath_of_one_fault_is_not_taken_for_normal_play_before_the_next() {
        let mut trace = Trace::new(Instant::now(), Duration::from_secs(10));
        assert_eq!(trace.normal_play(0.0, 10.0), 5.0..10.0);
        let (name, ended) = ("stall".into(), Some(12.0));
        trace.faults.push(Dealt {
            name,
            before: 5.0..10.0,
            began: 10.0,
            ended,
            removed_node: false,
            watched_until: None,
        });
        assert_eq!(trace.normal_play(0.0, 18.0), 5.0..10.0);
        assert_eq!(trace.normal_play(0.0, 30.0), 25.0..30.0);
        assert_eq!(trace.normal_play(15.0, 18.0), 15.0..18.0, "the load has changed since");
    }
}
