//! The estimate of a position without search: a count of steps and barricades, corrected by the network.

use super::network::{INPUTS, Network};
use super::survey::{Survey, Surveyor};
use crate::{Action, BySeat, Position, Seat};

const STEP: i32 = 60;
const BARRICADE: i32 = 90;
const LIMIT: i32 = 5_000;

/// A position as the network sees it: from the side of the seat to move, with that pawn on the left half.
#[derive(Clone, Debug)]
pub struct Inputs {
    /// The points for steps and barricades, to which the network's output is added.
    pub count: i32,
    active: [u16; 52],
    len: usize,
    /// Where the next group of inputs begins.
    offset: u16,
}

impl Inputs {
    /// The inputs of a position that nobody has won.
    pub fn of(position: &Position) -> Inputs {
        Inputs::surveyed(position, &Surveyor::new(0).survey(position))
    }

    /// The inputs that are on.
    pub fn active(&self) -> &[u16] {
        &self.active[..self.len]
    }

    pub(super) fn surveyed(position: &Position, surveys: &BySeat<Survey>) -> Inputs {
        let (mover, waiter) = (position.turn(), position.turn().other());
        let (pawns, left) = (position.pawns(), position.barricades_left());
        let mirror = (pawns[mover].file(), pawns[waiter].file()) > (4, 4);
        let files = pawns.map(|pawn| i32::from(if mirror { 8 - pawn.file() } else { pawn.file() }));
        let ranks =
            pawns.map(|pawn| i32::from(if mover == Seat::First { pawn.rank() } else { 8 - pawn.rank() }));
        let lead = i32::from(surveys[waiter].distance) - i32::from(surveys[mover].distance);
        let spare = i32::from(left[mover]) - i32::from(left[waiter]);

        let mut inputs =
            Inputs { count: lead * STEP + STEP / 2 + spare * BARRICADE, active: [0; 52], len: 0, offset: 0 };
        for seat in [mover, waiter] {
            let survey = &surveys[seat];
            inputs.one_of(24, survey.distance);
            inputs.one_of(11, left[seat]);
            inputs.one_of(9, ranks[seat]);
            inputs.one_of(9, files[seat]);
            inputs.one_of(16, survey.detours[0]);
            inputs.one_of(12, survey.detours[1]);
            inputs.one_of(18, survey.hindering.count_ones() as i32);
            inputs.one_of(22, survey.exposure);
            inputs.one_of(20, survey.farthest - survey.distance);
            inputs.one_of(10, survey.goals);
            inputs.one_of(19, survey.room / 4);
        }
        inputs.one_of(1, 0);
        inputs.one_of(31, lead + 15);
        inputs.one_of(31, lead + 12 + i32::from(surveys[waiter].detours[0]));
        inputs.one_of(31, lead + 18 - i32::from(surveys[mover].detours[0]));
        inputs.one_of(17, spare + 8);
        inputs.one_of(36, left[mover].min(5) * 6 + left[waiter].min(5));
        let (ahead, aside) = (ranks[waiter] - ranks[mover], (files[waiter] - files[mover]).abs());
        inputs.one_of(24, (ahead.clamp(-2, 5) + 2) * 3 + aside.min(2));
        debug_assert!(usize::from(inputs.offset) + 128 <= INPUTS);
        for barricade in position.barricades().map(Action::Barricade) {
            let barricade = if mirror { barricade.mirrored() } else { barricade };
            let barricade = if mover == Seat::First { barricade } else { barricade.flipped() };
            inputs.switch_on(inputs.offset + u16::from(barricade.to_byte()) - 81);
        }
        inputs
    }

    pub(super) fn evaluate(&self, network: Network<'_>) -> i32 {
        (self.count + network.output(self.active())).clamp(-LIMIT, LIMIT)
    }

    /// Adds a group of `size` inputs with one of them on; values beyond the group share its ends.
    fn one_of(&mut self, size: u16, value: impl Into<i32>) {
        self.switch_on(self.offset + value.into().clamp(0, i32::from(size) - 1) as u16);
        self.offset += size;
    }

    fn switch_on(&mut self, input: u16) {
        self.active[self.len] = input;
        self.len += 1;
    }
}
