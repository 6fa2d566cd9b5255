//! Players' records, which change only by compare-and-set.

use barricade_engine::{BySeat, Seat};

use super::{Commit, Durability, Result, Store, keys, stored::Stored};
use crate::model::{MatchId, Millis, Name, Player, PlayerId};

impl Store {
    pub async fn player(&self, id: PlayerId) -> Result<Option<Player>> {
        let key = keys::player(id);
        self.unless_lost(&key, self.get_json(&key).await?).await
    }

    pub(super) async fn stored_player(&self, id: PlayerId) -> Result<Option<Stored<Player>>> {
        let key = keys::player(id);
        self.unless_lost(&key, self.stored(&key).await?).await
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
        self.compare_and_set(async || {
            let Some(stored) = self.stored_player(id).await? else { return Ok((None, None)) };
            let mut player = stored.record.clone();
            change(&mut player);
            let commit = (player != stored.record)
                .then(|| also(stored.replace(Commit::new(durability), &keys::player(id), &player)));
            Ok((Some(player), commit))
        })
        .await
    }
}
