//! One seat's copy of its match, which checks everything that the server says against the rules and earlier messages.

use std::time::Instant;

use barricade_engine::{Action, Position, Seat};

use super::long_turns::LongTurns;
use super::plan::Disruption;
use crate::Violation;

pub(super) struct Game {
    pub id: String,
    pub seat: Seat,
    pub position: Position,
    pub actions: Vec<Action>,
    /// When this seat's latest action is, or was, meant to be sent.
    pub intended: Option<Instant>,
    /// The version of the turn that `intended` was set for.
    pub intended_for: Option<usize>,
    /// Sent and not yet seen in the match. Only this action is ever sent for this version.
    pub pending: Option<Action>,
    pub disruption: Option<(usize, Disruption)>,
    /// The version at about which the match should end, if its length is planned.
    pub planned_end: Option<usize>,
    pub long_turns: Option<Box<LongTurns>>,
    /// The copy may be behind, and needs a `state`.
    pub stale: bool,
    pub resigning: bool,
    pub abandoned: bool,
}

impl Game {
    pub fn new(id: String, seat: Seat, disruption: Option<(usize, Disruption)>) -> Self {
        Self {
            id,
            seat,
            position: Position::default(),
            actions: Vec::new(),
            intended: None,
            intended_for: None,
            pending: None,
            disruption,
            planned_end: None,
            long_turns: None,
            stale: false,
            resigning: false,
            abandoned: false,
        }
    }

    pub fn my_turn(&self) -> bool {
        self.position.winner().is_none() && self.position.turn() == self.seat
    }

    pub fn note_turn(&mut self, now: Instant) {
        let (version, is_own) = (self.actions.len(), self.my_turn());
        self.long_turns.iter_mut().for_each(|turns| turns.on_position(version, is_own, now));
    }

    pub fn disruption_is_due(&self) -> bool {
        self.disruption.is_some_and(|(version, _)| version <= self.actions.len())
    }

    /// Applies an `acted`.
    pub fn apply_action(&mut self, version: usize, action: Action) -> Result<(), Violation> {
        let known = self.actions.len();
        if version != known + 1 {
            return Err(Violation::OutOfOrder { id: self.id.clone(), known, heard: version });
        }
        let played = self.position.play(action);
        self.position =
            played.map_err(|rule| Violation::IllegalAction { id: self.id.clone(), action, rule })?;
        self.actions.push(action);
        self.pending = None;
        Ok(())
    }

    /// Applies a `state`. One that contradicts earlier messages is applied too, and returned as a violation.
    pub fn apply_state(&mut self, actions: &[Action]) -> Result<(), Violation> {
        let known = self.actions.len();
        let kept = self.actions.iter().zip(actions).take_while(|(ours, theirs)| ours == theirs).count();
        if kept < known {
            (self.position, self.pending) = (Position::default(), None);
            self.actions.clear();
        }
        for &action in &actions[self.actions.len()..] {
            self.apply_action(self.actions.len() + 1, action)?;
        }
        if kept < known { Err(Violation::LostActions { id: self.id.clone(), known, kept }) } else { Ok(()) }
    }
}
