//! Gets commands to their match, wherever it runs, and sends them again until they are answered.

use std::{
    cell::RefCell,
    rc::Rc,
    time::{Duration, Instant},
};

use foldhash::HashMap;
use tokio::{sync::oneshot, time::sleep};

use super::{Socket, Sockets, delivery::Source};
use crate::{
    cluster::{Answer, Command, NodeMessage, Request},
    matches::Route,
    metrics::METRICS,
    model::{MatchId, NodeId, PlayerId},
    protocol::{Code, Refusal},
};

const TICK: Duration = Duration::from_millis(100);
const RESEND_AFTER: Duration = Duration::from_millis(500);
/// With a tick to spare, a player hears `unavailable` within 3 s.
const GIVE_UP_AFTER: Duration = Duration::from_millis(2500);

pub(super) type PendingCommands = RefCell<HashMap<u64, Pending>>;

/// Who gets the answer.
pub(super) enum Asker {
    Client(Rc<Socket>),
    Caller(oneshot::Sender<Answer>),
    /// The node, on behalf of a socket that may have missed something.
    Repair(Rc<Socket>),
    Gallery,
    Nobody,
}

pub(super) struct Pending {
    request: Request,
    asker: Asker,
    began: Instant,
    /// `None` while the store is being asked for the owner.
    resend_at: Option<Instant>,
    /// Where it was sent, unless that node said that the match is not there.
    owner: Option<NodeId>,
    was_rerouted: bool,
}

impl Pending {
    /// What the node asks for by itself has no deadline.
    fn is_patient(&self) -> bool {
        match &self.asker {
            Asker::Client(_) | Asker::Caller(_) => false,
            Asker::Repair(socket) => socket.is_attached.get(),
            Asker::Gallery | Asker::Nobody => true,
        }
    }
}

impl Sockets {
    /// A command from an operator, or from the node itself.
    pub async fn command(self: &Rc<Self>, id: MatchId, player: Option<PlayerId>, command: Command) -> Answer {
        let (caller, answer) = oneshot::channel();
        self.forward(id, player, command, Asker::Caller(caller), None);
        answer.await.unwrap_or_else(|_| Refusal::unavailable().into())
    }

    pub(super) fn resync(self: &Rc<Self>, socket: &Rc<Socket>, id: MatchId) {
        if socket.syncing.replace(Some(id)) != Some(id) {
            self.forward(id, socket.player, Command::Sync, Asker::Repair(socket.clone()), None);
        }
    }

    /// `owner` is where the match was last heard from.
    pub(super) fn forward(
        self: &Rc<Self>,
        match_id: MatchId,
        player: Option<PlayerId>,
        command: Command,
        asker: Asker,
        owner: Option<NodeId>,
    ) {
        if let Asker::Client(socket) = &asker {
            socket.in_flight.set(socket.in_flight.get() + 1);
        }
        let (request, began) = (Request { id: self.next_id(), match_id, player, command }, Instant::now());
        let owner = owner.or_else(|| self.matches.is_running(match_id).then_some(self.cluster.id));
        let resend_at = Some(began + RESEND_AFTER);
        let pending = Pending { request, asker, began, resend_at, owner, was_rerouted: false };
        self.pending.borrow_mut().insert(request.id, pending);
        match owner {
            Some(owner) => self.cluster.send(owner, NodeMessage::Command(request)),
            None => self.reroute(request.id),
        }
    }

    fn reroute(self: &Rc<Self>, id: u64) {
        let mut pending = self.pending.borrow_mut();
        let Some(pending) = pending.get_mut(&id).filter(|pending| pending.resend_at.is_some()) else {
            return;
        };
        pending.resend_at = None;
        let (sockets, request) = (self.clone(), pending.request);
        actix::spawn(async move {
            let route = sockets.matches.route(request).await;
            match sockets.pending.borrow_mut().get_mut(&id) {
                Some(pending) => {
                    pending.resend_at = Some(Instant::now() + RESEND_AFTER);
                    pending.owner = if let Ok(Route::Owner(owner)) = route { Some(owner) } else { None };
                }
                None => return,
            }
            match route {
                Ok(Route::Owner(owner)) => sockets.cluster.send(owner, NodeMessage::Command(request)),
                Ok(Route::Answered(answer)) => sockets.conclude(id, answer, Source::Store),
                Err(error) => sockets.conclude(id, Refusal::from(error).into(), Source::Store),
            }
        });
    }

