//! Keeps a running match's [`TurnTimer`] in step with the match, and in the store for its next owner.

use std::{cell::Cell, rc::Rc, time::Duration};

use barricade_engine::{BySeat, Seat};

use super::{
    context::MatchContext,
    state::{MatchState, PROMPT_HANDOVER_MS},
    turn_ages::SharedTurn,
    turn_timer::{PlayTime, TurnTimer},
};
use crate::{
    cluster::{Command, FAIR_PLAY},
    metrics::FairPlayEvent,
    model::{MatchId, MatchRecord, Millis, NodeId, Turn},
    protocol::{Refusal, ServerMessage, Waiting},
    store::Result,
};

/// An answer that was held up on its way arrives with the pong that shows the way to be open, and gets this long.
const LAST_WORD_MS: PlayTime = 300;

pub struct TurnWatch {
    context: Rc<MatchContext>,
    match_id: MatchId,
    version: u64,
    timer: TurnTimer,
    excused: BySeat<bool>,
    shared: Rc<SharedTurn>,
    /// The owner before this one, until what it stored has been read.
    inherits_from: Option<NodeId>,
    /// The match came here through a fault, which presence has yet to be read after.
    was_interrupted: bool,
    /// A nudge, its answer or an excuse has come since the last try to store the turn.
    has_changed: bool,
    /// That try failed.
    must_save: bool,
    may_be_stored: bool,
    /// The nudge at whose end the seats were in reach, and when they were.
    in_reach: Option<(PlayTime, PlayTime)>,
    /// Where the nudged seat was before presence was last read.
    nodes: Vec<NodeId>,
    /// The seat that clients know to be nudged, and from when they count, pauses included.
    announced: Option<(Seat, PlayTime)>,
}

impl TurnWatch {
    pub fn new(context: Rc<MatchContext>, record: &MatchRecord, inherits_from: Option<NodeId>) -> Self {
        let timer = TurnTimer::start(context.turn_ages.play_time());
        let shared = Rc::new(Cell::new((record.id, record.version(), timer)));
        context.turn_ages.add(&shared);
        Self {
            context,
            match_id: record.id,
            version: record.version(),
            timer,
            excused: BySeat::default(),
            shared,
            inherits_from,
            was_interrupted: false,
            has_changed: false,
            must_save: false,
            may_be_stored: false,
            in_reach: None,
            nodes: Vec::new(),
            announced: None,
        }
    }

    fn now(&self) -> PlayTime {
        self.context.turn_ages.play_time()
    }

    /// Goes on from what the earlier owner stored. It reads only once.
    pub async fn load(&mut self) -> Result<()> {
        let Some(earlier) = self.inherits_from else { return Ok(()) };
        let stored = self.context.store.turn(self.match_id).await?;
        let turn = stored.unwrap_or_default();
        let is_prompt = |at: Millis| self.context.clock.now().abs_diff(at) < PROMPT_HANDOVER_MS;
        self.was_interrupted = !turn.handed_at.is_some_and(is_prompt);
        let left = if self.was_interrupted {
            self.context.turn_ages.left_by(earlier, self.match_id).await
        } else {
            None
        };
        let ages = left.into_iter().chain([turn.age]).filter(|age| age.version == self.version);
        let age = ages.max_by_key(|age| age.lasted_ms).unwrap_or_default();
        let since_nudge_ms = turn.since_nudge_ms.filter(|_| turn.age.version == self.version);
        (self.timer, self.excused) = (TurnTimer::resume(age, since_nudge_ms, self.now()), turn.excused);
        self.timer.allow_for_drain(self.context.turn_rules, self.now());
        // This node may die too, before it has stored its own ages.
        self.has_changed = age != turn.age && age.lasted_ms > self.context.turn_ages.interval_ms();
        (self.inherits_from, self.may_be_stored) = (None, stored.is_some());
        Ok(())
    }

    pub fn view(&self) -> Waiting {
        self.timer.view(self.context.turn_rules, self.now())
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
        let (rules, now) = (self.context.turn_rules, self.now());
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
        self.timer.answer(self.now());
    }

