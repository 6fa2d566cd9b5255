//! Holds the evidence of a run against the promises. It shares no code with the server.

mod archive;
mod can_fail;
mod countdown;
pub mod evidence;
mod explanations;
mod forfeits;
mod histories;
mod ratings;
pub mod snapshot;
mod stalls;
mod timeline;
mod voids;

use std::{
    fmt,
    time::{Duration, Instant},
};

use barricade_testkit::{Node, PATIENCE, Player};
use evidence::{Evidence, Snapshot};
use timeline::Timeline;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Breach {
    /// Promise 1: somebody was told of an action or a result that the store lacks.
    Lost,
    /// Promise 2: the store holds something other than what was told, or what nobody played.
    Forked,
    /// Promise 2: a socket saw versions out of order, or with a gap.
    Disordered,
    /// Promises 3 and 10: a rating, trophies, a record or a ladder differs from a replay of the matches.
    Miscounted,
    /// Promise 4: a player sat in two matches at once.
    DoubleSeated,
    /// Promise 5: a player forfeited without staying away, or ignoring a nudge, for a whole countdown.
    WrongfulForfeit,
    /// Promise 5: a match ended uncounted for stalling, unasked or before the turn had been long enough.
    WrongfulWalkAway,
    /// Promise 5: a match went on, though a player had stayed away for well over a countdown.
    LeaverSpared,
    /// Promise 5: a match, a seat or a ticket outlived its players.
    Unfinished,
    /// Promise 10: a match is void that nobody ordered to be, or stands though its void was confirmed.
    WrongVoid,
    /// Promise 10: a timeline differs from its match, or lacks something without saying so.
    Unexplained,
    /// Promise 1: the archive lacks a finished match or differs from it, or a match will never leave Redis.
    Misarchived,
}

pub struct Violation {
    pub breach: Breach,
    pub detail: String,
}

impl fmt::Debug for Violation {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:?}: {}", self.breach, self.detail)
    }
}

#[derive(Default)]
pub struct Verdict {
    pub violations: Vec<Violation>,
    /// What would be violations, but for the promises' one exception.
    pub excused: Vec<Violation>,
}

impl Verdict {
    fn report(&mut self, breach: Breach, detail: String) {
        self.violations.push(Violation { breach, detail });
    }
}

pub fn check(evidence: &Evidence) -> Verdict {
    let (timeline, mut verdict) = (Timeline::from_notes(evidence), Verdict::default());
    histories::check(evidence, &mut verdict);
    ratings::check(&evidence.store, &timeline, &mut verdict);
    forfeits::check(evidence, &timeline, &mut verdict);
    voids::check(evidence, &mut verdict);
    explanations::check(&evidence.store, &mut verdict);
    archive::check(&evidence.store, &mut verdict);
    verdict
}

/// Waits until these players' finished matches are settled, each exactly once.
pub async fn audit(node: &Node, players: &[Player]) -> Snapshot {
    let deadline = Instant::now() + PATIENCE;
    loop {
        let (store, mut verdict) = (snapshot::read(node, players, []).await, Verdict::default());
        ratings::check(&store, &Timeline::from_stamps(&store), &mut verdict);
        if verdict.violations.is_empty() && store.leftovers.is_empty() {
            return store;
        }
        assert!(Instant::now() < deadline, "{:#?} {:#?}", verdict.violations, store.leftovers);
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}
