//! Which store this is, and the guard that keeps a node's calls from any other.

use std::cell::Cell;

use serde::{Deserialize, Serialize};
use tokio::sync::Notify;

use super::{Result, StoreError};
use crate::model::Millis;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// A node found an empty store, and could not know whether it had been emptied.
    New,
    /// A node found accounts but no identity, as the first release leaves a store.
    Inherited,
    Restored,
    /// An operator accepted the loss of the store before it.
    #[serde(other)]
    Accepted,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub id: u64,
    pub origin: Origin,
    pub created_at: Millis,
    /// Left by a node that found the data gone, so that nodes that start later know it too.
    pub is_lost: bool,
    /// Every shard was given its witnesses, so a missing one means an emptied shard.
    pub(super) has_witnesses: bool,
}

/// It lets every call through until it is given an identity, as a backup's never is.
#[derive(Default)]
pub struct LossGuard {
    known: Cell<Option<Identity>>,
    is_closed: Cell<bool>,
    replacements: Cell<u64>,
    /// The count of rewinds at which every witness was last found.
    witnessed_at: Cell<Option<u64>>,
    doubted: Notify,
}

impl LossGuard {
    pub fn known(&self) -> Option<Identity> {
        self.known.get()
    }

    /// How often another store has taken the place of the one that the node served. What the node holds from
    /// before then must never be written back.
    pub fn replacements(&self) -> u64 {
        self.replacements.get()
    }

    pub fn check(&self) -> Result<()> {
        match self.is_closed.get() {
            true => Err(StoreError::Unavailable("the store has lost its data".into())),
            false => Ok(()),
        }
    }

    pub fn open(&self, identity: Identity) {
        if self.known.replace(Some(identity)).is_some_and(|before| before.id != identity.id) {
            self.replacements.update(|count| count + 1);
        }
        self.is_closed.set(false);
    }

    /// Otherwise one witness does not speak for its shard, which may have taken over a lost one's slots.
    pub fn has_all_witnesses(&self, rewinds: u64) -> bool {
        self.witnessed_at.get() == Some(rewinds)
    }

    pub fn on_all_witnesses(&self, rewinds: u64) {
        self.witnessed_at.set(Some(rewinds));
    }

    pub fn close(&self) {
        self.is_closed.set(true);
        self.witnessed_at.set(None);
    }

    pub(super) fn doubt(&self) {
        self.close();
        self.doubted.notify_one();
    }

    /// Resolves when a call has found signs of a loss.
    pub async fn doubted(&self) {
        self.doubted.notified().await;
    }
}
