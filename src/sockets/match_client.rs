//! Gets commands to their match, wherever it runs, and sends them again until they are answered.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    time::Duration,
};

use foldhash::HashMap;
use tokio::{
    sync::{mpsc, oneshot},
    time::{Instant, sleep, timeout},
};

use super::{delivery::Source, socket::Socket};
use crate::{
    cluster::{Answer, Command, Membership, Messenger, NodeMessage, Request},
    matches::{Matches, Route},
    metrics::METRICS,
    model::{MatchId, NodeId, PlayerId},
    protocol::{Code, Refusal},
    retry::Backoff,
    store::Priority,
};

const TICK: Duration = Duration::from_millis(100);
const RESEND_AFTER: Duration = Duration::from_millis(500);
/// With a tick to spare, a player hears `unavailable` within 3 s.
const TIMEOUT: Duration = Duration::from_millis(2500);
const RELABEL_WITHIN: Duration = Duration::from_millis(500);

/// Who gets a command's answer.
pub enum Origin {
    /// The socket's client sent the command.
    Client(Rc<Socket>),
    /// [`MatchClient::call`].
    Caller(oneshot::Sender<Answer>),
    /// The node, on behalf of a socket that may have missed something.
    Resync(Rc<Socket>),
    /// The node, on behalf of all its spectators of the match.
    Spectators,
    /// The node, on behalf of the sockets that wait for the match's state.
    Readers,
    Nobody,
}

/// An answered command, which the feed passes on.
pub struct Completion {
    pub request: Request,
    pub origin: Origin,
    pub answer: Answer,
    pub source: Source,
}

/// Commands that were answered from the store, or timed out.
pub type Completions = mpsc::UnboundedReceiver<Completion>;

struct Pending {
    request: Request,
    origin: Origin,
    began: Instant,
    /// `None` while the owner is being looked up in the store.
    resend_at: Option<Instant>,
    /// Where it was sent, unless that node said that the match is not there.
    owner: Option<NodeId>,
    was_rerouted: bool,
    /// `Some` once it has had to be sent again.
    backoff: Option<Box<Backoff>>,
}

impl Pending {
    /// What the node asks for by itself has no timeout.
    fn may_time_out(&self) -> bool {
        match &self.origin {
            Origin::Client(_) | Origin::Caller(_) | Origin::Readers => true,
            Origin::Resync(socket) => !socket.is_attached.get(),
            Origin::Spectators | Origin::Nobody => false,
        }
    }

    /// The line in which its owner is looked up. Only a seat's commands go with the actions.
    fn priority(&self) -> Priority {
        match (&self.origin, self.request.command) {
            (Origin::Client(socket), _)
                if socket.cursor(self.request.match_id).is_some_and(|at| at.is_seated) =>
            {
                Priority::Action
            }
            (Origin::Resync(_) | Origin::Nobody, _)
            | (Origin::Caller(_), Command::Resign | Command::Forfeit { .. } | Command::Hold { .. }) => {
                Priority::Presence
            }
            _ => Priority::Read,
        }
    }

    /// It is sent again after at least `least`, unless it is being looked up.
    fn postpone(&mut self, least: Duration) {
        let delay = least + self.backoff.get_or_insert_default().next_delay();
        self.resend_at = self.resend_at.map(|_| Instant::now() + delay);
    }
}

pub struct MatchClient {
    membership: Rc<Membership>,
    messenger: Rc<Messenger>,
    matches: Rc<Matches>,
    completions: mpsc::UnboundedSender<Completion>,
    last_id: Cell<u64>,
    pending: RefCell<HashMap<u64, Pending>>,
}

impl MatchClient {
    pub(super) fn new(
        membership: Rc<Membership>,
        messenger: Rc<Messenger>,
        matches: Rc<Matches>,
        completions: mpsc::UnboundedSender<Completion>,
    ) -> Self {
        Self {
            membership,
            messenger,
            matches,
            completions,
            last_id: Cell::new(0),
            pending: RefCell::default(),
        }
    }

    /// Sends a command that no socket sent, and waits for its answer.
    pub async fn call(self: &Rc<Self>, id: MatchId, player: Option<PlayerId>, command: Command) -> Answer {
        let (caller, answer) = oneshot::channel();
        self.send(id, player, command, Origin::Caller(caller), None);
        answer.await.unwrap_or_else(|_| Refusal::unavailable().into())
    }

    /// Has a live match show its players' names and labels as they now are. If this is lost, only that match shows
    /// the old ones.
    pub(crate) async fn relabel(self: &Rc<Self>, id: Option<MatchId>) {
        if let Some(id) = id {
            // A node of the first release does not answer.
            timeout(RELABEL_WITHIN, self.call(id, None, Command::Relabel)).await.ok();
        }
    }

