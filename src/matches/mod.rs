//! The matches that this node runs, one actor each.

mod actor;
mod adoption;
mod audience;
mod history;
mod referee;
mod repair;
pub mod retention;
pub mod seats;
pub mod settlement;
pub mod state;

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    time::{Duration, Instant},
};

use actix::{Actor, Addr};
use foldhash::HashMap;
use tokio::sync::Semaphore;

use self::{
    actor::MatchActor,
    referee::{Exit, Input, Referee},
    state::{MatchState, Rules},
};
use crate::{
    cluster::{Answer, Cluster, NodeMessage, Request},
    metrics::METRICS,
    model::{MatchId, MatchRecord, NodeId, Reason},
    protocol::Refusal,
    recent::Recent,
    store::{Result, StoreError},
};

/// Keeps a match that panics on loading from taking the whole core.
const PAUSE_AFTER_PANIC: Duration = Duration::from_millis(100);

pub struct Matches {
    cluster: Rc<Cluster>,
    pub rules: Rules,
    actors: RefCell<HashMap<MatchId, Addr<MatchActor>>>,
    /// Matches being formed or recovered here, and for whose duty to look again afterwards.
    in_hand: RefCell<HashMap<MatchId, Option<NodeId>>>,
    recoveries: Semaphore,
    settlements: Semaphore,
    /// An actor's record outlives it, in case a failover loses some of it.
    retired: RefCell<Recent<MatchId, Retired>>,
    closing: Cell<bool>,
}

#[derive(Clone)]
struct Retired {
    exit: Exit,
    record: MatchRecord,
}

/// Where a command should go.
pub enum Route {
    Owner(NodeId),
    /// No actor is needed: the match is finished, or there is none.
    Answered(Answer),
}

/// While this is held, nothing else on this node takes the match up.
pub struct Claim {
    matches: Rc<Matches>,
    id: MatchId,
}

impl Drop for Claim {
    fn drop(&mut self) {
        let asked_again = self.matches.in_hand.borrow_mut().remove(&self.id).flatten();
        // There is no runtime left to ask when the node exits.
        if let Some(from) = asked_again.filter(|_| !self.matches.closing.get()) {
            self.matches.recover(self.id, from);
        }
    }
}

fn share_of(id: MatchId, hosts: &[NodeId]) -> Option<NodeId> {
    id.0.checked_rem(hosts.len() as u64).map(|index| hosts[index as usize])
}

fn damaged(id: MatchId) -> StoreError {
    StoreError::Damaged(format!("match {id}"))
}

impl Matches {
    pub fn new(cluster: Rc<Cluster>, rules: Rules) -> Rc<Self> {
        for reason in Reason::ALL {
            METRICS.matches_ended.with_label_values(&[reason.as_str()]);
        }
        Rc::new(Self {
            cluster,
            rules,
            actors: RefCell::default(),
            in_hand: RefCell::default(),
            recoveries: Semaphore::new(adoption::AT_ONCE),
            settlements: Semaphore::new(settlement::AT_ONCE),
            retired: RefCell::default(),
            closing: Cell::new(false),
        })
    }

    pub fn is_running(&self, id: MatchId) -> bool {
        self.actors.borrow().contains_key(&id)
    }

    pub fn claim(self: &Rc<Self>, id: MatchId) -> Claim {
        self.in_hand.borrow_mut().insert(id, None);
        Claim { matches: self.clone(), id }
    }

    /// Starts the actor of a match that the store says is ours.
    pub fn run(self: &Rc<Self>, state: MatchState) {
        let id = state.record().id;
        let actor = MatchActor::new(self.clone(), Referee::new(self.clone(), state)).start();
        self.actors.borrow_mut().insert(id, actor);
    }

    fn retire(self: &Rc<Self>, referee: &Referee, exit: Exit) {
        let (id, own) = (referee.record().id, self.cluster.id);
        self.actors.borrow_mut().remove(&id);
        if exit != Exit::Settled {
            referee.audience().announce_move_away();
        }
        if exit != Exit::Deposed {
            let retired = Retired { exit, record: referee.record().clone() };
            self.retired.borrow_mut().insert(id, retired, Instant::now());
        }
        match exit {
            Exit::Settled | Exit::HandedOver => {}
            Exit::Deposed => self.recover(id, own),
            Exit::Panicked => {
                METRICS.match_panics.inc();
                tracing::error!(r#match = %id, "a match actor panicked; loading the match again");
                let claim = self.claim(id);
                self.recover(id, own);
                actix::spawn(async move {
                    tokio::time::sleep(PAUSE_AFTER_PANIC).await;
                    drop(claim);
                });
            }
        }
    }

    fn lately_retired(&self, id: MatchId) -> Option<Retired> {
        self.retired.borrow().get(id, Instant::now()).cloned()
    }

    /// No countdown ends while a fault may be in the making, or while we are closing sockets.
    fn may_forfeit(&self) -> bool {
        !self.closing.get() && self.cluster.is_calm()
    }

    /// A command from `from`, which may be this node.
    pub fn command(self: &Rc<Self>, from: NodeId, request: Request) {
        if let Some(actor) = self.actors.borrow().get(&request.match_id) {
            return actor.do_send(Input::Command { from, request });
        }
        // The asker may have read in the store that the match is ours.
        self.recover(request.match_id, self.cluster.id);
        self.cluster.send(from, NodeMessage::Answer { id: request.id, answer: Answer::NotHere });
    }

    pub fn unwatch(&self, from: NodeId, id: MatchId) {
        if let Some(actor) = self.actors.borrow().get(&id) {
            actor.do_send(Input::Unwatch { from });
        }
    }

    /// Reads the store for the match's owner. A result is settled before it is shown.
    pub async fn route(self: &Rc<Self>, request: Request) -> Result<Route> {
        let (cluster, id) = (&self.cluster, request.match_id);
        let Some(record) = cluster.store.record(id).await?.filter(MatchRecord::has_started) else {
            // Just after a failover, its owner may be about to write the match back.
            let refusal =
                if cluster.is_repaired() { Refusal::no_such_match() } else { Refusal::unavailable() };
            return Ok(Route::Answered(refusal.into()));
        };
        if let Some(live) = record.live() {
            if !cluster.is_alive(live.owner) {
                self.recover(id, live.owner);
            }
            return Ok(Route::Owner(live.owner));
        }
        settlement::settle(&cluster.store, &record).await?;
        let answer = self.load(record).await?.decide(request.player, request.command, cluster.now());
        answer.err().map(Route::Answered).ok_or_else(|| damaged(id))
    }

    /// A live or finished match, as the store holds it.
    pub async fn find(&self, id: MatchId) -> Result<Option<MatchState>> {
        match self.cluster.store.record(id).await?.filter(MatchRecord::has_started) {
            Some(record) => self.load(record).await.map(Some),
            None => Ok(None),
        }
    }

    async fn load(&self, record: MatchRecord) -> Result<MatchState> {
        let (id, names) = (record.id, self.cluster.store.names(record.setup.players()).await?);
        MatchState::new(record, names, self.rules, self.cluster.now()).map_err(|_| damaged(id))
    }

    /// Offers every running match to the other nodes, once. From now on no countdown ends here.
    pub async fn hand_over(&self) {
        self.closing.set(true);
        if !self.cluster.hosts().is_empty() {
            self.tell_all(Input::HandOver).await;
        }
    }

    /// Whether no match is running, forming or being recovered here.
    pub fn is_empty(&self) -> bool {
        self.actors.borrow().is_empty() && self.in_hand.borrow().is_empty()
    }
}
