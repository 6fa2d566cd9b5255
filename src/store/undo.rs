//! Which results are void, for whom each has been taken back, and the undos that are under way.

use super::{Commit, Durability, OutboxEntry, Result, Store, codec, keys};
use crate::model::{EntryId, MatchId, PlayerId, ScoreChange, UndoJob, Voided};

pub(super) fn add_job(commit: Commit, job: &UndoJob) -> Commit {
    commit.set_field(&keys::undo_jobs(), job.entry.to_bytes(), codec::to_json(job))
}

impl Store {
    /// Also of an archived match.
    pub(crate) async fn voided(&self, id: MatchId) -> Result<Option<Voided>> {
        self.or_archived(id, self.stored_voided(id).await?, |notes| notes.voided).await
    }

    pub(super) async fn stored_voided(&self, id: MatchId) -> Result<Option<Voided>> {
        self.get_json(&keys::voided(id)).await
    }

    /// The first mark stands. That of an archived match is stored here too, and follows it through the outbox.
    pub(crate) async fn mark_voided(&self, id: MatchId, voided: Voided) -> Result<()> {
        let key = keys::voided(id);
        let commit =
            Commit::new(Durability::Replicated).expect(&key, None).set(&key, codec::to_json(&voided));
        self.backend.commit(commit).await?;
        match self.archive {
            Some(_) => self.add_to_outbox(&[OutboxEntry { id, at: self.now().await?, is_void: true }]).await,
            None => Ok(()),
        }
    }

    pub(crate) async fn is_taken_back(&self, player: PlayerId, id: MatchId) -> Result<bool> {
        Ok(self.backend.field(&keys::taken_back(player), &id.to_bytes()).await?.is_some())
    }

    /// Each match that was taken back from the player, with what that did to their scores.
    pub(crate) async fn taken_back(&self, player: PlayerId) -> Result<Vec<(MatchId, ScoreChange)>> {
        let key = keys::taken_back(player);
        let read = |(id, change): (Vec<u8>, Vec<u8>)| {
            Ok((
                MatchId::from_bytes(&id).map_err(|_| codec::damaged(&key))?,
                codec::from_json(&change, &key)?,
            ))
        };
        let mut found: Vec<_> =
            self.backend.fields(&key).await?.into_iter().map(read).collect::<Result<_>>()?;
        found.sort_unstable_by_key(|&(id, _)| id);
        Ok(found)
    }

    pub(crate) async fn restore_taken_back(
        &self,
        player: PlayerId,
        id: MatchId,
        change: ScoreChange,
    ) -> Result<()> {
        let commit =
            Commit::default().set_field(&keys::taken_back(player), id.to_bytes(), codec::to_json(&change));
        self.backend.write(commit).await
    }

    /// Those of a later release are left to it.
    pub(crate) async fn undo_jobs(&self) -> Result<Vec<UndoJob>> {
        let fields = self.backend.fields(&keys::undo_jobs()).await?;
        Ok(fields.iter().filter_map(|(_, job)| serde_json::from_slice(job).ok()).collect())
    }

    pub(crate) async fn restore_undo_job(&self, job: &UndoJob) -> Result<()> {
        self.backend.write(add_job(Commit::default(), job)).await
    }

    pub(crate) async fn finish_undo_job(&self, entry: EntryId) -> Result<()> {
        self.backend.write(Commit::default().delete_field(&keys::undo_jobs(), entry.to_bytes())).await
    }
}
