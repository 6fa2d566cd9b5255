//! Reads any match from the store or the archive, wherever it runs. It never writes. Finished matches are cached.

use std::{cell::Cell, rc::Rc, time::Duration};

use barricade_engine::BySeat;
use futures_util::future::join_all;
use tokio::time::{Instant, sleep};

use super::{
    finished::{FinishedCache, FinishedMatch},
    labels::Labels,
    state::{MatchState, Rules},
};
use crate::{
    cluster::{Clock, ClusterParts, Membership, Messenger, NodeMessage},
    lifecycle::settlement,
    model::{Live, MatchId, MatchNotes, MatchRecord, NodeId, PlayerId, Status, WholeMatch},
    protocol::MatchView,
    store::{HistoryEntry, Result, Store, StoreError},
};

/// A settlement takes a few round trips, unless its owner has died or is far behind.
const SETTLEMENT_TIMEOUT: Duration = Duration::from_millis(200);
const POLL: Duration = Duration::from_millis(10);
/// A node that does not reply is dead or cut off, or of a release that has no cache.
const FORGET_TIMEOUT: Duration = Duration::from_millis(500);

pub enum Found {
    /// Not yet replayed: see [`MatchReader::load`].
    Live(Box<MatchRecord>, Live),
    Finished(Rc<FinishedMatch>),
}

pub struct MatchReader {
    store: Store,
    clock: Rc<Clock>,
    membership: Rc<Membership>,
    messenger: Rc<Messenger>,
    rules: Rules,
    cache: FinishedCache,
    /// The count of rewinds since which the cache was filled.
    rewinds: Cell<u64>,
}

pub(super) fn damaged(id: MatchId) -> StoreError {
    StoreError::Damaged(format!("match {id}"))
}

impl MatchReader {
    pub fn new(cluster: &ClusterParts, rules: Rules) -> Self {
        Self {
            store: cluster.store.clone(),
            clock: cluster.clock.clone(),
            membership: cluster.membership.clone(),
            messenger: cluster.messenger.clone(),
            rules,
            cache: FinishedCache::default(),
            rewinds: Cell::new(0),
        }
    }

    /// It is emptied first if the store may have gone back in time, and so lost a result.
    fn cache(&self) -> &FinishedCache {
        let rewinds = self.store.rewinds();
        if self.rewinds.replace(rewinds) != rewinds {
            self.cache.forget(|_| true);
        }
        &self.cache
    }

    /// A finished match whose result has counted, if that needs no call to the store.
    pub fn cached(&self, id: MatchId) -> Option<Rc<FinishedMatch>> {
        self.cache().get(id)
    }

    /// A match, from the cache if it is there.
    pub async fn look_up(&self, id: MatchId) -> Result<Option<Found>> {
        if let Some(finished) = self.cached(id) {
            return Ok(Some(Found::Finished(finished)));
        }
        let generation = self.cache().generation();
        // Only what follows is shared. A read that began before this request may miss a live match's last action.
        Ok(match self.store.find_record(id).await?.map(|record| (record.status, record)) {
            Some((Status::Live(live), record)) => Some(Found::Live(Box::new(record), live)),
            Some((Status::Finished(_), record)) => {
                let load = async |record| self.load_finished(record, None).await;
                Some(Found::Finished(self.cache().get_or_load(record, generation, load).await?))
            }
            _ => None,
        })
    }

    /// As [`MatchReader::look_up`], without asking the archive again for a match that came with its entry.
    async fn look_up_entry(&self, entry: &HistoryEntry) -> Result<Option<Found>> {
        let Some(WholeMatch { record, notes }) = entry.archived.as_deref() else {
            return self.look_up(entry.cursor.match_id).await;
        };
        let load = async |record| self.load_finished(record, Some(notes)).await;
        let finished = self.cache().get_or_load(record.clone(), self.cache().generation(), load).await?;
        Ok(Some(Found::Finished(finished)))
    }

    /// The match of a history's entry, as clients are sent it, and its number of actions.
    pub async fn entry_json(&self, entry: &HistoryEntry) -> Result<Option<(String, usize)>> {
        Ok(match self.look_up_entry(entry).await? {
            Some(Found::Finished(finished)) => {
                Some((finished.json().to_owned(), finished.state.record().actions.len()))
            }
            // A failover lost its result.
            Some(Found::Live(record, _)) => {
                let length = record.actions.len();
                Some((self.view(&self.load(*record).await?).to_json(), length))
            }
            None => None,
        })
    }

