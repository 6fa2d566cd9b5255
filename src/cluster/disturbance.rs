//! What may have gone wrong, told precisely enough that only those whom it touched look again.

use std::collections::BTreeSet;

use tokio::sync::broadcast::{
    Receiver,
    error::{RecvError, TryRecvError},
};

use crate::model::NodeId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Disturbance {
    /// Any write or message may be lost. The store went back in time, the others took this node for dead,
    /// or a node of the first release, which cannot say what it lost, went or lost a message.
    Anything,
    /// Countdowns must move: the store was out of reach for a while, or its clock stepped.
    Shift,
    /// The node died, or left.
    Gone(NodeId),
    /// The node was taken for dead, and lives.
    Back(NodeId),
    /// Messages from the node were lost.
    Gap(NodeId),
}

impl Disturbance {
    pub fn node(self) -> Option<NodeId> {
        match self {
            Self::Gone(node) | Self::Back(node) | Self::Gap(node) => Some(node),
            Self::Anything | Self::Shift => None,
        }
    }
}

pub struct Disturbances(pub(super) Receiver<Disturbance>);

impl Disturbances {
    /// Waits for a disturbance, and returns each that has come since the last call, once.
    pub async fn next(&mut self) -> BTreeSet<Disturbance> {
        let first = match self.0.recv().await {
            Ok(disturbance) => disturbance,
            Err(RecvError::Lagged(_)) => Disturbance::Anything,
            Err(RecvError::Closed) => std::future::pending().await,
        };
        let mut all = self.take();
        all.insert(first);
        all
    }

    /// Waits for [`Disturbance::Anything`], and passes over the others.
    pub async fn anything(&mut self) {
        while !self.next().await.contains(&Disturbance::Anything) {}
    }

    pub(super) fn take(&mut self) -> BTreeSet<Disturbance> {
        std::iter::from_fn(|| match self.0.try_recv() {
            Err(TryRecvError::Lagged(_)) => Some(Disturbance::Anything),
            other => other.ok(),
        })
        .collect()
    }
}
