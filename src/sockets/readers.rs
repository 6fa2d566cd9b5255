//! Answers `sync` and `watch` at a cost that does not grow with the number who ask. A finished match comes
//! from the cache. For any other, all who wait share one request, and the next follows only after a pause.

use std::{
    cell::{OnceCell, RefCell},
    rc::Rc,
    time::Duration,
};

use bytestring::ByteString;
use foldhash::HashMap;
use tokio::time::sleep;

use super::{
    costs::{Cost, Costs, Standing},
    delivery::{self, Source},
    match_client::{MatchClient, Origin},
    socket::Socket,
    spectators::Spectators,
};
use crate::{
    cluster::{Answer, Command, Snapshot},
    cost::{ENCODING, kib_of},
    matches::MatchReader,
    model::MatchId,
    protocol::{Code, Refusal},
};

/// The pause between two requests for a match, and again for each KiB of it.
const PAUSE: Duration = Duration::from_millis(10);
const MAX_PAUSE: Duration = Duration::from_millis(400);
/// Finding the owner, and a message each way.
const COMMAND: Cost = Cost::store_calls(3);

pub struct Readers {
    reader: Rc<MatchReader>,
    client: Rc<MatchClient>,
    spectators: Rc<Spectators>,
    costs: Rc<Costs>,
    /// The matches with a request under way, or a pause.
    rounds: RefCell<HashMap<MatchId, Round>>,
}

#[derive(Default)]
struct Round {
    /// Those whom the request under way will answer.
    asked: Vec<Waiter>,
    /// Those who came after it was sent, for whom its answer may be too old.
    waiting: Vec<Waiter>,
    /// The match's length at the last answer.
    actions: u64,
}

struct Waiter {
    socket: Rc<Socket>,
    command: Command,
    standing: Standing,
    paid_kib: u64,
}

impl Readers {
    pub fn new(
        reader: Rc<MatchReader>,
        client: Rc<MatchClient>,
        spectators: Rc<Spectators>,
        costs: Rc<Costs>,
    ) -> Self {
        Self { reader, client, spectators, costs, rounds: RefCell::default() }
    }

    /// The match's length as far as it is known, if the socket is known to have a seat in it.
    fn own_length(&self, socket: &Socket, id: MatchId) -> Option<u64> {
        if let Some(finished) = self.reader.cached(id) {
            let view = &finished.snapshot.view;
            return view.seat_of(socket.player).map(|_| view.version);
        }
        let is_own = [socket.syncing.get(), socket.last_ended.get()].contains(&Some(id));
        let cursor = socket.cursor(id).filter(|cursor| cursor.is_seated);
        cursor.map(|cursor| cursor.version).or(is_own.then_some(0))
    }

    /// Sends a seat's command on. Play is free, but a command that is bound to be refused is not: finding its
    /// match takes the store, and its refusal may carry the state.
    pub fn forward(&self, socket: &Rc<Socket>, id: MatchId, command: Command) -> Result<(), Refusal> {
        // Of several copies of an action, only the first can be accepted.
        let is_play = socket.in_flight.get() == 0
            && socket.cursor(id).is_some_and(|at| {
                at.is_seated && !matches!(command, Command::Act { version, .. } if version != at.version)
            });
        let mut paid_kib = 0;
        if !is_play {
            let own = self.own_length(socket, id);
            let cost = own.map_or(COMMAND, Cost::fresh_state);
            self.costs.admit(socket, cost, own.is_some())?;
            paid_kib = cost.kib;
        }
        self.forward_paid(socket, id, command, paid_kib);
        Ok(())
    }

    fn forward_paid(&self, socket: &Rc<Socket>, id: MatchId, command: Command, paid_kib: u64) {
        socket.kib_prepaid.set(socket.kib_prepaid.get() + paid_kib);
        self.client.forward(socket, id, command);
    }

    /// Charges for a state that is longer than was known when the command was sent on, or refuses in its place.
    pub fn charge_answer(&self, socket: &Socket, command: Command, answer: Answer) -> Answer {
        let (kib, prepaid) = match (&answer, command) {
            (Answer::Refused { state: Some(state), .. }, _)
            | (Answer::State(state), Command::Sync | Command::Watch) => {
                (kib_of(state.view.version), socket.kib_prepaid.get())
            }
            _ => return answer,
        };
        socket.kib_prepaid.set(prepaid.saturating_sub(kib));
        let owed = kib.saturating_sub(prepaid);
        if owed > 0
            && let Err(refusal) = self.costs.admit(socket, Cost { kib: owed, units: ENCODING * owed }, true)
        {
            return refusal.into();
        }
        answer
    }

    pub fn sync(&self, socket: &Rc<Socket>, id: MatchId) -> Result<(), Refusal> {
        let waiter = self.admit(socket, id, Command::Sync)?;
        self.serve(waiter, id);
        Ok(())
    }

    /// Whether a `watch` must first find out that the match exists. If it does not, the socket keeps the one that
    /// it is watching.
    pub fn needs_look_up(&self, socket: &Socket, id: MatchId) -> bool {
        socket.watching.get().is_some_and(|other| other != id) && self.reader.cached(id).is_none()
    }

    pub async fn watch(&self, socket: &Rc<Socket>, id: MatchId) -> Result<(), Refusal> {
        let waiter = self.admit(socket, id, Command::Watch)?;
        if self.needs_look_up(socket, id) {
            self.costs.charge(socket, Cost::store_calls(1), waiter.standing)?;
            self.client.route_spectator(id).await?;
        }
        if socket.is_attached.get() {
            self.add_spectator(waiter, id);
        }
        Ok(())
    }

