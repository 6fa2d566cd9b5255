//! Nodes' leases, and on which nodes each player has a socket.

use serde::{Deserialize, Serialize};

use super::{Commit, Result, Store, codec, keys};
use crate::model::{Millis, NodeId, PlayerId};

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
}

fn node_in(field: &[u8]) -> Option<NodeId> {
    std::str::from_utf8(field).ok()?.parse().ok()
}

impl Store {
    pub async fn put_lease(&self, node: NodeId, lease: &Lease) -> Result<()> {
        self.backend
            .write(Commit::default().set_field(&keys::nodes(), node.to_string(), codec::to_json(lease)))
            .await
    }

    pub async fn drop_lease(&self, node: NodeId) -> Result<()> {
        self.backend.write(Commit::default().delete_field(&keys::nodes(), node.to_string())).await
    }

    /// Expired leases too.
    pub async fn leases(&self) -> Result<Vec<(NodeId, Lease)>> {
        let fields = self.backend.fields(&keys::nodes()).await?;
        let read =
            |(node, lease): &(Vec<u8>, Vec<u8>)| Some((node_in(node)?, serde_json::from_slice(lease).ok()?));
        Ok(fields.iter().filter_map(read).collect())
    }

    pub async fn set_presence(&self, player: PlayerId, node: NodeId, present: bool) -> Result<()> {
        let (key, field) = (keys::presence(player), node.to_string());
        let commit = match present {
            true => Commit::default().set_field(&key, field, "1"),
            false => Commit::default().delete_field(&key, field),
        };
        self.backend.write(commit).await
    }

    /// Dead nodes too.
    pub async fn presence(&self, player: PlayerId) -> Result<Vec<NodeId>> {
        let fields = self.backend.fields(&keys::presence(player)).await?;
        Ok(fields.iter().filter_map(|(node, _)| node_in(node)).collect())
    }
}
