//! The score of a run, and how far it can be trusted.

use std::fmt;

/// Counted for program A. An unfinished game is worth half a win.
#[derive(Default)]
pub struct Tally {
    wins: u32,
    losses: u32,
    unfinished: u32,
}

impl Tally {
    pub fn add(&mut self, won: Option<bool>) {
        match won {
            Some(true) => self.wins += 1,
            Some(false) => self.losses += 1,
            None => self.unfinished += 1,
        }
    }

    pub fn games(&self) -> u32 {
        self.wins + self.losses + self.unfinished
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Tally { wins, losses, unfinished } = *self;
        let games = f64::from(self.games());
        let score = (f64::from(wins) + f64::from(unfinished) / 2.0) / games;
        // Wilson's interval, which unlike the plain one keeps a width when one side wins every game.
        let spread = 1.96 * 1.96 / games;
        let centre = (score + spread / 2.0) / (1.0 + spread);
        let margin = (spread * score * (1.0 - score) + spread * spread / 4.0).sqrt() / (1.0 + spread);
        let [score, low, high] =
            [score, (centre - margin).max(0.0), centre + margin].map(|share| share * 100.0);
        write!(f, "A won {wins}, lost {losses}, left {unfinished} unfinished: ")?;
        write!(f, "{score:.0}% (95% interval {low:.0}% to {high:.0}%)")
    }
}

#[test]
fn the_interval_is_wilsons() {
    let shown = Tally { wins: 20, losses: 0, unfinished: 0 }.to_string();
    assert!(shown.ends_with("100% (95% interval 84% to 100%)"), "{shown}");
    let shown = Tally { wins: 69, losses: 29, unfinished: 2 }.to_string();
    assert!(shown.ends_with("70% (95% interval 60% to 78%)"), "{shown}");
}
