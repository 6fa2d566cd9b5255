//! A small neural network in integers, so that every machine computes the same scores.
//!
//! Its weights are signed bytes in 64ths: a row of [`HIDDEN`] for each of the [`INPUTS`], then the row that
//! sums the hidden units. `cargo run --release --example tune` makes them by self-play.

use super::Score;

pub const INPUTS: usize = 640;
pub const HIDDEN: usize = 32;
/// The weight that stands for 1.
pub const UNIT: i32 = 64;
/// The size of a set of weights.
pub const BYTES: usize = (INPUTS + 1) * HIDDEN;

#[derive(Clone, Copy)]
pub struct Network<'a>(&'a [[u8; HIDDEN]]);

impl<'a> Network<'a> {
    pub const fn new(weights: &'a [u8; BYTES]) -> Self {
        Network(weights.as_chunks().0)
    }

    pub const fn built_in() -> Network<'static> {
        Network::new(include_bytes!("network.bin"))
    }

    /// The output in points, given which inputs are on.
    pub fn output(&self, active: &[u16]) -> i32 {
        let mut hidden = [0_i16; HIDDEN];
        for &input in active {
            for (sum, weight) in hidden.iter_mut().zip(&self.0[usize::from(input)]) {
                *sum = sum.wrapping_add(weight.cast_signed().into());
            }
        }
        let weighted = hidden.iter().zip(&self.0[INPUTS]);
        let sum: i32 =
            weighted.map(|(&sum, weight)| i32::from(sum.max(0)) * i32::from(weight.cast_signed())).sum();
        sum / UNIT * Score::PER_LOGIT / UNIT
    }
}
