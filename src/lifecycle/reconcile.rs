//! Compares an owner's record of a match with the store's, and writes back what a failover lost.

use crate::{
    metrics::METRICS,
    model::{MatchRecord, NodeId, Status},
    store::{Result, Store},
};

pub enum Verdict {
    /// The store holds our record, perhaps because we just wrote it back.
    Agreed,
    /// The store holds more, such as a write of ours whose answer was lost.
    Ahead(MatchRecord),
    /// Another node owns the match now.
    OwnershipLost,
}

/// `ours` is what `node` last stored.
pub async fn reconcile(store: &Store, node: NodeId, ours: &MatchRecord) -> Result<Verdict> {
    loop {
        let stored = match store.record(ours.id).await? {
            // While this node slept, another may have finished the match, and moved it to the archive.
            None => Box::pin(store.archived_ending(ours)).await?,
            stored => stored,
        };
        if let Some(verdict) = stored.as_ref().and_then(|stored| judge(ours, stored)) {
            return Ok(verdict);
        }
        store.add_duty(ours, node).await?;
        let kept = stored.as_ref().map_or(0, |stored| stored.actions.len());
        let written = match &stored {
            Some(stored) => store.advance(stored, &ours.actions[kept..], &ours.status).await?,
            None => store.create_record(ours).await?,
        };
        if written {
            let missing = ours.actions.len() - kept;
            METRICS.actions_rewritten.inc_by(missing as u64);
            tracing::warn!(r#match = %ours.id, actions = missing, "the store went back in time; wrote the match back");

            return Ok(Verdict::Agreed);
        }
    }
}

/// `None` if the store is behind us.
fn judge(ours: &MatchRecord, stored: &MatchRecord) -> Option<Verdict> {
    if stored == ours {
        return Some(Verdict::Agreed);
    }
    let live = match stored.status {
        // We saw it go live, so whoever made it void read a store that had gone back.
        Status::Forming { .. } | Status::Void => return None,
        Status::Finished(_) => return Some(Verdict::Ahead(stored.clone())),
        Status::Live(live) => live,
    };
    let is_prefix = ours.actions.starts_with(&stored.actions);
    let Some(our) = ours.live() else {
        // Our result was stored once, so it stands unless the match has been played on since.
        return (!is_prefix).then_some(Verdict::OwnershipLost);
    };
    if live.epoch > our.epoch || live.epoch == our.epoch && live.owner != our.owner {
        Some(Verdict::OwnershipLost)
    } else if is_prefix && (live.epoch < our.epoch || stored.version() < ours.version()) {
        None
    } else if live.epoch == our.epoch {
        Some(Verdict::Ahead(stored.clone()))
    } else {
        Some(Verdict::OwnershipLost)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        cluster::testing::{TestStore, live_on},
        model::Live,
    };

    const OWNER: NodeId = NodeId(1);

    #[actix_web::test]
    async fn actions_that_the_store_lost_are_written_back_unless_another_node_took_over() {
        let store = TestStore::open();
        let stored = store.add_match(live_on(OWNER)).await;
        let ours = MatchRecord { actions: vec!["e2".parse().unwrap()], ..stored };
        assert!(matches!(reconcile(&store, OWNER, &ours).await, Ok(Verdict::Agreed)));
        assert_eq!(store.record(ours.id).await.unwrap().unwrap(), ours);
        assert_eq!(store.duties(OWNER).await.unwrap(), [ours.id]);

        let adopted = Status::Live(Live { epoch: 2, ..Live::new(NodeId(2)) });
        assert!(store.advance(&ours, &[], &adopted).await.unwrap());
        assert!(matches!(reconcile(&store, OWNER, &ours).await, Ok(Verdict::OwnershipLost)));
    }
}
