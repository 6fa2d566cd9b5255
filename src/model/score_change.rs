//! A change of rating and trophies, and its floors.

use serde::{Deserialize, Serialize};

use super::{Player, rating};

/// What is added to a player's scores.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ScoreChange {
    pub rating: i32,
    pub trophies: i32,
}

impl ScoreChange {
    pub fn reversed(self) -> Self {
        Self { rating: self.rating.saturating_neg(), trophies: self.trophies.saturating_neg() }
    }

    /// Returns what was added, which the floors can make less.
    pub fn apply_to(self, player: &mut Player) -> Self {
        let rating = player.rating.saturating_add_signed(self.rating).max(rating::FLOOR.min(player.rating));
        let trophies = player.trophies.saturating_add_signed(self.trophies);
        Self {
            rating: rating.wrapping_sub(std::mem::replace(&mut player.rating, rating)) as i32,
            trophies: trophies.wrapping_sub(std::mem::replace(&mut player.trophies, trophies)) as i32,
        }
    }
}
