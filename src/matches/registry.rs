//! Starts and retires this node's match actors, and gets commands to them.

use std::{cell::RefCell, rc::Rc, time::Duration};

use actix::{Actor, Addr};
use async_trait::async_trait;
use foldhash::HashMap;
use futures_util::{StreamExt, stream};
use tokio::time::{Instant, sleep};

use super::{
    actor::MatchActor,
    context::MatchContext,
    input::{Exit, Input},
    journal::Adoption,
    reader::{Found, MatchReader, damaged},
    runner::MatchRunner,
    state::{MatchState, Rules},
    turn_timer::TurnRules,
};
use crate::{
    cluster::{Answer, ClusterParts, Command, Disturbance, NodeMessage, Request},
    lifecycle::{self, Claim, Healer, MatchHost, Recovery},
    metrics::METRICS,
    model::{AdoptionCause, MatchId, MatchRecord, NodeId, Reason},
    protocol::Refusal,
    retry::Backoff,
    settings::Settings,
    store::{Priority, Result},
};

/// While actions wait for the store, word of a disturbance waits this long, so that repair yields.
const YIELD_TO_ACTIONS: Duration = Duration::from_millis(50);

pub struct Matches {
    pub rules: Rules,
    context: Rc<MatchContext>,
    reader: Rc<MatchReader>,
    recovery: Rc<Recovery>,
    actors: RefCell<HashMap<MatchId, Addr<MatchActor>>>,
}

/// Where a command should go.
pub enum Route {
    Owner(NodeId),
    /// No actor is needed: the match is finished, or there is none.
    Answered(Answer),
}

impl Matches {
    pub(crate) fn from_parts(cluster: &ClusterParts, settings: &Settings) -> Rc<Self> {
        Self::with_rules(cluster, settings.into(), settings.into())
    }

    pub(crate) fn with_rules(cluster: &ClusterParts, rules: Rules, turn_rules: TurnRules) -> Rc<Self> {
        // A series that exists from the start has a rate from its first event.
        for reason in Reason::ALL {
            METRICS.matches_ended.with_label_values(&[reason.as_str()]);
        }
        Rc::new(Self {
            rules,
            context: Rc::new(MatchContext::new(cluster, turn_rules)),
            reader: Rc::new(MatchReader::new(cluster, rules)),
            recovery: Rc::new(Recovery::new(cluster)),
            actors: RefCell::default(),
        })
    }

    fn node(&self) -> NodeId {
        self.context.membership.id()
    }

    pub(crate) fn reader(&self) -> &Rc<MatchReader> {
        &self.reader
    }

    pub(crate) fn set_quick_actions(&self, actions: u64) {
        self.context.quick_actions.set(Some(actions));
    }

    pub fn is_running(&self, id: MatchId) -> bool {
        self.actors.borrow().contains_key(&id)
    }

    pub(crate) fn count(&self) -> usize {
        self.actors.borrow().len()
    }

    /// Whether no match is running, forming or being recovered here.
    pub fn is_empty(&self) -> bool {
        self.count() == 0 && self.recovery.is_idle()
    }

    /// Starts the actor of a match that the store says is ours.
    pub fn run(self: &Rc<Self>, state: MatchState) {
        self.run_after(state, None);
    }

    fn run_after(self: &Rc<Self>, state: MatchState, adoption: Option<Adoption>) {
        let (id, matches) = (state.record().id, self.clone());
        let runner = MatchRunner::new(self.context.clone(), state, adoption);
        let actor = MatchActor::new(runner, move |runner, exit| matches.retire(runner, exit));
        self.actors.borrow_mut().insert(id, actor.start());
    }

