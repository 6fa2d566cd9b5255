//! Reads any match from the store, wherever it runs. It never writes.

use std::rc::Rc;

use super::state::{MatchState, Rules};
use crate::{
    cluster::Clock,
    model::{MatchId, MatchRecord},
    protocol::MatchView,
    store::{Result, Store, StoreError},
};

pub struct MatchReader {
    store: Store,
    clock: Rc<Clock>,
    rules: Rules,
}

pub(super) fn damaged(id: MatchId) -> StoreError {
    StoreError::Damaged(format!("match {id}"))
}

impl MatchReader {
    pub fn new(store: Store, clock: Rc<Clock>, rules: Rules) -> Self {
        Self { store, clock, rules }
    }

    /// A live or finished match.
    pub async fn find(&self, id: MatchId) -> Result<Option<MatchState>> {
        match self.store.record(id).await?.filter(MatchRecord::has_started) {
            Some(record) => self.load(record).await.map(Some),
            None => Ok(None),
        }
    }

    /// Adds the players' names, and replays the actions.
    pub(super) async fn load(&self, record: MatchRecord) -> Result<MatchState> {
        let (id, names) = (record.id, self.store.names(record.setup.players()).await?);
        MatchState::new(record, names, self.rules, self.clock.now()).map_err(|_| damaged(id))
    }

    /// The match with its countdowns as they stand now.
    pub fn view(&self, state: &MatchState) -> MatchView {
        *state.snapshot(self.clock.now()).view
    }
}
