//! Which actions the search tries, and in what order: only barricades that matter, the likeliest first.

use super::survey::Survey;
use crate::maze::Maze;
use crate::{Action, Barricades, BySeat, Position, Seat};

/// Ranks from this one up are actions with a plain purpose; the rest are only tried if depth allows.
pub(super) const PURPOSEFUL: i32 = 100_000;
const HISTORY_LIMIT: i32 = 16_000;

/// Actions waiting to be tried, each packed below its rank so that the greatest number is the next.
pub(super) struct Queue {
    items: [i32; 136],
    len: usize,
}

impl Queue {
    fn push(&mut self, action: Action, rank: i32) {
        self.items[self.len] = rank << 8 | i32::from(action.to_byte());
        self.len += 1;
    }

    /// The best action that is left, and its rank. Most searches stop after a few, so nothing is sorted.
    pub fn pop(&mut self) -> Option<(Action, i32)> {
        let (index, &item) = self.items[..self.len].iter().enumerate().max_by_key(|&(_, &item)| item)?;
        self.len -= 1;
        self.items[index] = self.items[self.len];
        Some((Action::from_byte(item as u8)?, item >> 8))
    }
}

/// What has refuted other actions so far in this search.
pub(super) struct Experience {
    history: BySeat<[i32; Action::COUNT]>,
    /// By seat, the last good answer to each action.
    answers: BySeat<[Option<Action>; Action::COUNT]>,
    /// By ply, the last barricade that was good enough to stop at.
    killers: [Option<Action>; 128],
}

impl Experience {
    pub fn new() -> Experience {
        Experience {
            history: BySeat([[0; Action::COUNT]; 2]),
            answers: BySeat([[None; Action::COUNT]; 2]),
            killers: [None; 128],
        }
    }

    pub fn reward(&mut self, seat: Seat, action: Action, last: Action, depth: i32, ply: i32) {
        self.adjust(seat, action, 32 * depth * depth);
        if matches!(action, Action::Barricade(_)) {
            self.answers[seat][usize::from(last.to_byte())] = Some(action);
            self.killers[ply as usize] = Some(action);
        }
    }

    pub fn punish(&mut self, seat: Seat, action: Action, depth: i32) {
        self.adjust(seat, action, -4 * depth * depth);
    }

    fn adjust(&mut self, seat: Seat, action: Action, change: i32) {
        let (value, change) =
            (&mut self.history[seat][usize::from(action.to_byte())], change.clamp(-2_000, 2_000));
        *value += change - *value * change.abs() / HISTORY_LIMIT;
    }

    /// The actions worth trying. A barricade among them fits, but may still cut a route.
    pub fn queue(
        &self,
        position: &Position,
        surveys: &BySeat<Survey>,
        remembered: Option<Action>,
        last: Action,
        depth: i32,
        ply: i32,
    ) -> Queue {
        let (seat, maze) = (position.turn(), &position.maze);
        let (own, other) = (&surveys[seat], &surveys[seat.other()]);
        let mut queue = Queue { items: [0; 136], len: 0 };
        let mut push = |action: Action, class: i32| {
            let class = if Some(action) == remembered { 9 } else { class };
            queue.push(
                action,
                class * PURPOSEFUL + HISTORY_LIMIT + self.history[seat][usize::from(action.to_byte())],
            );
        };
        for target in position.pawn_moves() {
            let nearer = maze.distance(target, seat).is_some_and(|distance| distance < own.distance);
            push(Action::Pawn(target), if nearer { 4 } else { 1 });
        }
        if position.barricades_left()[seat] == 0 {
            return queue;
        }

        let bit = |action: Option<Action>| match action {
            Some(Action::Barricade(barricade)) => barricade.bit(),
            _ => 0,
        };
        let proven = bit(self.killers[ply as usize]) | bit(self.answers[seat][usize::from(last.to_byte())]);
        let severe = |survey: &Survey| survey.worst.filter(|_| survey.detours[0] >= 2);
        let attack = bit(severe(other).map(Action::Barricade));
        // A barricade that takes the place of the opponent's best one protects the route.
        let guards = severe(own).map_or(0, |threat| !Maze::EMPTY.with(threat).fitting() & !threat.bit());
        let mut worthwhile = bit(remembered) | proven | other.hindering | guards;
        if depth >= 2 {
            let pawns = position.pawns()[seat].bit() | position.pawns()[seat.other()].bit();
            worthwhile |= maze.touching() | Maze::across(pawns | pawns >> 9, pawns | pawns >> 1);
        }
        for barricade in Barricades(worthwhile & maze.fitting()) {
            let among = |set: u128| set & barricade.bit() != 0;
            let class = if among(attack) {
                if other.detours[0] >= 3 { 5 } else { 3 }
            } else if among(proven) {
                3
            } else {
                i32::from(among(other.hindering | guards))
            };
            push(Action::Barricade(barricade), class);
        }
        queue
    }
}