    /// An actor that stops takes the commands in its mailbox with it.
    pub(super) fn reroute_all(self: &Rc<Self>, match_id: MatchId) {
        self.pending_ids(|pending| pending.request.match_id == match_id)
            .into_iter()
            .for_each(|id| self.reroute(id));
    }

    fn pending_ids(&self, is_wanted: impl Fn(&Pending) -> bool) -> Vec<u64> {
        self.pending.borrow().iter().filter(|(_, pending)| is_wanted(pending)).map(|(&id, _)| id).collect()
    }

    pub async fn keep_resending(self: Rc<Self>) {
        loop {
            sleep(TICK).await;
            let now = Instant::now();
            for id in
                self.pending_ids(|pending| !pending.is_patient() && now >= pending.began + GIVE_UP_AFTER)
            {
                self.conclude(id, Refusal::unavailable().into(), Source::Store);
            }
            for id in self.pending_ids(|pending| pending.resend_at.is_some_and(|at| now >= at)) {
                self.resend(id);
            }
        }
    }

    /// A living owner is asked directly: it may be late because the store is, which a read would worsen.
    fn resend(self: &Rc<Self>, id: u64) {
        let direct = self.pending.borrow_mut().get_mut(&id).and_then(|pending| {
            let owner = pending.owner.filter(|&owner| self.cluster.is_alive(owner))?;
            pending.resend_at = Some(Instant::now() + RESEND_AFTER);
            Some((owner, pending.request))
        });
        match direct {
            Some((owner, request)) => self.cluster.send(owner, NodeMessage::Command(request)),
            None => self.reroute(id),
        }
    }

    pub fn answered(self: &Rc<Self>, from: NodeId, id: u64, answer: Answer) {
        if !matches!(answer, Answer::NotHere) {
            return self.conclude(id, answer, Source::Owner(from));
        }
        // Once at once, and then at each tick until the next owner has the match.
        let is_first = self.pending.borrow_mut().get_mut(&id).is_some_and(|pending| {
            (pending.resend_at, pending.owner) = (pending.resend_at.map(|_| pending.began), None);
            !std::mem::replace(&mut pending.was_rerouted, true)
        });
        if is_first {
            self.reroute(id);
        }
    }

    fn take_pending(&self, id: u64) -> Option<Pending> {
        let pending = self.pending.borrow_mut().remove(&id)?;
        if let Asker::Client(socket) = &pending.asker {
            socket.in_flight.set(socket.in_flight.get() - 1);
        }
        Some(pending)
    }

    /// The announcement of an action is also its answer.
    pub(super) fn note_acted(&self, id: u64) {
        if let Some(pending) = self.take_pending(id) {
            METRICS.action_seconds.observe(pending.began.elapsed().as_secs_f64());
        }
    }

    fn conclude(self: &Rc<Self>, id: u64, answer: Answer, source: Source) {
        let is_open = matches!(&answer, Answer::Refused { refusal, .. } if refusal.code == Code::Unavailable);
        if is_open && self.pending.borrow().get(&id).is_some_and(Pending::is_patient) {
            return;
        }
        let Some(Pending { request: Request { match_id, command, .. }, asker, .. }) = self.take_pending(id)
        else {
            return;
        };
        match (asker, answer) {
            (Asker::Caller(caller), answer) => drop(caller.send(answer)),
            (Asker::Gallery, Answer::State(snapshot)) => {
                self.answer_gallery(match_id, Some((snapshot, source)))
            }
            (Asker::Gallery, _) => self.answer_gallery(match_id, None),
            (Asker::Repair(socket), answer) => {
                socket.syncing.set(None);
                match answer {
                    Answer::State(snapshot) => self.show_if_new(&socket, &snapshot, source),
                    _ => socket.drop_cursor(match_id),
                }
            }
            (Asker::Client(socket), Answer::State(snapshot)) => self.show(&socket, &snapshot, source),
            (Asker::Client(socket), Answer::Refused { refusal, version, state }) => {
                socket.refuse(refusal, Some(match_id), version);
                state.inspect(|snapshot| self.show(&socket, snapshot, source));
                if command == Command::Watch && socket.watching.get() == Some(match_id) {
                    self.stop_watching(&socket);
                }
            }
            (Asker::Client(_) | Asker::Nobody, _) => {}
        }
    }
}
