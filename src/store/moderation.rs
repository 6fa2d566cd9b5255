//! Players' records of moderation, and changing one together with their other records.

use super::{Commit, Durability, Result, Store, Stored, codec, keys};
use crate::model::{FairPlay, MatchId, Moderation, Player, PlayerId, ScoreChange};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PlayerRecords {
    pub player: Player,
    pub fair_play: FairPlay,
    pub moderation: Moderation,
}

impl PlayerRecords {
    /// Erases all but the scores and the id, which stay for the matches that the account played.
    pub fn erase(&mut self) {
        let Self { player, fair_play, moderation } = self;
        player.revision += u32::from(player.name.take().is_some());
        (player.password, player.invite, *fair_play, *moderation) =
            (None, None, fair_play.erased(), Moderation::default());
    }
}

pub(crate) struct StoredRecords {
    player: Stored<Player>,
    fair_play: Stored<FairPlay>,
    moderation: Stored<Moderation>,
}

impl StoredRecords {
    pub fn records(&self) -> PlayerRecords {
        PlayerRecords {
            player: self.player.record.clone(),
            fair_play: self.fair_play.record.clone(),
            moderation: self.moderation.record.clone(),
        }
    }

    fn replace(&self, after: &PlayerRecords) -> Commit {
        let id = after.player.id;
        let commit =
            self.player.replace(Commit::new(Durability::Replicated), &keys::player(id), &after.player);
        let commit = self.fair_play.replace(commit, &keys::fair_play(id), &after.fair_play);
        self.moderation.replace(commit, &keys::moderation(id), &after.moderation)
    }
}

impl Store {
    pub(crate) async fn moderation(&self, id: PlayerId) -> Result<Moderation> {
        Ok(self.get_json(&keys::moderation(id)).await?.unwrap_or_default())
    }

    pub(crate) async fn records(&self, id: PlayerId) -> Result<Option<PlayerRecords>> {
        Ok(self.stored_records(id).await?.map(|stored| stored.records()))
    }

    pub(crate) async fn stored_records(&self, id: PlayerId) -> Result<Option<StoredRecords>> {
        let key = keys::moderation(id);
        let (player, fair_play, moderation) =
            tokio::try_join!(self.stored_player(id), self.stored_fair_play(id), self.stored(&key))?;
        Ok(player.map(|player| StoredRecords {
            player,
            fair_play,
            moderation: moderation.unwrap_or_default(),
        }))
    }

    /// As [`Store::update_player`], for all of a player's records.
    pub(crate) async fn update_records(
        &self,
        id: PlayerId,
        mut change: impl FnMut(&mut PlayerRecords),
    ) -> Result<Option<PlayerRecords>> {
        self.compare_and_set(async || {
            let Some(stored) = self.stored_records(id).await? else { return Ok((None, None)) };
            let mut after = stored.records();
            change(&mut after);
            let commit = (after != stored.records()).then(|| stored.replace(&after));
            Ok((Some(after), commit))
        })
        .await
    }

    /// Replaces the records, and notes with them that the match was taken back, by `change`. False if they have
    /// moved, or it has been already.
    pub(crate) async fn take_back(
        &self,
        stored: &StoredRecords,
        after: &PlayerRecords,
        id: MatchId,
        change: ScoreChange,
    ) -> Result<bool> {
        let key = keys::taken_back(after.player.id);
        let commit = stored.replace(after).expect_field(&key, id.to_bytes(), None);
        self.backend.commit(commit.set_field(&key, id.to_bytes(), codec::to_json(&change))).await
    }
}
