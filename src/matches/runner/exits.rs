//! How a runner's work ends: with a result, or with a handover.

use super::{Halt, MatchRunner};
use crate::{
    cluster::{Event, NodeMessage},
    failpoint, lifecycle,
    matches::{context::MatchContext, input::Exit, metrics::count_ending},
    model::{EndingCause, Reason, SegmentEnd},
};

impl MatchRunner {
    /// Counts and logs an ending that this runner has stored. It does nothing for a live match.
    pub(super) fn report_ending(&mut self) {
        let Some(finished) = self.record().finished() else { return };
        let cause = match finished.outcome.reason {
            Reason::Idle if self.is_ended_by_operator => Some(EndingCause::Operator),
            Reason::Abandonment if self.turn.view().forfeit_in_ms == Some(0) => {
                Some(EndingCause::NudgeUnanswered)
            }
            _ => None,
        };
        count_ending(self.record(), cause);
        self.journal.on_ending(self.state.record(), cause);
    }

    pub(super) async fn close_timeline(&self, end: SegmentEnd) {
        self.journal.close(end);
        self.journal.saver().save_now().await;
    }

    pub(super) async fn hand_over(&mut self) -> Result<(), Halt> {
        let MatchContext { store, membership, messenger, .. } = &*self.context;
        let (id, hosts) = (self.record().id, membership.hosts());
        let near_a_seat = self.audience.seat_nodes().find(|node| hosts.contains(node));
        let Some(successor) = near_a_seat.or_else(|| lifecycle::host_for(id, &hosts)) else { return Ok(()) };
        let Some(step) = self.state.hand_over(successor, self.now()) else { return Ok(()) };
        self.journal.close(SegmentEnd::HandedOver);
        tokio::join!(self.turn.save(Some(self.context.clock.now())), self.journal.saver().save_now()).0?;
        let outcome = lifecycle::transfer(store, self.record(), successor, &step.status).await;
        // Tell the successor even if a write failed: it checks its duty, and removes ours.
        messenger.send(successor, NodeMessage::Adopt { matches: vec![id], from: membership.id() });
        if outcome? {
            return Err(Halt::Exit(Exit::HandedOver));
        }
        self.must_reconcile = true;
        Ok(())
    }

    pub(super) async fn settle_and_exit(&mut self) -> Result<(), Halt> {
        let (context, record) = (&self.context, self.record());
        let Some(finished) = record.finished() else { return Ok(()) };
        failpoint::reach("settlement.stored");
        tokio::join!(
            lifecycle::settle_as_owner(&context.store, record),
            self.close_timeline(SegmentEnd::Finished)
        )
        .0?;
        self.audience.announce(&Event::Ended { version: record.version(), result: finished.outcome }, None);
        context.store.close_settled(record, context.membership.id()).await?;
        self.turn.delete().await;
        Err(Halt::Exit(Exit::Settled))
    }
}
