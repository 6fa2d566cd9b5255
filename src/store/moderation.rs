//! Players' records of moderation, and changing one together with their other records.

use super::{
    Commit, Durability, Key, Result, Store, codec, keys,
    players::{MAX_TRIES, contended},
};
use crate::model::{FairPlay, MatchId, Moderation, Player, PlayerId, ScoreChange};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PlayerRecords {
    pub player: Player,
    pub fair_play: FairPlay,
    pub moderation: Moderation,
}

/// The records as they were read, so that a write can depend on their being unchanged.
pub(crate) struct StoredRecords {
    pub records: PlayerRecords,
    bytes: [Option<Vec<u8>>; 3],
}

fn keys_of(id: PlayerId) -> [Key; 3] {
    [keys::player(id), keys::fair_play(id), keys::moderation(id)]
}

fn or_default<T: Default + serde::de::DeserializeOwned>(bytes: Option<&[u8]>, key: &Key) -> Result<T> {
    bytes.map_or_else(|| Ok(T::default()), |bytes| codec::from_json(bytes, key))
}

impl StoredRecords {
    fn expected(&self) -> Commit {
        let pairs = keys_of(self.records.player.id).into_iter().zip(self.bytes.clone());
        pairs.fold(Commit::new(Durability::Replicated), |commit, (key, bytes)| commit.expect(&key, bytes))
    }

    fn with_changes(&self, commit: Commit, after: &PlayerRecords) -> Commit {
        let before = &self.records;
        let changes = [
            (after.player != before.player).then(|| codec::to_json(&after.player)),
            (after.fair_play != before.fair_play).then(|| codec::to_json(&after.fair_play)),
            (after.moderation != before.moderation).then(|| codec::to_json(&after.moderation)),
        ];
        let changed =
            keys_of(before.player.id).into_iter().zip(changes).filter_map(|(key, bytes)| Some((key, bytes?)));
        changed.fold(commit, |commit, (key, bytes)| commit.set(&key, bytes))
    }
}

impl Store {
    pub(crate) async fn moderation(&self, id: PlayerId) -> Result<Moderation> {
        Ok(self.get_json(&keys::moderation(id)).await?.unwrap_or_default())
    }

    pub(crate) async fn records(&self, id: PlayerId) -> Result<Option<PlayerRecords>> {
        Ok(self.stored_records(id).await?.map(|stored| stored.records))
    }

    pub(crate) async fn stored_records(&self, id: PlayerId) -> Result<Option<StoredRecords>> {
        let keys = keys_of(id);
        let [player, fair_play, moderation] = keys.each_ref().map(|key| self.backend.get(key));
        let bytes: [_; 3] = tokio::try_join!(player, fair_play, moderation)?.into();
        let Some(player) = &bytes[0] else { return self.unless_lost(&keys[0], None).await };
        let records = PlayerRecords {
            player: codec::from_json(player, &keys[0])?,
            fair_play: or_default(bytes[1].as_deref(), &keys[1])?,
            moderation: or_default(bytes[2].as_deref(), &keys[2])?,
        };
        Ok(Some(StoredRecords { records, bytes }))
    }

    /// As [`Store::update_player`], for all of a player's records.
    pub(crate) async fn update_records(
        &self,
        id: PlayerId,
        mut change: impl FnMut(&mut PlayerRecords),
    ) -> Result<Option<PlayerRecords>> {
        for _ in 0..MAX_TRIES {
            let Some(stored) = self.stored_records(id).await? else { return Ok(None) };
            let mut after = stored.records.clone();
            change(&mut after);
            if after == stored.records
                || self.backend.commit(stored.with_changes(stored.expected(), &after)).await?
            {
                return Ok(Some(after));
            }
        }
        Err(contended())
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
        let commit = stored.expected().expect_field(&key, id.to_bytes(), None);
        let commit = commit.set_field(&key, id.to_bytes(), codec::to_json(&change));
        self.backend.commit(stored.with_changes(commit, after)).await
    }
}