    fn retire(self: &Rc<Self>, runner: &MatchRunner, exit: Exit) {
        let (record, id) = (runner.record(), runner.record().id);
        self.actors.borrow_mut().remove(&id);
        if exit != Exit::OwnershipLost {
            self.recovery.remember(record.clone(), exit == Exit::Settled);
        }
        match exit {
            Exit::Settled | Exit::HandedOver if !runner.has_missed_fault() => {}
            Exit::Settled | Exit::HandedOver | Exit::OwnershipLost => self.recover(id, self.node()),
            Exit::Panicked => {
                METRICS.match_panics.inc();
                tracing::error!(r#match = %id, "a match actor panicked; loading the match again");
                // The claim delays the recovery, or a match that panics on loading would take the whole core.
                let claim = self.claim(id);
                self.recover(id, self.node());
                actix::spawn(async move {
                    Backoff::default().wait().await;
                    drop(claim);
                });
            }
        }
    }

    /// A command from `from`, which may be this node.
    pub fn command(self: &Rc<Self>, from: NodeId, request: Request) {
        if let Some(actor) = self.actors.borrow().get(&request.match_id) {
            return actor.do_send(Input::Command { from, request, arrived: Instant::now() });
        }
        // The sender may have read in the store that the match is ours.
        self.recover(request.match_id, self.node());
        self.context.messenger.send(from, NodeMessage::Answer { id: request.id, answer: Answer::NotHere });
    }

    pub fn unwatch(&self, from: NodeId, id: MatchId) {
        if let Some(actor) = self.actors.borrow().get(&id) {
            actor.do_send(Input::Unwatch { from });
        }
    }

    /// Looks up the match's owner in the store. A dead owner's match is recovered, and a finished one is
    /// settled before its result is shown.
    pub async fn route(self: &Rc<Self>, request: Request) -> Result<Route> {
        let (context, id) = (&self.context, request.match_id);
        let Some(found) = self.reader.look_up(id).await? else {
            let refusal = match request.command {
                // Just after a failover, its owner may be about to write the match back.
                _ if !context.health.is_repaired() => Refusal::unavailable(),
                Command::Watch => context.store.no_such_match().await,
                // A restore brings no live match back, and its seats must learn that at once.
                _ => Refusal::no_such_match(),
            };
            return Ok(Route::Answered(refusal.into()));
        };
        let finished = match found {
            Found::Finished(finished) => finished,
            Found::Live(_, live) => {
                if !context.membership.is_alive(live.owner) {
                    self.recover(id, live.owner);
                }
                return Ok(Route::Owner(live.owner));
            }
        };
        if !finished.is_settled {
            self.recovery.settle_now(finished.state.record()).await?;
        }
        let answer = finished.state.decide(request.player, request.command, context.clock.now());
        answer.err().map(Route::Answered).ok_or_else(|| damaged(id))
    }

    /// A live or finished match, as the store holds it.
    pub async fn find(&self, id: MatchId) -> Result<Option<MatchState>> {
        self.reader.find(id).await
    }

    /// For whoever has just ended a match, and must not return before its result counts.
    pub(crate) async fn settle(&self, record: &MatchRecord) -> Result<()> {
        self.recovery.settle_now(record).await
    }

    /// For whoever is about to show a result, since its reader looks at the ratings next. Settling is left
    /// to the owner, and falls to recovery only if the owner is late.
    pub(crate) async fn settle_if_overdue(&self, record: &MatchRecord) -> Result<()> {
        if self.reader.wait_for_settlement(record).await? { Ok(()) } else { self.settle(record).await }
    }

    /// Offers every running match to the other nodes, once. From now on no countdown ends here.
    pub async fn hand_over(&self) {
        self.context.is_closing.set(true);
        if !self.context.membership.hosts().is_empty() {
            self.send_to_all(Input::HandOver).await;
        }
    }

    /// Stores the timelines of the matches that will wait for this node's next run.
    pub(crate) async fn close_timelines(&self) {
        self.send_to_all(Input::Stop).await;
    }

    /// Returns when every actor has handled the input.
    async fn send_to_all(&self, input: Input) {
        let actors: Vec<_> = self.actors.borrow().values().cloned().collect();
        let send = async |actor: Addr<_>| {
            if matches!(input, Input::Disturbed(_)) && self.context.store.has_backlog(Priority::Action) {
                sleep(YIELD_TO_ACTIONS).await;
            }
            // A message is acknowledged as its work starts, so the second waits for the first.
            actor.do_send(input);
            actor.send(Input::Wake).await.ok();
        };
        stream::iter(actors).for_each_concurrent(lifecycle::MAX_CONCURRENT, send).await;
    }

    /// Keeps recovery off a match that this node is forming.
    pub fn claim(self: &Rc<Self>, id: MatchId) -> Claim {
        self.recovery.claim(self.clone(), id)
    }

    /// Has recovery look at a match for which `from` has a duty, in the background and until that works.
    pub fn recover(self: &Rc<Self>, id: MatchId, from: NodeId) {
        self.recovery.recover(self.clone(), id, from);
    }

    /// While this node leads, shares dead nodes' duties out among the living. It never returns.
    pub async fn share_out_orphans(self: Rc<Self>) {
        let MatchContext { store, health, membership, messenger, .. } = &*self.context;
        lifecycle::share_out_orphans(store, health, membership, messenger).await;
    }

    /// Stores the ages of this node's turns, at intervals. It never returns.
    pub(crate) async fn keep_saving_turns(self: Rc<Self>) {
        self.context.turn_ages.keep_saving().await;
    }

    /// After each disturbance, compares this node's matches with the store. It never returns.
    pub async fn heal(self: Rc<Self>) {
        let MatchContext { store, health, tracker, .. } = &*self.context;
        let (node, recovery, host) = (self.node(), &self.recovery, self.clone());
        Healer { node, store, health, tracker, recovery, host }.run().await;
    }
}

#[async_trait(?Send)]
impl MatchHost for Matches {
    fn is_running(&self, id: MatchId) -> bool {
        Self::is_running(self, id)
    }