    async fn load_finished(
        &self,
        record: MatchRecord,
        archived: Option<&MatchNotes>,
    ) -> Result<FinishedMatch> {
        let (id, [first, second]) = (record.id, record.setup.players().0.map(|id| self.store.player(id)));
        let (first, second, labels) =
            tokio::try_join!(first, second, Labels::read_with(&self.store, &record, archived))?;
        let players = [first, second];
        let is_settled = !players.iter().flatten().any(|player| settlement::is_in_match(player, &record));
        let names = BySeat(players.map(|player| player?.shown_name()));
        let state = MatchState::new(record, names, self.rules, self.clock.now()).map_err(|_| damaged(id))?;
        Ok(FinishedMatch::new(state.with_labels(labels), is_settled))
    }

    /// How long each action of a finished match took, as JSON. It is read once for all the match's readers.
    pub async fn action_ms<'a>(&self, finished: &'a FinishedMatch) -> Result<&'a str> {
        let record = finished.state.record();
        let read = async || {
            let timeline = self.store.timeline(record.id).await?;
            Result::<_>::Ok(serde_json::json!(timeline.action_ms(record)).to_string().into())
        };
        Ok(finished.action_ms.get_or_try_init(read).await?)
    }

    /// Call this after any write that changes what a finished match of this player shows: their name, or a
    /// result. It returns when every living node has dropped those matches, or has had time to.
    pub async fn forget_everywhere(&self, player: PlayerId) {
        self.forget(player);
        // A node may have joined since the last renewal.
        self.membership.refresh().await.ok();
        let nodes = self.membership.leases().into_iter().map(|(node, _)| node);
        let others = nodes.filter(|&node| node != self.membership.id() && self.membership.is_alive(node));
        let ask =
            |node| self.messenger.ask(node, FORGET_TIMEOUT, move |id| NodeMessage::Forget { id, player });
        join_all(others.map(ask)).await;
    }

    pub fn on_forget(&self, from: NodeId, id: u64, player: PlayerId) {
        self.forget(player);
        self.messenger.send(from, NodeMessage::Reply { id, yes: true });
    }

    fn forget(&self, player: PlayerId) {
        self.cache.forget(|players| players.0.contains(&player));
    }

    /// A live or finished match, as the store holds it now.
    pub async fn find(&self, id: MatchId) -> Result<Option<MatchState>> {
        match self.store.find_record(id).await?.filter(MatchRecord::has_started) {
            Some(record) => self.load(record).await.map(Some),
            None => Ok(None),
        }
    }

    /// It never waits for the archive.
    pub async fn find_live(&self, id: MatchId) -> Result<Option<MatchState>> {
        match self.store.record(id).await?.filter(|record| record.live().is_some()) {
            Some(record) => self.load(record).await.map(Some),
            None => Ok(None),
        }
    }

    /// As [`MatchReader::find`], without asking the archive again for a match that came with its entry.
    pub async fn find_entry(&self, entry: &HistoryEntry) -> Result<Option<MatchState>> {
        match entry.archived.as_deref() {
            Some(whole) => {
                Ok(Some(self.load_finished(whole.record.clone(), Some(&whole.notes)).await?.state))
            }
            None => self.find(entry.cursor.match_id).await,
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

    /// Adds the players' names and the labels, and replays the actions.
    pub async fn load(&self, record: MatchRecord) -> Result<MatchState> {
        let (id, (names, labels)) = (record.id, Labels::read_with_names(&self.store, &record).await?);
        let state = MatchState::new(record, names, self.rules, self.clock.now()).map_err(|_| damaged(id))?;
        Ok(state.with_labels(labels))
    }

    /// The match with its countdowns as they stand now.
    pub fn view(&self, state: &MatchState) -> MatchView {
        *state.snapshot(self.clock.now()).view
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::testing::{TestNode, first_seat_won, settings};

    #[actix_web::test]
    async fn a_reader_waits_for_a_settlement_and_never_starts_one() {
        let node = TestNode::join().await;
        let (store, reader) = (&node.data, MatchReader::new(&node, (&settings(&[])).into()));
        let record = store.add_match(first_seat_won).await;
        assert!(!reader.wait_for_settlement(&record).await.unwrap());
        assert_eq!(settlement::settle(store, &record).await.unwrap(), 2);
        assert!(reader.wait_for_settlement(&record).await.unwrap());
    }
}
