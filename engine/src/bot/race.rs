//! The race that is left when barricades run out: solved exactly at the root, estimated inside the search.

use super::score::WIN;
use super::survey::Survey;
use super::{Choice, Score};
use crate::maze::{Maze, goal};
use crate::{Action, BySeat, Position, Seat, Square, Squares};

/// What a race is worth that the leader wins unless the pawns meet the wrong way.
const CLOSE_RACE: i32 = 500;

/// The score of every placing of the pawns, by seat to move, its square and the other's square.
/// It is 0 where neither pawn can force its way past.
pub(super) struct Race(Vec<i16>);

impl Race {
    /// Works backwards from the finished games. `None` while somebody has a barricade.
    pub fn solve(position: &Position) -> Option<Race> {
        if position.barricades_left() != BySeat([0, 0]) {
            return None;
        }
        let mut race = Race(vec![0; 2 * 81 * 81]);
        let mut open = Vec::new();
        let regions = BySeat::from_fn(|seat| region(&position.maze, position.pawns()[seat], seat));
        for seat in Seat::BOTH {
            for pawn in Squares(regions[seat] & !goal(seat)) {
                for other in Squares(regions[seat.other()] & !pawn.bit()) {
                    if other.bit() & goal(seat.other()) != 0 {
                        race.0[index(seat, pawn, other)] = -WIN as i16;
                    } else {
                        open.push((seat, pawn, other));
                    }
                }
            }
        }
        // Round n settles the placings that end in exactly n actions, so wins are shortest and losses longest.
        for actions in 1.. {
            let before = open.len();
            open.retain(|&(seat, pawn, other)| {
                let targets = Squares(position.maze.pawn_targets(pawn, other));
                let score = targets.map(|target| race.after(seat, target, other)).max().unwrap_or(0);
                let settled = score.abs() == WIN - actions;
                if settled {
                    race.0[index(seat, pawn, other)] = score as i16;
                }
                !settled
            });
            if open.len() == before {
                break;
            }
        }
        Some(race)
    }

    pub fn best(&self, position: &Position) -> Option<Choice> {
        let nearness = |action| u8::MAX - position.play_unchecked(action).distance(position.turn());
        let action =
            position.actions().max_by_key(|&action| (self.score(position, action), nearness(action)))?;
        Some(Choice { action, score: self.score(position, action), searched: 0 })
    }

    pub fn score(&self, position: &Position, action: Action) -> Score {
        let (seat, pawns) = (position.turn(), position.play_unchecked(action).pawns());
        Score(self.after(seat, pawns[seat], pawns[seat.other()]))
    }

    fn after(&self, seat: Seat, target: Square, other: Square) -> i32 {
        let reply = i32::from(self.0[index(seat.other(), other, target)]);
        reply.signum() - reply
    }
}

fn index(seat: Seat, pawn: Square, other: Square) -> usize {
    (seat.index() * 81 + usize::from(pawn.0)) * 81 + usize::from(other.0)
}

/// The squares that a pawn could ever stand on.
fn region(maze: &Maze, pawn: Square, seat: Seat) -> u128 {
    maze.rings(seat).fold(pawn.bit(), |all, ring| all | ring)
}

/// The score, if one pawn leads by more than a jump can make up and the other seat has no barricade.
pub(super) fn runaway(position: &Position, surveys: &BySeat<Survey>, ply: i32) -> Option<i32> {
    let (mover, waiter) = (position.turn(), position.turn().other());
    let (own, other) = (i32::from(surveys[mover].distance), i32::from(surveys[waiter].distance));
    let left = position.barricades_left();
    if left[waiter] == 0 && own < other {
        Some(WIN - ply - (2 * own - 1))
    } else if left[mover] == 0 && other + 1 < own {
        Some(ply + 2 * other - WIN)
    } else {
        None
    }
}

/// Judges a close race by letting both pawns run straight for their goals, jumps included.
pub(super) fn sprint(position: &Position) -> i32 {
    let mut rest = *position;
    for _ in 0..2 * 81 {
        let seat = rest.turn();
        let targets = rest.pawn_moves().0;
        let Some(nearest) = rest.maze.rings(seat).map(|ring| ring & targets).find(|&near| near != 0) else {
            break;
        };
        rest = rest.play_unchecked(Action::Pawn(Square::lowest(nearest)));
    }
    rest.winner().map_or(0, |winner| if winner == position.turn() { CLOSE_RACE } else { -CLOSE_RACE })
}
