//! All of a player's records, which change together.

use super::{Commit, Durability, Result, Store, codec, keys, stored::Stored};
use crate::model::{
    Access, AccountState, FairPlay, MatchId, Moderation, Name, Player, PlayerId, ScoreChange,
};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PlayerRecords {
    pub player: Player,
    pub fair_play: FairPlay,
    pub moderation: Moderation,
    pub access: Access,
}

impl PlayerRecords {
    pub fn new(player: Player, fair_play: FairPlay) -> Self {
        Self { player, fair_play, moderation: Moderation::default(), access: Access::default() }
    }

    pub fn state(&self) -> AccountState {
        self.fair_play.state_of(&self.player)
    }

    pub fn make_member(&mut self) {
        self.fair_play.set_state(AccountState::Member);
        self.access.guest_token = None;
    }

    /// Ends all of the player's tokens. A ban keeps its description.
    pub fn end_tokens(&mut self) {
        let ban = self.moderation.ban_of(&self.player);
        self.player.token_generation += 1;
        self.moderation.set_ban(ban, &self.player);
    }

    /// The name that the account bears, those that the staff took from it, and those that it gave up.
    pub fn names(&self) -> impl Iterator<Item = &Name> {
        let earlier = self.access.earlier_names.iter().map(|earlier| &earlier.name);
        self.player.name.iter().chain(&self.moderation.former_names).chain(earlier)
    }

    /// Erases all but the scores and the id, which stay for the matches that the account played.
    pub fn erase(&mut self) {
        let Self { player, fair_play, moderation, access } = self;
        player.revision += u32::from(player.name.take().is_some());
        (player.password, player.invite, *fair_play) = (None, None, fair_play.erased());
        (*moderation, *access) = Default::default();
    }
}

pub(crate) struct StoredRecords {
    player: Stored<Player>,
    fair_play: Stored<FairPlay>,
    moderation: Stored<Moderation>,
    access: Stored<Access>,
}

impl StoredRecords {
    pub fn records(&self) -> PlayerRecords {
        PlayerRecords {
            player: self.player.record.clone(),
            fair_play: self.fair_play.record.clone(),
            moderation: self.moderation.record.clone(),
            access: self.access.record.clone(),
        }
    }

    fn replace(&self, after: &PlayerRecords) -> Commit {
        let id = after.player.id;
        let commit =
            self.player.replace(Commit::new(Durability::Replicated), &keys::player(id), &after.player);
        let commit = self.fair_play.replace(commit, &keys::fair_play(id), &after.fair_play);
        let commit = self.moderation.replace(commit, &keys::moderation(id), &after.moderation);
        self.access.replace(commit, &keys::access(id), &after.access)
    }
}

impl Store {
    pub(crate) async fn moderation(&self, id: PlayerId) -> Result<Moderation> {
        Ok(self.get_json(&keys::moderation(id)).await?.unwrap_or_default())
    }

    pub(crate) async fn access(&self, id: PlayerId) -> Result<Access> {
        Ok(self.get_json(&keys::access(id)).await?.unwrap_or_default())
    }

    /// It does nothing if the player is there already.
    pub(super) async fn create_records(&self, records: &PlayerRecords) -> Result<()> {
        let (id, key) = (records.player.id, keys::player(records.player.id));
        let commit = Commit::new(Durability::Replicated).expect(&key, None);
        let commit = commit.set(&key, codec::to_json(&records.player));
        let commit = Stored::default().store_if_changed(commit, &keys::fair_play(id), &records.fair_play);
        let commit = Stored::default().store_if_changed(commit, &keys::moderation(id), &records.moderation);
        let commit = Stored::default().store_if_changed(commit, &keys::access(id), &records.access);
        self.backend.commit(commit).await.map(drop)
    }

    pub(super) async fn delete_records(&self, id: PlayerId) -> Result<()> {
        let all = [keys::player(id), keys::fair_play(id), keys::moderation(id), keys::access(id)];
        self.backend.write(all.iter().fold(Commit::default(), Commit::delete)).await
    }

    pub(crate) async fn records(&self, id: PlayerId) -> Result<Option<PlayerRecords>> {
        Ok(self.stored_records(id).await?.map(|stored| stored.records()))
    }

    pub(crate) async fn stored_records(&self, id: PlayerId) -> Result<Option<StoredRecords>> {
        let (moderation, access) = (keys::moderation(id), keys::access(id));
        let (player, fair_play, moderation, access) = tokio::try_join!(
            self.stored_player(id),
            self.stored_fair_play(id),
            self.stored(&moderation),
            self.stored(&access)
        )?;
        Ok(player.map(|player| StoredRecords {
            player,
            fair_play,
            moderation: moderation.unwrap_or_default(),
            access: access.unwrap_or_default(),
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
