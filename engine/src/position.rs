//! A position, and the rules that lead from one to the next.

use crate::maze::{Maze, goal};
use crate::{Action, Barricade, Barricades, BySeat, Illegal, Seat, Square, Squares};

/// Everything that decides how a game can go on. The default is the start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    pub(crate) maze: Maze,
    pawns: BySeat<Square>,
    barricades_left: BySeat<u8>,
    turn: Seat,
}

impl Default for Position {
    fn default() -> Self {
        Position {
            maze: Maze::EMPTY,
            pawns: BySeat([Square(4), Square(76)]),
            barricades_left: BySeat([10, 10]),
            turn: Seat::First,
        }
    }
}

impl Position {
    /// The seat to move; after a win, the loser.
    pub fn turn(&self) -> Seat {
        self.turn
    }

    pub fn winner(&self) -> Option<Seat> {
        let mover = self.turn.other();
        (self.pawns[mover].bit() & goal(mover) != 0).then_some(mover)
    }

    pub fn pawns(&self) -> BySeat<Square> {
        self.pawns
    }

    pub fn barricades_left(&self) -> BySeat<u8> {
        self.barricades_left
    }

    /// The barricades on the board.
    pub fn barricades(&self) -> Barricades {
        Barricades(self.maze.placed)
    }

    /// The number of steps on a seat's shortest route, pawns ignored.
    pub fn distance(&self, seat: Seat) -> u8 {
        self.maze.distance(self.pawns[seat], seat).unwrap_or(u8::MAX)
    }

