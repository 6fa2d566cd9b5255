//! Keeps a running match's [`TurnTimer`] in step with the match, and in the store for its next owner.
//!
//! An action never waits for this: a turn is stored only once it has lasted a while, and then at intervals,
//! so a crash loses at most one interval, in favour of the seat to move.

use std::{rc::Rc, time::Duration};

use barricade_engine::{BySeat, Seat};

use super::{
    context::MatchContext,
    state::{MatchState, PROMPT_HANDOVER_MS},
    turn_timer::{PlayTime, TurnTimer},
};
use crate::{
    cluster::{Command, FAIR_PLAY},
    metrics::FairPlayEvent,
    model::{MatchId, MatchRecord, Millis, Outcome, Reason, Turn, Uncounted},
    protocol::{Refusal, ServerMessage, Waiting},
    store::{Priority, Result},
};

const LONGEST_SAVE_INTERVAL_MS: u64 = 30_000;
/// Short times are stored this often before they run out.
const SAVES_PER_TIME: u64 = 4;

pub struct TurnWatch {
    context: Rc<MatchContext>,
    match_id: MatchId,
    version: u64,
    timer: TurnTimer,
    excused: BySeat<bool>,
    /// An earlier owner may have stored the turn.
    must_load: bool,
    /// The match came here through a fault, which presence has yet to be read after.
    was_interrupted: bool,
    /// A nudge, its answer or an excuse has come since the last try to store the turn.
    has_changed: bool,
    /// That try failed.
    must_save: bool,
    may_be_stored: bool,
    saved_at: PlayTime,
    /// The seat that clients know to be nudged, and from when they count, pauses included.
    announced: Option<(Seat, PlayTime)>,
}

impl TurnWatch {
    pub fn new(context: Rc<MatchContext>, record: &MatchRecord) -> Self {
        let now = context.play_time();
        Self {
            context,
            match_id: record.id,
            version: record.version(),
            timer: TurnTimer::start(now),
            excused: BySeat::default(),
            must_load: record.live().is_some_and(|live| live.epoch > 1),
            was_interrupted: false,
            has_changed: false,
            must_save: false,
            may_be_stored: false,
            saved_at: now,
            announced: None,
        }
    }

    /// Goes on from what an earlier owner stored. It reads only once.
    pub async fn load(&mut self) -> Result<()> {
        if self.must_load {
            let stored = self.context.store.turn(self.match_id).await?;
            let is_prompt = |at: Millis| self.context.clock.now().abs_diff(at) < PROMPT_HANDOVER_MS;
            self.was_interrupted = !stored.and_then(|turn| turn.handed_at).is_some_and(is_prompt);
            self.saved_at = self.context.play_time();
            self.timer = match stored.filter(|turn| turn.version == self.version) {
                Some(turn) => TurnTimer::resume(&turn, self.saved_at),
                None => TurnTimer::start(self.saved_at),
            };
            self.excused = stored.unwrap_or_default().excused;
            (self.must_load, self.may_be_stored) = (false, stored.is_some());
        }
        Ok(())
    }

    pub fn view(&self) -> Waiting {
        self.timer.view(self.context.turn_rules, self.context.play_time())
    }

    pub fn is_nudged(&self) -> bool {
        self.timer.nudged_at().is_some()
    }

    /// An older node would neither pass a nudge on, nor know that walking away is uncounted.
    fn all_nodes_know(&self) -> bool {
        self.context.membership.shared_abilities().contains(FAIR_PLAY)
    }

    /// Refuses a command whose time has not come, and applies a nudge or its answer.
    pub fn on_command(&mut self, command: Command) -> Result<(), Refusal> {
        if !matches!(command, Command::Nudge | Command::Here | Command::WalkAway) {
            return Ok(());
        }
        let (rules, now) = (self.context.turn_rules, self.context.play_time());
        match command {
            Command::Here => self.end_nudge(),
            _ if !self.all_nodes_know() => return Err(Refusal::unavailable()),
            Command::Nudge => {
                self.timer.nudge(rules, now)?;
                self.has_changed = true;
                FairPlayEvent::Nudge.count();
            }
            _ => {
                self.timer.check_walk_away(rules, now)?;
                // A fault that is under way has yet to be allowed for.
                if !self.context.may_forfeit(u64::MAX) {
                    return Err(Refusal::unavailable());
                }
            }
        }
        Ok(())
    }

    fn end_nudge(&mut self) {
        self.has_changed |= self.is_nudged();
        self.timer.answer(self.context.play_time());
    }

    /// By how long a nudge is overdue. It is withdrawn instead if an older node has joined meanwhile.
    pub fn check_nudge(&mut self) -> Option<u64> {
        let deadline = self.timer.deadline(self.context.turn_rules)?;
        let overdue_ms = u64::try_from(self.context.play_time() - deadline).ok()?;
        if !self.all_nodes_know() {
            self.end_nudge();
        }
        self.is_nudged().then_some(overdue_ms)
    }