    /// Sends a client's command, first to the node that the socket last heard from.
    pub(super) fn forward(self: &Rc<Self>, socket: &Rc<Socket>, id: MatchId, command: Command) {
        socket.in_flight.set(socket.in_flight.get() + 1);
        let owner = socket.cursor(id).map(|cursor| cursor.owner);
        self.send(id, socket.player, command, Origin::Client(socket.clone()), owner);
    }

    /// Asks for the match's state on the socket's behalf, unless that is under way.
    pub(super) fn resync(self: &Rc<Self>, socket: &Rc<Socket>, id: MatchId) {
        if socket.syncing.replace(Some(id)) != Some(id) {
            let owner = socket.cursor(id).map(|cursor| cursor.owner);
            self.send(id, socket.player, Command::Sync, Origin::Resync(socket.clone()), owner);
        }
    }

    /// Routes a `Watch` without sending it, and returns its refusal if it has one already.
    pub(super) async fn route_spectator(&self, match_id: MatchId) -> Result<(), Refusal> {
        match self.matches.route(Request { id: 0, match_id, player: None, command: Command::Watch }).await? {
            Route::Answered(Answer::Refused { refusal, .. }) => Err(refusal),
            _ => Ok(()),
        }
    }

    pub(super) fn send(
        self: &Rc<Self>,
        match_id: MatchId,
        player: Option<PlayerId>,
        command: Command,
        origin: Origin,
        owner: Option<NodeId>,
    ) {
        let id = self.last_id.replace(self.last_id.get() + 1);
        let (request, began) = (Request { id, match_id, player, command }, Instant::now());
        let owner = match self.matches.is_running(match_id) {
            true => Some(self.membership.id()),
            // While the store is away the lookup fails at once, which is the quickest refusal.
            false => owner.filter(|&owner| self.membership.is_alive(owner) && self.messenger.is_reachable()),
        };
        let resend_at = Some(began + RESEND_AFTER);
        self.pending.borrow_mut().insert(
            id,
            Pending { request, origin, began, resend_at, owner, was_rerouted: false, backoff: None },
        );
        match owner {
            Some(owner) => self.messenger.send(owner, NodeMessage::Command(request)),
            None => self.reroute(id),
        }
    }

    fn reroute(self: &Rc<Self>, id: u64) {
        let mut pending = self.pending.borrow_mut();
        let Some(pending) = pending.get_mut(&id).filter(|pending| pending.resend_at.is_some()) else {
            return;
        };
        pending.resend_at = None;
        let (client, request, priority) = (self.clone(), pending.request, pending.priority());
        actix::spawn(async move {
            let route = priority.run(client.matches.route(request)).await;
            match client.pending.borrow_mut().get_mut(&id) {
                Some(pending) => {
                    pending.resend_at = Some(pending.began);
                    pending.postpone(RESEND_AFTER);
                    pending.owner = if let Ok(Route::Owner(owner)) = route { Some(owner) } else { None };
                }
                None => return,
            }
            match route {
                Ok(Route::Owner(owner)) => client.messenger.send(owner, NodeMessage::Command(request)),
                Ok(Route::Answered(answer)) => client.complete_here(id, answer),
                Err(error) => client.complete_here(id, Refusal::from(error).into()),
            }
        });
    }

    /// For when the match's actor has stopped, which loses the commands in its mailbox.
    pub(super) fn reroute_all(self: &Rc<Self>, match_id: MatchId) {
        for id in self.pending_ids(|pending| pending.request.match_id == match_id) {
            self.reroute(id);
        }
    }

    /// For when the node that they were sent to is gone.
    pub(super) fn reroute_from(self: &Rc<Self>, node: NodeId) {
        for id in self.pending_ids(|pending| pending.owner == Some(node)) {
            self.reroute(id);
        }
    }

    fn pending_ids(&self, is_wanted: impl Fn(&Pending) -> bool) -> Vec<u64> {
        self.pending.borrow().iter().filter(|(_, pending)| is_wanted(pending)).map(|(&id, _)| id).collect()
    }

    pub(super) async fn keep_resending(self: Rc<Self>) {
        loop {
            sleep(TICK).await;
            self.tick(Instant::now());
        }
    }

    fn tick(self: &Rc<Self>, now: Instant) {
        for id in self.pending_ids(|pending| pending.may_time_out() && now >= pending.began + TIMEOUT) {
            self.complete_here(id, Refusal::unavailable().into());
        }
        for id in self.pending_ids(|pending| pending.resend_at.is_some_and(|at| now >= at)) {
            self.resend(id);
        }
    }

