//! Runs one match: decide, store, and only then announce.

mod catch_up;
mod exits;
mod forfeits;

use std::{rc::Rc, time::Duration};

use tokio::time::Instant;

use super::{
    allowance::Allowance,
    audience::{Audience, ReplyTo},
    context::MatchContext,
    input::{Exit, Input},
    journal::{Adoption, Journal},
    labels::Labels,
    metrics::MatchMetrics,
    state::{MatchState, Step},
    turn_watch::TurnWatch,
};
use crate::{
    cluster::{Answer, Command, Event, NodeMessage, Request, Snapshot},
    failpoint,
    metrics::METRICS,
    model::{MatchRecord, Millis, NodeId, SegmentEnd, Status},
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
    journal: Journal,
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
    is_ended_by_operator: bool,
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
    pub fn new(context: Rc<MatchContext>, state: MatchState, adoption: Option<Adoption>) -> Self {
        let mut runner = Self {
            audience: Audience::new(context.clone(), state.record()),
            turn: TurnWatch::new(context.clone(), state.record(), adoption.map(|adoption| adoption.from)),
            journal: Journal::new(context.clone(), &state, adoption),
            allowance: Allowance::current(&context),
            replacements: context.store.loss_guard().replacements(),
            must_restart: false,
            context,
            state,
            must_reconcile: false,
            unconfirmed_ending: None,
            unconfirmed_shift: None,
            is_ended_by_operator: false,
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
        if let Input::Stop = input {
            self.close_timeline(SegmentEnd::Stopped).await;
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
                let (names, labels) =
                    Box::pin(Labels::read_with_names(&self.context.store, self.record())).await?;
                self.must_send_state |= self.state.relabel(names, labels);
            }
            Command::SaveTimeline => self.journal.saver().save_now().await,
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
            self.is_ended_by_operator = matches!(command, Command::Forfeit { .. });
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
        self.follow();
        if step.action.is_some() {
            failpoint::reach("match.appended");
            METRICS.actions.inc();
            self.audience.announce_action(&self.state, seat, reply_to);
        }
        if let Some(mut before) = before {
            // `acted` itself tells clients that the idle countdown is over.
            before.idle_deadline.take_if(|_| step.action.is_some());
            self.audience.announce_countdowns(&before, &self.state, self.now(), || self.snapshot());
            self.report_ending();
        }
        self.publish_turn().await;
        Ok(true)
    }

    fn follow(&mut self) {
        self.turn.follow(&self.state, self.now());
        self.journal.follow(&self.state, self.turn.is_nudged());
    }

    async fn publish_turn(&mut self) {
        self.turn.save_changes().await;
        if let Some(message) = self.turn.take_announcement(self.state.position().turn()) {
            self.journal.follow(&self.state, self.turn.is_nudged());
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

    fn retry_later(&mut self) {
        let delay = self.backoff.get_or_insert_default().next_delay();
        self.retry_at = Some(Instant::now() + delay);
    }
}

#[cfg(test)]
mod tests;
