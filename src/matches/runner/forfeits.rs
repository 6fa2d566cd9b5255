//! Ends a match whose countdown has run out, once no fault can be the cause.

use std::time::Duration;

use super::{Halt, MatchRunner};
use crate::{
    cluster::BOTH_LEFT,
    matches::{allowance::Allowance, state::Step},
    model::Millis,
};

impl MatchRunner {
    /// Stores the ending that `decide` finds, once no fault can be its cause. False if the match must be
    /// looked at again now.
    pub(super) async fn forfeit(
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

    pub(super) fn overdue_leaver(&self, now: Millis) -> Option<Step> {
        self.state.overdue_among_nodes(now, self.context.membership.shared_abilities().contains(BOTH_LEFT))
    }

    /// As [`Self::forfeit`], for a nudge that has run out.
    pub(super) async fn end_nudge(&mut self, overdue_ms: u64) -> Result<bool, Halt> {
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
}
