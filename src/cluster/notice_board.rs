//! This node's copy of the operators' notice.

use std::{rc::Rc, time::Duration};

use futures_util::future::join_all;
use tokio::{
    sync::{Mutex, watch},
    time::timeout,
};

use super::{Health, Membership, Messenger, NodeMessage, membership::MODERATION};
use crate::{
    metrics::METRICS,
    model::{NodeId, Notice},
    protocol::{Code, Refusal},
    store::{Priority, Result, Store, retry_while_unavailable},
};

/// In case the node that changed the notice died before it said so, and no disturbance shows that.
const READ_EVERY: Duration = Duration::from_secs(30);
const REPLY_TIMEOUT: Duration = Duration::from_secs(1);
/// Nobody knows when a pause will end.
const RETRY_WHEN_PAUSED: Duration = Duration::from_secs(15);

pub struct NoticeBoard {
    store: Store,
    health: Rc<Health>,
    membership: Rc<Membership>,
    messenger: Rc<Messenger>,
    notice: watch::Sender<Notice>,
    /// Held during a read, so that an older one cannot land after a newer.
    reading: Mutex<()>,
}

impl NoticeBoard {
    pub(super) fn new(
        store: Store,
        health: Rc<Health>,
        membership: Rc<Membership>,
        messenger: Rc<Messenger>,
    ) -> Self {
        Self {
            store,
            health,
            membership,
            messenger,
            notice: watch::Sender::default(),
            reading: Mutex::new(()),
        }
    }

    pub fn current(&self) -> Notice {
        self.notice.borrow().clone()
    }

    pub fn changes(&self) -> watch::Receiver<Notice> {
        self.notice.subscribe()
    }

    pub fn is_paused(&self) -> bool {
        self.notice.borrow().pause_matches
    }

    /// Refuses a request for a new match during a pause.
    pub fn check_not_paused(&self) -> Result<(), Refusal> {
        if self.is_paused() {
            let message = "New matches are paused for now. Matches that have begun go on.";
            return Err(Refusal::new(Code::Paused, message).retry_after(RETRY_WHEN_PAUSED));
        }
        Ok(())
    }

    pub async fn read(&self) -> Result<()> {
        let _reading = self.reading.lock().await;
        let stored = self.store.notice().await?;
        METRICS.matches_paused.set(stored.pause_matches.into());
        self.notice.send_if_modified(|notice| std::mem::replace(notice, stored) != *notice);
        Ok(())
    }

    /// Returns when every living node has the notice, or has had time to read it.
    pub async fn publish(&self, notice: &Notice) -> Result<()> {
        // The write may stand even if it failed.
        let written = self.store.put_notice(notice).await;
        self.membership.refresh().await.ok();
        let nodes =
            self.membership.living().into_iter().filter(|&node| self.membership.is_able(node, MODERATION));
        join_all(
            nodes.map(|node| self.messenger.ask(node, REPLY_TIMEOUT, |id| NodeMessage::ReadNotice { id })),
        )
        .await;
        written
    }

    pub async fn on_read_notice(self: Rc<Self>, from: NodeId, id: u64) {
        self.keep_trying().await;
        self.messenger.send(from, NodeMessage::Reply { id, yes: true });
    }

    pub async fn keep_reading(self: Rc<Self>) {
        let mut disturbances = self.health.subscribe();
        loop {
            // At first too, since nobody tells a node that has yet to take its lease.
            self.keep_trying().await;
            timeout(READ_EVERY, disturbances.next()).await.ok();
        }
    }

    async fn keep_trying(&self) {
        if let Err(error) = retry_while_unavailable(Priority::Settlement, async || self.read().await).await {
            tracing::error!(%error, "cannot read the notice");
        }
    }
}
