//! A match's decisions, as plain functions of values. Nothing here waits, stores or sends.

use std::time::Duration;

use barricade_engine::{Action, BySeat, Illegal, Position, Seat};

use super::{labels::Labels, leaver::Leaver};
use crate::{
    cluster::{Answer, Command, Snapshot},
    metrics::Limit,
    model::{
        Away, Finished, Live, MatchRecord, Millis, Name, NodeId, Outcome, PlayerId, Reason, Silence, Status,
    },
    protocol::{Code, MatchView, Refusal},
    settings::Settings,
};

/// Only the last minute of the idle countdown is shown.
const IDLE_SHOWN_MS: u64 = 60_000;
/// A handover that took longer left the match without an owner, which is a fault.
pub(super) const PROMPT_HANDOVER_MS: u64 = 3_000;
/// The least time between actions of an overlong match.
const SLOW_ACTION_MS: u64 = 1_000;
/// More than nodes' clocks differ by, and less than the shortest hold.
const CLOCK_SLACK_MS: u64 = 500;

#[derive(Clone, Copy, Debug)]
pub struct Rules {
    pub abandon_ms: u64,
    pub together_ms: u64,
    pub idle_ms: Option<u64>,
    pub quick_actions: u64,
}

impl From<&Settings> for Rules {
    fn from(settings: &Settings) -> Self {
        Self {
            abandon_ms: settings.matches.abandon_secs * 1000,
            together_ms: settings.matches.together_secs * 1000,
            idle_ms: Some(settings.matches.idle_forfeit_secs * 1000).filter(|&ms| ms > 0),
            quick_actions: settings.limits.match_actions,
        }
    }
}

/// One change to a match, which is stored before it is applied.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    pub action: Option<Action>,
    pub status: Status,
    turn_since: Millis,
}

#[derive(Clone, Debug)]
pub struct MatchState {
    record: MatchRecord,
    position: Position,
    names: BySeat<Option<Name>>,
    labels: Labels,
    rules: Rules,
    /// When the seat to move got the turn, or a new countdown.
    turn_since: Millis,
    /// Read only while both seats are away.
    silences: BySeat<Option<Silence>>,
}

impl MatchState {
    pub fn new(
        record: MatchRecord,
        names: BySeat<Option<Name>>,
        rules: Rules,
        now: Millis,
    ) -> Result<Self, Illegal> {
        Ok(Self {
            position: record.position()?,
            record,
            names,
            labels: Labels::default(),
            rules,
            turn_since: now,
            silences: BySeat::default(),
        })
    }

    pub(crate) fn with_labels(self, labels: Labels) -> Self {
        Self { labels, ..self }
    }

    /// Returns whether a name has changed.
    pub(super) fn relabel(&mut self, names: BySeat<Option<Name>>, labels: Labels) -> bool {
        self.labels = labels;
        std::mem::replace(&mut self.names, names) != self.names
    }

    /// Replaces the record with the store's.
    pub fn reload(&mut self, record: MatchRecord, now: Millis) -> Result<(), Illegal> {
        *self = Self::new(record, self.names.clone(), self.rules, now)?.with_labels(self.labels);
        Ok(())
    }

    pub(super) fn set_quick_actions(&mut self, actions: u64) {
        self.rules.quick_actions = actions;
    }

    pub(super) fn set_silences(&mut self, silences: BySeat<Option<Silence>>) {
        self.silences = silences;
    }

    pub fn record(&self) -> &MatchRecord {
        &self.record
    }

    pub fn position(&self) -> &Position {
        &self.position
    }

    pub fn snapshot(&self, now: Millis) -> Snapshot {
        let mut view = Box::new(MatchView::new(&self.record, &self.position, &self.names, now));
        self.labels.add_to(&mut view);
        Snapshot { epoch: self.record.live().map_or(u32::MAX, |live| live.epoch), view, waiting: None }
    }

