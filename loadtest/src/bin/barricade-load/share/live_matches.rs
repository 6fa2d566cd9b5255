//! The matches that this process's players are in, for its spectators to choose from.

use std::sync::{Arc, Mutex, PoisonError};

use barricade_load::Event;

/// One slot for each player.
#[derive(Clone)]
pub struct LiveMatches(Arc<Mutex<Vec<Option<String>>>>);

impl LiveMatches {
    pub fn new(players: usize) -> Self {
        Self(Arc::new(Mutex::new(vec![None; players])))
    }

    pub fn follow(&self, slot: usize, event: Event<'_>) {
        let id = match event {
            Event::Seated { state, .. } => Some(state.id.clone()),
            Event::Finished { .. } => None,
            _ => return,
        };
        self.0.lock().unwrap_or_else(PoisonError::into_inner)[slot] = id;
    }

    /// Any match but `except`. `announce` runs under the lock, and so before its player reports the match's end.
    pub fn choose(&self, except: &str, announce: impl FnOnce(&str)) -> Option<String> {
        let slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (before, after) = slots.split_at(rand::random_range(0..=slots.len()));
        let id = after.iter().chain(before).flatten().find(|id| *id != except)?;
        announce(id);
        Some(id.clone())
    }
}
