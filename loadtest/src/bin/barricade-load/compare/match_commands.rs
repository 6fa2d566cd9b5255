//! Counts the Redis commands that it takes to queue, seat and settle a match, with matches that are resigned at once.

use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use barricade_load::ClientMessage;
use futures_util::SinkExt;
use tokio::time::sleep;

use super::command_stats::{CommandStats, Counts, Span};
use super::figures::{Figures, MatchCommands};
use super::lobby::{Arrivals, Ending};
use super::options::{Options, STEP_TIMEOUT};
use super::peer::RunningPeer;
use super::scripted_match::{Protocol, ScriptedMatch};
use super::setup::Setup;
use crate::exchange::json;

/// A player has a match a second, so with the first this keeps any two within a day's five ranked matches.
const MAX_WINDOW: Duration = Duration::from_secs(4);
const IDLE_WINDOW: Duration = Duration::from_secs(2);
/// Settlement goes on after the players have their result. It is over once Redis has been quiet for this long.
const QUIET_FOR: Duration = Duration::from_secs(1);
/// An idle node's periodic work does not fall evenly in every second.
const QUIET_SLACK: f64 = 10.0;
/// Anything rarer is left over from subtracting the idle rate.
const LEAST_SHOWN: f64 = 0.005;

#[derive(Clone)]
struct Resign;

impl Ending for Resign {
    async fn play(self, _: usize, scripted: &mut ScriptedMatch) -> anyhow::Result<usize> {
        let Protocol::Json { id } = &scripted.protocol else { bail!("only Barricade's players can resign") };
        scripted.sockets[0].send(json(&ClientMessage::Resign { id: id.clone() })?).await?;
        Ok(1)
    }
}

pub async fn measure(mut running: RunningPeer, setup: &Setup, options: &Options) -> anyhow::Result<Figures> {
    let mut lobby = running.lobby(setup).await?;
    let redis = running.redis().context("only a Redis's commands can be counted")?;
    let mut stats = CommandStats::new(redis.primaries[0].info().0);
    let arrivals = |matches| {
        let start = Instant::now();
        Arrivals { start, matches, matches_per_sec: setup.rate, timed: start..start }
    };

    // Everybody plays once first, so that the count is that of returning players, with the scripts loaded.
    lobby.run(arrivals(setup.matches), Resign).await?;
    sleep(QUIET_FOR).await;
    let idle_from = stats.read().await?;
    sleep(IDLE_WINDOW).await;
    let before = stats.read().await?;
    let idle = before.since(&idle_from);

    let matches = (options.window.min(MAX_WINDOW).as_secs_f64() * f64::from(setup.rate)).ceil() as u32;
    let matches = lobby.run(arrivals(matches), Resign).await?.finished;
    let Span { total, mut by_name, .. } = once_quiet(&mut stats, &idle).await?.since(&before).above(&idle);

    by_name.values_mut().for_each(|calls| *calls /= f64::from(matches));
    by_name.retain(|_, calls| calls.abs() >= LEAST_SHOWN);
    let commands = MatchCommands {
        matches,
        matches_per_sec: setup.rate,
        per_match: total / f64::from(matches),
        by_name,
        idle_per_sec: idle.per_sec(),
    };
    Ok(Figures { match_commands: Some(commands), ..Figures::default() })
}

async fn once_quiet(stats: &mut CommandStats, idle: &Span) -> anyhow::Result<Counts> {
    let (began, mut last) = (Instant::now(), stats.read().await?);
    loop {
        sleep(QUIET_FOR).await;
        let counts = stats.read().await?;
        if counts.since(&last).above(idle).total <= QUIET_SLACK {
            return Ok(counts);
        }
        ensure!(
            began.elapsed() < STEP_TIMEOUT,
            "Redis was still busy {STEP_TIMEOUT:?} after the last result"
        );
        last = counts;
    }
}
