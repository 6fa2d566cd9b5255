//! Finished matches that were read lately, each replayed and encoded once for all its readers.

use std::{
    cell::{Cell, OnceCell, RefCell},
    rc::Rc,
    time::Duration,
};

use barricade_engine::BySeat;
use bytestring::ByteString;
use hashlink::LinkedHashMap;
use tokio::time::Instant;

use super::state::MatchState;
use crate::{
    cluster::Snapshot,
    model::{MatchId, MatchRecord, PlayerId},
    store::Result,
};

/// Bounds how long a change goes unseen if no node was told of it: retention, or a lost message.
const LIFETIME: Duration = Duration::from_secs(5);
const MAX_BYTES: usize = 16 << 20;
const BYTES_PER_MATCH: usize = 2048;
/// The record, the view, both texts and the time.
const BYTES_PER_ACTION: usize = 21;

pub struct FinishedMatch {
    pub state: MatchState,
    pub snapshot: Snapshot,
    /// Whether its result had counted for both players when it was read. Only then is it cached.
    pub is_settled: bool,
    /// The `state` message for a spectator, made by the first who needs it.
    pub spectator_text: OnceCell<ByteString>,
    pub(super) action_ms: tokio::sync::OnceCell<Box<str>>,
    json: OnceCell<Box<str>>,
}

impl FinishedMatch {
    pub fn new(state: MatchState, is_settled: bool) -> Self {
        // A finished match shows no countdown, so any time will do.
        let snapshot = state.snapshot(0);
        Self {
            state,
            snapshot,
            is_settled,
            spectator_text: OnceCell::new(),
            action_ms: Default::default(),
            json: OnceCell::new(),
        }
    }

    /// The match as a JSON object.
    pub fn json(&self) -> &str {
        self.json.get_or_init(|| self.snapshot.view.to_json().into())
    }
}

/// Empty while the match is being loaded.
type Slot = Rc<tokio::sync::OnceCell<Rc<FinishedMatch>>>;

struct Entry {
    expires_at: Instant,
    bytes: usize,
    players: BySeat<PlayerId>,
    slot: Slot,
}

/// Changes whenever something is forgotten, so that what was read before then is not cached afterwards.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Generation(u64);

#[derive(Default)]
pub struct FinishedCache {
    /// Oldest first.
    entries: RefCell<LinkedHashMap<MatchId, Entry>>,
    bytes: Cell<usize>,
    generation: Cell<Generation>,
}

impl FinishedCache {
    pub fn generation(&self) -> Generation {
        self.generation.get()
    }

    pub fn get(&self, id: MatchId) -> Option<Rc<FinishedMatch>> {
        let entries = self.entries.borrow();
        let entry = entries.get(&id).filter(|entry| entry.expires_at > Instant::now())?;
        entry.slot.get().filter(|found| found.is_settled).cloned()
    }

    /// Runs `load`, unless another caller has or is. `read_in` is the generation from before `record` was read.
    pub async fn get_or_load(
        &self,
        record: MatchRecord,
        read_in: Generation,
        load: impl AsyncFnOnce(MatchRecord) -> Result<FinishedMatch>,
    ) -> Result<Rc<FinishedMatch>> {
        let (id, slot) =
            (record.id, if read_in == self.generation() { self.slot(&record) } else { Slot::default() });
        let found = slot.get_or_try_init(|| async { load(record).await.map(Rc::new) }).await?;
        if !found.is_settled {
            self.remove(id);
        }
        Ok(found.clone())
    }

    fn slot(&self, record: &MatchRecord) -> Slot {
        let now = Instant::now();
        self.remove_oldest_while(|oldest| oldest.expires_at <= now);
        if let Some(entry) = self.entries.borrow().get(&record.id) {
            return entry.slot.clone();
        }
        let (bytes, slot) = (BYTES_PER_MATCH + BYTES_PER_ACTION * record.actions.len(), Slot::default());
        let entry =
            Entry { expires_at: now + LIFETIME, bytes, players: record.setup.players(), slot: slot.clone() };
        self.entries.borrow_mut().insert(record.id, entry);
        self.bytes.set(self.bytes.get() + bytes);
        self.remove_oldest_while(|_| self.bytes.get() > MAX_BYTES);
        slot
    }

    fn remove_oldest_while(&self, must_go: impl Fn(&Entry) -> bool) {
        let next = || self.entries.borrow().front().filter(|(_, entry)| must_go(entry)).map(|(&id, _)| id);
        std::iter::from_fn(next).for_each(|id| self.remove(id));
    }

    fn remove(&self, id: MatchId) {
        if let Some(entry) = self.entries.borrow_mut().remove(&id) {
            self.bytes.set(self.bytes.get() - entry.bytes);
        }
    }

    /// Drops the matches, loaded or loading, whose players are `unwanted`.
    pub fn forget(&self, unwanted: impl Fn(BySeat<PlayerId>) -> bool) {
        self.generation.set(Generation(self.generation().0 + 1));
        let mut entries = self.entries.borrow_mut();
        entries.retain(|_, entry| !unwanted(entry.players));
        self.bytes.set(entries.values().map(|entry| entry.bytes).sum());
    }
}

#[cfg(test)]
mod tests;