    /// Call this after any change to the match. `now` is on the store's clock.
    pub fn follow(&mut self, state: &MatchState, now: Millis) {
        let (version, time) = (state.record().version(), self.context.play_time());
        if std::mem::replace(&mut self.version, version) != version {
            (self.timer, self.saved_at) = (TurnTimer::start(time), time);
        }
        // A finished match has no seat away, and its settlement has yet to read who was excused.
        if state.record().live().is_none() {
            return self.timer.set_stopped(true, self.context.turn_rules, time);
        }
        let (away, held) = (state.away_seats(), state.held_seats(now));
        self.set_excused(BySeat::from_fn(|seat| away[seat] && (held[seat] || self.excused[seat])));
        let is_cut_off = held[state.position().turn()] || away.0 == [true; 2];
        self.timer.set_stopped(is_cut_off, self.context.turn_rules, time);
    }

    /// Call this once the match's countdowns agree with who is present.
    pub fn on_presence(&mut self, state: &MatchState, is_after_fault: bool) {
        if (std::mem::take(&mut self.was_interrupted) || is_after_fault) && state.record().live().is_some() {
            self.allow_for_fault();
            self.set_excused(state.away_seats());
            // The fault may have lost them.
            self.has_changed |= self.excused != BySeat::default();
        }
    }

    pub fn allow_for_fault(&mut self) {
        self.timer.allow_for_fault(self.context.turn_rules, self.context.play_time());
    }

    fn set_excused(&mut self, excused: BySeat<bool>) {
        self.has_changed |= std::mem::replace(&mut self.excused, excused) != excused;
    }

    /// The message that tells of a nudge, its new countdown or its answer, if clients have yet to get it.
    pub fn take_announcement(&mut self, to_move: Seat) -> Option<ServerMessage> {
        let paused_ms = self.context.health.paused().as_millis() as PlayTime;
        let current = self.timer.nudged_at().map(|at| (to_move, at + paused_ms));
        let before = std::mem::replace(&mut self.announced, current);
        let (seat, _) = current.or(before).filter(|_| current != before)?;
        Some(ServerMessage::Nudged {
            match_id: self.match_id,
            seat,
            forfeit_in_ms: self.view().forfeit_in_ms,
        })
    }

    fn next_save(&self) -> Option<PlayTime> {
        let rules = self.context.turn_rules;
        let times = rules.nudge_after_ms.into_iter().chain(rules.walk_away_after_ms);
        let interval = times.map(|ms| ms / SAVES_PER_TIME).fold(LONGEST_SAVE_INTERVAL_MS, u64::min);
        let regular = self.saved_at.saturating_add_unsigned(interval);
        let opening = self.timer.next_opening(rules, self.saved_at);
        opening.map(|at| at.min(regular)).or(self.must_save.then_some(regular))
    }

    /// How long until a nudge runs out.
    pub fn until_deadline(&self) -> Option<Duration> {
        self.timer.deadline(self.context.turn_rules).map(|at| self.until(at))
    }

    /// How long until the turn is next to be stored.
    pub fn until_save(&self) -> Option<Duration> {
        self.next_save().map(|at| self.until(at))
    }

    fn until(&self, at: PlayTime) -> Duration {
        Duration::from_millis(at.saturating_sub(self.context.play_time()).max(0) as u64)
    }

    /// The regular save. It is left out while the store has better things to do.
    pub async fn save_if_due(&mut self) {
        if self.until_save() == Some(Duration::ZERO) {
            self.saved_at = self.context.play_time();
            if self.context.health.is_steady() && !self.context.store.has_backlog(Priority::Action) {
                self.save(None).await.ok();
            }
        }
    }

    /// Whether there is something to store at once.
    pub fn take_change(&mut self) -> bool {
        std::mem::take(&mut self.has_changed)
    }

    /// Stores what an earlier try failed to.
    pub async fn flush(&mut self) -> Result<()> {
        if self.must_save { self.save(None).await } else { Ok(()) }
    }

    /// `handed_at` lets the next owner go on with a nudge's countdown as it is.
    pub async fn save(&mut self, handed_at: Option<Millis>) -> Result<()> {
        (self.saved_at, self.may_be_stored, self.must_save) = (self.context.play_time(), true, true);
        let lengths = self.timer.to_turn(self.saved_at);
        let turn = Turn { version: self.version, excused: self.excused, handed_at, ..lengths };
        self.context.store.put_turn(self.match_id, &turn).await?;
        self.must_save = false;
        Ok(())
    }

    pub fn count_ending(&self, outcome: &Outcome) {
        if outcome.uncounted == Some(Uncounted::Stalling) {
            FairPlayEvent::WalkAway.count();
        } else if outcome.reason == Reason::Abandonment && self.view().forfeit_in_ms == Some(0) {
            FairPlayEvent::NudgeUnanswered.count();
        }
    }

    /// For when the match is settled. An excuse is left to expire, since a failover can bring a second
    /// settlement, and so is the record if this fails.
    pub async fn delete(&self) {
        if self.may_be_stored && self.excused == BySeat::default() {
            self.context.store.delete_turn(self.match_id).await.ok();
        }
    }
}
