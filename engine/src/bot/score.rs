//! What a position is worth.

/// A game won at once. One that is won `n` actions from now scores `WIN - n`.
pub(super) const WIN: i32 = 30_000;
/// Scores beyond this count actions to the end; estimates stay below it.
pub(super) const DECISIVE: i32 = 29_000;

/// The worth of a position to the seat to move, in points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Score(pub i32);

impl Score {
    /// The points by which the odds of winning grow e-fold.
    pub const PER_LOGIT: i32 = 200;

    /// The chance of winning, from 0 to 1.
    pub fn chance(self) -> f32 {
        1.0 / (1.0 + (-self.0 as f32 / Score::PER_LOGIT as f32).exp())
    }

    /// Whether the search has seen how the game ends.
    pub const fn is_decisive(self) -> bool {
        self.0.abs() > DECISIVE
    }
}
