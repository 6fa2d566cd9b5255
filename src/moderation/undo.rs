//! Runs undos to their end. The order is stored with its audit entry before any result is touched, so if its node
//! dies half way, another finishes it.

use std::{
    cell::RefCell,
    rc::Rc,
    time::{Duration, Instant},
};

use foldhash::HashSet;
use futures_util::future::{join_all, try_join_all};
use tokio::time::{sleep, timeout};

use super::{Plan, audit::log_entry, scope::Target};
use crate::{
    cluster::{Clock, ClusterParts, Health, MODERATION, Membership, Tracker},
    failpoint,
    lifecycle::void_result,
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

pub struct Undo {
    store: Store,
    clock: Rc<Clock>,
    health: Rc<Health>,
    membership: Rc<Membership>,
    tracker: Rc<Tracker>,
    reader: Rc<MatchReader>,
    running: RefCell<HashSet<EntryId>>,
    /// In case a failover loses some of their writes. Each is kept with the store's count of replacements.
    lately_done: RefCell<Recent<EntryId, (UndoJob, u64)>>,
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
        let job = UndoJob { entry: entry.id, at: entry.at, node: self.membership.id(), scope };
        // A repeat is no change. It still goes through the matches, since the first may be only half done.
        if plan.standing().next().is_some() {
            self.store.add_audit_entry(&entry, Some(&job)).await?;
            log_entry(&entry);
            failpoint::reach("undo.ordered");
        }
        let work = actix::spawn(self.clone().run(job, Some(plan)));
        match timeout(ANSWER_WITHIN, work).await {
            Ok(outcome) => Ok(outcome.map_err(|_| Refusal::unavailable())?.map(|()| true)?),
            Err(_) => Ok(false),
        }
    }

    async fn run(self: Rc<Self>, job: UndoJob, plan: Option<Plan>) -> Result<()> {
        self.running.borrow_mut().insert(job.entry);
        let outcome = self.finish(job, plan).await;
        // One that met a damaged record is not tried again by this node.
        match &outcome {
            Ok(()) => _ = self.running.borrow_mut().remove(&job.entry),
            Err(error) => tracing::error!(entry = %job.entry, %error, "cannot finish an undo"),
        }
        outcome
    }

    async fn finish(&self, job: UndoJob, mut plan: Option<Plan>) -> Result<()> {
        let replacements = self.store.loss_guard().replacements();
        loop {
            let rewinds = self.store.rewinds();
            if plan.is_none() {
                let find = async || Plan::of(&self.store, job.scope, usize::MAX).await;
                plan = retry_while_unavailable(Priority::Read, find).await?;
            }
            for wave in plan.iter().flat_map(|plan| plan.waves(MATCHES_AT_ONCE)) {
                try_join_all(wave.iter().map(|target| self.void(job, target, replacements))).await?;
            }
            failpoint::reach("undo.done");
            if self.store.rewinds() == rewinds {
                break;
            }
        }
        self.lately_done.borrow_mut().insert(job.entry, (job, replacements), Instant::now());
        retry_while_unavailable(Priority::Request, async || self.store.finish_undo_job(job.entry).await).await
    }

    async fn void(&self, job: UndoJob, target: &Target, replacements: u64) -> Result<()> {
        let attempt = async || {
            if self.store.loss_guard().replacements() != replacements {
                return Err(StoreError::Unusable("the store was replaced during an undo".into()));
            }
            let Some(record) = self.store.record(target.id).await? else { return Ok(()) };
            let voided = Voided { at: job.at, entry: Some(job.entry) };
            void_result(&self.store, &record, voided, self.clock.now()).await
        };
        retry_while_unavailable(Priority::Request, attempt).await?;
        self.reader.forget_everywhere(target.players.0[0]).await;
        // They also find it on their next visit.
        let tell = |player| Priority::Read.run(self.tracker.tell(player, ServerMessage::AccountChanged));
        join_all(target.players.0.map(tell)).await;
        Ok(())
    }

    pub(super) async fn keep_finishing(self: Rc<Self>) {
        let mut faults = self.health.faults();
        loop {
            sleep(LOOK_EVERY).await;
            let has_rewound = std::mem::replace(&mut faults, self.health.faults()) != faults;
            let mut jobs = if has_rewound { self.lately_done() } else { Vec::new() };
            if self.membership.leads_in(MODERATION) {
                let stored = Priority::Request.run(self.store.undo_jobs()).await.unwrap_or_default();
                jobs.extend(stored.into_iter().filter(|job| self.is_left_undone(job)));
            }
            for job in jobs.into_iter().filter(|job| self.running.borrow_mut().insert(job.entry)) {
                actix::spawn(self.clone().run(job, None));
            }
        }
    }

    fn is_left_undone(&self, job: &UndoJob) -> bool {
        !self.membership.is_alive(job.node) || self.clock.now().abs_diff(job.at) > JOIN_AFTER_MS
    }

    fn lately_done(&self) -> Vec<UndoJob> {
        let (done, now) = (self.lately_done.borrow(), Instant::now());
        let jobs = done.keys(now).into_iter().filter_map(|entry| done.get(entry, now));
        jobs.filter(|(_, replacements)| *replacements == self.store.loss_guard().replacements())
            .map(|(job, _)| *job)
            .collect()
    }
}
