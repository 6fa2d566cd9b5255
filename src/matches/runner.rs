//! Runs one match: decide, store, and only then announce.

use std::rc::Rc;

use barricade_engine::Seat;

use super::{
    audience::{Audience, ReplyTo},
    context::MatchContext,
    state::{MatchState, Step},
};
use crate::{
    cluster::{Answer, Command, Event, NodeMessage, Request},
    failpoint,
    lifecycle::{self, Verdict},
    metrics::{METRICS, Share},
    model::{MatchRecord, Millis, NodeId, Status},
    protocol::Refusal,
    retry::Backoff,
    store::StoreError,
};

#[derive(Clone, Copy, Debug)]
pub enum Input {
    Command {
        from: NodeId,
        request: Request,
    },
    Unwatch {
        from: NodeId,
    },
    /// The match has just started here, or a timer fired.
    Wake,
    /// The bus or the store may have lost something.
    Recheck,
    /// This node is leaving.
    HandOver,
}

/// Why a runner's work is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Settled,
    HandedOver,
    /// Another node has the match.
    OwnershipLost,
    Panicked,
}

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
    /// The count of faults for which the countdowns have been restarted.
    faults: u64,
    /// The store may not hold what we think: a write failed, or something was lost.
    must_reconcile: bool,
    /// An ending whose write failed. Another node may have read and counted it before the store lost it,
    /// so the match ends no other way.
    unconfirmed_ending: Option<Box<Step>>,
    must_read_presence: bool,
    must_send_state: bool,
    retry_at: Option<Millis>,
    /// `Some` during a run of retries.
    backoff: Option<Box<Backoff>>,
    active: Share,
    away: Share,
    unsettled: Share,
}

impl MatchRunner {
    /// `state` is what the store holds, and names this node as the owner.
    pub fn new(context: Rc<MatchContext>, state: MatchState) -> Self {
        let mut runner = Self {
            audience: Audience::new(context.clone(), state.record()),
            faults: context.health.faults(),
            context,
            state,
            must_reconcile: false,
            unconfirmed_ending: None,
            must_read_presence: true,
            must_send_state: true,
            retry_at: None,
            backoff: None,
            active: Share::of(&METRICS.matches_active),
            away: Share::of(&METRICS.seats_away),
            unsettled: Share::of(&METRICS.results_unsettled),
        };
        runner.update_gauges();
        runner
    }

    pub fn now(&self) -> Millis {
        self.context.clock.now()
    }

    pub fn record(&self) -> &MatchRecord {
        self.state.record()
    }

    pub fn audience(&self) -> &Audience {
        &self.audience
    }

    pub fn next_wake(&self) -> Option<Millis> {
        self.retry_at.or_else(|| self.state.next_deadline())
    }

