//! Runs one match: decide, store, and only then announce.

use std::{rc::Rc, time::Duration};

use tokio::time::Instant;

use super::{
    allowance::Allowance,
    audience::{Audience, ReplyTo},
    context::MatchContext,
    input::{Exit, Input},
    labels::Labels,
    metrics::{MatchMetrics, count_ending},
    state::{MatchState, Step},
    turn_watch::TurnWatch,
};
use crate::{
    cluster::{Answer, BOTH_LEFT, Command, Disturbance, Event, NodeMessage, Request, Snapshot},
    failpoint,
    lifecycle::{self, Verdict},
    metrics::METRICS,
    model::{MatchRecord, Millis, NodeId, Status},
    protocol::Refusal,
    retry::Backoff,
    store::{Priority, StoreError, job_has_written},
};

/// Why the handling of an input stopped early.
enum Halt {
    Store(StoreError),
    Exit(Exit),
}

impl From<StoreError> for Halt {
    fn from(error: StoreError) -> Self {
        Self::Store(error)
    }
}

pub struct MatchRunner {
    context: Rc<MatchContext>,
    state: MatchState,
    audience: Audience,
    turn: TurnWatch,
    allowance: Allowance,
    /// Of the store, when the match started here. It is not written into another.
    replacements: u64,
    /// A fault that touched this match has yet to restart its countdowns.
    must_restart: bool,
    /// The store may not hold what we think: a write failed, or something was lost.
    must_reconcile: bool,
    /// An ending whose write failed. Another node may have read and counted it before the store lost it,
    /// so the match ends no other way.
    unconfirmed_ending: Option<Box<Step>>,
    /// A shift of the countdowns whose write failed, and what it allowed for.
    unconfirmed_shift: Option<Box<(Status, Allowance)>>,
    must_read_presence: bool,
    must_send_state: bool,
    /// The last command, and when it was answered. Copies that were sent while it waited need no answer.
    last_command: Option<(ReplyTo, Instant)>,
    retry_at: Option<Instant>,
    /// `Some` during a run of retries.
    backoff: Option<Box<Backoff>>,
    metrics: MatchMetrics,
}

impl MatchRunner {
    /// `state` is what the store holds, and names this node as the owner.
    pub fn new(context: Rc<MatchContext>, state: MatchState, earlier_owner: Option<NodeId>) -> Self {
        let mut runner = Self {
            audience: Audience::new(context.clone(), state.record()),
            turn: TurnWatch::new(context.clone(), state.record(), earlier_owner),
            allowance: Allowance::current(&context),
            replacements: context.store.loss_guard().replacements(),
            must_restart: false,
            context,
            state,
            must_reconcile: false,
            unconfirmed_ending: None,
            unconfirmed_shift: None,
            must_read_presence: true,
            must_send_state: true,
            last_command: None,
            retry_at: None,
            backoff: None,
            metrics: MatchMetrics::default(),
        };
        runner.metrics.update(runner.state.record());
        runner
    }

    fn now(&self) -> Millis {
        self.allowance.now(&self.context)
    }

    pub fn record(&self) -> &MatchRecord {
        self.state.record()
    }

    pub fn audience(&self) -> &Audience {
        &self.audience
    }

    /// Whether a fault came too late for the runner to compare its record with the store.
    pub fn has_missed_fault(&self) -> bool {
        self.allowance.faults != self.context.health.faults()
    }

    fn is_from_another_store(&self) -> bool {
        self.replacements != self.context.store.loss_guard().replacements()
    }

    pub fn next_wake(&self) -> Option<Instant> {
        let until = |at: Millis| Duration::from_millis(at.saturating_sub(self.now()));
        let wait =
            || self.state.next_deadline().map(until).into_iter().chain(self.turn.until_deadline()).min();
        self.retry_at.or_else(|| Some(Instant::now() + wait()?))
    }

    fn snapshot(&self) -> Snapshot {
        let mut snapshot = self.state.snapshot(self.now());
        self.add_waiting(&mut snapshot);
        snapshot
    }

    fn add_waiting(&self, snapshot: &mut Snapshot) {
        snapshot.waiting = self.record().live().map(|_| Box::new(self.turn.view()));
    }

