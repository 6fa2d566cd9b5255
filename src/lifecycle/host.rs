//! What recovery needs from whoever runs this node's matches.

use std::rc::Rc;

use async_trait::async_trait;

use crate::{
    cluster::Disturbance,
    model::{MatchId, MatchRecord},
    store::Result,
};

#[async_trait(?Send)]
pub trait MatchHost {
    fn is_running(&self, id: MatchId) -> bool;

    fn running(&self) -> Vec<MatchId>;

    /// Whether the node is about to exit.
    fn is_closing(&self) -> bool;

    /// Becomes the owner of a live match, and runs it. False if the store no longer holds `record`.
    async fn take_over(self: Rc<Self>, record: MatchRecord) -> Result<bool>;

    /// Has a running match compare itself with the store.
    fn recheck(&self, id: MatchId);

    /// Returns when every running match that the disturbance concerns has dealt with it.
    async fn disturb(&self, disturbance: Disturbance);
}
