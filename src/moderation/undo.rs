//! Runs undos to their end. The order is stored with its audit entry before any result is touched, so if its node
//! dies half way, another finishes it.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    time::{Duration, Instant},
};

use foldhash::HashSet;
use futures_util::future::{join_all, try_join_all};
use tokio::{
    sync::OnceCell,
    time::{sleep, timeout},
};

use super::{Plan, audit::log_entry, scope::Target};
use crate::{
    cluster::{Clock, ClusterParts, Health, MODERATION, Membership, Tracker},
    failpoint,
    lifecycle::{RESTORED_WITHIN_MS, void_result},
    matches::MatchReader,
    model::{AuditEntry, EntryId, UndoJob, UndoScope, Voided},
    protocol::{Code, Refusal, ServerMessage},
    recent::Recent,
    store::{Priority, Result, Store, StoreError, retry_while_unavailable},
};

const MAX_MATCHES: usize = 100_000;
const MATCHES_AT_ONCE: usize = 32;
/// The request is answered by then, and the work goes on.
const ANSWER_WITHIN: Duration = Duration::from_secs(20);
const LOOK_EVERY: Duration = Duration::from_secs(1);
/// A living node may not know that its order was stored. Joining one that is merely slow is harmless.
const JOIN_AFTER_MS: u64 = 10_000;

/// An undo as this node knows it.
struct Order {
    job: UndoJob,
    /// Only on the node that stored it.
    entry: Option<AuditEntry>,
    plan: OnceCell<Plan>,
    /// The store's counts, as of the start and of the last pass.
    replacements: u64,
    rewinds: Cell<u64>,
}

pub struct Undo {
    store: Store,
    clock: Rc<Clock>,
    health: Rc<Health>,
    membership: Rc<Membership>,
    tracker: Rc<Tracker>,
    reader: Rc<MatchReader>,
    running: RefCell<HashSet<EntryId>>,
    /// In case a failover loses some of their writes.
    lately_done: RefCell<Recent<EntryId, Rc<Order>>>,
}

impl Undo {
    pub(super) fn new(cluster: &ClusterParts, reader: Rc<MatchReader>) -> Self {
        Self {
            store: cluster.store.clone(),
            clock: cluster.clock.clone(),
            health: cluster.health.clone(),
            membership: cluster.membership.clone(),
            tracker: cluster.tracker.clone(),
            reader,
            running: RefCell::default(),
            lately_done: RefCell::default(),
        }
    }

    pub async fn plan(&self, scope: UndoScope) -> Result<Plan, Refusal> {
        if !matches!(scope, UndoScope::Match(_)) && self.store.restoring().await?.is_some() {
            return Err(Refusal::restoring());
        }
        let plan = Priority::Read.run(Plan::of(&self.store, scope, MAX_MATCHES)).await?;
        let message =
            format!("More than {MAX_MATCHES} matches ended in that time. Void it in shorter spans.");
        plan.ok_or_else(|| Refusal::new(Code::BadRequest, message))
    }

    /// Voids the plan's matches. False if that is still under way.
    pub async fn start(
        self: &Rc<Self>,
        scope: UndoScope,
        plan: Plan,
        entry: AuditEntry,
    ) -> Result<bool, Refusal> {
        self.membership.require_of_all(MODERATION, "Voiding").await?;
        let job = UndoJob { entry: entry.id, at: self.clock.now(), node: self.membership.id(), scope };
        let rewinds = self.store.rewinds();
        // A repeat is no change. It still goes through the matches, since the first may be only half done.
        let entry = plan.standing().next().is_some().then_some(entry);
        if let Some(entry) = &entry {
            self.store.add_audit_entry(entry, Some(&job)).await?;
            log_entry(entry);
            failpoint::reach("undo.ordered");
        }
        let work = actix::spawn(self.clone().run(self.order(job, entry, plan.into(), rewinds)));
        match timeout(ANSWER_WITHIN, work).await {
            Ok(outcome) => Ok(outcome.map_err(|_| Refusal::unavailable())?.map(|()| true)?),
            Err(_) => Ok(false),
        }
    }

    fn order(
        &self,
        job: UndoJob,
        entry: Option<AuditEntry>,
        plan: OnceCell<Plan>,
        rewinds: u64,
    ) -> Rc<Order> {
        self.running.borrow_mut().insert(job.entry);
        let (replacements, rewinds) = (self.store.loss_guard().replacements(), Cell::new(rewinds));
        Rc::new(Order { job, entry, plan, replacements, rewinds })
    }

    async fn run(self: Rc<Self>, order: Rc<Order>) -> Result<()> {
        let (id, outcome) = (order.job.entry, self.finish(&order).await);
        match &outcome {
            Ok(()) => {
                self.running.borrow_mut().remove(&id);
                self.lately_done.borrow_mut().insert(id, order, Instant::now());
            }
            // It stays among the running, since trying again would not help.
            Err(error) => tracing::error!(entry = %id, %error, "cannot finish an undo"),
        }
        outcome
    }

