//! What waits for the archive. A match goes from the outbox to the set of the copied, and leaves that with its keys.

use super::{Commit, Key, Result, Span, Store, codec, keys};
use crate::model::{MatchId, Millis, PlayerId};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct OutboxEntry {
    pub id: MatchId,
    /// When the match ended, or was voided.
    pub at: Millis,
    /// A void has an entry of its own, which whoever is done with the match's first cannot remove unseen.
    pub is_void: bool,
}

impl OutboxEntry {
    pub fn ended(id: MatchId, at: Millis) -> Self {
        Self { id, at, is_void: false }
    }

    fn member(&self) -> Vec<u8> {
        self.id.to_bytes().into_iter().chain(self.is_void.then_some(b'v')).collect()
    }
}

pub(super) fn add(commit: Commit, entry: &OutboxEntry) -> Commit {
    commit.add(&keys::outbox(), entry.member(), entry.at)
}

/// A reason to copy a player's status. Each has its own member, for the same reason as a void.
pub(crate) struct StatusEntry {
    pub player: PlayerId,
    member: Vec<u8>,
}

fn id_in(member: &[u8], key: &Key) -> Result<u64> {
    member.first_chunk().map(|id| u64::from_be_bytes(*id)).ok_or_else(|| codec::damaged(key))
}

impl Store {
    pub(crate) async fn add_to_outbox(&self, entries: &[OutboxEntry]) -> Result<()> {
        self.backend.write(entries.iter().fold(Commit::default(), add)).await
    }

    async fn entries(&self, key: &Key, span: Span) -> Result<Vec<OutboxEntry>> {
        let read = |(member, at): (Vec<u8>, u64)| {
            Ok(OutboxEntry {
                id: MatchId(id_in(&member, key)?),
                at,
                is_void: member.len() > size_of::<u64>(),
            })
        };
        self.backend.range(key, span).await?.into_iter().map(read).collect()
    }

    /// The oldest.
    pub(crate) async fn outbox(&self, limit: usize) -> Result<Vec<OutboxEntry>> {
        self.entries(&keys::outbox(), Span::lowest(limit)).await
    }

    /// The oldest, up to the time `until`.
    pub(crate) async fn copied(&self, until: Millis, limit: usize) -> Result<Vec<OutboxEntry>> {
        self.entries(&keys::copied(), Span { most: until, ..Span::lowest(limit) }).await
    }

    pub(crate) async fn is_copied(&self, entry: OutboxEntry) -> Result<bool> {
        let span = Span { least: entry.at, most: entry.at, ..Span::all() };
        Ok(self.entries(&keys::copied(), span).await?.contains(&entry))
    }

    pub(crate) async fn mark_copied(&self, entries: &[OutboxEntry]) -> Result<()> {
        let mark = |commit: Commit, entry: &OutboxEntry| {
            commit.add(&keys::copied(), entry.member(), entry.at).remove(&keys::outbox(), entry.member())
        };
        self.backend.write(entries.iter().fold(Commit::default(), mark)).await
    }

    pub(crate) async fn forget_copied(&self, entries: &[OutboxEntry]) -> Result<()> {
        let forget = |commit: Commit, entry: &OutboxEntry| commit.remove(&keys::copied(), entry.member());
        self.backend.write(entries.iter().fold(Commit::default(), forget)).await
    }

    /// How many entries are in the outbox, or copied and due to leave by `until`.
    pub(crate) async fn waiting_for_archive(&self, until: Millis) -> Result<u64> {
        let (outbox, copied) = (keys::outbox(), keys::copied());
        let count = |key, least| self.backend.count(key, least);
        let (new, all, young) =
            tokio::try_join!(count(&outbox, 0), count(&copied, 0), count(&copied, until + 1))?;
        Ok(new + all.saturating_sub(young))
    }

    /// Has the player's status read at the time `at`, and copied. Entries with the same `tag` are one.
    pub(crate) async fn add_status_entry(&self, player: PlayerId, tag: u64, at: Millis) -> Result<()> {
        let member = [player.to_bytes(), tag.to_be_bytes()].concat();
        self.backend.write(Commit::default().add(&keys::status_outbox(), member, at)).await
    }

    pub(crate) async fn status_entries(&self, now: Millis, limit: usize) -> Result<Vec<StatusEntry>> {
        let key = keys::status_outbox();
        let read =
            |(member, _): (Vec<u8>, u64)| Ok(StatusEntry { player: PlayerId(id_in(&member, &key)?), member });
        self.backend
            .range(&key, Span { most: now, ..Span::lowest(limit) })
            .await?
            .into_iter()
            .map(read)
            .collect()
    }

    pub(crate) async fn forget_status_entries(&self, entries: Vec<StatusEntry>) -> Result<()> {
        let forget = |commit: Commit, entry: StatusEntry| commit.remove(&keys::status_outbox(), entry.member);
        self.backend.write(entries.into_iter().fold(Commit::default(), forget)).await
    }
}
