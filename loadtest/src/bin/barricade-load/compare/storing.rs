//! Checks that the storing Colyseus does the job that it is charged for.

use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use redis::aio::MultiplexedConnection;

use super::games;
use super::options::STEP_TIMEOUT;
use super::peer::RunningPeer;
use super::scripted_match::{Schedule, SharedDeliveries};
use crate::local::Redis;

const PAUSE: Duration = Duration::from_millis(200);

/// Fails unless Redis holds every action that was announced, and an announcement waits for Redis. Returns how many
/// it holds.
pub async fn check(running: &RunningPeer, redis: &Redis, announced: u64) -> anyhow::Result<u64> {
    let mut connection = redis.primaries[0].info().0;
    let stored = stored_actions(&mut connection).await?;
    ensure!(stored == announced, "Colyseus announced {announced} actions, but stored {stored}");
    let took = tokio::time::timeout(STEP_TIMEOUT, act_during_pause(running, &mut connection)).await;
    let took = took.context("Colyseus did not announce an action after Redis had paused")??;
    // Half, since Redis times its pause by a coarser clock.
    ensure!(took >= PAUSE / 2, "Colyseus announced an action while Redis could not store it");
    Ok(stored)
}

async fn stored_actions(connection: &mut MultiplexedConnection) -> anyhow::Result<u64> {
    let lists: Vec<String> = redis::cmd("KEYS").arg("actions:*").query_async(connection).await?;
    let mut stored = 0;
    for list in lists {
        stored += redis::cmd("LLEN").arg(list).query_async::<u64>(connection).await?;
    }
    Ok(stored)
}

/// How long one action takes to be announced, from when Redis is told to hold back writes.
async fn act_during_pause(
    running: &RunningPeer,
    connection: &mut MultiplexedConnection,
) -> anyhow::Result<Duration> {
    let (mut scripted, games) = (running.seat(0).await?, games::unfinished(1));
    let start = Instant::now();
    redis::cmd("CLIENT").arg(("PAUSE", PAUSE.as_millis() as u64, "WRITE")).exec_async(connection).await?;
    let at_once = Schedule { start, end: None, timed: start..start, gap: Duration::ZERO, matches: 1 };
    scripted.play(0, &games[0], &at_once, &SharedDeliveries::default()).await?;
    Ok(start.elapsed())
}