    /// A living owner is asked directly: it may be late because the store is, which a read would worsen.
    fn resend(self: &Rc<Self>, id: u64) {
        let direct = self.pending.borrow_mut().get_mut(&id).and_then(|pending| {
            let owner = pending.owner.filter(|&owner| self.membership.is_alive(owner))?;
            pending.postpone(RESEND_AFTER);
            Some((owner, pending.request))
        });
        match direct {
            Some((owner, _)) if self.messenger.is_held_up(owner) => {}
            Some((owner, request)) => self.messenger.send(owner, NodeMessage::Command(request)),
            None => self.reroute(id),
        }
    }

    /// The completion is returned, not queued, so that it keeps its place among the match's events.
    pub(super) fn on_answer(self: &Rc<Self>, from: NodeId, id: u64, answer: Answer) -> Option<Completion> {
        if !matches!(answer, Answer::NotHere) {
            return self.complete(id, answer, Source::Owner(from));
        }
        // The owner is looked up now, and then again and again until the next owner has the match.
        let is_first = self.pending.borrow_mut().get_mut(&id).is_some_and(|pending| {
            pending.owner = None;
            pending.postpone(Duration::ZERO);
            !std::mem::replace(&mut pending.was_rerouted, true)
        });
        if is_first {
            self.reroute(id);
        }
        None
    }

    /// The announcement of an action is also its answer.
    pub(super) fn on_acted(&self, id: u64) {
        if let Some(pending) = self.take_pending(id) {
            METRICS.action_seconds.observe(pending.began.elapsed().as_secs_f64());
        }
    }

    fn take_pending(&self, id: u64) -> Option<Pending> {
        let pending = self.pending.borrow_mut().remove(&id)?;
        if let Origin::Client(socket) = &pending.origin {
            socket.in_flight.set(socket.in_flight.get() - 1);
        }
        Some(pending)
    }

    fn complete_here(&self, id: u64, answer: Answer) {
        if let Some(completion) = self.complete(id, answer, Source::Store) {
            self.completions.send(completion).ok();
        }
    }

    /// `None` if the command was answered before, or is to be sent again.
    fn complete(&self, id: u64, answer: Answer, source: Source) -> Option<Completion> {
        let is_unavailable =
            matches!(&answer, Answer::Refused { refusal, .. } if refusal.code == Code::Unavailable);
        if is_unavailable && !self.pending.borrow().get(&id)?.may_time_out() {
            return None;
        }
        let Pending { request, origin, .. } = self.take_pending(id)?;
        Some(Completion { request, origin, answer, source })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        cluster::testing::{TestNode, live_on, soon},
        sockets::testing::{ADA, match_client, socket},
    };

    async fn next_command(node: &mut TestNode) -> u64 {
        let (_, NodeMessage::Command(request)) = node.next_message().await else { panic!("not a command") };
        request.id
    }

    fn code(completion: Completion) -> Code {
        let Answer::Refused { refusal, .. } = completion.answer else { panic!("not a refusal") };
        refusal.code
    }

    #[actix_web::test]
    async fn a_command_is_sent_again_until_it_is_answered_and_completes_once() {
        let mut node = TestNode::join().await;
        let (own, (client, _), socket) = (node.membership.id(), match_client(&node), socket(Some(ADA)));
        client.forward(&socket, node.data.add_match(live_on(own)).await.id, Command::Resign);
        let id = next_command(&mut node).await;
        client.tick(Instant::now() + 2 * RESEND_AFTER);
        assert_eq!((next_command(&mut node).await, socket.in_flight.get()), (id, 1));

        let completed = [(); 2].map(|()| client.on_answer(own, id, Answer::Done).is_some());
        assert_eq!((completed, socket.in_flight.get()), ([true, false], 0));
    }

    #[actix_web::test]
    async fn a_clients_command_times_out_and_the_nodes_own_does_not() {
        let node = TestNode::join().await;
        let ((client, mut completions), socket) = (match_client(&node), socket(Some(ADA)));
        let id = node.data.add_match(live_on(node.membership.id())).await.id;
        client.forward(&socket, id, Command::Resign);
        client.resync(&socket, id);
        client.tick(Instant::now() + TIMEOUT);
        assert_eq!(code(completions.try_recv().unwrap()), Code::Unavailable);
        assert!(completions.is_empty() && client.pending.borrow().len() == 1);
    }

    #[actix_web::test]
    async fn a_command_for_no_match_is_answered_from_the_store() {
        let node = TestNode::join().await;
        let (client, mut completions) = match_client(&node);
        client.forward(&socket(None), MatchId(1), Command::Sync);
        assert_eq!(code(soon(completions.recv()).await.unwrap()), Code::NotFound);
    }
}
