//! Who forfeits when seats are away.

use barricade_engine::{BySeat, Seat};

use crate::model::{Away, Millis, Silence};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Leaver {
    pub seat: Seat,
    pub deadline: Millis,
    /// Both left at once, so nothing says that it was this one's doing.
    pub left_together: bool,
}

impl Leaver {
    /// The seat that left first, or the seat to move if they left together.
    pub fn among(
        away: BySeat<Option<Away>>,
        silences: BySeat<Option<Silence>>,
        to_move: Seat,
        together_ms: u64,
    ) -> Option<Self> {
        let left_at = |seat: Seat| {
            Some(away[seat]?.since.saturating_sub(silences[seat].map_or(0, |silence| silence.ms.into())))
        };
        let pings = silences.0.into_iter().flatten().map(|silence| silence.ping_ms.into());
        let within = pings.fold(together_ms, u64::max);
        let (seat, left_together) = match (left_at(to_move), left_at(to_move.other())) {
            (Some(mover), Some(other)) if mover.abs_diff(other) <= within => (to_move, true),
            (Some(mover), other) if other.is_none_or(|other| mover < other) => (to_move, false),
            _ => (to_move.other(), false),
        };
        Some(Self { seat, deadline: away[seat]?.deadline, left_together })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SILENT: Option<Silence> = Some(Silence { ms: 30_000, ping_ms: 15_000 });

    /// Seat 0 is to move. Each is seen to leave at that second.
    fn leaver(seen_at: [u64; 2], silences: [Option<Silence>; 2]) -> (usize, bool) {
        let away = BySeat(seen_at.map(|secs| Some(Away { since: 1000 * secs, deadline: 0 })));
        let found = Leaver::among(away, BySeat(silences), Seat::First, 2000).unwrap();
        (found.seat.index(), found.left_together)
    }

    #[test]
    fn closed_connections_are_together_within_two_seconds() {
        let found = [[102, 100], [100, 102], [103, 100], [100, 103]].map(|at| leaver(at, [None, None]));
        assert_eq!(found, [(0, true), (0, true), (1, false), (0, false)]);
    }

    #[test]
    fn silent_ones_are_together_within_a_ping() {
        assert_eq!([115, 116].map(|at| leaver([at, 100], [SILENT; 2])), [(0, true), (1, false)]);
    }

    #[test]
    fn a_silent_one_left_when_it_went_silent() {
        assert_eq!([130, 110].map(|at| leaver([100, at], [None, SILENT])), [(0, true), (1, false)]);
    }
}
