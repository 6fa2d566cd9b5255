//! Players' records of fair play: strikes, blocks, recent opponents, and whether they are a bot.

use futures_util::future::try_join_all;

use super::{Commit, Durability, Result, Store, keys, stored::Stored};
use crate::model::{FairPlay, MatchId, Millis, Player, PlayerId};

/// A player's record and their record of fair play, as they were read or written.
#[derive(Clone)]
pub(crate) struct StoredPlayer {
    player: Stored<Player>,
    fair_play: Stored<FairPlay>,
}

impl StoredPlayer {
    pub fn player(&self) -> &Player {
        &self.player.record
    }

    pub fn fair_play(&self) -> &FairPlay {
        &self.fair_play.record
    }
}

/// How [`Store::update_together`] writes.
#[derive(Default)]
pub(crate) struct Update {
    pub durability: Durability,
    /// All the players as the caller last saw them, which spares a read unless they have changed.
    pub known: Option<Vec<StoredPlayer>>,
    /// A match and its end, which join the history of each player who changes.
    pub history: Option<(MatchId, Millis)>,
}

impl Store {
    pub(crate) async fn fair_play(&self, id: PlayerId) -> Result<FairPlay> {
        Ok(self.stored_fair_play(id).await?.record)
    }

    pub(super) async fn stored_fair_play(&self, id: PlayerId) -> Result<Stored<FairPlay>> {
        Ok(self.stored(&keys::fair_play(id)).await?.unwrap_or_default())
    }

    /// How many of a match's players one call can read or write.
    pub(crate) fn players_per_call(&self) -> usize {
        if self.backend.driver().has_slots() { 1 } else { 2 }
    }

    /// Those of the players who exist, in their order.
    pub(crate) async fn stored_players(&self, ids: &[PlayerId]) -> Result<Vec<StoredPlayer>> {
        Ok(try_join_all(ids.chunks(self.players_per_call()).map(|ids| self.read_together(ids)))
            .await?
            .concat())
    }

    async fn read_together(&self, ids: &[PlayerId]) -> Result<Vec<StoredPlayer>> {
        let keys: Vec<_> = ids.iter().flat_map(|&id| [keys::player(id), keys::fair_play(id)]).collect();
        let (mut values, mut found) = (self.backend.get_all(&keys).await?.into_iter(), Vec::new());
        for keys in keys.chunks(2) {
            let player = Stored::decode(values.next().flatten(), &keys[0])?;
            let fair_play = Stored::decode(values.next().flatten(), &keys[1])?.unwrap_or_default();
            found.extend(
                self.unless_lost(&keys[0], player).await?.map(|player| StoredPlayer { player, fair_play }),
            );
        }
        Ok(found)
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
    /// has moved.
    pub(crate) async fn update_with_fair_play(
        &self,
        id: PlayerId,
        update: Update,
        change: impl FnMut(&mut Player, &mut FairPlay),
    ) -> Result<Option<(Player, FairPlay)>> {
        let updated = self.update_together(&[id], update, change).await?.pop();
        Ok(updated.map(|stored| (stored.player.record, stored.fair_play.record)))
    }

    /// The same in one commit for up to [`Store::players_per_call`] players. It returns those who exist.
    pub(crate) async fn update_together(
        &self,
        ids: &[PlayerId],
        Update { durability, mut known, history }: Update,
        mut change: impl FnMut(&mut Player, &mut FairPlay),
    ) -> Result<Vec<StoredPlayer>> {
        let mut change_all = |all: &mut [StoredPlayer]| {
            let (mut commit, mut changed) = (Commit::new(durability), 0);
            for stored in all {
                let (mut player, mut fair_play) = (stored.player().clone(), stored.fair_play().clone());
                change(&mut player, &mut fair_play);
                if (&player, &fair_play) != (stored.player(), stored.fair_play()) {
                    let id = player.id;
                    commit = stored.player.update(commit, &keys::player(id), player);
                    commit = stored.fair_play.update(commit, &keys::fair_play(id), fair_play);
                    if let Some((match_id, ended_at)) = history {
                        commit = commit.add(&keys::history(id), match_id.to_bytes(), ended_at);
                    }
                    changed += 1;
                }
            }
            (commit, changed)
        };
        self.compare_and_set(async || {
            // Only a write shows that what was known still holds.
            if let Some(mut all) = known.take()
                && let (commit, changed) = change_all(&mut all)
                && changed == ids.len()
            {
                return Ok((all, Some(commit)));
            }
            let mut all = self.read_together(ids).await?;
            let (commit, changed) = change_all(&mut all);
            Ok((all, (changed > 0).then_some(commit)))
        })
        .await
    }
}
