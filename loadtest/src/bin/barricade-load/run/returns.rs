//! Follows the players who drop their connection on purpose, until they have their match again.

use std::collections::HashMap;
use std::time::Instant;

use barricade_load::Parting;

use crate::distribution::Distribution;
use crate::observation::Observation;
use crate::report::Reconnections;

#[derive(Default)]
pub struct Returns {
    /// When each player who is away means to dial again.
    away: HashMap<usize, Instant>,
    resumed: u64,
    to_resume: Distribution,
    dropped: u64,
}

impl Returns {
    pub fn record(&mut self, player: usize, at: Instant, observation: &Observation) {
        match observation {
            Observation::Disconnected { parting: Parting::Dropped(away), .. } => {
                self.dropped += 1;
                self.away.insert(player, at + *away);
            }
            Observation::State { .. } => {
                let Some(due) = self.away.remove(&player) else { return };
                self.resumed += 1;
                // The end of a run calls players back early.
                if due <= at {
                    self.to_resume.record_time(at - due);
                }
            }
            _ => {}
        }
    }

    pub fn figures(&self) -> Reconnections {
        let Self { dropped, resumed, .. } = *self;
        Reconnections { dropped, resumed, time_to_resume_ms: self.to_resume.percentiles() }
    }
}
