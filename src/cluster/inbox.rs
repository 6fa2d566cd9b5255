//! Messages for this node: the queue that they wait in, and the listener that fills it from the bus.

use std::{rc::Rc, time::Duration};

use foldhash::HashMap;
use futures_util::{StreamExt, stream::LocalBoxStream};
use tokio::{
    sync::mpsc,
    time::{MissedTickBehavior, interval},
};

use super::{
    Health, Membership, NodeMessage,
    batch::{self, Header},
};
use crate::{
    failpoint,
    metrics::METRICS,
    model::NodeId,
    retry::Backoff,
    store::{Result, Store},
};

/// Every node sends every node a batch this often, so that even the loss of the last message shows.
pub const HEARTBEAT: Duration = Duration::from_secs(1);
/// The subscription is checked twice a heartbeat, and made again after this many silent checks.
const MAX_SILENT_CHECKS: u32 = 4;

/// Each message with its sender, which may be this node, in the order of arrival.
pub type Inbox = mpsc::UnboundedReceiver<(NodeId, NodeMessage)>;
pub type InboxSender = mpsc::UnboundedSender<(NodeId, NodeMessage)>;

type Batches = LocalBoxStream<'static, Vec<u8>>;

pub struct Listener {
    store: Store,
    health: Rc<Health>,
    membership: Rc<Membership>,
    inbox: InboxSender,
    last_numbers: HashMap<NodeId, u64>,
}

impl Listener {
    pub fn new(store: Store, health: Rc<Health>, membership: Rc<Membership>, inbox: InboxSender) -> Self {
        Self { store, health, membership, inbox, last_numbers: HashMap::default() }
    }

    pub async fn subscribe(&self) -> Result<Batches> {
        self.store.bus().subscribe(self.membership.id()).await
    }

    pub async fn run(mut self, mut batches: Batches) {
        loop {
            self.read_until_silent(batches).await;
            tracing::warn!("the inbox went silent; subscribing again");
            let mut backoff = Backoff::default();
            batches = loop {
                backoff.wait().await;
                if let Ok(batches) = self.subscribe().await {
                    break batches;
                }
            };
            self.report_gap();
        }
    }

    async fn read_until_silent(&mut self, mut batches: Batches) {
        let (mut checks, mut silent) = (interval(HEARTBEAT / 2), 0);
        checks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        while silent <= MAX_SILENT_CHECKS {
            tokio::select! {
                biased;
                batch = batches.next() => {
                    let Some(batch) = batch else { return };
                    silent = 0;
                    self.receive(&batch);
                }
                _ = checks.tick() => silent += 1,
            }
        }
    }

    fn receive(&mut self, batch: &[u8]) {
        let Some((Header { from, number }, messages)) = batch::decode(batch) else {
            failpoint::reach("inbox.unreadable");
            return tracing::debug!("ignored a batch without a header");
        };
        let before = self.last_numbers.insert(from, number);
        if before.is_none() {
            self.last_numbers.retain(|&node, _| node == from || self.membership.is_listed(node));
        }
        if number.wrapping_sub(before.unwrap_or(0)) != 1 {
            self.report_gap();
        }
        for message in messages {
            self.inbox.send((from, message)).ok();
        }
    }

    fn report_gap(&self) {
        METRICS.bus_gaps.inc();
        self.health.report_disturbance();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::{batch::BatchBuilder, testing::TestNode};

    #[actix_web::test]
    async fn a_lost_batch_is_a_disturbance_and_the_next_is_still_delivered() {
        let (mut node, mut builder) = (TestNode::join().await, BatchBuilder::default());
        let disturbances = node.health.disturbances();
        for is_after_loss in [false, true] {
            builder.push(&NodeMessage::Queued);
            node.store.bus().publish(node.membership.id(), builder.take(NodeId(1)).0).await.unwrap();
            assert!(matches!(node.next_message().await, (NodeId(1), NodeMessage::Queued)));
            assert_eq!(disturbances.has_changed().unwrap(), is_after_loss);
            builder.take(NodeId(1));
        }
    }
}
