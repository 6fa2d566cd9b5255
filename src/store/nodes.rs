//! Nodes' leases, and on which nodes each player has a socket.

use serde::{Deserialize, Serialize};

use super::{Commit, Result, Store, codec, keys};
use crate::model::{Millis, NodeId, PlayerId, Silence};

/// Longer than a countdown, even one that is held.
const SILENCE_KEPT_MS: u64 = 3 * 86_400_000;

/// A node's claim to be alive, and what it says about itself. More fields may come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Lease {
    pub renewed_at: Millis,
    pub expires_at: Millis,
    pub started_at: Millis,
    pub draining: bool,
    pub host: String,
    pub ops: String,
    pub version: String,
    pub sockets: i64,
    pub matches: i64,
    /// What the node can do that the first release cannot. That release lists nothing.
    pub abilities: Vec<String>,
    /// Players who have just arrived were waiting for their turn at the store.
    pub arrivals_waiting: bool,
}

/// A lease as it was read. Its bytes may hold fields of a later release.
#[derive(Clone, Debug)]
pub(crate) struct StoredLease {
    pub lease: Lease,
    bytes: Vec<u8>,
}

impl StoredLease {
    /// Whether another node has declared its holder dead.
    pub fn is_revoked(&self) -> bool {
        self.lease.expires_at <= self.lease.renewed_at
    }
}

impl From<Lease> for StoredLease {
    fn from(lease: Lease) -> Self {
        Self { bytes: codec::to_json(&lease), lease }
    }
}

fn node_in(field: &[u8]) -> Option<NodeId> {
    std::str::from_utf8(field).ok()?.parse().ok()
}

pub(super) const PRESENT: &str = "1";

pub(super) fn presence_change(player: PlayerId, node: NodeId, present: bool) -> Commit {
    let (key, field) = (keys::presence(player), node.to_string());
    match present {
        true => Commit::default().set_field(&key, field, PRESENT).delete(&keys::silence(player)),
        false => Commit::default().delete_field(&key, field),
    }
}

impl Store {
    pub async fn put_lease(&self, node: NodeId, lease: &Lease) -> Result<()> {
        self.backend
            .write(Commit::default().set_field(&keys::nodes(), node.to_string(), codec::to_json(lease)))
            .await
    }

    /// For a node whose lease is gone, as it also is when the store has lost its data.
    pub(crate) async fn retake_lease(&self, node: NodeId, lease: &Lease) -> Result<()> {
        self.confirm_absence(&keys::nodes()).await?;
        self.put_lease(node, lease).await
    }

    pub async fn drop_lease(&self, node: NodeId) -> Result<()> {
        self.backend.write(Commit::default().delete_field(&keys::nodes(), node.to_string())).await
    }

    /// Expired leases too.
    pub async fn leases(&self) -> Result<Vec<(NodeId, Lease)>> {
        Ok(self.stored_leases().await?.into_iter().map(|(node, stored)| (node, stored.lease)).collect())
    }

    pub(crate) async fn stored_leases(&self) -> Result<Vec<(NodeId, StoredLease)>> {
        let read = |(node, bytes): (Vec<u8>, Vec<u8>)| {
            Some((node_in(&node)?, StoredLease { lease: serde_json::from_slice(&bytes).ok()?, bytes }))
        };
        Ok(self.backend.fields(&keys::nodes()).await?.into_iter().filter_map(read).collect())
    }

    /// False if the store no longer holds `before`.
    pub(crate) async fn replace_lease(
        &self,
        node: NodeId,
        before: &StoredLease,
        after: &StoredLease,
    ) -> Result<bool> {
        let (key, field) = (keys::nodes(), node.to_string());
        let commit = Commit::default().expect_field(&key, field.clone(), Some(before.bytes.clone()));
        self.backend.commit(commit.set_field(&key, field, after.bytes.clone())).await
    }

    /// Ends the lease at its last renewal, unless it has changed since it was read.
    pub(crate) async fn revoke_lease(&self, node: NodeId, before: &StoredLease) -> Result<()> {
        let mut fields: serde_json::Map<_, _> = codec::from_json(&before.bytes, &keys::nodes())?;
        fields.insert("expires_at".into(), before.lease.renewed_at.into());
        let after = StoredLease { bytes: codec::to_json(&fields), ..before.clone() };
        self.replace_lease(node, before, &after).await.map(drop)
    }

    pub async fn set_presence(&self, player: PlayerId, node: NodeId, present: bool) -> Result<()> {
        self.backend.write(presence_change(player, node, present)).await
    }

    /// It stands until the player is present again.
    pub(crate) async fn set_silence(&self, player: PlayerId, silence: Option<Silence>) -> Result<()> {
        let commit = match silence {
            Some(silence) => {
                Commit::default().set_for(&keys::silence(player), codec::to_json(&silence), SILENCE_KEPT_MS)
            }
            None => Commit::default().delete(&keys::silence(player)),
        };
        self.backend.write(commit).await
    }

    pub(crate) async fn silence(&self, player: PlayerId) -> Result<Option<Silence>> {
        self.get_json(&keys::silence(player)).await
    }

    /// Dead nodes too.
    pub async fn presence(&self, player: PlayerId) -> Result<Vec<NodeId>> {
        let fields = self.backend.fields(&keys::presence(player)).await?;
        Ok(fields.iter().filter_map(|(node, _)| node_in(node)).collect())
    }
}
