//! What one running match adds to the node's metrics.

use crate::{
    metrics::{FairPlayEvent, METRICS, Share},
    model::{EndingCause, Finished, MatchRecord, Uncounted},
};

pub struct MatchMetrics {
    active: Share,
    away: Share,
    unsettled: Share,
}

impl Default for MatchMetrics {
    fn default() -> Self {
        Self {
            active: Share::of(&METRICS.matches_active),
            away: Share::of(&METRICS.seats_away),
            unsettled: Share::of(&METRICS.results_unsettled),
        }
    }
}

impl MatchMetrics {
    pub fn update(&mut self, record: &MatchRecord) {
        let live = record.live();
        self.active.set(live.is_some().into());
        // A result that is still here has failed to settle at least once.
        self.unsettled.set(live.is_none().into());
        self.away.set(live.map_or(0, |live| live.away.0.iter().flatten().count() as i64));
    }
}

pub fn count_ending(record: &MatchRecord, cause: Option<EndingCause>) {
    let Some(Finished { outcome, .. }) = record.finished() else { return };
    let reason = outcome.reason.as_str();
    METRICS.matches_ended.with_label_values(&[reason]).inc();
    if outcome.uncounted == Some(Uncounted::Stalling) {
        FairPlayEvent::WalkAway.count();
    } else if cause == Some(EndingCause::NudgeUnanswered) {
        FairPlayEvent::NudgeUnanswered.count();
    }
    tracing::debug!(r#match = %record.id, reason, actions = record.version(), "match ended");
}
