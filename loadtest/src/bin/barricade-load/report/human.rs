//! What the `human` scenario adds: its part of `report.json`, the same in words, and its checks.

use serde::Serialize;

use super::numbers::{figure, whole};
use super::problems::Failures;
use super::section::Section;
use crate::distribution::Percentiles;

#[derive(Serialize)]
pub struct Human {
    /// Of the matches that reached a goal, and that were neither seat's first.
    pub actions_per_match: Option<Percentiles>,
    /// Seats that players took after their first.
    pub seated_again: u64,
    pub spectators: Spectators,
    pub ladder_reads: LadderReads,
    pub reconnections: Reconnections,
}

#[derive(Serialize)]
pub struct Spectators {
    pub sockets: usize,
    pub matches_followed: u64,
    pub matches_compared: u64,
    pub actions_seen: u64,
    pub action_to_spectator_ms: Option<Percentiles>,
    pub wrong: Failures,
}

#[derive(Default, Serialize)]
pub struct LadderReads {
    pub asked: u64,
    pub answered: u64,
    pub time_ms: Option<Percentiles>,
    pub wrong: Failures,
}

#[derive(Serialize)]
pub struct Reconnections {
    pub dropped: u64,
    pub resumed: u64,
    /// From when the player meant to dial again, until its `state`.
    pub time_to_resume_ms: Option<Percentiles>,
}

impl Human {
    pub(super) fn section(&self) -> Section {
        let Self { spectators, ladder_reads, reconnections, .. } = self;
        let [sockets, actions, matches] =
            [spectators.sockets as u64, spectators.actions_seen, spectators.matches_followed].map(whole);
        let mut facts = vec![
            ("Queued again", format!("{} seats after a player's first", whole(self.seated_again))),
            ("Spectators", format!("{sockets} saw {actions} actions of {matches} matches")),
            ("Ladder reads", whole(ladder_reads.asked)),
            ("Reconnections", whole(reconnections.dropped)),
        ];
        facts.extend(self.actions_per_match.as_ref().map(|lengths| {
            (
                "Whole matches",
                format!("{}, of {} actions on average", whole(lengths.count), figure(lengths.mean)),
            )
        }));
        ("Beside the actions".into(), facts)
    }

    pub(super) fn times(&self) -> [(&'static str, Option<&Percentiles>); 3] {
        [
            ("Action to spectator, ms", self.spectators.action_to_spectator_ms.as_ref()),
            ("Ladder read, ms", self.ladder_reads.time_ms.as_ref()),
            ("Time to resume, ms", self.reconnections.time_to_resume_ms.as_ref()),
        ]
    }

    pub(super) fn check(&self, check: &mut impl FnMut(&'static str, bool, String)) {
        let of = |part, all| format!("{} of {}", whole(part), whole(all));
        let Spectators { matches_followed: followed, matches_compared: compared, wrong, .. } =
            &self.spectators;
        let detail = format!("{} seen to the end, {} wrong", of(compared, followed), whole(wrong.count));
        check("spectators saw the match", compared == followed && wrong.count == 0, detail);
        // A read that failed is among the errors, unless a fault explains it.
        let LadderReads { asked, answered, wrong, .. } = &self.ladder_reads;
        let detail = format!("{} answered, {} wrong", of(answered, asked), whole(wrong.count));
        check("the ladder was in order", wrong.count == 0 && (*answered > 0 || *asked == 0), detail);
        let Reconnections { dropped, resumed, .. } = &self.reconnections;
        check("every drop was resumed", resumed == dropped, of(resumed, dropped));
    }
}