    fn reached_at(&self) -> Option<PlayTime> {
        self.in_reach.filter(|&(nudged_at, _)| Some(nudged_at) == self.timer.nudged_at()).map(|(_, at)| at)
    }

    fn deadline(&self) -> Option<PlayTime> {
        let deadline = self.timer.deadline(self.context.turn_rules)?;
        Some(self.reached_at().map_or(deadline, |at| deadline.max(at + LAST_WORD_MS)))
    }

    pub fn was_in_reach(&self) -> bool {
        self.reached_at().is_some()
    }

    pub fn on_in_reach(&mut self) {
        self.in_reach = self.timer.nudged_at().map(|nudged_at| (nudged_at, self.now()));
    }

    /// Call this with the nodes of the seat to move before reading presence, and [`Self::allow_for_drain`] after.
    pub fn note_nodes(&mut self, nodes: &[NodeId]) {
        if self.is_nudged() {
            self.nodes.extend(nodes);
        }
    }

    pub async fn allow_for_drain(&mut self, nodes: &[NodeId]) -> Result<()> {
        self.nodes.retain(|node| !nodes.contains(node));
        if !self.nodes.is_empty() {
            // A node closes its sockets sooner than the others would read that it drains.
            self.context.membership.refresh().await?;
            let hosts = self.context.membership.hosts();
            if std::mem::take(&mut self.nodes).iter().any(|node| !hosts.contains(node)) {
                self.timer.allow_for_drain(self.context.turn_rules, self.now());
            }
        }
        Ok(())
    }

    /// By how long a nudge is overdue. It is withdrawn instead if an older node has joined meanwhile.
    pub fn check_nudge(&mut self) -> Option<u64> {
        let deadline = self.deadline()?;
        let overdue_ms = u64::try_from(self.now() - deadline).ok()?;
        if !self.all_nodes_know() {
            self.end_nudge();
        }
        self.is_nudged().then_some(overdue_ms)
    }

    /// Call this after any change to the match. `now` is on the store's clock.
    pub fn follow(&mut self, state: &MatchState, now: Millis) {
        let (version, time) = (state.record().version(), self.now());
        if std::mem::replace(&mut self.version, version) != version {
            self.timer = TurnTimer::start(time);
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
        self.timer.allow_for_fault(self.context.turn_rules, self.now());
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

    /// How long until a nudge runs out.
    pub fn until_deadline(&self) -> Option<Duration> {
        let deadline = self.deadline()?;
        Some(Duration::from_millis(deadline.saturating_sub(self.now()).max(0) as u64))
    }

    /// Call this after any change. A nudge, its answer and an excuse are stored at once, and stand even if that
    /// fails, or the store's trouble could cost a player their answer. At worst the next owner asks again.
    pub async fn save_changes(&mut self) {
        self.shared.set((self.match_id, self.version, self.timer));
        if std::mem::take(&mut self.has_changed) {
            Box::pin(self.save(None)).await.ok();
        }
    }

    /// Stores what an earlier try failed to.
    pub async fn flush(&mut self) -> Result<()> {
        if self.must_save { self.save(None).await } else { Ok(()) }
    }

    /// `handed_at` lets the next owner go on with a nudge's countdown as it is.
    pub async fn save(&mut self, handed_at: Option<Millis>) -> Result<()> {
        (self.may_be_stored, self.must_save) = (true, true);
        let (age, since_nudge_ms) =
            (self.timer.age(self.version, self.now()), self.timer.since_nudge(self.now()));
        let turn = Turn { age, since_nudge_ms, excused: self.excused, handed_at };
        self.context.store.put_turn(self.match_id, &turn).await?;
        self.must_save = false;
        Ok(())
    }

    /// For when the match is settled. An excuse is left to expire, since a failover can bring a second
    /// settlement, and so is the record if this fails.
    pub async fn delete(&self) {
        if self.may_be_stored && self.excused == BySeat::default() {
            self.context.store.delete_turn(self.match_id).await.ok();
        }
    }
}
