//! A simulated player's decisions, free of I/O: it hears messages, and says what to do next and when.

use std::time::{Duration, Instant};

use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use super::game::Game;
use super::plan::{Lapse, Phase, Plan};
use crate::{ClientMessage, Event, MatchResult, MatchState, Parting, ServerMessage, Violation, strategy};

/// Spreads the resignations at the end of a run, which would otherwise be a surge of their own.
const RESIGN_WITHIN: Duration = Duration::from_secs(3);

#[derive(Debug, PartialEq)]
pub(super) enum Deed {
    Send(ClientMessage),
    Leave(Parting),
}

#[derive(Clone, Copy, PartialEq)]
enum Ticket {
    None,
    /// Asked for, so the server may hold one.
    Maybe,
    Held,
}

pub(super) type Tell<'a> = &'a mut dyn FnMut(Event<'_>);

pub(super) struct Mind {
    plan: Plan,
    rng: SmallRng,
    phase: Phase,
    greeted: bool,
    ticket: Ticket,
    searching_since: Option<Instant>,
    game: Option<Game>,
    played: u32,
    /// When to call `wake`.
    pub due: Option<Instant>,
    /// `due` is the end of the wait for an answer.
    awaiting: bool,
}

impl Mind {
    pub fn new(plan: Plan) -> Self {
        Self {
            rng: SmallRng::seed_from_u64(plan.seed),
            plan,
            phase: Phase::Wait,
            greeted: false,
            ticket: Ticket::None,
            searching_since: None,
            game: None,
            played: 0,
            due: None,
            awaiting: false,
        }
    }

    fn leaving(&self) -> bool {
        self.phase >= Phase::Finish || self.plan.matches.is_some_and(|most| self.played >= most)
    }

    /// Whether there is nothing left that is worth a connection.
    pub fn done(&self) -> bool {
        self.phase == Phase::Stop || (self.leaving() && self.game.is_none() && self.ticket == Ticket::None)
    }

    pub fn enter(&mut self, phase: Phase, now: Instant) {
        self.phase = phase;
        if self.game.is_none() {
            self.schedule(now);
        } else if phase == Phase::Resign && !self.awaiting {
            self.schedule_resignation(now);
        }
    }

    pub fn disconnected(&mut self) {
        (self.greeted, self.due, self.awaiting) = (false, None, false);
    }

    pub fn hear(&mut self, message: &ServerMessage, now: Instant, tell: Tell) {
        match message {
            ServerMessage::Hello { id, queued } => {
                self.greeted = true;
                self.ticket = match (queued, id, &self.game) {
                    (true, ..) => Ticket::Held,
                    (_, Some(_), None) => Ticket::Maybe,
                    _ => Ticket::None,
                };
                if let Some(game) = &mut self.game {
                    game.stale = true;
                }
                // With a match named, its `state` follows unasked.
                if id.is_some() { self.await_answer(now) } else { self.schedule(now) }
            }
            ServerMessage::Queued | ServerMessage::Unqueued if self.game.is_none() => {
                self.ticket = if *message == ServerMessage::Queued { Ticket::Held } else { Ticket::None };
                self.schedule(now);
            }
            ServerMessage::State(state) => self.hear_state(state, now, tell),
            ServerMessage::Acted { id, version, action, .. } => {
                let Some(game) = self.game.as_mut().filter(|game| game.id == *id && !game.stale) else {
                    return;
                };
                if let Err(violation) = game.advance(*version, *action) {
                    tell(Event::Violation(&violation));
                    game.stale = true;
                }
                self.schedule(now);
            }
            // A stale copy lacks the last actions, and waits for the `state` that it has asked for.
            ServerMessage::Ended { id, result }
                if self.game.as_ref().is_some_and(|g| g.id == *id && !g.stale) =>
            {
                self.finish(result, now, tell);
            }
            ServerMessage::Refused { code, id, .. } => self.hear_refusal(code, id.as_deref(), now, tell),
            _ => {}
        }
    }

    fn hear_state(&mut self, state: &MatchState, now: Instant, tell: Tell) {
        let Some(seat) = state.seat else { return };
        let known = self.game.as_ref().is_some_and(|game| game.id == state.id);
        if !known {
            if state.result.is_some() {
                return;
            }
            if let Some(old) = self.game.take() {
                tell(Event::Violation(&Violation::Vanished { id: old.id }));
            }
            tell(Event::Seated { state, waited: self.searching_since.take().map(|since| now - since) });
            self.ticket = Ticket::None;
        }
        let game = self
            .game
            .get_or_insert_with(|| Game::new(state.id.clone(), seat, self.plan.habits.draw(&mut self.rng)));
        let repeat = known && !game.stale && game.actions == state.actions;
        game.stale = false;
        if let Err(violation) = game.adopt(&state.actions) {
            tell(Event::Violation(&violation));
        }
        match &state.result {
            Some(result) => self.finish(result, now, tell),
            // This may be the answer to an act that did not stand.
            None if repeat && self.awaiting => self.back_off(now),
            None if repeat => {}
            None => self.schedule(now),
        }
    }

    fn hear_refusal(&mut self, code: &str, id: Option<&str>, now: Instant, tell: Tell) {
        let ours = id.is_none_or(|id| self.game.as_ref().is_some_and(|game| game.id == id));
        match code {
            // A `state` follows these.
            "stale_version" | "match_over" => {}
            // It names a match of which the player may not have heard yet.
            "already_playing" if self.awaiting => self.back_off(now),
            _ if !ours || !self.awaiting => {}
            "not_found" | "not_seated" => {
                if let Some(game) = self.game.take() {
                    tell(Event::Violation(&Violation::Vanished { id: game.id }));
                }
                self.back_off(now);
            }
            _ => {
                if let (Some(game), "not_your_turn" | "illegal_action") = (&mut self.game, code) {
                    (game.stale, game.pending) = (true, None);
                }
                self.back_off(now);
            }
        }
    }

    fn finish(&mut self, result: &MatchResult, now: Instant, tell: Tell) {
        if let Some(Game { id, seat, actions, abandoned, .. }) = self.game.take() {
            tell(Event::Finished { id: &id, seat, actions: &actions, result, abandoned });
            self.played += 1;
        }
        self.schedule(now);
    }

    /// Sets `due` after anything that changes what the player should do next.
    fn schedule(&mut self, now: Instant) {
        (self.due, self.awaiting) = (None, false);
        let leaving = self.leaving();
        match &mut self.game {
            _ if !self.greeted => {}
            None if leaving => self.due = Some(now),
            None if self.phase == Phase::Play && self.ticket != Ticket::Held => {
                self.searching_since.get_or_insert(now);
                self.due = Some(now);
            }
            None => {}
            Some(game) if game.stale || game.resigning || game.pending.is_some() => self.due = Some(now),
            Some(_) if self.phase == Phase::Resign => self.schedule_resignation(now),
            Some(game) if game.my_turn() => {
                game.intended = Some(self.plan.pace.next(&game.id, game.intended, now, &mut self.rng));
                self.due = game.intended.max(Some(now));
            }
            Some(game) => self.due = game.lapse_is_due().then_some(now),
        }
    }

    /// The seat to move goes first, so that the other only has to if its opponent is away.
    fn schedule_resignation(&mut self, now: Instant) {
        let Some(game) = self.game.as_ref().filter(|_| self.greeted) else { return };
        let share = self.rng.random::<f64>() + if game.my_turn() { 0.0 } else { 2.0 };
        let latest = now + RESIGN_WITHIN.mul_f64(share);
        self.due = Some(self.due.map_or(latest, |due| due.min(latest)));
    }

    fn await_answer(&mut self, now: Instant) {
        (self.due, self.awaiting) = (Some(now + self.plan.patience), true);
    }

    fn back_off(&mut self, now: Instant) {
        (self.due, self.awaiting) =
            (Some(now + Duration::from_millis(self.rng.random_range(100..400))), false);
    }

    /// What to do now that `due` has come.
    pub fn wake(&mut self, now: Instant, tell: Tell) -> Option<Deed> {
        let due = self.due.take()?;
        if std::mem::take(&mut self.awaiting) {
            tell(Event::Unanswered);
        }
        let deed = match self.game {
            Some(_) => self.play(now - due, tell)?,
            None if self.done() => Deed::Leave(Parting::Done),
            None if self.leaving() => Deed::Send(ClientMessage::Unqueue),
            None => {
                self.ticket = Ticket::Maybe;
                Deed::Send(ClientMessage::Queue)
            }
        };
        self.await_answer(now);
        Some(deed)
    }

    fn play(&mut self, lag: Duration, tell: Tell) -> Option<Deed> {
        let game = self.game.as_mut()?;
        let id = game.id.clone();
        if game.stale {
            return Some(Deed::Send(ClientMessage::Sync { id }));
        }
        if game.pending.is_none() {
            game.resigning |= self.phase == Phase::Resign;
            if !game.resigning && game.lapse_is_due() {
                game.intended = None;
                match game.lapse.take()?.1 {
                    Lapse::Resign => game.resigning = true,
                    Lapse::Drop(away) => return Some(Deed::Leave(Parting::Dropped(away))),
                    Lapse::Abandon(away) => {
                        game.abandoned = true;
                        return Some(Deed::Leave(Parting::Abandoned(away)));
                    }
                }
            }
            if game.resigning {
                return Some(Deed::Send(ClientMessage::Resign { id }));
            }
            let intended = game.intended.filter(|_| game.my_turn())?;
            game.pending = strategy::race(&game.position, &mut self.rng);
            tell(Event::Acting { id: &id, version: game.actions.len() + 1, intended, lag });
        }
        Some(Deed::Send(ClientMessage::Act { id, version: game.actions.len(), action: game.pending? }))
    }
}
