//! Brings a runner up to date with the store, with its seats' presence, and with the node's health.

use barricade_engine::BySeat;

use super::{Halt, MatchRunner};
use crate::{
    cluster::{Disturbance, Event},
    lifecycle::{self, Verdict},
    matches::{allowance::Allowance, input::Exit},
    metrics::METRICS,
    model::{Happening, MatchRecord},
};

impl MatchRunner {
    pub(super) fn note(&mut self, disturbance: Disturbance) {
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

    pub(super) fn is_behind(&self) -> bool {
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
    pub(super) async fn catch_up(&mut self) -> Result<(), Halt> {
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
        } else if self.is_counting_down_to_leave() && to.has_paused_since(from) {
            self.journal.note(Happening::Paused);
        }
        outcome
    }

    fn is_counting_down_to_leave(&self) -> bool {
        self.state.away_seats() != BySeat::default() || self.turn.is_nudged()
    }

    /// False if the store held something else.
    async fn observe_presence(&mut self) -> Result<bool, Halt> {
        if self.must_read_presence || self.must_restart {
            let to_move = self.state.position().turn();
            self.turn.note_nodes(self.audience.nodes_of(to_move));
            let read = self.audience.read_presence().await?;
            self.must_restart |= read.has_died;
            if self.record().live().is_some() {
                self.journal.on_presence(&read, self.audience.seats());
            }
            self.turn.allow_for_drain(self.audience.nodes_of(to_move)).await?;
            self.state.set_silences(self.audience.read_silences().await?);
            let was_counting = self.is_counting_down_to_leave();
            if let Some(step) = self.state.observe(self.audience.present(), self.must_restart, self.now())
                && !self.commit(step, None).await?
            {
                return Ok(false);
            }
            if self.must_restart && was_counting && self.is_counting_down_to_leave() {
                self.journal.note(Happening::Restarted);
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
                self.follow();
                self.must_send_state = true;
                // Anything past one step was another owner's doing, and is counted there.
                if self.record().version() == version + 1 {
                    METRICS.actions.inc();
                }
                if self.unconfirmed_ending.take().is_some_and(|ours| ours.status == self.record().status) {
                    self.report_ending();
                }
            }
        }
        self.must_reconcile = false;
        Ok(())
    }
}