    async fn finish(&self, order: &Order) -> Result<()> {
        let find =
            async || Plan::of(&self.store, order.job.scope, usize::MAX).await.map(Option::unwrap_or_default);
        let plan = order.plan.get_or_try_init(|| retry_while_unavailable(Priority::Read, &find)).await?;
        loop {
            if order.rewinds.replace(self.store.rewinds()) != self.store.rewinds() {
                self.insist(order, async || self.store_again(order).await).await?;
            }
            let is_whole = || self.is_whole(order);
            for wave in plan.waves(MATCHES_AT_ONCE).into_iter().take_while(|_| is_whole()) {
                try_join_all(wave.iter().map(|target| self.void(order, target))).await?;
            }
            failpoint::reach("undo.done");
            let drop_job =
                async || if is_whole() { self.store.finish_undo_job(order.job.entry).await } else { Ok(()) };
            self.insist(order, drop_job).await?;
            if is_whole() {
                return Ok(());
            }
        }
    }

    /// Whether the store has kept all that this pass has written.
    fn is_whole(&self, order: &Order) -> bool {
        order.rewinds.get() == self.store.rewinds()
    }

    /// Before another pass, so that this node may die during it.
    async fn store_again(&self, order: &Order) -> Result<()> {
        if let Some(entry) = &order.entry {
            self.store.add_audit_entry(entry, Some(&order.job)).await?;
        }
        self.store.restore_undo_job(&order.job).await
    }

    /// Repeats `attempt` while the store is away, unless another has taken its place.
    async fn insist(&self, order: &Order, attempt: impl AsyncFn() -> Result<()>) -> Result<()> {
        let checked = async || match self.store.loss_guard().replacements() == order.replacements {
            true => attempt().await,
            false => Err(StoreError::Unusable("the store was replaced during an undo".into())),
        };
        retry_while_unavailable(Priority::Request, checked).await
    }

    async fn void(&self, order: &Order, target: &Target) -> Result<()> {
        let voided = Voided { at: order.job.at, entry: Some(order.job.entry) };
        let attempt = async || {
            // A failover may have lost the order, and nobody else could then finish what this begins.
            if !self.is_whole(order) {
                return Ok(());
            }
            match self.store.find_record(target.id).await?.filter(|it| it.finished().is_some()) {
                Some(record) => void_result(&self.store, &record, voided, self.clock.now()).await,
                None if self.clock.now() < target.ended_at + RESTORED_WITHIN_MS => {
                    Err(StoreError::Unavailable(
                        "a failover has lost the result, which is yet to be written back".into(),
                    ))
                }
                None => Ok(()),
            }
        };
        self.insist(order, attempt).await?;
        self.reader.forget_everywhere(target.players.0[0]).await;
        // They also find it on their next visit.
        let tell = |player| Priority::Read.run(self.tracker.tell(player, ServerMessage::AccountChanged));
        join_all(target.players.0.map(tell)).await;
        Ok(())
    }

    pub(super) async fn keep_finishing(self: Rc<Self>) {
        tokio::join!(self.redo_after_rewinds(), self.take_up_those_left());
    }

    async fn redo_after_rewinds(self: &Rc<Self>) {
        let mut disturbances = self.health.subscribe();
        loop {
            disturbances.anything().await;
            let (done, now) = (self.lately_done.borrow(), Instant::now());
            for order in done.keys(now).into_iter().filter_map(|id| done.get(id, now)) {
                if order.rewinds.get() != self.store.rewinds()
                    && order.replacements == self.store.loss_guard().replacements()
                    && self.running.borrow_mut().insert(order.job.entry)
                {
                    actix::spawn(self.clone().run(order.clone()));
                }
            }
        }
    }

    async fn take_up_those_left(self: &Rc<Self>) {
        loop {
            sleep(LOOK_EVERY).await;
            // Until then, a plan could lack matches that a failover has lost.
            if self.membership.leads_in(MODERATION) && self.health.is_repaired() {
                let stored = Priority::Request.run(self.store.undo_jobs()).await.unwrap_or_default();
                for job in stored.into_iter().filter(|job| self.is_left(job)) {
                    actix::spawn(self.clone().run(self.order(
                        job,
                        None,
                        OnceCell::new(),
                        self.store.rewinds(),
                    )));
                }
            }
        }
    }

    fn is_left(&self, job: &UndoJob) -> bool {
        !self.running.borrow().contains(&job.entry)
            && (!self.membership.is_alive(job.node) || self.clock.now().abs_diff(job.at) > JOIN_AFTER_MS)
    }
}
