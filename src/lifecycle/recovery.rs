//! Finishes a duty that was left undone: adopts a live match, settles a finished one, or voids a pairing.

use std::{cell::RefCell, rc::Rc, time::Instant};

use foldhash::HashMap;
use tokio::sync::Semaphore;

use super::{MatchHost, reconcile, repair, settlement, void};
use crate::{
    cluster::{ClusterParts, Membership, Messenger, NodeMessage, Tracker},
    metrics::{METRICS, Share},
    model::{MatchId, MatchRecord, NodeId, Status},
    recent::Recent,
    retry::Backoff,
    store::{Priority, Result, Store, StoreError},
};

/// Enough to adopt thousands of matches a second, and few enough to leave room for settlements.
pub const MAX_CONCURRENT: usize = 64;

pub struct Recovery {
    store: Store,
    membership: Rc<Membership>,
    messenger: Rc<Messenger>,
    tracker: Rc<Tracker>,
    /// Matches being formed or recovered here, each with the node whose duty to look at again afterwards.
    claims: RefCell<HashMap<MatchId, Option<NodeId>>>,
    /// An actor's record outlives it, in case a failover loses some of it.
    retired: RefCell<Recent<MatchId, Retired>>,
    permits: Semaphore,
}

#[derive(Clone)]
struct Retired {
    record: MatchRecord,
    is_result_announced: bool,
    /// Of the store, when this was kept. It is not written into another.
    replacements: u64,
}

/// While this is held, nothing else on this node takes the match up.
pub struct Claim {
    recovery: Rc<Recovery>,
    host: Rc<dyn MatchHost>,
    id: MatchId,
}

impl Drop for Claim {
    fn drop(&mut self) {
        let asked_again = self.recovery.claims.borrow_mut().remove(&self.id).flatten();
        // When the node exits, there is no runtime left to start a task on.
        if let Some(from) = asked_again.filter(|_| !self.host.is_closing()) {
            self.recovery.recover(self.host.clone(), self.id, from);
        }
    }
}

impl Recovery {
    pub fn new(cluster: &ClusterParts) -> Self {
        Self {
            store: cluster.store.clone(),
            membership: cluster.membership.clone(),
            messenger: cluster.messenger.clone(),
            tracker: cluster.tracker.clone(),
            claims: RefCell::default(),
            retired: RefCell::default(),
            permits: Semaphore::new(MAX_CONCURRENT),
        }
    }

    pub fn claim(self: &Rc<Self>, host: Rc<dyn MatchHost>, id: MatchId) -> Claim {
        self.claims.borrow_mut().insert(id, None);
        Claim { recovery: self.clone(), host, id }
    }

    pub fn is_idle(&self) -> bool {
        self.claims.borrow().is_empty()
    }

    pub(super) fn is_claimed(&self, id: MatchId) -> bool {
        self.claims.borrow().contains_key(&id)
    }

    pub(super) fn claimed(&self) -> Vec<MatchId> {
        self.claims.borrow().keys().copied().collect()
    }

    /// Keeps the last record of an actor that has stopped, to write it back if a failover loses it.
    pub fn remember(&self, record: MatchRecord, is_result_announced: bool) {
        let (id, replacements) = (record.id, self.store.loss_guard().replacements());
        self.retired.borrow_mut().insert(
            id,
            Retired { record, is_result_announced, replacements },
            Instant::now(),
        );
    }

    pub(super) fn lately_retired(&self) -> Vec<MatchId> {
        self.retired.borrow().keys(Instant::now())
    }

    /// Settles a finished match without waiting for its owner, who may be dead, or for a permit. It is
    /// for an answer that shows the result, which must count by then.
    pub async fn settle_now(&self, record: &MatchRecord) -> Result<()> {
        settlement::settle(&self.store, record).await.map(drop)
    }

