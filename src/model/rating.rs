//! Elo, trophies and leagues.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub const START: u32 = 1200;
pub const FLOOR: u32 = 100;
/// Ratings move twice as fast for this many ranked matches.
pub const PROVISIONAL_MATCHES: u32 = 30;

/// What a result adds to the rating `own`, which never drops below [`FLOOR`].
pub fn elo_change(own: u32, opponent: u32, provisional: bool, won: bool) -> i32 {
    let k = if provisional { 40.0 } else { 20.0 };
    let expected = 1.0 / (1.0 + 10f64.powf((f64::from(opponent) - f64::from(own)) / 400.0));
    let change = (k * (f64::from(u8::from(won)) - expected)).round();
    change.max(f64::from(FLOOR) - f64::from(own)) as i32
}

/// What a result adds to `trophies`, which never drop below 0.
pub fn trophy_change(trophies: u32, won: bool) -> i32 {
    if won { 30 } else { -(trophies.min(20) as i32) }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum League {
    Wood,
    Stone,
    Bronze,
    Silver,
    Gold,
    Diamond,
}

impl League {
    pub fn of(trophies: u32) -> Self {
        match trophies {
            0..150 => Self::Wood,
            150..400 => Self::Stone,
            400..800 => Self::Bronze,
            800..1400 => Self::Silver,
            1400..2200 => Self::Gold,
            2200.. => Self::Diamond,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn elo_follows_the_formula_and_the_floor() {
        assert_eq!(elo_change(1200, 1200, true, true), 20);
        assert_eq!(elo_change(1200, 1200, false, false), -10);
        assert_eq!(elo_change(1200, 1600, true, true), 36);
        assert_eq!(elo_change(1600, 1200, false, true), 2);
        assert_eq!(elo_change(105, 105, true, false), -5);
    }

    #[test]
    fn trophies_stop_at_zero() {
        assert_eq!([0, 10, 30].map(|held| trophy_change(held, false)), [0, -10, -20]);
        assert_eq!(trophy_change(0, true), 30);
    }

    #[test]
    fn each_league_starts_at_its_threshold() {
        use League::*;
        assert_eq!([149, 399, 799, 1399, 2199].map(League::of), [Wood, Stone, Bronze, Silver, Gold]);
        assert_eq!([150, 400, 800, 1400, 2200].map(League::of), [Stone, Bronze, Silver, Gold, Diamond]);
    }
}
