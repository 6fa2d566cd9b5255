//! On which nodes each player has a socket, and getting a message to a player wherever they are.

use std::{cell::RefCell, rc::Rc};

use foldhash::HashSet;
use futures_util::{StreamExt, stream};
use tokio::sync::Notify;

use super::{Membership, Messenger, NodeMessage};
use crate::{
    model::{Departure, NodeId, PlayerId, Sighting},
    protocol::ServerMessage,
    store::{Priority, Result, Store, StoreError, job_has_written, retry_while_unavailable},
};

const MAX_CONCURRENT_REFRESHES: usize = 16;

pub struct Tracker {
    store: Store,
    membership: Rc<Membership>,
    messenger: Rc<Messenger>,
    /// Players whose sockets could not be told of a change, since the store was away.
    unrefreshed: RefCell<HashSet<PlayerId>>,
    refresh_failed: Notify,
}

impl Tracker {
    pub(super) fn new(store: Store, membership: Rc<Membership>, messenger: Rc<Messenger>) -> Self {
        Self { store, membership, messenger, unrefreshed: RefCell::default(), refresh_failed: Notify::new() }
    }

    /// Records that the player has a socket on this node.
    pub async fn track(&self, player: PlayerId, from: Option<Sighting>) -> Result<()> {
        match from {
            Some(from) => self.store.arrive(player, self.membership.id(), from).await,
            None => self.store.set_presence(player, self.membership.id(), true).await,
        }
    }

    /// Records that the player has no socket on this node, nor on any that died long ago. Returns the
    /// living nodes on which they still have one.
    pub async fn untrack(&self, player: PlayerId, how: Option<Departure>) -> Result<Vec<NodeId>> {
        match how {
            Some(departure) => self.store.depart(player, departure).await?,
            None => self.store.set_presence(player, self.membership.id(), false).await?,
        }
        let (living, dead) = self.living_and_dead(player).await?;
        for node in dead.into_iter().filter(|&node| self.membership.is_forgotten(node)) {
            self.store.set_presence(player, node, false).await?;
        }
        Ok(living)
    }

    /// The living nodes on which the player has a socket.
    pub async fn nodes_of(&self, player: PlayerId) -> Result<Vec<NodeId>> {
        Ok(self.living_and_dead(player).await?.0)
    }

    pub async fn is_online(&self, player: PlayerId) -> Result<bool> {
        Ok(!self.nodes_of(player).await?.is_empty())
    }

    /// The nodes that the player's presence names: those that live, and those that died with a socket.
    pub async fn living_and_dead(&self, player: PlayerId) -> Result<(Vec<NodeId>, Vec<NodeId>)> {
        let nodes = self.store.presence(player).await?;
        self.membership.refresh_unless_alive(&nodes).await?;
        Ok(nodes.into_iter().partition(|&node| self.membership.is_alive(node)))
    }

    /// Sends to every node on which the player has a socket.
    pub async fn send(&self, player: PlayerId, message: NodeMessage) -> Result<()> {
        for node in self.nodes_of(player).await? {
            self.messenger.send(node, message.clone());
        }
        Ok(())
    }

    /// Sends to each of the player's sockets.
    pub async fn tell(&self, player: PlayerId, message: ServerMessage) -> Result<()> {
        self.send(player, NodeMessage::Tell { player, message: Box::new(message) }).await
    }

    /// Has the player's sockets catch up with the store. If that fails now, it is done when the store is back.
    pub async fn refresh(&self, player: PlayerId) -> Result<()> {
        self.send(player, NodeMessage::Refresh { player }).await.inspect_err(|_| self.refresh_later(player))
    }

    /// Makes a change to the player, and refreshes their sockets even if its outcome is unknown.
    pub async fn refresh_after<T, E: From<StoreError>>(
        &self,
        player: PlayerId,
        change: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        let outcome = change.await;
        if outcome.is_ok() {
            self.refresh(player).await?;
        } else if job_has_written() {
            self.refresh_later(player);
        }
        outcome
    }

    fn refresh_later(&self, player: PlayerId) {
        self.unrefreshed.borrow_mut().insert(player);
        self.refresh_failed.notify_one();
    }

    pub(super) async fn keep_refreshing(self: Rc<Self>) {
        let refresh = async |player| {
            let attempt = async || self.send(player, NodeMessage::Refresh { player }).await;
            retry_while_unavailable(Priority::Repair, attempt).await.ok();
        };
        loop {
            self.refresh_failed.notified().await;
            stream::iter(self.unrefreshed.take())
                .for_each_concurrent(MAX_CONCURRENT_REFRESHES, refresh)
                .await;
        }
    }

    /// As [`Tracker::refresh`], for a caller that tells this node's sockets itself.
    pub async fn refresh_elsewhere(&self, player: PlayerId) -> Result<()> {
        for node in self.nodes_of(player).await?.into_iter().filter(|&node| node != self.membership.id()) {
            self.messenger.send(node, NodeMessage::Refresh { player });
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{cluster::testing::TestNode, store::Lease};

    #[actix_web::test]
    async fn only_living_nodes_count_and_leaving_clears_away_forgotten_ones() {
        let (node, player) = (TestNode::join().await, PlayerId(7));
        let [living, dead, forgotten] = [1, 2, 3].map(NodeId);
        node.put_lease(living, node.good_lease()).await;
        node.put_lease(dead, Lease::default()).await;
        for other in [living, dead, forgotten] {
            node.store.set_presence(player, other, true).await.unwrap();
        }
        assert_eq!(node.tracker.nodes_of(player).await.unwrap(), [living]);
        assert_eq!(node.store.presence(player).await.unwrap().len(), 3, "a read writes nothing");

        node.tracker.track(player, None).await.unwrap();
        assert_eq!(node.tracker.untrack(player, None).await.unwrap(), [living]);
        assert_eq!(node.store.presence(player).await.unwrap(), [living, dead]);
    }
}