    /// The step that a command calls for, or else its answer. It does not know how long the turn has lasted,
    /// so of `Nudge`, `Here` and `WalkAway` it checks only who sent them.
    pub fn decide(&self, player: Option<PlayerId>, command: Command, now: Millis) -> Result<Step, Answer> {
        let seat =
            player.and_then(|player| self.record.setup.seat_of(player)).ok_or_else(Refusal::not_seated);
        let step = match command {
            Command::Act { version, action } => seat.and_then(|seat| self.act(seat, version, action, now)),
            Command::Resign => seat.and_then(|seat| self.forfeit(seat, Reason::Resignation, now)),
            Command::Forfeit { loser } => self.forfeit(loser, Reason::Idle, now),
            Command::Hold { ms } => self.hold(ms, now),
            Command::Nudge | Command::Here | Command::WalkAway => {
                seat.and_then(|seat| self.on_long_turn(seat, command, now))
            }
            Command::Sync | Command::Watch => return Err(Answer::State(self.snapshot(now))),
            Command::Recheck | Command::Relabel | Command::SaveTimeline => return Err(Answer::Done),
        };
        step.map_err(|refusal| Answer::Refused {
            state: matches!(refusal.code, Code::StaleVersion | Code::MatchOver).then(|| self.snapshot(now)),
            version: Some(self.record.version()),
            refusal,
        })
    }

    fn still_live(&self) -> Result<Live, Refusal> {
        self.record.live().ok_or_else(|| Refusal::new(Code::MatchOver, "The match is over."))
    }

    fn act(&self, seat: Seat, version: u64, action: Action, now: Millis) -> Result<Step, Refusal> {
        let live = self.still_live()?;
        if version != self.record.version() {
            return Err(Refusal::new(Code::StaleVersion, "That was meant for another position."));
        }
        if seat != self.position.turn() {
            return Err(Refusal::new(Code::NotYourTurn, "It is your opponent's turn."));
        }
        let next =
            self.position.play(action).map_err(|rule| Refusal::new(Code::IllegalAction, rule.to_string()))?;
        if version >= self.rules.quick_actions && now < self.turn_since + SLOW_ACTION_MS {
            let message = "A match this long takes one action a second.";
            return Err(Refusal::limited(Limit::MatchLength, message, Duration::from_millis(SLOW_ACTION_MS)));
        }
        let step = match next.winner() {
            Some(winner) => self.forfeit(winner.other(), Reason::Goal, now)?,
            None => self.continue_with(live, now, now),
        };
        Ok(Step { action: Some(action), ..step })
    }

    fn on_long_turn(&self, seat: Seat, command: Command, now: Millis) -> Result<Step, Refusal> {
        self.still_live()?;
        let to_move = self.position.turn();
        match command {
            Command::Here if seat != to_move => {
                Err(Refusal::new(Code::NotYourTurn, "It is your opponent's turn."))
            }
            Command::Nudge | Command::WalkAway if seat == to_move => Err(Refusal::new(
                Code::NotYourTurn,
                "Only the waiting player can do that, and you are to move.",
            )),
            Command::WalkAway => self.end_with(Outcome::walked_away_from(to_move), now),
            _ => Ok(Step { action: None, status: self.record.status, turn_since: self.turn_since }),
        }
    }

    /// The forfeit of a seat to move that has not answered a nudge.
    pub(super) fn unanswered(&self, now: Millis) -> Option<Step> {
        self.forfeit(self.position.turn(), Reason::Abandonment, now).ok()
    }

    fn forfeit(&self, loser: Seat, reason: Reason, now: Millis) -> Result<Step, Refusal> {
        self.end_with(self.record.setup.outcome(loser.other(), reason), now)
    }

    fn end_with(&self, outcome: Outcome, now: Millis) -> Result<Step, Refusal> {
        self.still_live()?;
        // The store's clock may have stepped back, and a history is searched from a match's start.
        let ended_at = now.max(self.record.setup.started_at);
        let finished = Finished { outcome, ended_at };
        Ok(Step { action: None, status: Status::Finished(finished), turn_since: now })
    }

