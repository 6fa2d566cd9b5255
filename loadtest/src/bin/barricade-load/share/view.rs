//! A spectator's copy of a match, which checks that the versions come in order and that none is taken back.

use barricade_engine::Action;
use barricade_load::{MatchResult, ServerMessage};

use crate::observation::{History, Sighting};

pub struct View {
    pub id: String,
    actions: Vec<Action>,
    /// False until a `state` has come on the present socket.
    pub is_current: bool,
}

impl View {
    pub fn new(id: String) -> Self {
        Self { id, actions: Vec::new(), is_current: false }
    }

    pub fn apply(&mut self, message: ServerMessage) -> Option<Sighting> {
        let known = self.actions.len();
        match message {
            ServerMessage::State(state) if state.id == self.id => {
                if !std::mem::replace(&mut self.actions, state.actions.clone())
                    .iter()
                    .eq(state.actions.iter().take(known))
                {
                    return Some(self.violation(format!("lost some of its first {known} actions")));
                }
                self.is_current = true;
                state.result.map(|result| self.end(result))
            }
            ServerMessage::Acted { id, version, action, .. } if id == self.id && self.is_current => {
                if version != known + 1 {
                    return Some(self.violation(format!("went from version {known} to {version}")));
                }
                self.actions.push(action);
                Some(Sighting::Action { id, version })
            }
            ServerMessage::Ended { id, result } if id == self.id && self.is_current => Some(self.end(result)),
            _ => None,
        }
    }

    fn violation(&mut self, what: String) -> Sighting {
        self.is_current = false;
        Sighting::Violation(format!("for a spectator, match {} {what}", self.id))
    }

    fn end(&mut self, result: MatchResult) -> Sighting {
        let history = Box::new(History { actions: std::mem::take(&mut self.actions), result });
        Sighting::End { id: self.id.clone(), history }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    fn state(actions: &[&str]) -> Value {
        let player = json!({"id": "p", "rating": 1200});
        json!({"type": "state", "match": "m", "players": [player, player], "actions": actions})
    }

    fn acted(version: usize) -> Value {
        json!({"type": "acted", "match": "m", "version": version, "seat": 1, "action": "e8"})
    }

    #[test]
    fn a_gap_and_an_action_that_is_taken_back_are_violations() {
        for (next, is_violation) in
            [(acted(2), false), (state(&["e2", "e8"]), false), (acted(3), true), (state(&[]), true)]
        {
            let mut view = View::new("m".into());
            assert_eq!(view.apply(from_value(state(&["e2"])).unwrap()), None);
            let sighting = view.apply(from_value(next).unwrap());
            assert_eq!(matches!(sighting, Some(Sighting::Violation(_))), is_violation, "{sighting:?}");
        }
    }
}
