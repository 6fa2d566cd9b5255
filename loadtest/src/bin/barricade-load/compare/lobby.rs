//! Sends players to a queue at a fixed rate, plays the matches that it makes, and then sends the same players again.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use tokio::task::JoinSet;
use tokio::time::{sleep_until, timeout};

use super::options::STEP_TIMEOUT;
use super::queue::{FreePlayer, Queue, SeatedPlayer};
use super::scripted_match::ScriptedMatch;
use crate::distribution::Distribution;

pub struct Lobby {
    queue: Queue,
    /// Longest free first. Nothing reads their sockets, so each must get a turn well within a socket's timeout.
    free: VecDeque<FreePlayer>,
}

/// Players ask one at a time and evenly spaced, two for each match.
pub struct Arrivals {
    pub start: Instant,
    pub matches: u32,
    pub matches_per_sec: u32,
    /// The wait of a player who is due within this is timed.
    pub timed: Range<Instant>,
}

/// How a match is played to its end.
pub trait Ending: Clone + Send + 'static {
    /// Returns the seat that must have won. Matches are numbered in the order that they began.
    fn play(
        self,
        number: usize,
        scripted: &mut ScriptedMatch,
    ) -> impl Future<Output = anyhow::Result<usize>> + Send;
}

pub struct Played {
    /// Matches in which both players were told the right result.
    pub finished: u32,
    /// From when a player was due to ask until their match began.
    pub waits: Distribution,
}

impl Lobby {
    pub fn new(queue: Queue, players: Vec<FreePlayer>) -> Self {
        Self { queue, free: players.into() }
    }

    /// Returns when every match has its result.
    pub async fn run(&mut self, arrivals: Arrivals, ending: impl Ending) -> anyhow::Result<Played> {
        let gap = Duration::from_secs(1) / (2 * arrivals.matches_per_sec);
        let (mut asking, mut playing) = (JoinSet::new(), JoinSet::new());
        let mut first_told = HashMap::new();
        let (mut asked, mut played) = (0, Played { finished: 0, waits: Distribution::default() });
        while played.finished < arrivals.matches {
            let due = arrivals.start + gap * asked;
            tokio::select! {
                () = sleep_until(due.into()), if asked < 2 * arrivals.matches && !self.free.is_empty() => {
                    asking.spawn(ask(self.queue.clone(), self.free.pop_front().context("nobody is free")?, due));
                    asked += 1;
                }
                Some(seated) = asking.join_next() => {
                    let (player, due, waited) = seated??;
                    if arrivals.timed.contains(&due) {
                        played.waits.record_time(waited);
                    }
                    if let Some(opponent) = first_told.remove(&player.match_id) {
                        let number = played.finished as usize + playing.len();
                        playing.spawn(play(self.queue.clone(), [player, opponent], number, ending.clone()));
                    } else {
                        first_told.insert(player.match_id.clone(), player);
                    }
                }
                Some(players) = playing.join_next() => {
                    self.free.extend(players??);
                    played.finished += 1;
                }
                else => anyhow::bail!("{} players were seated without an opponent", first_told.len()),
            }
        }
        Ok(played)
    }
}

async fn ask(
    queue: Queue,
    player: FreePlayer,
    due: Instant,
) -> anyhow::Result<(SeatedPlayer, Instant, Duration)> {
    let seated = timeout(STEP_TIMEOUT, queue.ask(player)).await.context("a player was not seated in time")?;
    Ok((seated.context("cannot seat a player")?, due, due.elapsed()))
}

async fn play(
    queue: Queue,
    mut players: [SeatedPlayer; 2],
    number: usize,
    ending: impl Ending,
) -> anyhow::Result<[FreePlayer; 2]> {
    players.sort_by_key(|player| player.seat);
    let protocol = queue.protocol(players[0].match_id.clone());
    let mut scripted = ScriptedMatch { sockets: players.map(|player| player.socket), protocol };
    let to_the_end = async {
        let winner = ending.play(number, &mut scripted).await?;
        let [first, second] = scripted.sockets;
        let (first, second) = tokio::try_join!(queue.result(first), queue.result(second))?;
        let told = [first.0, second.0];
        ensure!(told == [winner; 2], "seat {winner} won, but the seats were told {told:?}");
        Ok([first.1, second.1])
    };
    timeout(STEP_TIMEOUT, to_the_end).await.context("a match did not end in time")?
}
