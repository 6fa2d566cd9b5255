//! The transposition table: what the search has already learnt about a position.

use super::dice::scramble;
use super::score::DECISIVE;
use crate::maze::Maze;
use crate::{Action, Position};

pub(super) fn maze_key(maze: &Maze) -> u64 {
    scramble(scramble(maze.placed as u64 ^ 0x2545_f491_4f6c_dd1d) ^ (maze.placed >> 64) as u64)
}

pub(super) fn key(position: &Position) -> u64 {
    let ([first, second], [left, _]) = (position.pawns().0, position.barricades_left().0);
    let rest = u32::from_le_bytes([first.0, second.0, left, position.turn() as u8]);
    scramble(maze_key(&position.maze) ^ u64::from(rest))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Bound {
    Exact,
    AtLeast,
    AtMost,
}

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub action: Action,
    pub score: i16,
    pub depth: i8,
    pub bound: Bound,
}

pub(super) struct Table(Vec<Option<(u32, Entry)>>);

impl Table {
    pub fn new(positions: u32) -> Table {
        Table(vec![None; (positions as usize / 2).clamp(2, 1 << 20).next_power_of_two()])
    }

    pub fn get(&self, key: u64, ply: i32) -> Option<Entry> {
        let (check, entry) = self.0[self.index(key)]?;
        (check == key as u32).then(|| shifted(entry, -ply))
    }

    pub fn put(&mut self, key: u64, ply: i32, entry: Entry) {
        let index = self.index(key);
        self.0[index] = Some((key as u32, shifted(entry, ply)));
    }

    fn index(&self, key: u64) -> usize {
        (key >> 32) as usize & (self.0.len() - 1)
    }
}

/// The search counts the actions to a win from its root, but the table has to count from the position.
fn shifted(entry: Entry, ply: i32) -> Entry {
    let decisive = i32::from(entry.score).abs() > DECISIVE;
    Entry { score: entry.score + if decisive { entry.score.signum() * ply as i16 } else { 0 }, ..entry }
}
