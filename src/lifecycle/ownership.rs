//! Moves a live match from one node to another.

use crate::{
    model::{MatchId, MatchRecord, NodeId, Status},
    store::{Result, Store},
};

/// Spreads matches evenly over `hosts`, the same way on every node.
pub fn host_for(id: MatchId, hosts: &[NodeId]) -> Option<NodeId> {
    id.0.checked_rem(hosts.len() as u64).map(|index| hosts[index as usize])
}

/// Stores `status`, which names `to` as the owner. False if the store no longer holds `record`.
///
/// The duty comes first, so that the match can be found if `to` dies right afterwards.
pub async fn transfer(store: &Store, record: &MatchRecord, to: NodeId, status: &Status) -> Result<bool> {
    store.add_duty(record, to).await?;
    store.advance(record, &[], status).await
}
