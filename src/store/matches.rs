//! Match records, players' histories, and the live index.

use std::{fmt, str::FromStr};

use barricade_engine::Action;

use super::{
    Commit, Durability, OutboxEntry, Result, Span, Splice, Store, backend::MAX_SCORE, codec, keys, outbox,
};
use crate::model::{Finished, MatchId, MatchRecord, Millis, NodeId, Outcome, PlayerId, Status, UnknownId};

/// An entry of a history, and so a place to go on from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HistoryCursor {
    pub ended_at: Millis,
    pub match_id: MatchId,
}

impl fmt::Display for HistoryCursor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}-{}", self.ended_at, self.match_id)
    }
}

impl FromStr for HistoryCursor {
    type Err = UnknownId;

    fn from_str(text: &str) -> Result<Self, UnknownId> {
        let (ended_at, match_id) = text.split_once('-').ok_or(UnknownId)?;
        let ended_at = ended_at.parse().ok().filter(|&at| at <= MAX_SCORE).ok_or(UnknownId)?;
        Ok(Self { ended_at, match_id: match_id.parse()? })
    }
}

/// More than the clocks of a primary and its successor should ever differ by.
const CLOCKS_DIFFER_MS: u64 = 60_000;

/// Each node has an entry of its own, so one that wakes late cannot overwrite the owner's.
fn duty(id: MatchId, node: NodeId) -> Vec<u8> {
    [id.to_bytes(), node.to_bytes()].concat()
}

fn closing(id: MatchId, node: NodeId) -> Commit {
    Commit::default().remove(&keys::duties(), duty(id, node)).remove(&keys::showcase(), id.to_bytes())
}

impl Store {
    pub(crate) fn new_match_id(&self) -> MatchId {
        self.backend.driver().new_match_id()
    }

    pub async fn record(&self, id: MatchId) -> Result<Option<MatchRecord>> {
        let key = keys::record(id);
        let Some(bytes) = self.unless_lost(&key, self.backend.log(&key).await?).await? else {
            return Ok(None);
        };
        let mut record = codec::decode_match(id, &bytes)?;
        if let Status::Finished(Finished { outcome, ended_at }) = &mut record.status
            && outcome.may_be_uncounted()
        {
            let key = keys::uncounted(id);
            let why = Box::pin(self.backend.field(&key, ended_at.to_string().as_bytes())).await?;
            outcome.uncounted = why.map(|why| codec::from_json(&why, &key)).transpose()?;
        }
        Ok(Some(record))
    }

    /// The log has no room for why a result is uncounted, so that is stored first, in the same slot. It is kept
    /// by the time of the ending, and so says nothing of another ending if this one never reaches the log.
    async fn put_uncounted(&self, id: MatchId, status: &Status) -> Result<()> {
        let Status::Finished(Finished { outcome: Outcome { uncounted: Some(why), .. }, ended_at }) = status
        else {
            return Ok(());
        };
        let commit =
            Commit::default().set_field(&keys::uncounted(id), ended_at.to_string(), codec::to_json(why));
        Box::pin(self.backend.write(commit)).await
    }

    /// False if another record has its id.
    pub async fn create_record(&self, record: &MatchRecord) -> Result<bool> {
        self.put_uncounted(record.id, &record.status).await?;
        let splice = Splice {
            key: keys::record(record.id),
            offset: 0,
            expected: Vec::new(),
            replacement: codec::encode_match(record),
            seal: true,
            durability: if record.has_started() { Durability::Replicated } else { Durability::Primary },
        };
        self.backend.splice(splice).await
    }

    /// Adds `actions` and sets `status`, if the store holds exactly `from`: the same version, owner
    /// and epoch.
    pub async fn advance(&self, from: &MatchRecord, actions: &[Action], status: &Status) -> Result<bool> {
        self.put_uncounted(from.id, status).await?;
        // Only writes that the owner could not repeat after a failover wait for a replica.
        let durability = match (&from.status, status) {
            (Status::Live(old), Status::Live(new)) if old.epoch == new.epoch => Durability::Primary,
            _ => Durability::Replicated,
        };
        let splice = Splice {
            key: keys::record(from.id),
            offset: codec::end_offset(from),
            expected: codec::encode_end(&[], &from.status),
            replacement: codec::encode_end(actions, status),
            seal: matches!(status, Status::Finished(_)),
            durability,
        };
        self.backend.splice(splice).await
    }

    pub async fn delete_record(&self, id: MatchId) -> Result<()> {
        let key = keys::uncounted(id);
        let values = [keys::record(id), keys::friendly(id), keys::timeline(id), keys::voided(id)];
        let commit = values.iter().fold(Commit::default(), Commit::delete);
        let endings = self.backend.fields(&key).await?;
        self.backend
            .write(endings.into_iter().fold(commit, |commit, (at, _)| commit.delete_field(&key, at)))
            .await
    }

    /// Up to `limit` of the player's finished matches that come after `after`, newest first.
    pub async fn history(
        &self,
        player: PlayerId,
        after: Option<HistoryCursor>,
        limit: usize,
    ) -> Result<Vec<HistoryCursor>> {
        let span = Span { most: after.map_or(MAX_SCORE, |after| after.ended_at), ..Span::highest(limit) };
        let after = after.map(|after| after.match_id.to_bytes());
        let page = self.page_after(&keys::history(player), span, after).await?;
        let entry = |(id, ended_at)| HistoryCursor { ended_at, match_id: MatchId(u64::from_be_bytes(id)) };
        Ok(page.into_iter().map(entry).collect())
    }

