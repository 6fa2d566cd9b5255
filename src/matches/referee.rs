//! Runs one match: decide, store, and only then announce.

use std::rc::Rc;

use barricade_engine::Seat;

use super::{
    Matches,
    audience::{Asker, Audience},
    history::{self, Verdict},
    settlement,
    state::{MatchState, Step},
};
use crate::{
    cluster::{Answer, Cluster, Command, Event, NodeMessage, Request},
    failpoint,
    metrics::{METRICS, Share},
    model::{MatchRecord, Millis, NodeId, Status},
    protocol::Refusal,
    store::StoreError,
};

const RETRY_MS: u64 = 400;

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
    Doubt,
    /// This node is leaving.
    HandOver,
}

/// Why a referee's work is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Settled,
    HandedOver,
    /// Another node has the match.
    Deposed,
    Panicked,
}

enum Halt {
    Store(StoreError),
    Exit(Exit),
}

impl From<StoreError> for Halt {
    fn from(error: StoreError) -> Self {
        Self::Store(error)
    }
}

pub struct Referee {
    matches: Rc<Matches>,
    state: MatchState,
    audience: Audience,
    /// The count of faults for which the countdowns have been restarted.
    faults: u64,
    /// The store may not hold what we think: a write failed, or something was lost.
    in_doubt: bool,
    /// An ending whose write failed. Another node may have read and counted it before the store lost it,
    /// so the match ends no other way.
    unsure_ending: Option<Box<Step>>,
    presence_unread: bool,
    state_owed: bool,
    retry_at: Option<Millis>,
    active: Share,
    away: Share,
    unsettled: Share,
}

impl Referee {
    /// `state` is what the store holds, and names this node as the owner.
    pub fn new(matches: Rc<Matches>, state: MatchState) -> Self {
        let mut referee = Self {
            audience: Audience::new(matches.cluster.clone(), state.record()),
            faults: matches.cluster.faults(),
            matches,
            state,
            in_doubt: false,
            unsure_ending: None,
            presence_unread: true,
            state_owed: true,
            retry_at: None,
            active: Share::of(&METRICS.matches_active),
            away: Share::of(&METRICS.seats_away),
            unsettled: Share::of(&METRICS.results_unsettled),
        };
        referee.report();
        referee
    }

    fn cluster(&self) -> &Rc<Cluster> {
        &self.matches.cluster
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
            Input::Command { from, request } => self.obey(from, request).await,
            // Boxed, because the future of every action would otherwise be as big as the rarest.
            _ => Box::pin(self.attend(input)).await,
        };
        if outcome.is_ok() && self.record().finished().is_some() {
            outcome = Box::pin(self.conclude()).await;
        }
        match outcome {
            Ok(()) => {}
            Err(Halt::Exit(exit)) => return Some(exit),
            Err(Halt::Store(error)) => {
                tracing::debug!(r#match = %self.record().id, %error, "will try again");
                self.in_doubt = true;
                self.retry_at = Some(self.cluster().now() + RETRY_MS);
            }
        }
        self.report();
        None
    }

    async fn obey(&mut self, from: NodeId, request: Request) -> Result<(), Halt> {
        let (answer, outcome) = match self.carry_out(from, request).await {
            Ok(answer) => (answer, Ok(())),
            Err(halt @ Halt::Store(_)) => (Some(Refusal::unavailable().into()), Err(halt)),
            Err(halt @ Halt::Exit(_)) => (Some(Answer::NotHere), Err(halt)),
        };
        if let Some(answer) = answer {
            self.cluster().send(from, NodeMessage::Answer { id: request.id, answer });
        }
        outcome
    }

    /// Returns the answer, unless the announcement of an action carried it.
    async fn carry_out(&mut self, from: NodeId, request: Request) -> Result<Option<Answer>, Halt> {
        let Request { id, player, command, .. } = request;
        match command {
            Command::Act { .. } => failpoint::reach("match.act"),
            Command::Watch => self.audience.set_watching(from, true),
            _ => {}
        }
        self.presence_unread |= command == Command::Recheck || self.audience.is_surprised_by(player, from);
        loop {
            if self.is_behind() {
                Box::pin(self.catch_up()).await?;
            }
            let step = match self.state.decide(player, command, self.cluster().now()) {
                Ok(step) => step,
                Err(answer) => return Ok(Some(answer)),
            };
            if self.take(step, Some((from, id))).await? {
                return Ok(step.action.is_none().then_some(Answer::Done));
            }
        }
    }

    /// Stores the step, then applies and announces it. False if the store held something else.
    async fn take(&mut self, step: Step, asker: Option<Asker>) -> Result<bool, Halt> {
        self.unsure_ending = matches!(step.status, Status::Finished(_)).then(|| Box::new(step));
        if self.state.is_changed_by(&step)
            && !self.cluster().store.advance(self.record(), step.action.as_slice(), &step.status).await?
        {
            self.in_doubt = true;
            return Ok(false);
        }
        self.unsure_ending = None;
        let (before, seat) = (self.record().live(), self.state.position().turn());
        self.state.apply(&step);
        if step.action.is_some() {
            failpoint::reach("match.appended");
            METRICS.actions.inc();
            self.audience.announce_action(&self.state, seat, asker);
        }
        if let Some(mut before) = before {
            // `acted` itself tells clients that the idle countdown is over.
            before.idle_deadline.take_if(|_| step.action.is_some());
            self.audience.announce_countdowns(&before, &self.state);
            self.count_ending();
        }
        Ok(true)
    }

