//! After a disturbance, has the matches that it may have touched compare themselves with the store.

use std::rc::Rc;

use backon::Retryable;
use foldhash::HashSet;
use futures_util::{StreamExt, stream};

use super::{MAX_CONCURRENT, MatchHost, Recovery, repair::restore_seat};
use crate::{
    cluster::{Disturbance, Health, Tracker},
    model::{MatchId, MatchRecord, NodeId},
    retry::{self, Backoff},
    store::{Priority, Result, Store},
};

pub struct Healer<'a> {
    pub node: NodeId,
    pub store: &'a Store,
    pub health: &'a Health,
    pub tracker: &'a Tracker,
    pub recovery: &'a Rc<Recovery>,
    pub host: Rc<dyn MatchHost>,
}

impl Healer<'_> {
    pub async fn run(&self) {
        tokio::join!(self.recheck_after_disturbances(), self.repair_after_faults());
    }

    async fn recheck_after_disturbances(&self) {
        let mut disturbances = self.health.subscribe();
        loop {
            let disturbances = disturbances.next().await;
            // The word to adopt a match, or that one of ours was adopted, may have been lost.
            if disturbances.iter().any(|&disturbance| disturbance != Disturbance::Shift) {
                let duties: HashSet<_> = self.own_duties().await.into_iter().collect();
                let running: HashSet<_> = self.host.running().into_iter().collect();
                duties.symmetric_difference(&running).for_each(|&id| self.recover(id));
            }
            for disturbance in disturbances {
                self.host.disturb(disturbance).await;
            }
        }
    }

    /// The store may have lost entries of the live index, seats and results, as well as actions.
    async fn repair_after_faults(&self) {
        let (mut disturbances, mut repaired) = (self.health.subscribe(), self.health.faults());
        loop {
            disturbances.anything().await;
            if std::mem::replace(&mut repaired, self.health.faults()) == self.health.faults() {
                continue;
            }
            let held = [self.host.running(), self.recovery.claimed()].concat();
            self.recovery.lately_retired().into_iter().for_each(|id| self.recover(id));
            let indexed: HashSet<_> = self.own_duties().await.into_iter().collect();
            let repair = |id| self.repair(id, indexed.contains(&id));
            stream::iter(held).for_each_concurrent(MAX_CONCURRENT, repair).await;
        }
    }

    async fn repair(&self, id: MatchId, is_indexed: bool) {
        let mut backoff = Backoff::default();
        while self.host.is_running(id) || self.recovery.is_claimed(id) {
            if matches!(Priority::Repair.run(self.try_repair(id, is_indexed)).await, Ok(true))
                && self.host.is_running(id)
            {
                return;
            }
            backoff.wait().await;
        }
        self.recover(id);
    }

    /// False until the actor has written the record back.
    async fn try_repair(&self, id: MatchId, is_indexed: bool) -> Result<bool> {
        let is_ours = |record: &MatchRecord| record.live().is_some_and(|live| live.owner == self.node);
        let Some(record) = self.store.record(id).await?.filter(is_ours) else { return Ok(false) };
        if !is_indexed {
            self.store.add_duty(&record, self.node).await?;
        }
        for entrant in record.setup.entrants.0 {
            restore_seat(self.store, self.tracker, id, entrant).await?;
        }
        Ok(true)
    }

    fn recover(&self, id: MatchId) {
        self.recovery.recover(self.host.clone(), id, self.node);
    }

    /// Waits for the store if need be.
    async fn own_duties(&self) -> Vec<MatchId> {
        let read = || Priority::Settlement.run(self.store.duties(self.node));
        read.retry(retry::POLICY).await.expect("the policy never gives up")
    }
}