    /// For a `watch` that needs no look-up.
    pub fn watch_now(&self, socket: &Rc<Socket>, id: MatchId) -> Result<(), Refusal> {
        self.admit(socket, id, Command::Watch).map(|waiter| self.add_spectator(waiter, id))
    }

    fn add_spectator(&self, waiter: Waiter, id: MatchId) {
        self.spectators.add(&waiter.socket, id);
        self.serve(waiter, id);
    }

    pub fn unwatch(&self, socket: &Socket) {
        self.spectators.remove(socket);
    }

    fn admit(&self, socket: &Rc<Socket>, id: MatchId, command: Command) -> Result<Waiter, Refusal> {
        let own = self.own_length(socket, id);
        let cost = match (own, self.reader.cached(id), self.rounds.borrow().get(&id)) {
            (Some(actions), ..) => Cost::fresh_state(actions),
            (_, Some(finished), _) => Cost::shared_state(finished.snapshot.view.version),
            (.., Some(round)) if !round.waiting.is_empty() => Cost::shared_state(round.actions),
            // The first to wait pays for the request.
            (.., round) => Cost::fresh_state(round.map_or(0, |round| round.actions)),
        };
        let standing = self.costs.admit(socket, cost, own.is_some())?;
        Ok(Waiter { socket: socket.clone(), command, standing, paid_kib: cost.kib })
    }

    fn serve(&self, waiter: Waiter, id: MatchId) {
        let socket = &waiter.socket;
        if let Some(finished) = self.reader.cached(id) {
            return self.send(&waiter, &finished.snapshot, Source::Store, &finished.spectator_text);
        }
        if self.own_length(socket, id).is_some() {
            return self.forward_paid(socket, id, waiter.command, waiter.paid_kib);
        }
        socket.in_flight.set(socket.in_flight.get() + 1);
        let mut rounds = self.rounds.borrow_mut();
        let is_first = !rounds.contains_key(&id);
        let round = rounds.entry(id).or_default();
        round.waiting.push(waiter);
        if is_first {
            self.ask(id, round);
        }
    }

    fn ask(&self, id: MatchId, round: &mut Round) {
        round.asked = std::mem::take(&mut round.waiting);
        let is_watched = round.asked.iter().any(|waiter| waiter.command == Command::Watch);
        self.client.send(
            id,
            None,
            if is_watched { Command::Watch } else { Command::Sync },
            Origin::Readers,
            None,
        );
    }

    pub fn on_answer(self: &Rc<Self>, id: MatchId, answer: Answer, source: Source) {
        let Some(mut round) = self.rounds.borrow_mut().remove(&id) else { return };
        let outcome = match answer {
            Answer::State(snapshot) => Ok(snapshot),
            Answer::Refused { refusal, .. } => Err(refusal),
            _ => Err(Refusal::unavailable()),
        };
        match &outcome {
            Ok(Snapshot { view, .. }) => {
                self.costs.charge_node(ENCODING * kib_of(view.version).saturating_sub(kib_of(round.actions)));
                round.actions = view.version;
            }
            // Or they would wait out two timeouts.
            Err(refusal) if refusal.code == Code::Unavailable => round.asked.append(&mut round.waiting),
            Err(_) => {}
        }
        let text = OnceCell::new();
        for waiter in std::mem::take(&mut round.asked) {
            waiter.socket.in_flight.set(waiter.socket.in_flight.get() - 1);
            match &outcome {
                Ok(snapshot) => self.send(&waiter, snapshot, source, &text),
                Err(refusal) => self.refuse(&waiter, id, refusal.clone()),
            }
        }
        let pause = PAUSE.mul_f64(1.0 + kib_of(round.actions) as f64).min(MAX_PAUSE);
        self.rounds.borrow_mut().insert(id, round);
        actix::spawn(self.clone().ask_again(id, pause));
    }

    async fn ask_again(self: Rc<Self>, id: MatchId, pause: Duration) {
        sleep(pause).await;
        let mut rounds = self.rounds.borrow_mut();
        match rounds.get_mut(&id) {
            Some(round) if !round.waiting.is_empty() => self.ask(id, round),
            _ => drop(rounds.remove(&id)),
        }
    }

    fn send(&self, waiter: &Waiter, snapshot: &Snapshot, source: Source, text: &OnceCell<ByteString>) {
        let (socket, view) = (&waiter.socket, &snapshot.view);
        let owed = kib_of(view.version).saturating_sub(waiter.paid_kib);
        let standing = match waiter.standing {
            Standing::Ordinary if view.seat_of(socket.player).is_some() => Standing::Player,
            standing => standing,
        };
        if owed > 0
            && let Err(refusal) = self.costs.charge(socket, Cost { kib: owed, units: owed }, standing)
        {
            return self.refuse(waiter, view.id, refusal);
        }
        let progress = delivery::send_shared_state(socket, snapshot, source, text);
        self.spectators.remove_if_ended(socket, view.id, progress);
    }

    fn refuse(&self, Waiter { socket, command, .. }: &Waiter, id: MatchId, refusal: Refusal) {
        let keeps_watching = refusal.code == Code::RateLimited && socket.cursor(id).is_some();
        socket.refuse(refusal, Some(id), None);
        if *command == Command::Watch && !keeps_watching {
            self.spectators.remove_from(socket, id);
        }
    }
}
