//! The leader's part in recovery: it shares dead nodes' duties out among the living.

use std::{rc::Rc, time::Duration};

use tokio::time::timeout;

use super::host_for;
use crate::{
    cluster::{Health, Membership, Messenger, NodeMessage},
    metrics::METRICS,
    store::{Priority, Result, Store},
};

const SWEEP_EVERY: Duration = Duration::from_secs(1);

/// Asks again at each sweep, until the dead node has no duty left.
pub async fn share_out_orphans(
    store: &Store,
    health: &Health,
    membership: &Membership,
    messenger: &Rc<Messenger>,
) {
    let mut disturbances = health.disturbances();
    loop {
        if !membership.is_leader() {
            METRICS.matches_ownerless.set(0);
        } else if let Ok(orphans) = Priority::Settlement.run(sweep(store, membership, messenger)).await {
            METRICS.matches_ownerless.set(orphans as i64);
        }
        timeout(SWEEP_EVERY, disturbances.changed()).await.ok();
    }
}

/// Returns how many duties dead nodes hold.
async fn sweep(store: &Store, membership: &Membership, messenger: &Rc<Messenger>) -> Result<usize> {
    let mut orphans = 0;
    for from in store.nodes_with_duties().await? {
        let may_adopt = membership.is_dead(from).await?;
        // They are counted even while trouble with the store holds their adoption back.
        if !membership.is_alive(from) {
            let (duties, hosts) = (store.duties(from).await?, membership.hosts());
            orphans += duties.len();
            for &host in hosts.iter().filter(|_| may_adopt) {
                let share = duties.iter().filter(|&&id| host_for(id, &hosts) == Some(host));
                messenger.send(host, NodeMessage::Adopt { matches: share.copied().collect(), from });
            }
        }
    }
    Ok(orphans)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        cluster::testing::{TestNode, live_on},
        model::NodeId,
        store::Lease,
    };

    #[actix_web::test]
    async fn only_a_dead_nodes_matches_are_given_away() {
        let (mut node, living, dead) = (TestNode::join().await, NodeId(1), NodeId(2));
        node.put_lease(living, Lease { draining: true, ..node.good_lease() }).await;
        let (kept, orphan) =
            (node.data.add_match(live_on(living)).await, node.data.add_match(live_on(dead)).await);
        node.store.add_duty(&kept, living).await.unwrap();
        node.store.add_duty(&orphan, dead).await.unwrap();

        assert_eq!(sweep(&node.store, &node.membership, &node.messenger).await.unwrap(), 1);
        let (_, NodeMessage::Adopt { matches, from }) = node.next_message().await else { panic!() };
        assert_eq!((matches, from), (vec![orphan.id], dead));
    }
}
