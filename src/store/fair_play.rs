//! Players' records of fair play: strikes, blocks, recent opponents, and whether they are a bot.

use super::{
    Commit, Durability, Result, Store, codec, keys,
    players::{MAX_TRIES, contended},
};
use crate::model::{FairPlay, MatchId, Millis, Player, PlayerId};

/// A record as it was read, so that a write can depend on its being unchanged.
#[derive(Clone, Default)]
pub(crate) struct StoredFairPlay {
    pub record: FairPlay,
    bytes: Option<Vec<u8>>,
}

/// How [`Store::update_with_fair_play`] writes.
#[derive(Default)]
pub(crate) struct Update<'a> {
    pub durability: Durability,
    /// What the caller has read already, which spares a call unless it has changed.
    pub known: Option<&'a StoredFairPlay>,
    /// A match and its end, which join the player's history if anything changes.
    pub history: Option<(MatchId, Millis)>,
}

impl Store {
    pub(crate) async fn fair_play(&self, id: PlayerId) -> Result<FairPlay> {
        Ok(self.stored_fair_play(id).await?.record)
    }

    pub(crate) async fn stored_fair_play(&self, id: PlayerId) -> Result<StoredFairPlay> {
        let key = keys::fair_play(id);
        let bytes = self.backend.get(&key).await?;
        let record = bytes.as_ref().map(|bytes| codec::from_json(bytes, &key)).transpose()?;
        Ok(StoredFairPlay { record: record.unwrap_or_default(), bytes })
    }

    /// As [`Store::update_player`], for the record of fair play alone.
    pub(crate) async fn update_fair_play(
        &self,
        id: PlayerId,
        mut change: impl FnMut(&mut FairPlay),
    ) -> Result<Option<(Player, FairPlay)>> {
        let update = Update { durability: Durability::Replicated, ..Update::default() };
        self.update_with_fair_play(id, update, |_, record| change(record)).await
    }

    /// As [`Store::update_player`], for both of a player's records. A change to either is made only if neither
    /// has moved. They are read side by side, in one round trip.
    pub(crate) async fn update_with_fair_play(
        &self,
        id: PlayerId,
        Update { durability, mut known, history }: Update<'_>,
        mut change: impl FnMut(&mut Player, &mut FairPlay),
    ) -> Result<Option<(Player, FairPlay)>> {
        let (key, fair_play_key) = (keys::player(id), keys::fair_play(id));
        for _ in 0..MAX_TRIES {
            let (bytes, stored) = match known.take() {
                Some(stored) => (self.backend.get(&key).await?, stored.clone()),
                None => tokio::try_join!(self.backend.get(&key), self.stored_fair_play(id))?,
            };
            let Some(bytes) = bytes else { return self.unless_lost(&key, None).await };
            let before: Player = codec::from_json(&bytes, &key)?;
            let (mut player, mut record) = (before.clone(), stored.record.clone());
            change(&mut player, &mut record);
            if player == before && record == stored.record {
                return Ok(Some((player, record)));
            }
            let mut commit =
                Commit::new(durability).expect(&key, Some(bytes)).expect(&fair_play_key, stored.bytes);
            if player != before {
                commit = commit.set(&key, codec::to_json(&player));
            }
            if record != stored.record {
                commit = commit.set(&fair_play_key, codec::to_json(&record));
            }
            if let Some((match_id, ended_at)) = history {
                commit = commit.add(&keys::history(id), match_id.to_bytes(), ended_at);
            }
            if self.backend.commit(commit).await? {
                return Ok(Some((player, record)));
            }
        }
        Err(contended())
    }
}
