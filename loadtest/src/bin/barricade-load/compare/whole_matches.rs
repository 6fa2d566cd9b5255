//! Measures a steady flow of whole matches, from the queue to the result.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;

use super::figures::{Figures, WholeMatches};
use super::games::{self, Game};
use super::lobby::{Arrivals, Ending};
use super::meter::{Play, Reading};
use super::options::Options;
use super::peer::RunningPeer;
use super::scripted_match::{Schedule, ScriptedMatch, SharedDeliveries};
use super::setup::Setup;

/// Short, so that the flow is soon steady. A seat sends 15 messages a second, and a node allows 20.
pub const MATCH_LASTS: Duration = Duration::from_secs(2);

#[derive(Clone)]
struct PlayToWin {
    games: Arc<[Game]>,
    timed: Range<Instant>,
    deliveries: SharedDeliveries,
}

impl Ending for PlayToWin {
    async fn play(self, number: usize, scripted: &mut ScriptedMatch) -> anyhow::Result<usize> {
        let (game, gap) = (&self.games[number % self.games.len()], MATCH_LASTS / games::WHOLE as u32);
        // Matches that one wave seats would otherwise act in step, and batch better than real ones.
        let start = Instant::now() + gap.mul_f64(rand::random());
        let schedule = Schedule { start, end: None, timed: self.timed, gap, matches: 1 };
        scripted.play(0, game, &schedule, &self.deliveries).await?;
        Ok((game.len() - 1) % 2)
    }
}

pub async fn measure(mut running: RunningPeer, setup: &Setup, options: &Options) -> anyhow::Result<Figures> {
    let mut lobby = running.lobby(setup).await?;
    let (games, deliveries) = (games::whole().into(), SharedDeliveries::default());

    let start = Instant::now();
    // The warm-up counts from the first results, so that it covers every step of a match.
    let timed_from = start + MATCH_LASTS + options.warm_up;
    let timed = timed_from..timed_from + options.window;
    let matches = ((timed.end - start).as_secs_f64() * f64::from(setup.rate)).ceil() as u32;
    let arrivals = Arrivals { start, matches, matches_per_sec: setup.rate, timed: timed.clone() };
    let ending = PlayToWin { games, timed: timed.clone(), deliveries: deliveries.clone() };
    let read_at = async |at: Instant| {
        tokio::time::sleep_until(at.into()).await;
        Reading::take(&running, &deliveries).await
    };
    let (played, before, after) =
        tokio::try_join!(lobby.run(arrivals, ending), read_at(timed.start), read_at(timed.end))?;

    let play = Play::between(&before, &after, &deliveries.lock())?;
    // Matches are counted by their actions, since results come in waves that a window's edge would cut.
    let actions = games::WHOLE as f64;
    let waited = |quantile| played.waits.at(quantile).context("nobody asked for a match in the window");
    let whole = WholeMatches {
        players: 2 * setup.matches,
        finished: played.finished,
        matches_per_sec: play.actions_per_sec / actions,
        server_ms: play.server_us * actions / 1000.0,
        redis_ms: play.redis_us * actions / 1000.0,
        seated_p50_ms: waited(0.5)?,
        seated_p99_ms: waited(0.99)?,
    };
    Ok(Figures { play: Some(play), whole_matches: Some(whole), ..Figures::default() })
}