    async fn attend(&mut self, input: Input) -> Result<(), Halt> {
        match input {
            Input::Unwatch { from } => self.audience.set_watching(from, false),
            Input::Doubt => self.in_doubt = true,
            _ => {}
        }
        loop {
            let now = self.cluster().now();
            let is_due = self.state.next_deadline().is_some_and(|at| at <= now);
            // Read presence again before a forfeit: the bus may have dropped the return.
            self.presence_unread |= is_due;
            self.catch_up().await?;
            let step = match input {
                Input::HandOver => return self.hand_over().await,
                _ => self.state.overdue(now).filter(|_| is_due),
            };
            let Some(step) = step else { return Ok(()) };
            if !self.matches.may_forfeit() || self.faults != self.cluster().faults() {
                self.retry_at = Some(self.cluster().now() + RETRY_MS);
                return Ok(());
            }
            self.take(step, None).await?;
        }
    }

    fn is_behind(&self) -> bool {
        self.presence_unread || self.state_owed || self.may_be_wrong()
    }

    /// A node that was paused, or cut off, must not answer from memory.
    fn may_be_wrong(&self) -> bool {
        self.in_doubt || self.faults != self.cluster().faults() || !self.cluster().is_steady()
    }

    /// Brings our idea of the record and of presence in line with the store.
    async fn catch_up(&mut self) -> Result<(), Halt> {
        loop {
            let faults = self.cluster().faults();
            if self.may_be_wrong() {
                self.reconcile().await?;
                self.presence_unread = true;
            }
            if let Some(&step) = self.unsure_ending.as_deref()
                && !self.take(step, None).await?
            {
                continue;
            }
            if self.presence_unread {
                let present = self.audience.read_presence().await?;
                if let Some(step) = self.state.observe(present, faults != self.faults, self.cluster().now())
                    && !self.take(step, None).await?
                {
                    continue;
                }
            }
            (self.faults, self.presence_unread) = (faults, false);
            if std::mem::take(&mut self.state_owed) {
                self.audience.announce(&Event::State(self.state.snapshot(self.cluster().now())), None);
            }
            return Ok(());
        }
    }

    async fn reconcile(&mut self) -> Result<(), Halt> {
        match history::reconcile(self.cluster(), self.record()).await? {
            Verdict::Agreed => {}
            Verdict::Deposed => return Err(Halt::Exit(Exit::Deposed)),
            Verdict::Ahead(stored) => {
                let (version, was_live) = (self.record().version(), self.record().live().is_some());
                self.state.reload(stored, self.cluster().now()).map_err(|_| Halt::Exit(Exit::Deposed))?;
                (self.state_owed, self.unsure_ending) = (true, None);
                // A write that came late may have brought a countdown that has long run out.
                self.faults = self.cluster().faults().wrapping_sub(1);
                // Anything past one step was another owner's doing, and is counted there.
                if self.record().version() == version + 1 {
                    METRICS.actions.inc();
                }
                if was_live && self.in_doubt && self.cluster().can_judge() {
                    self.count_ending();
                }
            }
        }
        self.in_doubt = false;
        Ok(())
    }

    async fn hand_over(&mut self) -> Result<(), Halt> {
        let (cluster, id) = (self.cluster().clone(), self.record().id);
        let hosts = cluster.hosts();
        let near_a_seat = self.audience.seat_nodes().find(|node| hosts.contains(node));
        let Some(heir) = near_a_seat.or_else(|| super::share_of(id, &hosts)) else { return Ok(()) };
        let Some(step) = self.state.hand_over(heir, cluster.now()) else { return Ok(()) };
        cluster.store.add_duty(self.record(), heir).await?;
        let outcome = cluster.store.advance(self.record(), &[], &step.status).await;
        // Whatever came of it, the heir has a duty to look at, and takes ours off the index.
        cluster.send(heir, NodeMessage::Adopt { matches: vec![id], from: cluster.id });
        if outcome? {
            return Err(Halt::Exit(Exit::HandedOver));
        }
        self.in_doubt = true;
        Ok(())
    }

    async fn conclude(&mut self) -> Result<(), Halt> {
        let (cluster, record) = (self.cluster().clone(), self.record());
        let Some(finished) = record.finished() else { return Ok(()) };
        failpoint::reach("settlement.stored");
        let _turn = self.matches.settlements.acquire().await;
        settlement::settle_own(&cluster.store, record).await?;
        self.audience.announce(&Event::Ended { version: record.version(), result: finished.outcome }, None);
        cluster.store.close_duty(record.id, cluster.id).await?;
        Err(Halt::Exit(Exit::Settled))
    }

    fn count_ending(&self) {
        if let Some(finished) = self.record().finished() {
            let reason = finished.outcome.reason.as_str();
            METRICS.matches_ended.with_label_values(&[reason]).inc();
            tracing::debug!(r#match = %self.record().id, reason, actions = self.record().version(), "match ended");
        }
    }

    fn report(&mut self) {
        let live = self.record().live();
        self.active.set(live.is_some().into());
        // A result that is still here has failed to settle at least once.
        self.unsettled.set(live.is_none().into());
        self.away
            .set(Seat::BOTH.iter().filter(|&&seat| live.is_some_and(|l| l.away[seat].is_some())).count()
                as i64);
    }
}
