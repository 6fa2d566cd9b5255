//! Reads any match from the store, wherever it runs. It never writes.

use std::{rc::Rc, time::Duration};

use tokio::time::{Instant, sleep};

use super::state::{MatchState, Rules};
use crate::{
    cluster::Clock,
    lifecycle::settlement,
    model::{MatchId, MatchRecord},
    protocol::MatchView,
    store::{Result, Store, StoreError},
};

/// A settlement takes a few round trips, unless its owner has died or is far behind.
const SETTLEMENT_TIMEOUT: Duration = Duration::from_millis(200);
const POLL: Duration = Duration::from_millis(10);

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

    /// Gives the owner of a match that has just ended a moment to settle it. Returns whether nothing is
    /// left to settle.
    pub async fn wait_for_settlement(&self, record: &MatchRecord) -> Result<bool> {
        let deadline = Instant::now() + SETTLEMENT_TIMEOUT;
        while record.finished().is_some() && !settlement::is_settled(&self.store, record).await? {
            if Instant::now() > deadline {
                return Ok(false);
            }
            sleep(POLL).await;
        }
        Ok(true)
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::testing::{TestStore, first_seat_won, settings};

    #[actix_web::test]
    async fn a_reader_waits_for_a_settlement_and_never_starts_one() {
        let store = TestStore::open();
        let reader = MatchReader::new(store.clone(), Rc::default(), (&settings(&[])).into());
        let record = store.add_match(first_seat_won).await;
        assert!(!reader.wait_for_settlement(&record).await.unwrap());
        assert_eq!(settlement::settle(&store, &record).await.unwrap(), 2);
        assert!(reader.wait_for_settlement(&record).await.unwrap());
    }
}
