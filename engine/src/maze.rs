//! The board without its pawns: where barricades fit, and routes by bitboard flood fill.
//!
//! A set of squares is a `u128` with bit `rank * 9 + file`. A set of barricades is a `u128` whose low half is
//! an 8×8 board of horizontal ones and whose high half is the vertical ones.

use crate::{Barricade, Orientation, Seat, Square};

const BOARD: u128 = (1 << 81) - 1;
const RANK_1: u128 = 0x1ff;
const RANK_9: u128 = RANK_1 << 72;
const FILE_I: u128 = (BOARD / RANK_1) << 8;

// The rim of the 8×8 board of barricade centres.
const LEFT: u64 = 0x0101_0101_0101_0101;
const RIGHT: u64 = LEFT << 7;
const BOTTOM: u64 = 0xff;
const TOP: u64 = BOTTOM << 56;

/// Room for a set of squares at every distance.
pub(crate) type Rings = [u128; 81];

/// The squares on which a seat wins.
pub(crate) const fn goal(seat: Seat) -> u128 {
    match seat {
        Seat::First => RANK_9,
        Seat::Second => RANK_1,
    }
}

const fn join(horizontal: u64, vertical: u64) -> u128 {
    horizontal as u128 | (vertical as u128) << 64
}

const fn sideways(centres: u64) -> u64 {
    (centres << 1 & !LEFT) | (centres >> 1 & !RIGHT)
}

const fn upright(centres: u64) -> u64 {
    centres << 8 | centres >> 8
}

/// Drops file i and rank 9, leaving the squares that barricades are named after.
fn corners(squares: u128) -> u64 {
    (0..8).fold(0, |centres, rank| centres | ((squares >> (rank * 9)) as u64 & BOTTOM) << (rank * 8))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Maze {
    /// Squares that are open towards rank 9.
    north: u128,
    /// Squares that are open towards file i.
    east: u128,
    pub placed: u128,
}

impl Maze {
    pub const EMPTY: Maze = Maze { north: BOARD & !RANK_9, east: BOARD & !FILE_I, placed: 0 };

    #[inline]
    pub fn with(&self, barricade: Barricade) -> Maze {
        let corner = barricade.corner().bit();
        let placed = self.placed | barricade.bit();
        match barricade.orientation() {
            Orientation::Horizontal => Maze { north: self.north & !(corner | corner << 1), placed, ..*self },
            Orientation::Vertical => Maze { east: self.east & !(corner | corner << 9), placed, ..*self },
        }
    }

    /// Where each of `squares` leads by one step north, south, east and west.
    #[inline]
    pub fn steps(&self, squares: u128) -> [u128; 4] {
        [
            (squares & self.north) << 9,
            squares >> 9 & self.north,
            (squares & self.east) << 1,
            squares >> 1 & self.east,
        ]
    }

    #[inline]
    pub fn neighbours(&self, squares: u128) -> u128 {
        let [north, south, east, west] = self.steps(squares);
        north | south | east | west
    }

    /// Where a pawn may go, jumps included.
    #[inline]
    pub fn pawn_targets(&self, pawn: Square, opponent: Square) -> u128 {
        let (pawn, opponent) = (pawn.bit(), opponent.bit());
        let near = self.neighbours(pawn);
        if near & opponent == 0 {
            return near;
        }
        let straight =
            self.steps(pawn).into_iter().zip(self.steps(opponent)).find(|&(step, _)| step == opponent);
        let landings = match straight {
            Some((_, behind)) if behind != 0 => behind,
            _ => self.neighbours(opponent) & !pawn,
        };
        near & !opponent | landings
    }

    /// The length of a shortest route, pawns ignored.
    #[inline]
    pub fn distance(&self, from: Square, seat: Seat) -> Option<u8> {
        self.gap(from.bit(), goal(seat))
    }

    /// The fewest steps from any of one set of squares to any of another.
    #[inline]
    pub fn gap(&self, mut reached: u128, targets: u128) -> Option<u8> {
        let mut steps = 0;
        while reached & targets == 0 {
            let wider = reached | self.neighbours(reached);
            if wider == reached {
                return None;
            }
            reached = wider;
            steps += 1;
        }
        Some(steps)
    }

    /// The squares at each distance from the goal rank, starting with that rank.
    pub fn rings(&self, seat: Seat) -> impl Iterator<Item = u128> {
        let mut reached = goal(seat);
        std::iter::successors(Some(reached), move |&ring| {
            let next = self.neighbours(ring) & !reached;
            reached |= next;
            (next != 0).then_some(next)
        })
    }

    /// The rings that are nearer to the goal than `from`: as many as its distance.
    #[inline]
    pub fn approach<'a>(&self, from: Square, seat: Seat, rings: &'a mut Rings) -> &'a [u128] {
        let nearer = rings.iter_mut().zip(self.rings(seat).take_while(|ring| ring & from.bit() == 0));
        let length = nearer.map(|(slot, ring)| *slot = ring).count();
        &rings[..length]
    }

    /// Visits the steps of one shortest route through an approach, as the bit left and the bit entered.
    #[inline]
    pub fn walk(&self, from: Square, approach: &[u128], mut visit: impl FnMut(u128, u128)) {
        let mut here = from.bit();
        for ring in approach.iter().rev() {
            // Forward and back come before sideways, so a drawn route runs straight for as long as it can.
            let Some(next) = self.steps(here).into_iter().find(|step| step & ring != 0) else { return };
            visit(here, next);
            here = next;
        }
    }

    /// The barricades that lie across one shortest route. No other can lengthen it.
    pub fn across_route(&self, from: Square, approach: &[u128]) -> u128 {
        let (mut north, mut east) = (0, 0);
        self.walk(from, approach, |here, next| {
            let (low, high) = (here.min(next), here.max(next));
            if high == low << 1 { east |= low } else { north |= low }
        });
        Maze::across(north, east)
    }

    /// The barricades that close the northern side of any of `north` or the eastern side of any of `east`.
    pub fn across(north: u128, east: u128) -> u128 {
        join(corners(north | north >> 1), corners(east | east >> 9))
    }

    fn halves(&self) -> (u64, u64) {
        (self.placed as u64, (self.placed >> 64) as u64)
    }

    pub fn overlapping(&self) -> u128 {
        let (horizontal, vertical) = self.halves();
        self.placed | join(sideways(horizontal), upright(vertical))
    }

    /// The barricades that neither overlap nor cross one that is placed.
    #[inline]
    pub fn fitting(&self) -> u128 {
        !(self.overlapping() | self.placed.rotate_left(64))
    }

    /// For each barricade, whether one that is placed meets its first end, its centre and its other end.
    #[inline]
    fn contacts(&self) -> [u128; 3] {
        let (horizontal, vertical) = self.halves();
        let met = horizontal | vertical | sideways(horizontal) | upright(vertical);
        [join(met << 1 & !LEFT, met << 8), join(met, met), join(met >> 1 & !RIGHT, met >> 8)]
    }

    /// The barricades that would meet one that is placed.
    pub fn touching(&self) -> u128 {
        let [first, centre, last] = self.contacts();
        first | centre | last
    }

    /// The barricades that would meet others or the edge at two of their three points. Only those can close
    /// a region.
    #[inline]
    pub fn closing(&self) -> u128 {
        let [first, centre, last] = self.contacts();
        let (first, last) = (first | join(LEFT, BOTTOM), last | join(RIGHT, TOP));
        (first & last) | (centre & (first | last))
    }
}
