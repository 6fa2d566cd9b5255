//! Notes what happens to a running match, in this owner's segment of its timeline, and logs what an operator would
//! look for. It only ever writes to memory: a [`SegmentSaver`] stores the segment, off the way of any action.

use std::rc::Rc;

use barricade_engine::{BySeat, Seat};

use super::{
    audience::PresenceRead,
    context::MatchContext,
    segment_saver::{SegmentSaver, Suspects},
    state::MatchState,
};
use crate::{
    incidents::Incident,
    model::{
        AdoptionCause, CloseCause, EndingCause, Finished, Happening, MatchRecord, Millis, NodeId, Reason,
        Segment, SegmentEnd, Uncounted,
    },
};

/// Times alone are saved once this many are unsaved, and no more often than this.
const SAVE_AFTER_ACTIONS: u64 = 16;
const SAVE_AFTER_MS: u64 = 60_000;

/// How a match came to this node.
#[derive(Clone, Copy)]
pub struct Adoption {
    /// The owner that its record named, which after a handover is this node already.
    pub from: NodeId,
    pub cause: AdoptionCause,
}

pub struct Journal {
    saver: Rc<SegmentSaver>,
    version: u64,
    acted_at: Millis,
    /// The version and the time of the last save.
    saved: (u64, Millis),
    away: BySeat<bool>,
    /// When each seat was last found on a node that it had not been on.
    arrived_at: BySeat<Millis>,
    held: BySeat<bool>,
    nudged: Option<Seat>,
    /// The dead owner, until presence has been read.
    died: Option<NodeId>,
}

impl Journal {
    pub fn new(context: Rc<MatchContext>, state: &MatchState, adoption: Option<Adoption>) -> Self {
        let (record, now, node) = (state.record(), context.clock.now(), context.membership.id());
        let (version, epoch) = (record.version(), record.live().map_or(0, |live| live.epoch));
        let began_at = if adoption.is_some() { now } else { record.setup.started_at };
        let mut journal = Self {
            saver: SegmentSaver::new(context, record, Segment::new(epoch, node, began_at, version)),
            version,
            acted_at: began_at,
            saved: (version, began_at),
            away: state.away_seats(),
            arrived_at: BySeat::default(),
            held: state.held_seats(now),
            nudged: None,
            died: adoption.filter(|it| it.cause == AdoptionCause::NodeDied).map(|it| it.from),
        };
        if let Some(Adoption { from, cause }) = adoption {
            let from = (from != node).then_some(from);
            journal.note(Happening::Adopted { cause, from });
            if let Some(event) = Incident::Adoption.admit() {
                let (from, cause) = (from.map(tracing::field::display), <&str>::from(cause));
                tracing::info!(event, "match" = %record.id, %node, from, cause, version, "adopted a match");
            }
        }
        journal
    }

    pub fn saver(&self) -> &Rc<SegmentSaver> {
        &self.saver
    }

    pub fn note(&mut self, happening: Happening) {
        let now = self.saver.now();
        self.saver.change(|segment| segment.add_event(now, happening));
        self.save_soon(now);
    }

    fn save_soon(&mut self, now: Millis) {
        self.saved = (self.version, now);
        self.saver.save_soon();
    }

    /// Call this after any change to the match or to its nudge.
    pub fn follow(&mut self, state: &MatchState, is_nudged: bool) {
        let (record, now) = (state.record(), self.saver.now());
        let has_acted = self.version < record.version();
        while self.version < record.version() {
            let at = record.finished().map_or(now, |end| self.saver.without_steps(end.ended_at).min(now));
            let gap_ms = at.saturating_sub(self.acted_at);
            self.saver.change(|segment| segment.add_action(gap_ms));
            (self.version, self.acted_at) = (self.version + 1, self.acted_at + gap_ms);
        }
        if record.live().is_none() {
            return;
        }
        if self.version >= self.saved.0 + SAVE_AFTER_ACTIONS && now >= self.saved.1 + SAVE_AFTER_MS {
            self.save_soon(now);
        }
        let nudged = is_nudged.then(|| state.position().turn());
        match (std::mem::replace(&mut self.nudged, nudged), nudged) {
            (None, Some(seat)) => self.note(Happening::Nudged(seat)),
            (Some(seat), None) if !has_acted => self.note(Happening::Answered(seat)),
            _ => {}
        }
        let held = state.held_seats(self.saver.store_time());
        for seat in Seat::BOTH {
            match (std::mem::replace(&mut self.held[seat], held[seat]), held[seat]) {
                (false, true) => self.on_hold(record, seat),
                (true, false) if state.away_seats()[seat] => self.note(Happening::Released(seat)),
                _ => {}
            }
        }
    }

    fn on_hold(&mut self, record: &MatchRecord, seat: Seat) {
        self.note(Happening::Held(seat));
        if let Some(event) = Incident::Hold.admit() {
            let (player, seat) = (record.setup.entrants[seat].id, seat.index());
            tracing::info!(event, "match" = %record.id, %player, seat, cause = "outage", "held a seat's countdown");
        }
    }

    /// `nodes` is where the seats are now.
    pub fn on_presence(&mut self, read: &PresenceRead, nodes: &BySeat<Vec<NodeId>>) {
        let dead_owner = self.died.take();
        for seat in Seat::BOTH {
            let (before, dead, present_on) = (&read.before[seat], &read.dead[seat], nodes[seat].first());
            let died = dead.iter().copied().find(|node| before.contains(node) || Some(*node) == dead_owner);
            let mut is_away = std::mem::replace(&mut self.away[seat], present_on.is_none());
            if nodes[seat].iter().any(|node| !before.contains(node)) {
                self.arrived_at[seat] = self.saver.store_time();
            }
            // A player can be back on another node before theirs is known to be dead.
            let has_fled = |node| self.saver.last_renewal(node).is_none_or(|at| at <= self.arrived_at[seat]);
            if !is_away && (present_on.is_none() || died.is_some_and(has_fled)) {
                let (node, cause) = (died.or(before.first().copied()), died.map(|_| CloseCause::NodeDied));
                self.saver.explain(seat, Suspects { died, dead: dead.clone(), before: before.clone() });
                self.note(Happening::Left { seat, node, cause });
                is_away = true;
            }
            if let Some(&node) = present_on.filter(|_| is_away) {
                self.note(Happening::Returned { seat, node });
            }
        }
    }

    /// For an ending that this owner has stored.
    pub fn on_ending(&mut self, record: &MatchRecord, cause: Option<EndingCause>) {
        let Some(Finished { outcome, ended_at }) = record.finished() else { return };
        if let Some(cause) = cause {
            self.saver.change(|segment| segment.add_event(ended_at, Happening::Ending(cause)));
        }
        let loser = outcome.winner.other();
        let cause = match (cause, outcome.reason) {
            (Some(cause), _) => cause.into(),
            (None, Reason::Abandonment) => self.saver.close_cause(loser).map_or("unknown", Into::into),
            (None, Reason::Idle) => "idle",
            _ if outcome.uncounted == Some(Uncounted::Stalling) => "walked_away",
            _ => return,
        };
        if let Some(event) = Incident::Forfeit.admit() {
            let players = record.setup.players();
            tracing::info!(
                event,
                "match" = %record.id,
                player = %players[loser],
                opponent = %players[outcome.winner],
                seat = loser.index(),
                reason = outcome.reason.as_str(),
                cause,
                counted = record.counts(),
                "a seat forfeited"
            );
        }
    }

    pub fn close(&self, end: SegmentEnd) {
        self.saver.close(end);
    }
}