    /// Has the countdown of each seat that is away start afresh in `ms`. A held countdown is stored as a late
    /// deadline, so that the hold outlives the node that asked for it, and still ends.
    fn hold(&self, ms: u64, now: Millis) -> Result<Step, Refusal> {
        let (mut live, deadline) =
            (self.still_live()?, now.saturating_add(ms).saturating_add(self.rules.abandon_ms));
        for away in live.away.0.iter_mut().flatten() {
            if ms == 0 || away.deadline.abs_diff(deadline) > CLOCK_SLACK_MS {
                away.deadline = deadline;
            }
        }
        Ok(self.continue_with(live, self.turn_since.min(now), now))
    }

    /// When this countdown starts to run, if it is held.
    fn held_until(&self, away: Away, now: Millis) -> Option<Millis> {
        // After the clock has stepped back, any deadline looks late, but so does the time of leaving.
        let starts_at = away.deadline.saturating_sub(self.rules.abandon_ms);
        (starts_at > now + CLOCK_SLACK_MS && away.since <= now + CLOCK_SLACK_MS).then_some(starts_at)
    }

    pub(super) fn away_seats(&self) -> BySeat<bool> {
        BySeat::from_fn(|seat| self.record.live().is_some_and(|live| live.away[seat].is_some()))
    }

    pub(super) fn held_seats(&self, now: Millis) -> BySeat<bool> {
        BySeat::from_fn(|seat| {
            self.record.live().and_then(|live| self.held_until(live.away[seat]?, now)).is_some()
        })
    }

    fn continue_with(&self, live: Live, turn_since: Millis, now: Millis) -> Step {
        // Nobody is idle while the service keeps a seat away.
        let holds = live.away.0.into_iter().filter_map(|away| self.held_until(away?, now));
        let turn_since = holds.fold(turn_since, Millis::max);
        let idle_deadline =
            self.rules.idle_ms.map(|ms| turn_since + ms).filter(|&at| at <= now + IDLE_SHOWN_MS);
        Step { action: None, status: Status::Live(Live { idle_deadline, ..live }), turn_since }
    }

    fn with_new_countdowns(&self, mut live: Live, now: Millis) -> Live {
        let deadline = |away| self.held_until(away, now).unwrap_or(now) + self.rules.abandon_ms;
        live.away =
            live.away.map(|away| Some(Away { since: away?.since.min(now), deadline: deadline(away?) }));
        live
    }

    /// The step that moves every countdown by `ms`, but to no more than its full length, or its hold.
    pub(super) fn shift(&self, ms: i64, now: Millis) -> Option<Step> {
        let mut live = self.record.live()?;
        let moved = |at: Millis, latest: Millis| at.saturating_add_signed(ms).min(latest);
        live.away = live.away.map(|away| {
            let Away { since, deadline } = away?;
            let latest = deadline.max(now + self.rules.abandon_ms);
            Some(Away { since: moved(since, now), deadline: moved(deadline, latest) })
        });
        Some(self.continue_with(live, moved(self.turn_since, now), now))
    }

    /// Whether any countdown runs, shown or not.
    pub(super) fn is_counting_down(&self) -> bool {
        self.next_forfeit().is_some()
    }

    /// The step that brings the countdowns in line with who is present. After a fault of ours,
    /// they all start again. A seat that returns ends the other's hold, since the way is open.
    pub fn observe(&self, present: BySeat<bool>, after_fault: bool, now: Millis) -> Option<Step> {
        let mut live = self.record.live()?;
        let just_left = Away { since: now, deadline: now + self.rules.abandon_ms };
        let has_returned = Seat::BOTH.into_iter().any(|seat| present[seat] && live.away[seat].is_some());
        let still_away = |away: Away| match self.held_until(away, now) {
            Some(_) if has_returned => Away { deadline: just_left.deadline, ..away },
            _ => away,
        };
        live.away =
            BySeat::from_fn(|seat| (!present[seat]).then(|| live.away[seat].map_or(just_left, still_away)));
        Some(match after_fault {
            true => self.continue_with(self.with_new_countdowns(live, now), now, now),
            false => self.continue_with(live, self.turn_since.min(now), now),
        })
    }