    pub async fn handle(&mut self, input: Input) -> Option<Exit> {
        self.retry_at = None;
        let mut outcome = match input {
            Input::Command { from, request } => self.handle_command(from, request).await,
            // Boxed, so that this rare path does not enlarge every action's future.
            _ => Box::pin(self.handle_event(input)).await,
        };
        if outcome.is_ok() && self.record().finished().is_some() {
            outcome = Box::pin(self.settle_and_exit()).await;
        }
        match outcome {
            Ok(()) => {}
            Err(Halt::Exit(exit)) => return Some(exit),
            Err(Halt::Store(error)) => {
                tracing::debug!(r#match = %self.record().id, %error, "will try again");
                self.must_reconcile = true;
                self.retry_later();
            }
        }
        self.backoff.take_if(|_| self.retry_at.is_none());
        self.update_gauges();
        None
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
        outcome
    }

    /// Returns the answer, unless the announcement of an action carried it.
    async fn execute(&mut self, from: NodeId, request: Request) -> Result<Option<Answer>, Halt> {
        let Request { id, player, command, .. } = request;
        match command {
            Command::Act { .. } => failpoint::reach("match.act"),
            Command::Watch => self.audience.set_watching(from, true),
            _ => {}
        }
        self.must_read_presence |= command == Command::Recheck || self.audience.is_on_new_node(player, from);
        loop {
            if self.is_behind() {
                Box::pin(self.catch_up()).await?;
            }
            let step = match self.state.decide(player, command, self.now()) {
                Ok(step) => step,
                Err(answer) => return Ok(Some(answer)),
            };
            if self.commit(step, Some((from, id))).await? {
                return Ok(step.action.is_none().then_some(Answer::Done));
            }
        }
    }

    /// Stores the step, then applies and announces it. False if the store held something else.
    async fn commit(&mut self, step: Step, reply_to: Option<ReplyTo>) -> Result<bool, Halt> {
        self.unconfirmed_ending = matches!(step.status, Status::Finished(_)).then(|| Box::new(step));
        if self.state.is_changed_by(&step)
            && !self.context.store.advance(self.record(), step.action.as_slice(), &step.status).await?
        {
            self.must_reconcile = true;
            return Ok(false);
        }
        self.unconfirmed_ending = None;
        let (before, seat) = (self.record().live(), self.state.position().turn());
        self.state.apply(&step);
        if step.action.is_some() {
            failpoint::reach("match.appended");
            METRICS.actions.inc();
            self.audience.announce_action(&self.state, seat, reply_to);
        }
        if let Some(mut before) = before {
            // `acted` itself tells clients that the idle countdown is over.
            before.idle_deadline.take_if(|_| step.action.is_some());
            self.audience.announce_countdowns(&before, &self.state);
            self.count_ending();
        }
        Ok(true)
    }

    async fn handle_event(&mut self, input: Input) -> Result<(), Halt> {
        match input {
            Input::Unwatch { from } => self.audience.set_watching(from, false),
            Input::Recheck => self.must_reconcile = true,
            _ => {}
        }
        loop {
            let now = self.now();
            let is_due = self.state.next_deadline().is_some_and(|at| at <= now);
            // Read presence again before a forfeit: the bus may have dropped the return.
            self.must_read_presence |= is_due;
            self.catch_up().await?;
            let step = match input {
                Input::HandOver => return self.hand_over().await,
                _ => self.state.overdue(now).filter(|_| is_due),
            };
            let Some(step) = step else { return Ok(()) };
            if !self.context.may_forfeit() || self.faults != self.context.health.faults() {
                self.retry_later();
                return Ok(());
            }
            self.commit(step, None).await?;
        }
    }

    fn is_behind(&self) -> bool {
        self.must_read_presence || self.must_send_state || self.may_be_stale()
    }

    /// A node that was paused, or cut off, must not answer from memory.
    fn may_be_stale(&self) -> bool {
        self.must_reconcile || self.faults != self.context.health.faults() || !self.context.health.is_steady()
    }

    /// Updates the record and presence from the store.
    async fn catch_up(&mut self) -> Result<(), Halt> {
        loop {
            let faults = self.context.health.faults();
            if self.may_be_stale() {
                self.reconcile().await?;
                self.must_read_presence = true;
            }
            if let Some(&step) = self.unconfirmed_ending.as_deref()
                && !self.commit(step, None).await?
            {
                continue;
            }
            if self.must_read_presence {
                let present = self.audience.read_presence().await?;
                if let Some(step) = self.state.observe(present, faults != self.faults, self.now())
                    && !self.commit(step, None).await?
                {
                    continue;
                }
            }
            (self.faults, self.must_read_presence) = (faults, false);
            if std::mem::take(&mut self.must_send_state) {
                self.audience.announce(&Event::State(self.state.snapshot(self.now())), None);
            }
            return Ok(());
        }
    }

    async fn reconcile(&mut self) -> Result<(), Halt> {
        match lifecycle::reconcile(&self.context.store, self.context.membership.id(), self.record()).await? {
            Verdict::Agreed => {}
            Verdict::OwnershipLost => return Err(Halt::Exit(Exit::OwnershipLost)),
            Verdict::Ahead(stored) => {
                let (version, was_live) = (self.record().version(), self.record().live().is_some());
                self.state.reload(stored, self.now()).map_err(|_| Halt::Exit(Exit::OwnershipLost))?;
                (self.must_send_state, self.unconfirmed_ending) = (true, None);
                // A write that came late may have brought a countdown that has long run out.
                self.faults = self.context.health.faults().wrapping_sub(1);
                // Anything past one step was another owner's doing, and is counted there.
                if self.record().version() == version + 1 {
                    METRICS.actions.inc();
                }
                if was_live && self.must_reconcile && self.context.health.can_judge() {
                    self.count_ending();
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
        let _permit = context.settlement_permits.acquire().await;
        lifecycle::settle_as_owner(&context.store, record).await?;
        self.audience.announce(&Event::Ended { version: record.version(), result: finished.outcome }, None);
        context.store.close_duty(record.id, context.membership.id()).await?;
        Err(Halt::Exit(Exit::Settled))
    }

    fn retry_later(&mut self) {
        let delay = self.backoff.get_or_insert_default().next_delay();
        self.retry_at = Some(self.now() + delay.as_millis() as Millis);
    }

    fn count_ending(&self) {
        if let Some(finished) = self.record().finished() {
            let reason = finished.outcome.reason.as_str();
            METRICS.matches_ended.with_label_values(&[reason]).inc();
            tracing::debug!(r#match = %self.record().id, reason, actions = self.record().version(), "match ended");
        }
    }

    fn update_gauges(&mut self) {
        let live = self.record().live();
        self.active.set(live.is_some().into());
        // A result that is still here has failed to settle at least once.
        self.unsettled.set(live.is_none().into());
        self.away
            .set(Seat::BOTH.iter().filter(|&&seat| live.is_some_and(|l| l.away[seat].is_some())).count()
                as i64);
    }
}

#[cfg(test)]
mod tests;