    /// A shortest route, without the square that the pawn stands on.
    ///
    /// ```
    /// use barricade_engine::{Position, Seat};
    ///
    /// let route = Position::default().route(Seat::First);
    /// assert_eq!((route.len(), route[0], route[7]), (8, "e2".parse()?, "e9".parse()?));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn route(&self, seat: Seat) -> Vec<Square> {
        let mut route = Vec::new();
        let (pawn, rings) = (self.pawns[seat], &mut [0; 81]);
        self.maze
            .walk(pawn, self.maze.approach(pawn, seat, rings), |_, next| route.push(Square::lowest(next)));
        route
    }

    /// Whether the seat to move may play `action`, and if not, by which rule.
    pub fn check(&self, action: Action) -> Result<(), Illegal> {
        match action {
            _ if self.winner().is_some() => Err(Illegal::GameOver),
            Action::Pawn(target) => self.check_pawn(target),
            Action::Barricade(barricade) => self.check_barricade(barricade),
        }
    }

    /// The position after `action`.
    ///
    /// ```
    /// use barricade_engine::{BySeat, Illegal, Position};
    ///
    /// let position = Position::default().play("e1h".parse()?)?.play("e8".parse()?)?;
    /// assert_eq!(position.barricades_left(), BySeat([9, 10]));
    /// assert_eq!(position.play("e2".parse()?), Err(Illegal::Blocked));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn play(&self, action: Action) -> Result<Position, Illegal> {
        self.check(action).map(|()| self.play_unchecked(action))
    }

    /// The position after an action that is known to be legal. An illegal one gives a meaningless position.
    #[must_use]
    #[inline]
    pub fn play_unchecked(&self, action: Action) -> Position {
        let mut next = Position { turn: self.turn.other(), ..*self };
        match action {
            Action::Pawn(target) => next.pawns[self.turn] = target,
            Action::Barricade(barricade) => {
                next.maze = self.maze.with(barricade);
                next.barricades_left[self.turn] = self.barricades_left[self.turn].saturating_sub(1);
            }
        }
        next
    }

    /// The squares that the pawn to move may land on; none once the game is won.
    ///
    /// ```
    /// use barricade_engine::Position;
    ///
    /// let moves: Vec<_> = Position::default().pawn_moves().map(|square| square.to_string()).collect();
    /// assert_eq!(moves, ["d1", "f1", "e2"]);
    /// ```
    #[inline]
    pub fn pawn_moves(&self) -> Squares {
        Squares(if self.winner().is_some() { 0 } else { self.pawn_targets(&self.maze) })
    }

    /// The barricades that the seat to move may place; none once the game is won.
    ///
    /// ```
    /// use barricade_engine::Position;
    ///
    /// // A barricade takes its own place, the one that crosses it and the two that overlap it.
    /// assert_eq!(Position::default().play("e3h".parse()?)?.legal_barricades().len(), 128 - 4);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub fn legal_barricades(&self) -> Barricades {
        if self.winner().is_some() || self.barricades_left[self.turn] == 0 {
            return Barricades(0);
        }
        let fitting = self.maze.fitting();
        let mut doubtful = fitting & self.maze.closing();
        // With more than a few in doubt, tracing both routes costs less than the searches that it saves.
        if doubtful.count_ones() > 3 {
            let rings = &mut [0; 81];
            let mut across = |seat| {
                self.maze.across_route(self.pawns[seat], self.maze.approach(self.pawns[seat], seat, rings))
            };
            doubtful &= across(Seat::First) | across(Seat::Second);
        }
        let cutting = Barricades(doubtful).filter(|&barricade| self.shut_in_by(barricade).is_some());
        Barricades(cutting.fold(fitting, |legal, barricade| legal ^ barricade.bit()))
    }

    /// Every legal action, pawn moves first.
    #[inline]
    pub(crate) fn actions(&self) -> impl Iterator<Item = Action> + use<> {
        self.pawn_moves().map(Action::Pawn).chain(self.legal_barricades().map(Action::Barricade))
    }

    /// Every legal action, sorted by address.
    pub fn legal_actions(&self) -> Vec<Action> {
        let (squares, barricades) = (self.pawn_moves().0, self.legal_barricades().0);
        Action::all()
            .filter(|action| match action {
                Action::Pawn(square) => squares & square.bit() != 0,
                Action::Barricade(barricade) => barricades & barricade.bit() != 0,
            })
            .collect()
    }

    /// The number of legal sequences of exactly `depth` actions.
    ///
    /// ```
    /// assert_eq!(barricade_engine::Position::default().perft(2), 16_677);
    /// ```
    pub fn perft(&self, depth: u8) -> u64 {
        let Some(deeper) = depth.checked_sub(1) else { return 1 };
        match deeper {
            0 => self.count_legal(),
            1 => self.actions().map(|action| self.play_unchecked(action).count_legal()).sum(),
            _ => self.actions().map(|action| self.play_unchecked(action).perft(deeper)).sum(),
        }
    }

    #[inline]
    fn count_legal(&self) -> u64 {
        (self.pawn_moves().len() + self.legal_barricades().len()) as u64
    }

    #[inline]
    fn pawn_targets(&self, maze: &Maze) -> u128 {
        maze.pawn_targets(self.pawns[self.turn], self.pawns[self.turn.other()])
    }

    fn check_pawn(&self, target: Square) -> Result<(), Illegal> {
        let (pawn, opponent) = (self.pawns[self.turn], self.pawns[self.turn.other()]);
        let reaches = |squares: u128| squares & target.bit() != 0;
        let past_opponent =
            |maze: &Maze| reaches(maze.neighbours(maze.neighbours(pawn.bit()) & opponent.bit()));
        if reaches(self.pawn_targets(&self.maze)) {
            Ok(())
        } else if target == pawn {
            Err(Illegal::NoPass)
        } else if target == opponent {
            Err(Illegal::Occupied)
        } else if past_opponent(&self.maze) {
            Err(Illegal::StraightJumpOpen)
        } else if reaches(Maze::EMPTY.neighbours(pawn.bit())) || past_opponent(&Maze::EMPTY) {
            Err(Illegal::Blocked)
        } else {
            Err(Illegal::TooFar)
        }
    }

    fn check_barricade(&self, barricade: Barricade) -> Result<(), Illegal> {
        if self.barricades_left[self.turn] == 0 {
            Err(Illegal::NoBarricadesLeft)
        } else if self.maze.overlapping() & barricade.bit() != 0 {
            Err(Illegal::Overlaps)
        } else if self.maze.fitting() & barricade.bit() == 0 {
            Err(Illegal::Crosses)
        } else {
            self.shut_in_by(barricade).map_or(Ok(()), |seat| Err(Illegal::CutsRoute(seat)))
        }
    }

    pub(crate) fn shut_in_by(&self, barricade: Barricade) -> Option<Seat> {
        let maze = self.maze.with(barricade);
        [self.turn.other(), self.turn]
            .into_iter()
            .find(|&seat| maze.distance(self.pawns[seat], seat).is_none())
    }
}
