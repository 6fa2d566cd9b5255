//! Reads of matches and histories that look in the store, and then in the archive.
//!
//! A match is in the archive before it leaves the store, so a read in that order cannot miss it.

use std::cmp::Reverse;

use foldhash::HashSet;

use super::{HistoryCursor, Result, Store, keys};
use crate::{
    archive::ArchivedMatch,
    model::{MatchId, MatchNotes, MatchRecord, Millis, PlayerId, WholeMatch},
};

const PAGE: usize = 500;

pub(crate) struct HistoryEntry {
    pub cursor: HistoryCursor,
    /// The match itself, if the entry came from the archive. The store may hold a later void of it.
    pub archived: Option<Box<WholeMatch>>,
}

impl Store {
    /// The match, if it has left the store. `since` is the earliest that it can have ended.
    async fn archived(&self, id: MatchId, since: Millis) -> Result<Option<ArchivedMatch>> {
        let Some(linked) = self.linked_since(since).await? else { return Ok(None) };
        // A later one is only a copy, of a result that a failover may have taken back.
        Ok(Box::pin(linked.archive()?.find(id)).await?.filter(|found| found.ended_at() <= linked.horizon()))
    }

    /// The ending of a match that the store lacks, if that is because it has left for the archive.
    pub(crate) async fn archived_ending(&self, known: &MatchRecord) -> Result<Option<MatchRecord>> {
        let since = known.ended_at().unwrap_or(known.setup.started_at);
        Ok(self.archived(known.id, since).await?.map(|found| found.whole.record))
    }

    pub(super) async fn is_in_archived_history(
        &self,
        player: PlayerId,
        record: &MatchRecord,
    ) -> Result<bool> {
        let Some((ended_at, seat)) = record.ended_at().zip(record.setup.seat_of(player)) else {
            return Ok(false);
        };
        Ok(self.archived(record.id, ended_at).await?.is_some_and(|found| found.has_result[seat]))
    }

    /// Whether the match may have left since a part of it was read, which would then be missing.
    async fn may_have_left(&self, id: MatchId) -> Result<bool> {
        Ok(self.archive.is_some() && self.backend.log(&keys::record(id)).await?.is_none())
    }

    /// As [`Store::record`], and also an archived match.
    pub(crate) async fn find_record(&self, id: MatchId) -> Result<Option<MatchRecord>> {
        match self.record(id).await? {
            // Why a result is uncounted is read after its record, so the match may have left in between.
            Some(record)
                if record.finished().is_none_or(|end| !end.outcome.may_be_uncounted())
                    || !self.may_have_left(id).await? =>
            {
                Ok(Some(record))
            }
            _ => Ok(Box::pin(self.archived(id, 0)).await?.map(|found| found.whole.record)),
        }
    }

    /// The archived record, for a caller that must go on without it if PostgreSQL does not answer.
    pub(crate) async fn record_unless_archive_is_away(&self, id: MatchId) -> Result<Option<MatchRecord>> {
        match self.archived(id, 0).await {
            Err(_) if self.is_archive_away() => Ok(None),
            found => Ok(found?.map(|found| found.whole.record)),
        }
    }

    pub(crate) fn is_archive_away(&self) -> bool {
        self.archive.as_ref().is_some_and(|archive| archive.id().is_err())
    }

    /// Whether a match that came from the archive is void. Its void may not have followed it there yet.
    pub(crate) async fn is_archived_void(&self, id: MatchId, notes: &MatchNotes) -> Result<bool> {
        Ok(notes.voided.is_some() || self.stored_voided(id).await?.is_some())
    }

    /// Passes on a note that was read from the store, unless its match has left.
    pub(super) async fn or_archived<T>(
        &self,
        id: MatchId,
        stored: Option<T>,
        pick: impl FnOnce(MatchNotes) -> Option<T>,
    ) -> Result<Option<T>> {
        if !self.may_have_left(id).await? {
            return Ok(stored);
        }
        Ok(Box::pin(self.archived(id, 0)).await?.and_then(|found| pick(found.whole.notes)).or(stored))
    }

    /// As [`Store::history`], with the archived matches.
    pub(crate) async fn whole_history(
        &self,
        player: PlayerId,
        after: Option<HistoryCursor>,
        limit: usize,
    ) -> Result<Vec<HistoryEntry>> {
        let stored = self.history(player, after, limit).await?;
        let oldest_wanted = stored.last().filter(|_| stored.len() == limit).map_or(0, |last| last.ended_at);
        let archived = self.archived_history(player, after, oldest_wanted, limit).await?;
        let in_store: HashSet<_> = stored.iter().map(|cursor| cursor.match_id).collect();
        let mut page: Vec<_> =
            stored.into_iter().map(|cursor| HistoryEntry { cursor, archived: None }).collect();
        page.extend(archived.into_iter().filter(|entry| !in_store.contains(&entry.cursor.match_id)));
        page.sort_by_key(|entry| Reverse((entry.cursor.ended_at, entry.cursor.match_id)));
        page.truncate(limit);
        Ok(page)
    }

    async fn archived_history(
        &self,
        player: PlayerId,
        after: Option<HistoryCursor>,
        since: Millis,
        limit: usize,
    ) -> Result<Vec<HistoryEntry>> {
        let Some(linked) = self.linked_since(since).await? else { return Ok(Vec::new()) };
        let horizon = (linked.horizon() + 1, MatchId(0));
        let before = after.map_or(horizon, |after| horizon.min((after.ended_at, after.match_id)));
        let found = Box::pin(linked.archive()?.history(player, before, limit)).await?;
        let entries = found.into_iter().map(|found| HistoryEntry {
            cursor: HistoryCursor { ended_at: found.ended_at(), match_id: found.id() },
            archived: Some(found.whole.into()),
        });
        Ok(entries.collect())
    }

    /// The player's archived matches that ended at these times or between them. Some may be in the store too.
    pub(crate) async fn archived_history_between(
        &self,
        player: PlayerId,
        from: Millis,
        to: Millis,
    ) -> Result<Vec<HistoryCursor>> {
        let mut found = Vec::new();
        loop {
            let after = found
                .last()
                .copied()
                .unwrap_or(HistoryCursor { ended_at: to.saturating_add(1), match_id: MatchId(0) });
            let (page, before) = (self.archived_history(player, Some(after), from, PAGE).await?, found.len());
            found.extend(page.iter().map(|entry| entry.cursor).filter(|cursor| cursor.ended_at >= from));
            if found.len() < before + PAGE {
                return Ok(found);
            }
        }
    }

    /// A page of all the archived matches that ended at these times or between them, oldest first. It goes on after
    /// the last match of the page before, and is empty at the end. Some may be in the store too.
    pub(crate) async fn archived_between(
        &self,
        from: Millis,
        to: Millis,
        after: Option<&MatchRecord>,
    ) -> Result<Vec<WholeMatch>> {
        let Some(linked) = self.linked_since(from).await? else { return Ok(Vec::new()) };
        let start = after.map_or((from, None), |last| (last.ended_at().unwrap_or(from), Some(last.id)));
        let page = linked.archive()?.page(start, to.min(linked.horizon()), PAGE).await?;
        Ok(page.into_iter().map(|found| found.whole).collect())
    }
}
