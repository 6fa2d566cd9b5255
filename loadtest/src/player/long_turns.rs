//! A simulated player's part in long turns: stalling, and nudging, answering and walking away. It runs beside
//! the player's actions, and repeats each message until the match shows its effect.

use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use rand::{Rng, RngExt};

use crate::ClientMessage;

const REPEAT_AFTER: Duration = Duration::from_millis(400);

/// How a player behaves in long turns. The chances are for each seat of each match.
#[derive(Clone, Debug)]
pub struct Stalling {
    /// The chance of thinking for `think_for` on one turn, and answering nudges meanwhile.
    pub think: f64,
    pub think_for: RangeInclusive<Duration>,
    /// The chance of ignoring nudges for `ignore_for` on one turn.
    pub ignore: f64,
    pub ignore_for: RangeInclusive<Duration>,
    /// The chance of walking away from a long turn.
    pub walk_away: f64,
    /// How long the player waits before the first try of each. The server refuses what is too early.
    pub nudge_after: Duration,
    pub walk_away_after: Duration,
}

pub(super) struct LongTurns {
    /// From which version on the seat stalls once, and for how long.
    stall: Option<(usize, Duration)>,
    is_deaf: bool,
    nudge_after: Duration,
    walk_away_after: Option<Duration>,
    turn: Turn,
}

struct Turn {
    version: usize,
    is_own: bool,
    began: Instant,
    /// When the turn began, or a nudge was last answered.
    answered: Instant,
    is_nudged: bool,
    is_ignoring: bool,
    last_sent: Option<Instant>,
}

impl Turn {
    fn new(version: usize, is_own: bool, now: Instant) -> Self {
        Self {
            version,
            is_own,
            began: now,
            answered: now,
            is_nudged: false,
            is_ignoring: false,
            last_sent: None,
        }
    }
}

impl LongTurns {
    pub fn draw(habits: &Stalling, now: Instant, rng: &mut impl Rng) -> Self {
        let (length, is_deaf) = match rng.random::<f64>() {
            roll if roll < habits.think => (Some(rng.random_range(habits.think_for.clone())), false),
            roll if roll < habits.think + habits.ignore => {
                (Some(rng.random_range(habits.ignore_for.clone())), true)
            }
            _ => (None, false),
        };
        Self {
            stall: length.map(|length| (rng.random_range(0..4), length)),
            is_deaf,
            nudge_after: habits.nudge_after,
            walk_away_after: rng.random_bool(habits.walk_away).then_some(habits.walk_away_after),
            turn: Turn::new(usize::MAX, false, now),
        }
    }

    pub fn on_position(&mut self, version: usize, is_own_turn: bool, now: Instant) {
        if self.turn.version != version {
            self.turn = Turn::new(version, is_own_turn, now);
        }
    }

    /// How much longer than usual the seat takes over the current turn.
    pub fn take_stall(&mut self) -> Duration {
        let stall = self.stall.take_if(|&mut (from, _)| from <= self.turn.version);
        self.turn.is_ignoring |= stall.is_some() && self.is_deaf;
        stall.map_or(Duration::ZERO, |(_, length)| length)
    }

    /// A `state` counts as an answer, since `nudged` follows it if there is none.
    pub fn on_nudged(&mut self, is_pending: bool, now: Instant) {
        if std::mem::replace(&mut self.turn.is_nudged, is_pending) && !is_pending {
            self.turn.answered = now;
        }
    }

    fn walks_away_at(&self) -> Option<Instant> {
        self.walk_away_after.map(|after| self.turn.began + after)
    }

    /// When to call `next`.
    pub fn due(&self) -> Option<Instant> {
        let turn = &self.turn;
        let wanted = match turn.is_own {
            true => (turn.is_nudged && !turn.is_ignoring).then_some(turn.began),
            false => (!turn.is_nudged)
                .then(|| turn.answered + self.nudge_after)
                .into_iter()
                .chain(self.walks_away_at())
                .min(),
        };
        wanted.map(|at| turn.last_sent.map_or(at, |sent| at.max(sent + REPEAT_AFTER)))
    }

    pub fn next(&mut self, id: String, now: Instant) -> ClientMessage {
        self.turn.last_sent = Some(now);
        match self.turn.is_own {
            true => ClientMessage::Here { id },
            false if self.walks_away_at().is_some_and(|at| at <= now) => ClientMessage::WalkAway { id },
            false => ClientMessage::Nudge { id },
        }
    }
}
