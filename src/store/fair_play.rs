//! Players' records of fair play: strikes, blocks, recent opponents, and whether they are a bot.

use super::{Commit, Durability, Result, Store, Stored, keys};
use crate::model::{FairPlay, MatchId, Millis, Player, PlayerId};

/// How [`Store::update_with_fair_play`] writes.
#[derive(Default)]
pub(crate) struct Update<'a> {
    pub durability: Durability,
    /// What the caller has read already, which spares a call unless it has changed.
    pub known: Option<&'a Stored<FairPlay>>,
    /// A match and its end, which join the player's history if anything changes.
    pub history: Option<(MatchId, Millis)>,
}

impl Store {
    pub(crate) async fn fair_play(&self, id: PlayerId) -> Result<FairPlay> {
        Ok(self.stored_fair_play(id).await?.record)
    }

    pub(crate) async fn stored_fair_play(&self, id: PlayerId) -> Result<Stored<FairPlay>> {
        Ok(self.stored(&keys::fair_play(id)).await?.unwrap_or_default())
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
        self.compare_and_set(async || {
            let (account, fair_play) = match known.take() {
                Some(known) => (self.stored_player(id).await?, known.clone()),
                None => tokio::try_join!(self.stored_player(id), self.stored_fair_play(id))?,
            };
            let Some(account) = account else { return Ok((None, None)) };
            let (mut player, mut record) = (account.record.clone(), fair_play.record.clone());
            change(&mut player, &mut record);
            if player == account.record && record == fair_play.record {
                return Ok((Some((player, record)), None));
            }
            let commit = account.replace(Commit::new(durability), &keys::player(id), &player);
            let mut commit = fair_play.replace(commit, &keys::fair_play(id), &record);
            if let Some((match_id, ended_at)) = history {
                commit = commit.add(&keys::history(id), match_id.to_bytes(), ended_at);
            }
            Ok((Some((player, record)), Some(commit)))
        })
        .await
    }
}
