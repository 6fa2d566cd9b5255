//! A simulated player's decisions, free of I/O: it takes messages, and says what to do next and when.

use std::time::{Duration, Instant};

use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use super::backoff::Backoff;
use super::game::Game;
use super::length::Length;
use super::long_turns::{LongTurns, Stalling};
use super::plan::{Disruption, Pace, Phase, Plan};
use crate::{ClientMessage, Event, MatchResult, MatchState, Parting, ServerMessage, Violation, strategy};

/// Spreads the resignations at the end of a run, which would otherwise be a surge of their own.
const RESIGN_WITHIN: Duration = Duration::from_secs(3);

#[derive(Debug, PartialEq)]
pub(super) enum Command {
    Send(ClientMessage),
    Leave(Parting),
}

#[derive(Clone, Copy, PartialEq)]
enum Ticket {
    None,
    /// `queue` was sent and not answered, so the server may hold a ticket.
    Requested,
    Held,
}

pub(super) type Emit<'a> = &'a mut dyn FnMut(Event<'_>);

pub(super) struct PlayerState {
    plan: Plan,
    pub stalling: Option<Stalling>,
    pub match_length: Option<usize>,
    rng: SmallRng,
    /// Separate from `rng`, so that refusals do not change the games.
    jitter: SmallRng,
    phase: Phase,
    /// The current socket has received `hello`.
    pub ready: bool,
    ticket: Ticket,
    searching_since: Option<Instant>,
    game: Option<Game>,
    played: u32,
    /// When to call `on_timer`.
    pub due: Option<Instant>,
    /// A request is in flight, and `due` is its timeout.
    awaiting: bool,
    /// Set while the same request keeps being refused.
    backoff: Option<Backoff>,
    /// A refusal asked for a wait until then. It outlasts the socket, and ends early only with progress.
    not_before: Option<Instant>,
}

impl PlayerState {
    pub fn new(plan: Plan) -> Self {
        Self {
            rng: SmallRng::seed_from_u64(plan.seed),
            jitter: SmallRng::seed_from_u64(plan.seed.rotate_left(1) ^ 1),
            plan,
            stalling: None,
            match_length: None,
            phase: Phase::Wait,
            ready: false,
            ticket: Ticket::None,
            searching_since: None,
            game: None,
            played: 0,
            due: None,
            awaiting: false,
            backoff: None,
            not_before: None,
        }
    }

    fn leaving(&self) -> bool {
        self.phase >= Phase::Finish || self.plan.matches.is_some_and(|most| self.played >= most)
    }

    /// Whether the player has finished, and needs no connection.
    pub fn done(&self) -> bool {
        self.phase == Phase::Stop || (self.leaving() && self.game.is_none() && self.ticket == Ticket::None)
    }

    pub fn set_phase(&mut self, phase: Phase, now: Instant) {
        self.phase = phase;
        if self.game.is_none() {
            self.schedule(now);
        } else if phase == Phase::Resign && !self.awaiting {
            self.schedule_resignation(now);
        }
    }

    /// Starts a new schedule, which owes nothing to the old one.
    pub fn set_pace(&mut self, pace: Pace, now: Instant) {
        self.plan.pace = pace;
        let Some(game) = &mut self.game else { return };
        if game.pending.is_some() {
            game.intended = Some(pace.next(&game.id, None, now, &mut self.rng));
        } else if !game.my_turn() {
            game.intended = pace.before_first(&game.id, now, &mut self.rng);
        } else {
            game.intended = None;
            if !self.awaiting && self.backoff.is_none() {
                self.schedule(now);
            }
        }
    }

    pub fn disconnected(&mut self) {
        (self.ready, self.due, self.awaiting) = (false, None, false);
    }

    pub fn handle_message(&mut self, message: &ServerMessage, now: Instant, emit: Emit) {
        match message {
            ServerMessage::Hello { id, queued } => {
                self.ready = true;
                self.ticket = match (queued, id, &self.game) {
                    (true, ..) => Ticket::Held,
                    (_, Some(_), None) => Ticket::Requested,
                    _ => Ticket::None,
                };
                if let Some(game) = &mut self.game {
                    game.stale = true;
                }
                // If `hello` names a match, the server sends its `state` next.
                if id.is_some() { self.await_answer(now) } else { self.schedule(now) }
            }
            ServerMessage::Queued | ServerMessage::Unqueued if self.game.is_none() => {
                self.ticket = if *message == ServerMessage::Queued { Ticket::Held } else { Ticket::None };
                self.schedule(now);
            }
            ServerMessage::State(state) => {
                self.handle_state(state, now, emit);
                self.on_nudged(&state.id, false, now);
            }
            ServerMessage::Acted { id, version, action, .. } => {
                let Some(game) = self.game.as_mut().filter(|game| game.id == *id && !game.stale) else {
                    return;
                };
                if let Err(violation) = game.apply_action(*version, *action) {
                    emit(Event::Violation(&violation));
                    game.stale = true;
                }
                self.not_before = None;
                self.schedule(now);
            }
            // A stale copy lacks the last actions, and waits for the `state` that it has asked for.
            ServerMessage::Ended { id, result }
                if self.game.as_ref().is_some_and(|g| g.id == *id && !g.stale) =>
            {
                self.finish(result, now, emit);
            }
            ServerMessage::Nudged { id, forfeit_in_ms } => self.on_nudged(id, forfeit_in_ms.is_some(), now),
            ServerMessage::Refused { code, id, .. } => self.handle_refusal(code, id.as_deref(), now, emit),
            _ => {}
        }
    }

    fn on_nudged(&mut self, id: &str, is_pending: bool, now: Instant) {
        if let Some(Game { long_turns: Some(long_turns), .. }) =
            self.game.as_mut().filter(|game| game.id == id)
        {
            long_turns.on_nudged(is_pending, now);
        }
    }

    /// When to call `on_long_turn_timer`.
    pub fn long_turn_due(&self) -> Option<Instant> {
        self.game.as_ref().filter(|game| self.ready && !game.stale)?.long_turns.as_ref()?.due()
    }

    pub fn on_long_turn_timer(&mut self, now: Instant) -> Option<ClientMessage> {
        self.long_turn_due().filter(|&due| due <= now)?;
        let game = self.game.as_mut()?;
        Some(game.long_turns.as_mut()?.next(game.id.clone(), now))
    }

    fn handle_state(&mut self, state: &MatchState, now: Instant, emit: Emit) {
        let Some(seat) = state.seat else { return };
        let known = self.game.as_ref().is_some_and(|game| game.id == state.id);
        if !known {
            if state.result.is_some() {
                return;
            }
            if let Some(old) = self.game.take() {
                emit(Event::Violation(&Violation::Vanished { id: old.id }));
            }
            emit(Event::Seated { state, waited: self.searching_since.take().map(|since| now - since) });
            self.ticket = Ticket::None;
        }
        let game = self
            .game
            .get_or_insert_with(|| Game::new(state.id.clone(), seat, self.plan.habits.draw(&mut self.rng)));
        if !known {
            game.long_turns =
                self.stalling.as_ref().map(|habits| LongTurns::draw(habits, now, &mut self.rng).into());
            if let Some(mean) = self.match_length {
                let length = Length::of(&game.id, mean, self.played == 0);
                let drawn = game.disruption.map(|(_, disruption)| disruption);
                game.disruption = length.disruption(seat, drawn, &mut self.rng);
                game.planned_end = Some(length.end);
            }
        }
        let unchanged = known && game.actions == state.actions;
        let repeat = unchanged && !game.stale;
        self.not_before = self.not_before.filter(|_| unchanged);
        game.stale = false;
        if let Err(violation) = game.apply_state(&state.actions) {
            emit(Event::Violation(&violation));
        }
        if !known && !game.my_turn() {
            game.intended = self.plan.pace.before_first(&game.id, now, &mut self.rng);
        }
        match &state.result {
            Some(result) => self.finish(result, now, emit),
            // An unchanged `state` may mean that the `act` in flight was not stored, so retry it.
            None if repeat && self.awaiting => self.back_off(now),
            None if repeat => {}
            None => self.schedule(now),
        }
    }

    fn handle_refusal(&mut self, code: &str, id: Option<&str>, now: Instant, emit: Emit) {
        let ours = id.is_none_or(|id| self.game.as_ref().is_some_and(|game| game.id == id));
        match code {
            // A `state` follows these.
            "stale_version" | "match_over" => {}
            // It is about a nudge or walking away, which are repeated anyway.
            "too_early" => {}
            // Checked before `ours`, because the player may not know the named match yet.
            "already_playing" if self.awaiting => self.back_off(now),
            _ if !ours || !self.awaiting => {}
            "not_found" | "not_seated" => {
                if let Some(game) = self.game.take() {
                    emit(Event::Violation(&Violation::Vanished { id: game.id }));
                }
                self.back_off(now);
            }
            // There is no ticket to end, so the end of the run need not wait for the queue to open.
            "cooling_down" => {
                self.ticket = Ticket::None;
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

    fn finish(&mut self, result: &MatchResult, now: Instant, emit: Emit) {
        if let Some(Game { id, seat, actions, abandoned, .. }) = self.game.take() {
            emit(Event::Finished { id: &id, seat, actions: &actions, result, abandoned });
            self.played += 1;
        }
        self.schedule(now);
    }

    /// Sets `due` after anything that changes what the player should do next.
    fn schedule(&mut self, now: Instant) {
        (self.due, self.awaiting, self.backoff) = (None, false, None);
        let leaving = self.leaving();
        self.game.iter_mut().for_each(|game| game.note_turn(now));
        match &mut self.game {
            _ if !self.ready => {}
            None if leaving => self.due = Some(now),
            None if self.phase == Phase::Play && self.ticket != Ticket::Held => {
                self.searching_since.get_or_insert(now);
                self.due = Some(now);
            }
            None => {}
            Some(game) if game.stale || game.resigning || game.pending.is_some() => self.due = Some(now),
            Some(_) if self.phase == Phase::Resign => self.schedule_resignation(now),
            Some(game) if game.my_turn() => {
                // A turn is scheduled once. A reconnection that moved it would put the seats out of step.
                let turn = Some(game.actions.len());
                if game.intended.is_none() || game.intended_for != turn {
                    let stall = game.long_turns.as_mut().map_or(Duration::ZERO, |turns| turns.take_stall());
                    game.intended =
                        Some(self.plan.pace.next(&game.id, game.intended, now, &mut self.rng) + stall);
                    game.intended_for = turn;
                }
                self.due = game.intended.max(Some(now));
            }
            Some(game) => self.due = game.disruption_is_due().then_some(now),
        }
    }

    /// The seat to move resigns first. The other waits longer, and so resigns only if its opponent is away.
    fn schedule_resignation(&mut self, now: Instant) {
        let Some(game) = self.game.as_ref().filter(|_| self.ready) else { return };
        let share = self.rng.random::<f64>() + if game.my_turn() { 0.0 } else { 2.0 };
        let latest = now + RESIGN_WITHIN.mul_f64(share);
        self.due = Some(self.due.map_or(latest, |due| due.min(latest)));
    }

    fn await_answer(&mut self, now: Instant) {
        let timeout = self.plan.patience.mul_f64(self.jitter.random_range(1.0..1.25));
        (self.due, self.awaiting) = (Some(now + timeout), true);
    }

    fn next_pause(&mut self) -> Duration {
        let policy = if self.game.is_some() { Backoff::resend } else { Backoff::requeue };
        self.backoff.get_or_insert_with(|| policy(self.jitter.random())).next_delay()
    }

    fn back_off(&mut self, now: Instant) {
        (self.due, self.awaiting) = (Some(now + self.next_pause()), false);
    }

    /// Obeys the `retry_in_ms` of the refusal that was just handled. The backoff comes on top, or all who were
    /// refused together would return together.
    pub fn hold_off(&mut self, now: Instant, retry_in: Duration) {
        if let Some(due) = self.due.as_mut().filter(|_| self.backoff.is_some() && !self.awaiting) {
            *due = (*due).max(now) + retry_in;
            self.not_before = Some(*due);
        }
    }

    /// The next command, once `due` has passed.
    pub fn on_timer(&mut self, now: Instant, emit: Emit) -> Option<Command> {
        let due = self.due.take()?;
        if let Some(later) = self.not_before.filter(|&later| later > now && !self.done()) {
            self.due = Some(later);
            return None;
        }
        let unanswered = std::mem::take(&mut self.awaiting);
        if unanswered {
            emit(Event::Unanswered);
        }
        let command = match self.game {
            Some(_) => self.play(now - due, emit)?,
            None if self.done() => Command::Leave(Parting::Done),
            None if self.leaving() => Command::Send(ClientMessage::Unqueue),
            None => {
                self.ticket = Ticket::Requested;
                Command::Send(ClientMessage::Queue)
            }
        };
        let pause = if unanswered { self.next_pause() } else { Duration::ZERO };
        self.await_answer(now + pause);
        Some(command)
    }

    fn play(&mut self, lag: Duration, emit: Emit) -> Option<Command> {
        let game = self.game.as_mut()?;
        let id = game.id.clone();
        if game.stale {
            return Some(Command::Send(ClientMessage::Sync { id }));
        }
        if game.pending.is_none() {
            game.resigning |= self.phase == Phase::Resign;
            if !game.resigning && game.disruption_is_due() {
                game.intended = None;
                match game.disruption.take()?.1 {
                    Disruption::Resign => game.resigning = true,
                    Disruption::Drop(away) => return Some(Command::Leave(Parting::Dropped(away))),
                    Disruption::Abandon(away) => {
                        game.abandoned = true;
                        return Some(Command::Leave(Parting::Abandoned(away)));
                    }
                }
            }
            if game.resigning {
                return Some(Command::Send(ClientMessage::Resign { id }));
            }
            let intended = game.intended.filter(|_| game.my_turn())?;
            game.pending = match game.planned_end.map(|end| end.saturating_sub(game.actions.len())) {
                Some(left) => strategy::finish_in(left, &game.position, &mut self.rng),
                None => strategy::race(&game.position, &mut self.rng),
            };
            emit(Event::Acting { id: &id, version: game.actions.len() + 1, intended, lag });
        }
        Some(Command::Send(ClientMessage::Act { id, version: game.actions.len(), action: game.pending? }))
    }
}