    fn running(&self) -> Vec<MatchId> {
        self.actors.borrow().keys().copied().collect()
    }

    fn is_closing(&self) -> bool {
        self.context.is_closing.get()
    }

    async fn take_over(self: Rc<Self>, record: MatchRecord) -> Result<bool> {
        let (id, mut state) = (record.id, self.reader.load(record).await?);
        let step = state.adopt(self.node(), self.context.clock.now()).ok_or_else(|| damaged(id))?;
        let is_ours =
            lifecycle::transfer(&self.context.store, state.record(), self.node(), &step.status).await?;
        if is_ours {
            let adoption = state.record().live().map(|live| Adoption {
                from: live.owner,
                cause: match (live.owner == self.node(), live.handed_at) {
                    (false, _) => AdoptionCause::NodeDied,
                    (true, Some(_)) => AdoptionCause::Drain,
                    (true, None) => AdoptionCause::Reloaded,
                },
            });
            state.apply(&step);
            self.run_after(state, adoption);
        }
        Ok(is_ours)
    }

    fn recheck(&self, id: MatchId) {
        if let Some(actor) = self.actors.borrow().get(&id) {
            actor.do_send(Input::Disturbed(Disturbance::Anything));
        }
    }

    async fn disturb(&self, disturbance: Disturbance) {
        self.send_to_all(Input::Disturbed(disturbance)).await;
    }
}

#[cfg(test)]
mod tests {
    use barricade_engine::BySeat;

    use super::*;
    use crate::{
        cluster::testing::{TestNode, first_seat_won, live_on, settings, until},
        store::Lease,
    };

    #[actix_web::test]
    async fn a_match_that_exits_without_having_seen_a_fault_is_compared_with_the_store() {
        let node = TestNode::join().await;
        let (own, matches) = (node.membership.id(), Matches::from_parts(&node, &settings(&[])));
        let stored = node.data.add_match(live_on(own)).await;
        let ended = MatchRecord { status: first_seat_won(&stored.setup), ..stored };
        let state = MatchState::new(ended.clone(), BySeat::default(), matches.rules, node.clock.now());
        let runner = MatchRunner::new(matches.context.clone(), state.unwrap(), None);
        node.store.put_lease(own, &Lease::default()).await.unwrap();
        // It renews the lease at once, and so finds it revoked.
        node.lease.start_draining().await.unwrap();
        assert_eq!(node.health.faults(), 1);

        matches.retire(&runner, Exit::Settled);
        until(|| matches.is_empty()).await;
        assert_eq!(node.store.record(ended.id).await.unwrap(), Some(ended));
    }
}
