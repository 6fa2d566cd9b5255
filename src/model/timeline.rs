//! What happened in a match, and when. Each owner writes a segment of its own, so no two ever disagree.
//! Field and variant order is the stored format: add only at the end.

use barricade_engine::Seat;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use super::{CloseCause, MatchRecord, Millis, NodeId};

/// Only this many of a match's actions are timed.
pub const MAX_TIMED_ACTIONS: u64 = 2000;
const MAX_EVENTS: usize = 64;
/// When a segment is full, these stay, and the oldest of the others makes room.
const FIRST_EVENTS_KEPT: usize = 16;
pub const MAX_SEGMENTS: usize = 16;
/// A handover raises the epoch, and so does the adoption that completes it.
const EPOCHS_PER_HANDOVER: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Happening {
    Adopted {
        cause: AdoptionCause,
        /// `None` unless the match's record named another node.
        from: Option<NodeId>,
    },
    Left {
        seat: Seat,
        node: Option<NodeId>,
        cause: Option<CloseCause>,
    },
    Returned {
        seat: Seat,
        node: NodeId,
    },
    Nudged(Seat),
    Answered(Seat),
    Held(Seat),
    Released(Seat),
    /// The countdowns started again after a fault.
    Restarted,
    /// The countdowns were moved by the time that the store was away.
    Paused,
    /// What the result's reason does not tell.
    Ending(EndingCause),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum AdoptionCause {
    Drain,
    NodeDied,
    /// The owner loaded it again, after a panic or a write whose outcome it did not learn.
    Reloaded,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum EndingCause {
    Operator,
    NudgeUnanswered,
}

/// How an owner left off.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum SegmentEnd {
    /// It runs the match still, or has crashed.
    Open,
    HandedOver,
    /// It exited with nobody to hand the match to.
    Stopped,
    Finished,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Segment {
    pub epoch: u32,
    /// Raised by every save, so that a late one cannot replace a newer.
    pub revision: u32,
    pub node: NodeId,
    pub began_at: Millis,
    pub first_version: u64,
    /// From each action to the next, starting at `began_at`.
    gaps_ms: Vec<u32>,
    /// With the time since `began_at`, and this owner's actions so far.
    events: Vec<(u64, u16, Happening)>,
    events_left_out: u32,
    pub end: SegmentEnd,
}

impl Segment {
    pub fn new(epoch: u32, node: NodeId, began_at: Millis, first_version: u64) -> Self {
        let (gaps_ms, events, end) = (Vec::new(), Vec::new(), SegmentEnd::Open);
        Self { epoch, revision: 0, node, began_at, first_version, gaps_ms, events, events_left_out: 0, end }
    }

    pub fn end_version(&self) -> u64 {
        self.first_version + self.gaps_ms.len() as u64
    }

    pub fn add_action(&mut self, gap_ms: u64) {
        if self.end_version() < MAX_TIMED_ACTIONS {
            self.gaps_ms.push(gap_ms.try_into().unwrap_or(u32::MAX));
        }
    }

    pub fn add_event(&mut self, at: Millis, happening: Happening) {
        if self.events.len() >= MAX_EVENTS {
            self.events.remove(FIRST_EVENTS_KEPT);
            self.events_left_out = self.events_left_out.saturating_add(1);
        }
        self.events.push((at.saturating_sub(self.began_at), self.gaps_ms.len() as u16, happening));
    }

    pub fn events(&self) -> impl DoubleEndedIterator<Item = (Millis, Happening)> {
        self.events.iter().map(|&(after, _, happening)| (self.began_at.saturating_add(after), happening))
    }

    /// If events made room for others: after how many they stood, and from when.
    pub fn left_out(&self) -> Option<(usize, Millis)> {
        let (at, _) = self.events().nth(FIRST_EVENTS_KEPT - 1).filter(|_| self.events_left_out > 0)?;
        Some((FIRST_EVENTS_KEPT, at))
    }

    /// For each event, how many actions had been played.
    pub fn event_versions(&self) -> impl Iterator<Item = u64> {
        self.events.iter().map(|&(_, actions, _)| self.first_version + u64::from(actions))
    }

    /// Gives the seat's last departure its node and cause.
    pub fn explain_departure(&mut self, of: Seat, found_node: NodeId, found_cause: CloseCause) {
        for (.., happening) in self.events.iter_mut().rev() {
            if let Happening::Left { seat, node, cause } = happening
                && *seat == of
            {
                (*node, *cause) = (Some(found_node), Some(found_cause));
                return;
            }
        }
    }

    fn action_times(&self) -> impl Iterator<Item = Millis> {
        self.gaps_ms.iter().scan(self.began_at, |at, &gap| {
            *at = at.saturating_add(gap.into());
            Some(*at)
        })
    }

    /// The last moment that it tells of.
    pub fn last_time(&self) -> Millis {
        self.action_times().chain(self.events().map(|(at, _)| at)).fold(self.began_at, Millis::max)
    }

    /// Whether nothing can have happened between the two that neither tells of.
    pub fn is_continued_by(&self, next: &Self) -> bool {
        let epochs = match self.end {
            SegmentEnd::HandedOver => EPOCHS_PER_HANDOVER,
            SegmentEnd::Stopped => 1,
            SegmentEnd::Open | SegmentEnd::Finished => return false,
        };
        let has_all_actions = self.end_version() >= next.first_version.min(MAX_TIMED_ACTIONS);
        self.epoch.checked_add(epochs) == Some(next.epoch) && has_all_actions
    }
}

/// The segments that were stored, oldest first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Timeline(pub Vec<Segment>);

impl Timeline {
    /// When each of the record's actions was stored, if that is known.
    pub fn action_times(&self, record: &MatchRecord) -> Vec<Option<Millis>> {
        let mut times = Vec::new();
        for segment in &self.0 {
            // A failover may have taken back actions that an earlier owner had timed.
            times.resize(segment.first_version.min(record.version()) as usize, None);
            times.extend(segment.action_times().map(Some));
        }
        times.resize(record.actions.len(), None);
        times
    }

    /// How long each action took.
    pub fn action_ms(&self, record: &MatchRecord) -> Vec<Option<u64>> {
        let times = self.action_times(record);
        let starts = std::iter::once(Some(record.setup.started_at)).chain(times.iter().copied());
        starts.zip(&times).map(|(start, &end)| Some(end?.saturating_sub(start?))).collect()
    }

    /// Why the seat last left.
    pub fn last_close_cause(&self, of: Seat) -> Option<CloseCause> {
        self.0.iter().flat_map(Segment::events).rev().find_map(|(_, happening)| match happening {
            Happening::Left { seat, cause, .. } if seat == of => Some(cause),
            _ => None,
        })?
    }
}

#[cfg(test)]
mod tests {
    use barricade_engine::BySeat;

    use super::*;
    use crate::model::{Entrant, MatchId, PlayerId, Setup, Status};

    fn segment(epoch: u32, began_at: Millis, first_version: u64, gaps: &[u64]) -> Segment {
        let mut segment = Segment::new(epoch, NodeId(1), began_at, first_version);
        gaps.iter().for_each(|&gap| segment.add_action(gap));
        segment
    }

    fn action_ms(segments: Vec<Segment>, actions: usize) -> Vec<Option<u64>> {
        let entrant = Entrant { id: PlayerId(1), rating: 0, trophies: 0, provisional: false };
        let setup = Setup { ranked: true, started_at: 100, entrants: BySeat([entrant; 2]) };
        let actions = vec!["e2".parse().unwrap(); actions];
        Timeline(segments).action_ms(&MatchRecord { id: MatchId(1), setup, actions, status: Status::Void })
    }

    #[test]
    fn an_action_is_timed_only_if_both_its_ends_are_known() {
        let found = action_ms(vec![segment(1, 100, 0, &[5]), segment(2, 900, 2, &[1, 7])], 5);
        assert_eq!(found, [Some(5), None, None, Some(7), None]);
    }

    #[test]
    fn a_later_owners_times_replace_those_that_a_failover_took_back() {
        let found = action_ms(vec![segment(1, 100, 0, &[5, 5, 5]), segment(2, 200, 1, &[10])], 3);
        assert_eq!(found, [Some(5), Some(105), None]);
    }

    #[test]
    fn a_full_segment_keeps_its_first_and_its_latest_events() {
        let mut full = segment(1, 0, 0, &[1; 5000]);
        (0..1000).for_each(|at| full.add_event(at, Happening::Paused));
        let times: Vec<_> = full.events().map(|(at, _)| at).collect();
        assert_eq!(times, (0..16).chain(952..1000).collect::<Vec<_>>());
        assert_eq!((full.events_left_out, full.left_out(), full.end_version()), (936, Some((16, 15)), 2000));
    }

    #[test]
    fn only_an_owner_that_said_goodbye_to_the_very_next_leaves_no_gap() {
        let joins = |end, epoch, version| {
            Segment { end, ..segment(1, 0, 0, &[1]) }.is_continued_by(&segment(epoch, 9, version, &[]))
        };
        assert!(joins(SegmentEnd::HandedOver, 3, 1) && joins(SegmentEnd::Stopped, 2, 1));
        assert!(!joins(SegmentEnd::Open, 2, 1) && !joins(SegmentEnd::HandedOver, 4, 1));
        assert!(!joins(SegmentEnd::Stopped, 2, 2));
    }
}
