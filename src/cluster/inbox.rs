//! The listener that fills this node's inbox from the bus.

use std::{rc::Rc, time::Duration};

use futures_util::{StreamExt, stream::LocalBoxStream};
use tokio::time::{MissedTickBehavior, interval, sleep};

use super::{
    Disturbance, Health, Messenger, batch,
    messenger::{HEARTBEAT, InboxSender},
};
use crate::{
    failpoint,
    metrics::METRICS,
    model::NodeId,
    retry::Backoff,
    store::{Result, Store},
};

/// The subscription is checked twice a heartbeat, and made again after this many silent checks.
const MAX_SILENT_CHECKS: u32 = 4;
/// After a stall the old subscription speaks at about the time that a new one is made, and has missed nothing.
const HEAD_START: Duration = Duration::from_millis(200);

type Batches = LocalBoxStream<'static, Vec<u8>>;

pub struct Listener {
    pub node: NodeId,
    pub store: Store,
    pub health: Rc<Health>,
    pub messenger: Rc<Messenger>,
    pub inbox: InboxSender,
}

impl Listener {
    pub async fn subscribe(&self) -> Result<Batches> {
        self.store.bus().subscribe(self.node).await
    }

    /// What a change of subscription loses shows as a gap in each sender's next batch.
    pub async fn run(self, mut batches: Batches) {
        loop {
            let is_open = self.read_until_silent(&mut batches).await;
            let replacing = async {
                let batches = self.resubscribe().await;
                sleep(if is_open { HEAD_START } else { Duration::ZERO }).await;
                batches
            };
            tokio::select! {
                biased;
                Some(batch) = batches.next(), if is_open => self.receive(&batch),
                replacement = replacing => {
                    tracing::warn!("the inbox went silent; subscribed again");
                    METRICS.bus_gaps.inc();
                    batches = replacement;
                }
            }
        }
    }

    async fn resubscribe(&self) -> Batches {
        let mut backoff = Backoff::default();
        loop {
            backoff.wait().await;
            if let Ok(batches) = self.subscribe().await {
                return batches;
            }
        }
    }

    /// False if the subscription has ended.
    async fn read_until_silent(&self, batches: &mut Batches) -> bool {
        let (mut checks, mut silent) = (interval(HEARTBEAT / 2), 0);
        checks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        while silent <= MAX_SILENT_CHECKS {
            tokio::select! {
                biased;
                batch = batches.next() => {
                    let Some(batch) = batch else { return false };
                    silent = 0;
                    self.receive(&batch);
                }
                _ = checks.tick() => silent += 1,
            }
        }
        true
    }

    fn receive(&self, batch: &[u8]) {
        let Some((header, messages)) = batch::decode(batch) else {
            failpoint::reach("inbox.unreadable");
            return tracing::debug!("ignored a batch without a header");
        };
        if self.messenger.on_batch(&header) {
            METRICS.bus_gaps.inc();
            self.health.report(Disturbance::Gap(header.from));
            if header.receipt.is_none() {
                self.health.report(Disturbance::Anything);
            }
        }
        for message in messages {
            self.inbox.send((header.from, message)).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::{NodeMessage, exchange::Exchange, testing::TestNode};

    #[actix_web::test]
    async fn a_lost_message_is_a_gap_from_its_sender_and_the_next_is_still_delivered() {
        let (mut node, mut sender) = (TestNode::join().await, Exchange::default());
        let mut disturbances = node.health.subscribe();
        for expected in [None, Some(Disturbance::Gap(NodeId(1)))] {
            sender.push(&NodeMessage::Queued);
            node.store.bus().publish(node.membership.id(), sender.take(NodeId(1))).await.unwrap();
            assert!(matches!(node.next_message().await, (NodeId(1), NodeMessage::Queued)));
            assert_eq!(disturbances.take(), expected.into_iter().collect());
            sender.push(&NodeMessage::Queued);
            sender.take(NodeId(1));
        }
    }
}
