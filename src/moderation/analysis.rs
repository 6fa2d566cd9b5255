//! How often a player chose what the engine would, and how evenly they spent their time. It takes seconds of a core,
//! so it is worked out only when asked for, for one player at a time.

use std::{sync::Arc, time::Duration};

use barricade_engine::{Action, Position, Seat, bot};
use serde::Serialize;
use tokio::{sync::Semaphore, task::spawn_blocking};

use super::flags::latest_matches;
use crate::{
    model::{MatchId, MatchRecord, PlayerId},
    protocol::{Code, Refusal},
    store::Store,
};

const MAX_MATCHES: usize = 10;
const MAX_POSITIONS: usize = 150;
/// Openings are known by heart.
const OPENING_ACTIONS: usize = 8;
/// Fewer show nothing.
const FLAG_FROM_ACTIONS: usize = 30;
const FLAG_FROM_AGREEMENT: f64 = 0.85;
const FLAG_BELOW_VARIATION: f64 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum AnalysisFlag {
    EngineAgreement,
    EvenTimes,
}

#[derive(Default, Serialize)]
pub struct Analysis {
    #[serde(flatten)]
    all: Figures,
    flags: Vec<AnalysisFlag>,
    matches: Vec<OfMatch>,
}

#[derive(Serialize)]
struct OfMatch {
    r#match: MatchId,
    #[serde(flatten)]
    figures: Figures,
}

#[derive(Debug, Default, PartialEq, Serialize)]
struct Figures {
    actions: usize,
    /// The share of them that the engine finds as good as its own.
    agreement: Option<f64>,
    timed_actions: usize,
    mean_ms: Option<f64>,
    /// The standard deviation of the times, over their mean.
    variation: Option<f64>,
}

/// One of the player's actions at which there was something to decide.
struct Decision {
    position: Position,
    action: Action,
    took_ms: Option<u64>,
}

/// Whether the engine agrees, and how long the action took.
type Judged = (bool, Option<u64>);

impl Figures {
    fn of(judged: &[Judged]) -> Self {
        let mean = |sum: f64, count: usize| (count > 0).then(|| sum / count as f64);
        let times: Vec<_> = judged.iter().filter_map(|&(_, ms)| Some(ms? as f64)).collect();
        let mean_ms = mean(times.iter().sum(), times.len());
        let variation = mean_ms.filter(|&ms| ms > 0.0).and_then(|mean_ms| {
            Some(mean(times.iter().map(|ms| (ms - mean_ms).powi(2)).sum(), times.len() - 1)?.sqrt() / mean_ms)
        });
        let agreement = mean(judged.iter().filter(|&&(agrees, _)| agrees).count() as f64, judged.len());
        Self { actions: judged.len(), agreement, timed_actions: times.len(), mean_ms, variation }
    }

    fn flags(&self) -> Vec<AnalysisFlag> {
        let agrees = self.actions >= FLAG_FROM_ACTIONS && self.agreement >= Some(FLAG_FROM_AGREEMENT);
        let is_even = self.timed_actions >= FLAG_FROM_ACTIONS
            && self.variation.is_some_and(|it| it < FLAG_BELOW_VARIATION);
        let flags = [(agrees, AnalysisFlag::EngineAgreement), (is_even, AnalysisFlag::EvenTimes)];
        flags.into_iter().filter_map(|(holds, flag)| holds.then_some(flag)).collect()
    }
}

/// Without a barricade of one's own, anybody finds the shortest way.
fn decisions(record: &MatchRecord, seat: Seat, action_ms: &[Option<u64>], most: usize) -> Vec<Decision> {
    let turns =
        record.actions.iter().zip(action_ms).scan(Position::default(), |position, (&action, &took_ms)| {
            let before = std::mem::replace(position, position.play(action).ok()?);
            Some(Decision { position: before, action, took_ms })
        });
    let is_own = |turn: &Decision| turn.position.turn() == seat && turn.position.barricades_left()[seat] > 0;
    turns.skip(OPENING_ACTIONS).filter(is_own).take(most).collect()
}

fn judge(decision: &Decision) -> Option<Judged> {
    let review = bot::review(&decision.position, Some(decision.action))?;
    // In a game that is decided, every action looks alike.
    (!review.best.score.is_decisive()).then_some((review.played >= review.best.score, decision.took_ms))
}

fn analyse(matches: Vec<(MatchId, Vec<Decision>)>) -> Analysis {
    let (mut analysis, mut all) = (Analysis::default(), Vec::new());
    for (id, decisions) in matches {
        let judged: Vec<_> = decisions.iter().filter_map(judge).collect();
        analysis.matches.push(OfMatch { r#match: id, figures: Figures::of(&judged) });
        all.extend(judged);
    }
    let all = Figures::of(&all);
    Analysis { flags: all.flags(), all, ..analysis }
}

pub struct Analyst {
    store: Store,
    permit: Arc<Semaphore>,
}

impl Analyst {
    pub(super) fn new(store: Store) -> Self {
        Self { store, permit: Semaphore::new(1).into() }
    }

    pub async fn analyse(&self, player: PlayerId) -> Result<Analysis, Refusal> {
        let busy =
            Refusal::new(Code::RateLimited, "This node is analysing another player. Try again in a moment.");
        let permit =
            self.permit.clone().try_acquire_owned().map_err(|_| busy.retry_after(Duration::from_secs(2)))?;
        let (mut matches, mut room) = (Vec::new(), MAX_POSITIONS);
        for record in latest_matches(&self.store, player).await? {
            let is_wanted = room > 0 && matches.len() < MAX_MATCHES && record.actions.len() > OPENING_ACTIONS;
            let Some(seat) = record.setup.seat_of(player).filter(|_| is_wanted) else { continue };
            let found =
                decisions(&record, seat, &self.store.timeline(record.id).await?.action_ms(&record), room);
            room -= found.len();
            matches.extend((!found.is_empty()).then_some((record.id, found)));
        }
        // The permit goes with the work, which outlasts a request that is given up.
        let (analysis, _) =
            spawn_blocking(move || (analyse(matches), permit)).await.map_err(|_| Refusal::unavailable())?;
        Ok(analysis)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_leave_out_lost_times_and_need_thirty_actions_to_flag() {
        let figures =
            Figures::of(&[(true, Some(1000)), (false, Some(3000)), (true, None), (true, Some(2000))]);
        let (agreement, mean_ms, variation) = (Some(0.75), Some(2000.0), Some(0.5));
        assert_eq!(figures, Figures { actions: 4, agreement, timed_actions: 3, mean_ms, variation });
        assert_eq!(Figures::of(&[]), Figures::default());
        assert_eq!(Figures::of(&[(true, Some(900)); 29]).flags(), []);
        assert_eq!(
            Figures::of(&[(true, Some(900)); 30]).flags(),
            [AnalysisFlag::EngineAgreement, AnalysisFlag::EvenTimes]
        );
    }
}