    pub async fn handle(&mut self, input: Input) -> Option<Exit> {
        if self.is_from_another_store() {
            return Some(Exit::OwnershipLost);
        }
        if let Input::Command { from, request, arrived } = input
            && self
                .last_command
                .is_some_and(|(last, answered)| last == (from, request.id) && arrived < answered)
        {
            return None;
        }
        self.retry_at = None;
        // A result that waits to be settled must not take its retries to the line of live actions.
        let priority = if self.record().live().is_some() { Priority::Action } else { Priority::Settlement };
        let mut outcome = priority.run(self.handle_input(input)).await;
        if outcome.is_ok() && self.record().finished().is_some() {
            let settling = async {
                let outcome = self.settle_and_exit().await;
                self.note_outcome(outcome)
            };
            outcome = Box::pin(Priority::Settlement.run(settling)).await;
        }
        match outcome {
            Ok(()) => {}
            Err(Halt::Exit(exit)) => return Some(exit),
            Err(Halt::Store(error)) => {
                tracing::debug!(r#match = %self.record().id, %error, "a store call failed");
                // A command that was refused unsent leaves nothing to do.
                if !matches!(input, Input::Command { .. })
                    || self.is_behind()
                    || self.record().finished().is_some()
                {
                    self.retry_later();
                }
            }
        }
        self.backoff.take_if(|_| self.retry_at.is_none());
        self.metrics.update(self.state.record());
        None
    }

    async fn handle_input(&mut self, input: Input) -> Result<(), Halt> {
        let outcome = match input {
            Input::Command { from, request, .. } => self.handle_command(from, request).await,
            // Boxed, so that this rare path does not enlarge every action's future.
            _ => Box::pin(self.handle_event(input)).await,
        };
        self.note_outcome(outcome)
    }

    /// A job that failed after a write leaves its outcome unknown.
    fn note_outcome(&mut self, outcome: Result<(), Halt>) -> Result<(), Halt> {
        self.must_reconcile |= outcome.is_err() && job_has_written();
        outcome
    }

    async fn handle_command(&mut self, from: NodeId, request: Request) -> Result<(), Halt> {
        let (answer, outcome) = match self.execute(from, request).await {
            Ok(answer) => (answer, Ok(())),
            Err(halt @ Halt::Store(_)) => (Some(Refusal::unavailable().into()), Err(halt)),
            Err(halt @ Halt::Exit(_)) => (Some(Answer::NotHere), Err(halt)),
        };
        if let Some(answer) = answer {
            self.context.messenger.send(from, NodeMessage::Answer { id: request.id, answer });
        }
        self.last_command = Some(((from, request.id), Instant::now()));
        outcome
    }

    /// Returns the answer, unless the announcement of an action carried it.
    async fn execute(&mut self, from: NodeId, request: Request) -> Result<Option<Answer>, Halt> {
        let Request { id, player, command, .. } = request;
        match command {
            Command::Act { .. } => failpoint::reach("match.act"),
            Command::Watch => self.audience.set_watching(from, true),
            Command::Relabel => {
                self.state.set_labels(Box::pin(Labels::read(&self.context.store, self.record())).await?)
            }
            _ => {}
        }
        if let Some(actions) = self.context.quick_actions.get() {
            self.state.set_quick_actions(actions);
        }
        self.must_read_presence |= matches!(command, Command::Recheck | Command::Hold { .. })
            || self.audience.is_on_new_node(player, from);
        loop {
            if self.is_behind() {
                Box::pin(self.catch_up()).await?;
            }
            let step = match self.state.decide(player, command, self.now()) {
                Ok(step) => step,
                Err(mut answer) => {
                    if let Answer::State(state) | Answer::Refused { state: Some(state), .. } = &mut answer {
                        self.add_waiting(state);
                    }
                    return Ok(Some(answer));
                }
            };
            if let Err(refusal) = self.turn.on_command(command) {
                return Ok(Some(Answer::Refused {
                    refusal,
                    version: Some(self.record().version()),
                    state: None,
                }));
            }
            if self.commit(step, Some((from, id))).await? {
                return Ok(step.action.is_none().then_some(Answer::Done));
            }
        }
    }

    /// Stores the step, then applies and announces it. False if the store held something else.
    async fn commit(&mut self, step: Step, reply_to: Option<ReplyTo>) -> Result<bool, Halt> {
        if self.state.is_changed_by(&step) {
            let outcome =
                self.context.store.advance(self.record(), step.action.as_slice(), &step.status).await;
            if !matches!(outcome, Ok(true)) {
                if matches!(step.status, Status::Finished(_)) && job_has_written() {
                    self.unconfirmed_ending = Some(Box::new(step));
                }
                self.must_reconcile |= outcome.is_ok();
                return Ok(outcome?);
            }
        }
        self.unconfirmed_ending = None;
        let (before, seat) = (self.record().live(), self.state.position().turn());
        self.state.apply(&step);
        self.turn.follow(&self.state, self.now());
        if step.action.is_some() {
            failpoint::reach("match.appended");
            METRICS.actions.inc();
            self.audience.announce_action(&self.state, seat, reply_to);
        }
        if let Some(mut before) = before {
            // `acted` itself tells clients that the idle countdown is over.
            before.idle_deadline.take_if(|_| step.action.is_some());
            self.audience.announce_countdowns(&before, &self.state, self.now(), || self.snapshot());
            count_ending(self.record(), self.turn.view());
        }
        self.publish_turn().await;
        Ok(true)
    }

    async fn publish_turn(&mut self) {
        self.turn.save_changes().await;
        if let Some(message) = self.turn.take_announcement(self.state.position().turn()) {
            self.audience.announce(&Event::Countdown(Box::new(message)), None);
        }
    }

    async fn handle_event(&mut self, input: Input) -> Result<(), Halt> {
        match input {
            Input::Unwatch { from } => self.audience.set_watching(from, false),
            Input::Disturbed(disturbance) => self.note(disturbance),
            _ => {}
        }
        loop {
            self.catch_up().await?;
            if let Input::HandOver = input {
                return self.hand_over().await;
            }
            let overdue_ms = self.state.next_deadline().and_then(|at| self.now().checked_sub(at));
            let is_over = match (overdue_ms, self.turn.check_nudge()) {
                (Some(overdue_ms), _) => self.forfeit(overdue_ms, Self::overdue_leaver).await?,
                (None, Some(overdue_ms)) => self.end_nudge(overdue_ms).await?,
                (None, None) => true,
            };
            if is_over {
                self.publish_turn().await;
                return Ok(());
            }
        }
    }

    /// Stores the ending that `decide` finds, once no fault can be its cause. False if the match must be
    /// looked at again now.
    async fn forfeit(
        &mut self,
        overdue_ms: u64,
        decide: fn(&Self, Millis) -> Option<Step>,
    ) -> Result<bool, Halt> {
        let (now, allowance) = (self.now(), self.allowance);
        if self.context.may_forfeit(overdue_ms) {
            // Read presence again before a forfeit: the bus may have dropped the return.
            self.must_read_presence = true;
            self.catch_up().await?;
            // Settlement reads who is excused.
            self.turn.flush().await?;
        }
        if !self.context.may_forfeit(overdue_ms) {
            self.retry_later();
            return Ok(true);
        }
        if allowance == Allowance::current(&self.context) {
            let Some(step) = decide(self, now) else { return Ok(true) };
            self.commit(step, None).await?;
        }
        Ok(false)
    }

    fn overdue_leaver(&self, now: Millis) -> Option<Step> {
        self.state.overdue_among_nodes(now, self.context.membership.shared_abilities().contains(BOTH_LEFT))
    }

    /// As [`Self::forfeit`], for a nudge that has run out.
    async fn end_nudge(&mut self, overdue_ms: u64) -> Result<bool, Halt> {
        if !self.turn.was_in_reach() && self.context.may_forfeit(overdue_ms) {
            match self.audience.is_in_reach(self.state.position().turn()).await {
                true => self.turn.on_in_reach(),
                false => self.turn.allow_for_fault(),
            }
            return Ok(true);
        }
        let unanswered = |runner: &Self, now| {
            let has_run_out =
                runner.turn.was_in_reach() && runner.turn.until_deadline() == Some(Duration::ZERO);
            runner.state.unanswered(now).filter(|_| has_run_out)
        };
        self.forfeit(overdue_ms, unanswered).await
    }

    fn note(&mut self, disturbance: Disturbance) {
        match disturbance {
            Disturbance::Anything => (self.must_reconcile, self.must_read_presence) = (true, true),
            Disturbance::Gone(node) | Disturbance::Back(node) => {
                self.must_read_presence |= self.audience.involves(node);
            }
            // Commands are sent until they are answered, so a gap has lost the match nothing but time.
            Disturbance::Gap(node) => {
                self.must_restart |=
                    self.audience.involves(node) && (self.state.is_counting_down() || self.turn.is_nudged());
            }
            Disturbance::Shift => {}
        }
    }

    fn is_behind(&self) -> bool {
        self.must_read_presence
            || self.must_send_state
            || self.must_restart
            || self.may_be_stale()
            || self.allowance != Allowance::current(&self.context)
    }

    /// A node that was paused, or cut off, must not answer from memory.
    fn may_be_stale(&self) -> bool {
        self.must_reconcile || !self.context.health.holds_lease()
    }

    /// Updates the record and presence from the store, and the countdowns from the node's health.
    async fn catch_up(&mut self) -> Result<(), Halt> {
        Box::pin(self.turn.load()).await?;
        loop {
            let current = Allowance::current(&self.context);
            if std::mem::replace(&mut self.allowance.faults, current.faults) != current.faults {
                (self.must_reconcile, self.must_restart) = (true, true);
            }
            if self.may_be_stale() {
                self.reconcile().await?;
            }
            if let Some(&step) = self.unconfirmed_ending.as_deref()
                && !self.commit(step, None).await?
            {
                continue;
            }
            if !(self.shift_countdowns(current).await? && self.observe_presence().await?) {
                continue;
            }
            self.publish_turn().await;
            if std::mem::take(&mut self.must_send_state) {
                self.audience.announce(&Event::State(self.snapshot()), None);
            }
            return Ok(());
        }
    }

    /// False if the store held something else.
    async fn shift_countdowns(&mut self, to: Allowance) -> Result<bool, Halt> {
        let from = std::mem::replace(&mut self.allowance, to);
        let is_needed = from != to && !self.must_restart;
        let Some(step) = self.state.shift(to.shift_since(from), self.now()).filter(|_| is_needed) else {
            return Ok(true);
        };
        let outcome = self.commit(step, None).await;
        if !matches!(outcome, Ok(true)) {
            (self.allowance, self.unconfirmed_shift) = (from, Some(Box::new((step.status, to))));
        }
        outcome
    }

    /// False if the store held something else.
    async fn observe_presence(&mut self) -> Result<bool, Halt> {
        if self.must_read_presence || self.must_restart {
            let to_move = self.state.position().turn();
            self.turn.note_nodes(self.audience.nodes_of(to_move));
            self.must_restart |= self.audience.read_presence().await?;
            self.turn.allow_for_drain(self.audience.nodes_of(to_move)).await?;
            self.state.set_silences(self.audience.read_silences().await?);
            if let Some(step) = self.state.observe(self.audience.present(), self.must_restart, self.now())
                && !self.commit(step, None).await?
            {
                return Ok(false);
            }
            self.turn.on_presence(&self.state, self.must_restart);
            (self.must_read_presence, self.must_restart) = (false, false);
        }
        Ok(true)
    }

    async fn reconcile(&mut self) -> Result<(), Halt> {
        match lifecycle::reconcile(&self.context.store, self.context.membership.id(), self.record()).await? {
            Verdict::Agreed => {}
            Verdict::OwnershipLost => return Err(Halt::Exit(Exit::OwnershipLost)),
            Verdict::Ahead(stored) => {
                let away = |record: &MatchRecord| record.live().map(|live| live.away);
                match self.unconfirmed_shift.take().filter(|shift| shift.0 == stored.status) {
                    Some(shift) => self.allowance.take_shift_of(shift.1),
                    // A write that came late may have brought a countdown that has long run out.
                    None => self.must_restart |= away(&stored) != away(self.record()),
                }
                let version = self.record().version();
                self.state.reload(stored, self.now()).map_err(|_| Halt::Exit(Exit::OwnershipLost))?;
                self.turn.follow(&self.state, self.now());
                self.must_send_state = true;
                // Anything past one step was another owner's doing, and is counted there.
                if self.record().version() == version + 1 {
                    METRICS.actions.inc();
                }
                if self.unconfirmed_ending.take().is_some_and(|ours| ours.status == self.record().status) {
                    count_ending(self.record(), self.turn.view());
                }
            }
        }
        self.must_reconcile = false;
        Ok(())
    }

    async fn hand_over(&mut self) -> Result<(), Halt> {
        let MatchContext { store, membership, messenger, .. } = &*self.context;
        let (id, hosts) = (self.record().id, membership.hosts());
        let near_a_seat = self.audience.seat_nodes().find(|node| hosts.contains(node));
        let Some(successor) = near_a_seat.or_else(|| lifecycle::host_for(id, &hosts)) else { return Ok(()) };
        let Some(step) = self.state.hand_over(successor, self.now()) else { return Ok(()) };
        self.turn.save(Some(self.context.clock.now())).await?;
        let outcome = lifecycle::transfer(store, self.record(), successor, &step.status).await;
        // Tell the successor even if a write failed: it checks its duty, and removes ours.
        messenger.send(successor, NodeMessage::Adopt { matches: vec![id], from: membership.id() });
        if outcome? {
            return Err(Halt::Exit(Exit::HandedOver));
        }
        self.must_reconcile = true;
        Ok(())
    }

    async fn settle_and_exit(&mut self) -> Result<(), Halt> {
        let (context, record) = (&self.context, self.record());
        let Some(finished) = record.finished() else { return Ok(()) };
        failpoint::reach("settlement.stored");
        lifecycle::settle_as_owner(&context.store, record).await?;
        self.audience.announce(&Event::Ended { version: record.version(), result: finished.outcome }, None);
        context.store.close_duty(record.id, context.membership.id()).await?;
        self.turn.delete().await;
        Err(Halt::Exit(Exit::Settled))
    }

    fn retry_later(&mut self) {
        let delay = self.backoff.get_or_insert_default().next_delay();
        self.retry_at = Some(Instant::now() + delay);
    }
}

#[cfg(test)]
mod tests;