    fn leaver(&self) -> Option<Leaver> {
        Leaver::among(self.record.live()?.away, self.silences, self.position.turn(), self.rules.together_ms)
    }

    /// Who forfeits if nothing changes, why, and when.
    fn next_forfeit(&self) -> Option<(Millis, Seat, Reason)> {
        let to_move = self.record.live().map(|_| self.position.turn())?;
        let abandonment = self.leaver().map(|leaver| (leaver.deadline, leaver.seat, Reason::Abandonment));
        let idleness = self.rules.idle_ms.map(|ms| (self.turn_since + ms, to_move, Reason::Idle));
        abandonment.into_iter().chain(idleness).min_by_key(|&(at, ..)| at)
    }

    /// When a countdown next ends, or starts to show.
    pub fn next_deadline(&self) -> Option<Millis> {
        let hidden =
            self.rules.idle_ms.filter(|_| self.record.live().is_some_and(|l| l.idle_deadline.is_none()));
        let shows_at = hidden.map(|ms| self.turn_since + ms.saturating_sub(IDLE_SHOWN_MS));
        self.next_forfeit().map(|(at, ..)| at).into_iter().chain(shows_at).min()
    }

    /// The forfeit, if a countdown has ended.
    pub fn overdue(&self, now: Millis) -> Option<Step> {
        self.overdue_among_nodes(now, true)
    }

    /// The same, in a cluster of which not every node may know that `both_left` is uncounted.
    pub(super) fn overdue_among_nodes(&self, now: Millis, all_know_both_left: bool) -> Option<Step> {
        let (_, loser, reason) = self.next_forfeit().filter(|&(at, ..)| at <= now)?;
        let left_together = self.leaver().is_some_and(|leaver| leaver.left_together);
        match reason {
            Reason::Abandonment if left_together && all_know_both_left => {
                self.end_with(Outcome::both_left(loser.other()), now).ok()
            }
            _ => self.forfeit(loser, reason, now).ok(),
        }
    }

    /// Gives the match to `successor`, with its countdowns as they are.
    pub fn hand_over(&self, successor: NodeId, now: Millis) -> Option<Step> {
        let live = self.record.live()?;
        let idle_deadline = self.rules.idle_ms.map(|ms| self.turn_since + ms);
        let epoch = live.epoch.checked_add(1)?;
        let live = Live { owner: successor, epoch, idle_deadline, handed_at: Some(now), ..live };
        Some(Step { action: None, status: Status::Live(live), turn_since: self.turn_since })
    }

    /// Makes `owner` the owner. Unless this completes a handover, the countdowns start again.
    pub fn adopt(&self, owner: NodeId, now: Millis) -> Option<Step> {
        let before = self.record.live()?;
        let live = Live { owner, epoch: before.epoch.checked_add(1)?, handed_at: None, ..before };
        Some(if before.handed_at.is_some_and(|at| now.abs_diff(at) < PROMPT_HANDOVER_MS) {
            let turn_since =
                before.idle_deadline.zip(self.rules.idle_ms).map(|(at, ms)| at.saturating_sub(ms));
            self.continue_with(live, turn_since.unwrap_or(now), now)
        } else {
            self.continue_with(self.with_new_countdowns(live, now), now, now)
        })
    }

    /// Whether the store has anything to learn from this step.
    pub fn is_changed_by(&self, step: &Step) -> bool {
        step.action.is_some() || step.status != self.record.status
    }

    pub fn apply(&mut self, step: &Step) {
        if let Some(action) = step.action {
            self.position = self.position.play_unchecked(action);
            self.record.actions.push(action);
        }
        self.record.status = step.status;
        self.turn_since = step.turn_since;
    }
}

#[cfg(test)]
mod tests;