    /// Looks for the match at any end time, since one whose result was lost ends again. It reads all that
    /// the player has finished since the match began, so use it only for recent matches.
    pub async fn is_in_history(&self, player: PlayerId, record: &MatchRecord) -> Result<bool> {
        Ok(self.is_in_stored_history(player, record).await?
            || Box::pin(self.is_in_archived_history(player, record)).await?)
    }

    async fn is_in_stored_history(&self, player: PlayerId, record: &MatchRecord) -> Result<bool> {
        let span = Span { least: record.setup.started_at.saturating_sub(CLOCKS_DIFFER_MS), ..Span::all() };
        let found = self.backend.range(&keys::history(player), span).await?;
        Ok(found.iter().any(|(id, _)| *id == record.id.to_bytes()))
    }

    /// Whether a finished match's result has reached the player, however long ago it ended.
    pub(crate) async fn has_result(&self, player: PlayerId, record: &MatchRecord) -> Result<bool> {
        Ok(self.has_stored_result(player, record).await?
            || self.is_in_archived_history(player, record).await?)
    }

    /// As [`Store::has_result`], without looking in the archive.
    pub(crate) async fn has_stored_result(&self, player: PlayerId, record: &MatchRecord) -> Result<bool> {
        let ended_at = record.ended_at().unwrap_or_default();
        let at_its_end = self.history_between(player, ended_at, ended_at).await?;
        Ok(at_its_end.contains(&record.id) || self.is_in_stored_history(player, record).await?)
    }

    /// The player's matches that ended at these times or between them.
    pub(crate) async fn history_between(
        &self,
        player: PlayerId,
        from: Millis,
        to: Millis,
    ) -> Result<Vec<MatchId>> {
        let found =
            self.backend.range(&keys::history(player), Span { least: from, most: to, ..Span::all() }).await?;
        Ok(found.iter().filter_map(|(id, _)| MatchId::from_bytes(id).ok()).collect())
    }

    /// Without the archived matches.
    pub(crate) async fn history_length(&self, player: PlayerId) -> Result<u64> {
        self.backend.count(&keys::history(player), 0).await
    }

    pub async fn add_to_history(&self, player: PlayerId, entry: HistoryCursor) -> Result<()> {
        let member = entry.match_id.to_bytes();
        self.backend.write(Commit::default().add(&keys::history(player), member, entry.ended_at)).await
    }

    pub async fn remove_from_history(&self, player: PlayerId, id: MatchId) -> Result<()> {
        let commit = Commit::default().remove(&keys::history(player), id.to_bytes());
        self.backend.write(commit.delete_field(&keys::taken_back(player), id.to_bytes())).await
    }

    /// Records that `node` has work to do on the match, before it starts on that work.
    pub async fn add_duty(&self, record: &MatchRecord, node: NodeId) -> Result<()> {
        let ratings = record.setup.entrants.0.iter().map(|entrant| u64::from(entrant.rating)).sum();
        let commit = Commit::new(Durability::Replicated)
            .add(&keys::duties(), duty(record.id, node), node.0)
            .add(&keys::showcase(), record.id.to_bytes(), ratings);
        self.backend.write(commit).await
    }

    /// The match is another node's work now.
    pub async fn drop_duty(&self, id: MatchId, node: NodeId) -> Result<()> {
        self.backend.write(Commit::default().remove(&keys::duties(), duty(id, node))).await
    }

    /// The match is settled or void: nobody has work to do on it.
    pub async fn close_duty(&self, id: MatchId, node: NodeId) -> Result<()> {
        self.backend.write(closing(id, node)).await
    }

    /// As [`Store::close_duty`], for a settled match. The same write leaves it for the archive, if there is one.
    pub(crate) async fn close_settled(&self, record: &MatchRecord, node: NodeId) -> Result<()> {
        let entry =
            record.ended_at().filter(|_| self.archive.is_some()).map(|at| OutboxEntry::ended(record.id, at));
        self.backend.write(entry.iter().fold(closing(record.id, node), outbox::add)).await
    }

    pub async fn duties(&self, node: NodeId) -> Result<Vec<MatchId>> {
        let span = Span { least: node.0, most: node.0, ..Span::all() };
        let entries = self.backend.range(&keys::duties(), span).await?;
        Ok(entries.iter().filter_map(|(duty, _)| MatchId::from_bytes(duty.get(..8)?).ok()).collect())
    }

    /// The nodes that have duties. It takes a call for each of them, however many matches there are.
    pub async fn nodes_with_duties(&self) -> Result<Vec<NodeId>> {
        let mut nodes: Vec<NodeId> = Vec::new();
        loop {
            let span = Span { least: nodes.last().map_or(0, |node| node.0 + 1), ..Span::lowest(1) };
            match self.backend.range(&keys::duties(), span).await?.first() {
                Some(&(_, node)) => nodes.push(NodeId(node)),
                None => return Ok(nodes),
            }
        }
    }

    /// The highest-rated matches in the live index. Some may be just forming, or just over.
    pub async fn showcase(&self, limit: usize) -> Result<Vec<MatchId>> {
        let entries = self.backend.range(&keys::showcase(), Span::highest(limit)).await?;
        Ok(entries.iter().filter_map(|(id, _)| MatchId::from_bytes(id).ok()).collect())
    }

    pub async fn live_count(&self) -> Result<u64> {
        self.backend.count(&keys::showcase(), 0).await
    }
}
