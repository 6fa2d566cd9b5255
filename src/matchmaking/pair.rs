//! What the rules of fair play say of two players who are about to meet.

use barricade_engine::{BySeat, Seat};

use crate::model::{FairPlay, Millis, Player, PlayerId};

pub struct Pair<'a> {
    pub players: BySeat<&'a Player>,
    pub fair_play: BySeat<&'a FairPlay>,
}

impl Pair<'_> {
    pub fn is_blocked(&self) -> bool {
        Seat::BOTH.into_iter().any(|seat| self.fair_play[seat].has_blocked(self.players[seat.other()].id))
    }

    pub fn guests(&self) -> Vec<PlayerId> {
        let guests = Seat::BOTH.into_iter().filter(|&seat| self.fair_play[seat].is_guest(self.players[seat]));
        guests.map(|seat| self.players[seat].id).collect()
    }

    pub fn is_bot_and_person(&self) -> bool {
        self.fair_play[Seat::First].bot != self.fair_play[Seat::Second].bot
    }

    /// Whether they have had the day's ranked matches. Each is settled before either player can queue again,
    /// so the count is whole, whichever nodes ran them.
    pub fn is_at_limit(&self, limit: usize, now: Millis) -> bool {
        let has_had_them = |seat: Seat| {
            self.fair_play[seat].at_pair_limit(limit, now).contains(&self.players[seat.other()].id)
        };
        let is_exempt = |seat: Seat| self.fair_play[seat].is_for_load_tests(self.players[seat]);
        !Seat::BOTH.into_iter().any(is_exempt) && Seat::BOTH.into_iter().any(has_had_them)
    }
}
