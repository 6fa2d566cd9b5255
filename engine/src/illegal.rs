//! Why an action is refused: one variant for each rule.

use crate::Seat;

/// The rule that an action breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Illegal {
    #[error("the game is over: a pawn has reached its goal rank")]
    GameOver,
    #[error("a pawn cannot stay where it is: there is no pass")]
    NoPass,
    #[error("two pawns cannot share a square")]
    Occupied,
    #[error("a pawn steps one square along a file or a rank, or jumps a pawn that is next to it")]
    TooFar,
    #[error("a pawn cannot pass through a barricade")]
    Blocked,
    #[error(
        "a pawn may land beside the opponent only when a barricade or the edge prevents the straight jump"
    )]
    StraightJumpOpen,
    #[error("a player who has placed all ten barricades must move the pawn")]
    NoBarricadesLeft,
    #[error("a barricade may not overlap another")]
    Overlaps,
    #[error("a barricade may not cross another")]
    Crosses,
    /// Names the seat that would be shut in; the opponent's, if both would be.
    #[error("a barricade must leave both pawns a route to their goal rank, and the {} player would have none",
        match .0 { Seat::First => "first", Seat::Second => "second" })]
    CutsRoute(Seat),
}

impl Illegal {
    /// A stable name for the rule, for programs.
    ///
    /// ```
    /// use barricade_engine::{Illegal, Seat};
    ///
    /// assert_eq!(Illegal::CutsRoute(Seat::First).code(), "cuts_route");
    /// ```
    pub const fn code(self) -> &'static str {
        self.into_str()
    }
}
