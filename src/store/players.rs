//! Players' records, which change only by compare-and-set.

use barricade_engine::{BySeat, Seat};

use super::{Commit, Durability, Result, Store, StoreError, codec, keys};
use crate::model::{MatchId, Millis, Name, Player, PlayerId};

/// Only a player's own tabs and their match contend for a record, so losing this often is a fault.
pub(super) const MAX_TRIES: usize = 64;

pub(super) fn contended() -> StoreError {
    StoreError::Unavailable("an entry kept changing while it was being updated".into())
}

impl Store {
    pub async fn player(&self, id: PlayerId) -> Result<Option<Player>> {
        let key = keys::player(id);
        self.unless_lost(&key, self.get_json(&key).await?).await
    }

    pub(crate) async fn players(&self, ids: BySeat<PlayerId>) -> Result<BySeat<Option<Player>>> {
        Ok(BySeat(tokio::try_join!(self.player(ids[Seat::First]), self.player(ids[Seat::Second]))?.into()))
    }

    pub async fn names(&self, players: BySeat<PlayerId>) -> Result<BySeat<Option<Name>>> {
        Ok(self.players(players).await?.map(|player| player?.name))
    }

    /// Applies `change` to the current record, and returns the record as it then stands.
    ///
    /// `change` runs again whenever the record moved, perhaps by this very write, so it must
    /// recognise its own work.
    pub async fn update_player(
        &self,
        id: PlayerId,
        durability: Durability,
        change: impl FnMut(&mut Player),
    ) -> Result<Option<Player>> {
        self.update(id, durability, change, |commit| commit).await
    }

    /// As [`Store::update_player`]; if the record changes, the match joins their history with it.
    pub async fn update_player_and_history(
        &self,
        id: PlayerId,
        (match_id, ended_at): (MatchId, Millis),
        change: impl FnMut(&mut Player),
    ) -> Result<Option<Player>> {
        let also = |commit: Commit| commit.add(&keys::history(id), match_id.to_bytes(), ended_at);
        self.update(id, Durability::Replicated, change, also).await
    }

    async fn update(
        &self,
        id: PlayerId,
        durability: Durability,
        mut change: impl FnMut(&mut Player),
        also: impl Fn(Commit) -> Commit,
    ) -> Result<Option<Player>> {
        let key = keys::player(id);
        for _ in 0..MAX_TRIES {
            let Some(bytes) = self.backend.get(&key).await? else {
                return self.unless_lost(&key, None).await;
            };
            let before: Player = codec::from_json(&bytes, &key)?;
            let mut player = before.clone();
            change(&mut player);
            if player == before {
                return Ok(Some(player));
            }
            let commit = Commit::new(durability).expect(&key, Some(bytes)).set(&key, codec::to_json(&player));
            if self.backend.commit(also(commit)).await? {
                return Ok(Some(player));
            }
        }
        Err(contended())
    }
}
