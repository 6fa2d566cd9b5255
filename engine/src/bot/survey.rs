//! What one pawn's way to its goal is like: how long, how roomy, and how much a barricade could add to it.

use super::table::maze_key;
use crate::maze::{Maze, Rings, goal};
use crate::{Barricade, Barricades, BySeat, Position, Seat, Square};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Survey {
    /// The barricades that lengthen the route without cutting it.
    pub hindering: u128,
    /// The one that adds most.
    pub worst: Option<Barricade>,
    /// What the worst and the next worst add.
    pub detours: [u8; 2],
    /// How many barricades can lie across the route, lengthening it or not.
    pub exposure: u8,
    pub distance: u8,
    /// The distance of the farthest goal square: how bad the way could still become.
    pub farthest: u8,
    /// How many goal squares, and how many others, the pawn can reach.
    pub goals: u8,
    pub room: u8,
}

impl Survey {
    /// `threatened` says whether the opponent has a barricade to place.
    fn take(
        maze: &Maze,
        pawn: Square,
        seat: Seat,
        threatened: bool,
        [outward, inward]: &mut [Rings; 2],
    ) -> Survey {
        let mut survey = Survey::default();
        let (mut reached, mut ring, mut steps) = (pawn.bit(), pawn.bit(), 0);
        while ring != 0 {
            outward[usize::from(steps)] = reached;
            ring = maze.neighbours(ring & !goal(seat)) & !reached;
            reached |= ring;
            steps += 1;
            if ring & goal(seat) != 0 {
                survey.farthest = steps;
                if survey.distance == 0 {
                    survey.distance = steps;
                }
            }
        }
        survey.goals = (reached & goal(seat)).count_ones() as u8;
        survey.room = (reached & !goal(seat)).count_ones() as u8;
        if threatened {
            let approach = maze.approach(pawn, seat, inward);
            let outward = &outward[..approach.len()];
            for barricade in Barricades(maze.across_route(pawn, approach) & maze.fitting()) {
                // Nothing changes before a route first comes to one of the barricade's four squares, or after
                // it is nearer to the goal than all of them, so only the gap between is searched again.
                let touched = 0x603 << barricade.corner().0;
                let before_touch = |sets: &[u128]| sets.iter().take_while(|&set| set & touched == 0).count();
                let (before, after) = (before_touch(outward), before_touch(approach));
                if let Some(gap) = maze.with(barricade).gap(outward[before], approach[after]) {
                    survey.note(barricade, (before + after) as u8 + gap - survey.distance);
                }
            }
        }
        survey
    }

    fn note(&mut self, barricade: Barricade, detour: u8) {
        self.exposure += 1;
        if detour > 0 {
            self.hindering |= barricade.bit();
        }
        if detour > self.detours[0] {
            self.worst = Some(barricade);
            self.detours = [detour, self.detours[0]];
        } else {
            self.detours[1] = self.detours[1].max(detour);
        }
    }
}

/// Remembers surveys. One does not depend on the other pawn, so most are needed again and again.
pub(super) struct Surveyor {
    known: Vec<(u64, Survey)>,
    scratch: [Rings; 2],
}

impl Surveyor {
    pub fn new(positions: u32) -> Surveyor {
        let size = (positions as usize).clamp(2, 1 << 15).next_power_of_two();
        Surveyor { known: vec![Default::default(); size], scratch: [[0; 81]; 2] }
    }

    /// Both seats' surveys, in a position that nobody has won.
    pub fn survey(&mut self, position: &Position) -> BySeat<Survey> {
        let maze = maze_key(&position.maze);
        BySeat::from_fn(|seat| {
            let (pawn, threatened) = (position.pawns()[seat], position.barricades_left()[seat.other()] > 0);
            let rest = 1 + u64::from(pawn.0) * 4 + seat.index() as u64 * 2 + u64::from(threatened);
            let key = maze ^ rest.wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let index = (key >> 32) as usize & (self.known.len() - 1);
            let slot = &mut self.known[index];
            if slot.0 != key {
                *slot = (key, Survey::take(&position.maze, pawn, seat, threatened, &mut self.scratch));
            }
            slot.1
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bot::Dice;

    #[test]
    fn the_shortcut_finds_the_same_detours_as_a_whole_search() {
        let mut dice = Dice::new(3);
        for _ in 0..300 {
            let mut position = Position::default();
            while position.winner().is_none() && position.barricades_left().iter().all(|&left| left > 0) {
                let surveys = Surveyor::new(0).survey(&position);
                for seat in Seat::BOTH {
                    let mut expected = Survey::default();
                    for barricade in Barricades(position.maze.fitting()) {
                        if let Some(after) =
                            position.maze.with(barricade).distance(position.pawns()[seat], seat)
                        {
                            expected.note(barricade, after - position.distance(seat));
                        }
                    }
                    let found = surveys[seat];
                    assert_eq!(found.distance, position.distance(seat));
                    assert_eq!((found.hindering, found.detours), (expected.hindering, expected.detours));
                }
                let pawn_only = dice.below(3) > 0;
                let moves = if pawn_only { position.pawn_moves().len() } else { usize::MAX };
                let actions: Vec<_> = position.actions().take(moves).collect();
                position = position.play_unchecked(dice.pick(&actions).unwrap());
            }
        }
    }
}
