//! Finishes what was left undone: adopts a live match, settles a finished one, or voids a pairing.

use std::{rc::Rc, time::Duration};

use futures_util::{StreamExt, stream};
use tokio::time::{sleep, timeout};

use super::{
    Matches, history,
    referee::{Exit, Input},
    repair, seats, settlement,
};
use crate::{
    cluster::NodeMessage,
    metrics::{METRICS, Share},
    model::{MatchId, MatchRecord, NodeId, Status},
    store::{Result, StoreError},
};

const RETRY_AFTER: Duration = Duration::from_millis(300);
const SWEEP_EVERY: Duration = Duration::from_secs(1);
/// Enough to adopt thousands of matches a second, and few enough not to queue in front of actions.
pub(super) const AT_ONCE: usize = 64;

impl Matches {
    /// Looks at a match for which `from` has a duty, in the background and until that works.
    pub fn recover(self: &Rc<Self>, id: MatchId, from: NodeId) {
        if let Some(asked_again) = self.in_hand.borrow_mut().get_mut(&id) {
            *asked_again = Some(from);
            return;
        }
        let (claim, matches) = (self.claim(id), self.clone());
        actix::spawn(async move {
            // Held between the tries, so that every scrape sees a result that keeps failing to settle.
            let mut unsettled = Share::of(&METRICS.results_unsettled);
            loop {
                let turn = matches.recoveries.acquire().await;
                match matches.try_recover(id, from, &mut unsettled).await {
                    Ok(true) => break,
                    Ok(false) => {}
                    Err(StoreError::Unavailable(_)) => {
                        drop(turn);
                        sleep(RETRY_AFTER).await;
                    }
                    Err(error) => break tracing::error!(r#match = %id, %error, "cannot recover a match"),
                }
            }
            drop(claim);
        });
    }

    /// False if the record changed meanwhile.
    async fn try_recover(self: &Rc<Self>, id: MatchId, from: NodeId, unsettled: &mut Share) -> Result<bool> {
        let (cluster, store) = (&self.cluster, &self.cluster.store);
        if self.is_running(id) {
            return if from == cluster.id {
                Ok(true)
            } else {
                store.drop_duty(id, from).await.map(|()| true)
            };
        }
        let retired = self.lately_retired(id);
        if let Some(retired) = &retired {
            history::reconcile(cluster, &retired.record).await?;
        }
        let Some(record) = store.record(id).await? else {
            return self.close_duties(id, from).await;
        };
        let holder = match record.status {
            Status::Forming { host } => host,
            Status::Live(live) => live.owner,
            Status::Void => {
                for player in record.setup.players().0 {
                    seats::unseat(store, player, id).await?;
                }
                store.delete_record(id).await?;
                return self.close_duties(id, from).await;
            }
            Status::Finished(_) => {
                unsettled.set(1);
                settlement::settle(store, &record).await?;
                if retired.is_some() {
                    repair::restore_result(store, &record).await?;
                }
                if retired.is_none_or(|retired| retired.exit != Exit::Settled) {
                    for player in record.setup.players().0 {
                        cluster.refresh(player).await?;
                    }
                }
                return self.close_duties(id, from).await;
            }
        };
        if holder != cluster.id && (cluster.is_draining() || !cluster.is_dead(holder).await?) {
            if from == cluster.id {
                store.drop_duty(id, from).await?;
            } else if from != holder && cluster.is_dead(from).await? {
                // Only the holder knows whether it runs the match, and so whether that duty is spare.
                cluster.send(holder, NodeMessage::Adopt { matches: vec![id], from });
            }
            return Ok(true);
        }
        if record.live().is_none() {
            return store.advance(&record, &[], &Status::Void).await.map(|_| false);
        }
        self.adopt(record, [from, holder]).await
    }

    async fn adopt(self: &Rc<Self>, record: MatchRecord, earlier: [NodeId; 2]) -> Result<bool> {
        let (cluster, store, id) = (&self.cluster, &self.cluster.store, record.id);
        let mut state = self.load(record).await?;
        let step = state.adopt(cluster.id, cluster.now()).ok_or_else(|| super::damaged(id))?;
        store.add_duty(state.record(), cluster.id).await?;
        if !store.advance(state.record(), &[], &step.status).await? {
            // Our duty may be spare now.
            self.recover(id, cluster.id);
            return Ok(false);
        }
        state.apply(&step);
        self.run(state);
        METRICS.matches_adopted.inc();
        tracing::debug!(r#match = %id, "adopted a match");
        for (i, &node) in earlier.iter().enumerate() {
            if node != cluster.id && !earlier[..i].contains(&node) {
                store.drop_duty(id, node).await?;
            }
        }
        Ok(true)
    }

    async fn close_duties(&self, id: MatchId, from: NodeId) -> Result<bool> {
        self.cluster.store.close_duty(id, from).await.map(|()| true)
    }

    /// The leader shares dead nodes' duties out among the living, until none is left.
    pub async fn share_out_orphans(self: Rc<Self>) {
        let mut disturbances = self.cluster.disturbances();
        loop {
            if !self.cluster.is_leader() {
                METRICS.matches_ownerless.set(0);
            } else if let Ok(orphans) = self.assign_orphans().await {
                METRICS.matches_ownerless.set(orphans as i64);
            }
            timeout(SWEEP_EVERY, disturbances.changed()).await.ok();
        }
    }

    async fn assign_orphans(&self) -> Result<usize> {
        let (cluster, mut orphans) = (&self.cluster, 0);
        for from in cluster.store.nodes_with_duties().await? {
            let may_adopt = cluster.is_dead(from).await?;
            // They are counted even while trouble with the store holds their adoption back.
            if !cluster.is_alive(from) {
                let (duties, hosts) = (cluster.store.duties(from).await?, cluster.hosts());
                orphans += duties.len();
                for &host in hosts.iter().filter(|_| may_adopt) {
                    let share = duties.iter().filter(|&&id| super::share_of(id, &hosts) == Some(host));
                    cluster.send(host, NodeMessage::Adopt { matches: share.copied().collect(), from });
                }
            }
        }
        Ok(orphans)
    }

    /// After each disturbance, holds the running actors against the store and the live index.
    pub async fn heal(self: Rc<Self>) {
        let mut disturbances = self.cluster.disturbances();
        let doubting = async {
            while disturbances.changed().await.is_ok() {
                for id in self.own_duties().await.into_iter().filter(|&id| !self.is_running(id)) {
                    self.recover(id, self.cluster.id);
                }
                self.tell_all(Input::Doubt).await;
            }
        };
        tokio::join!(doubting, self.keep_repairing());
    }

    /// Waits for the store if need be.
    pub(super) async fn own_duties(&self) -> Vec<MatchId> {
        loop {
            match self.cluster.store.duties(self.cluster.id).await {
                Ok(duties) => return duties,
                Err(_) => sleep(RETRY_AFTER).await,
            }
        }
    }

    /// Returns when every actor has dealt with the input.
    pub(super) async fn tell_all(&self, input: Input) {
        let actors: Vec<_> = self.actors.borrow().values().cloned().collect();
        let tell = async |actor: actix::Addr<_>| {
            // A message is acknowledged as its work starts, so the second waits for the first.
            actor.do_send(input);
            actor.send(Input::Wake).await.ok();
        };
        stream::iter(actors).for_each_concurrent(AT_ONCE, tell).await;
    }
}
