//! The network in floating point, fitted to lessons by stochastic gradient descent.

use barricade_engine::bot::network::{BYTES, HIDDEN, INPUTS, UNIT};
use barricade_engine::bot::{Dice, Score};

use crate::self_play::Lesson;

const STEPS_PER_ROUND: usize = 300_000;
const RATE: f32 = 0.02;
const DECAY: f32 = 3e-4;
/// The largest weight that a byte can hold.
const LIMIT: f32 = 127.0 / UNIT as f32;

/// A row for each input, then the output row.
pub struct Learner(Vec<[f32; HIDDEN]>);

impl Learner {
    pub fn new(dice: &mut Dice) -> Learner {
        let mut small = |_| (dice.below(2_001) as f32 - 1_000.0) / 12_000.0;
        Learner((0..=INPUTS).map(|_| std::array::from_fn(&mut small)).collect())
    }

    pub fn weights(&self) -> [u8; BYTES] {
        let flat = self.0.as_flattened();
        std::array::from_fn(|index| ((flat[index] * UNIT as f32).round() as i8).cast_unsigned())
    }

    /// The mean squared error of the chances.
    pub fn error(&self, lessons: &[Lesson]) -> f32 {
        lessons.iter().map(|lesson| self.forward(lesson).1.powi(2)).sum::<f32>() / lessons.len() as f32
    }

    pub fn study(&mut self, lessons: &[Lesson], dice: &mut Dice) {
        let steps = STEPS_PER_ROUND.min(4 * lessons.len());
        for step in 0..steps {
            let rate = RATE * (1.0 - step as f32 / steps as f32);
            let lesson = &lessons[dice.below(lessons.len() as u32) as usize];
            let (hidden, miss) = self.forward(lesson);
            let output = self.0[INPUTS];
            let slopes =
                std::array::from_fn(|unit| if hidden[unit] > 0.0 { miss * output[unit] } else { 0.0 });
            self.descend(INPUTS, &hidden.map(|value| miss * value), rate);
            for &input in lesson.inputs.active() {
                self.descend(input.into(), &slopes, rate);
            }
        }
    }

    /// The hidden units, and by how much the chance is too high.
    fn forward(&self, lesson: &Lesson) -> ([f32; HIDDEN], f32) {
        let mut hidden = [0.0; HIDDEN];
        for &input in lesson.inputs.active() {
            hidden.iter_mut().zip(&self.0[usize::from(input)]).for_each(|(sum, weight)| *sum += weight);
        }
        let hidden = hidden.map(|sum| sum.max(0.0));
        let output: f32 = hidden.iter().zip(&self.0[INPUTS]).map(|(value, weight)| value * weight).sum();
        let points = lesson.inputs.count + (output * Score::PER_LOGIT as f32) as i32;
        (hidden, Score(points).chance() - lesson.chance)
    }

    fn descend(&mut self, row: usize, slopes: &[f32; HIDDEN], rate: f32) {
        for (weight, slope) in self.0[row].iter_mut().zip(slopes) {
            *weight = (*weight - rate * (slope + DECAY * *weight)).clamp(-LIMIT, LIMIT);
        }
    }
}