    /// Looks at a match for which `from` has a duty, in the background and until that works.
    pub fn recover(self: &Rc<Self>, host: Rc<dyn MatchHost>, id: MatchId, from: NodeId) {
        if let Some(asked_again) = self.claims.borrow_mut().get_mut(&id) {
            *asked_again = Some(from);
            return;
        }
        let claim = self.claim(host, id);
        actix::spawn(async move {
            // Held between the tries, so that every scrape sees a result that keeps failing to settle.
            let mut unsettled = Share::of(&METRICS.results_unsettled);
            let (recovery, mut backoff) = (&claim.recovery, Backoff::default());
            loop {
                let permit = recovery.permits.acquire().await;
                let attempt = recovery.try_recover(&claim.host, id, from, &mut unsettled);
                match Priority::Settlement.run(attempt).await {
                    Ok(true) => break,
                    Ok(false) => {}
                    Err(StoreError::Unavailable(_)) => {
                        drop(permit);
                        backoff.wait().await;
                    }
                    Err(error) => break tracing::error!(r#match = %id, %error, "cannot recover a match"),
                }
            }
        });
    }

    /// False if the record changed meanwhile.
    async fn try_recover(
        self: &Rc<Self>,
        host: &Rc<dyn MatchHost>,
        id: MatchId,
        from: NodeId,
        unsettled: &mut Share,
    ) -> Result<bool> {
        let (store, own) = (&self.store, self.membership.id());
        if host.is_running(id) {
            match from == own {
                true => host.recheck(id),
                false => self.relieve(id, from).await?,
            }
            return Ok(true);
        }
        let retired = self.retired.borrow().get(id, Instant::now()).cloned();
        let retired = retired.filter(|retired| retired.replacements == store.loss_guard().replacements());
        if let Some(retired) = &retired {
            reconcile(store, own, &retired.record).await?;
        }
        match store.record(id).await?.map(|record| (record.status, record)) {
            Some((Status::Forming { host: holder }, record)) => {
                if !self.may_take(id, holder, from).await? {
                    return Ok(true);
                }
                return void::mark_void(store, &record).await.map(|()| false);
            }
            Some((Status::Live(live), record)) => {
                if !self.may_take(id, live.owner, from).await? {
                    return Ok(true);
                }
                return self.adopt(host, record, [from, live.owner]).await;
            }
            Some((Status::Void, record)) => {
                void::unseat_both(store, &record).await?;
                store.delete_record(id).await?;
            }
            Some((Status::Finished(_), record)) => {
                unsettled.set(1);
                self.settle(&record, retired).await?;
                return store.close_settled(&record, from).await.map(|()| true);
            }
            None => {}
        }
        store.close_duty(id, from).await.map(|()| true)
    }

    /// Whether this node may take an unfinished match from `holder`. If not, `from`'s duty is redundant, and
    /// is dropped or passed on.
    async fn may_take(&self, id: MatchId, holder: NodeId, from: NodeId) -> Result<bool> {
        let (membership, own) = (&self.membership, self.membership.id());
        if holder == own || !membership.is_draining() && membership.is_dead(holder).await? {
            return Ok(true);
        }
        if from == own {
            self.store.drop_duty(id, from).await?;
        } else if from != holder && membership.is_dead(from).await? {
            // Only the holder knows whether it runs the match, and so whether that duty is redundant.
            self.messenger.send(holder, NodeMessage::Adopt { matches: vec![id], from });
        }
        Ok(false)
    }

    async fn adopt(
        self: &Rc<Self>,
        host: &Rc<dyn MatchHost>,
        record: MatchRecord,
        earlier: [NodeId; 2],
    ) -> Result<bool> {
        let (id, own) = (record.id, self.membership.id());
        if !host.clone().take_over(record).await? {
            // Our duty may be redundant now.
            self.recover(host.clone(), id, own);
            return Ok(false);
        }
        METRICS.matches_adopted.inc();
        for (i, &node) in earlier.iter().enumerate() {
            if node != own && !earlier[..i].contains(&node) {
                self.relieve(id, node).await?;
            }
        }
        Ok(true)
    }

    /// Drops another node's duty for a match that runs here.
    async fn relieve(&self, id: MatchId, node: NodeId) -> Result<()> {
        self.store.drop_duty(id, node).await?;
        // It may have woken, and found the match still its own, just before we took it. If we have yet to
        // see that it is back, the gap that it is then shown makes it look at its duties.
        if self.membership.is_alive(node) && self.membership.rejoins(node) > 0 {
            self.messenger.send(node, NodeMessage::Adopt { matches: vec![id], from: node });
        }
        Ok(())
    }

    async fn settle(&self, record: &MatchRecord, retired: Option<Retired>) -> Result<()> {
        self.settle_now(record).await?;
        if retired.is_some() {
            repair::restore_result(&self.store, record).await?;
        }
        if retired.is_none_or(|retired| !retired.is_result_announced) {
            for player in record.setup.players().0 {
                self.tracker.refresh(player).await?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests;
