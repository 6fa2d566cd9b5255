//! The two ladders, which are indexes of the players' records.

use serde::Deserialize;
use utoipa::ToSchema;

use super::{
    Commit, Durability, Key, Result, Span, Store, codec, keys,
    players::{MAX_TRIES, contended},
};
use crate::model::{Player, PlayerId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ladder {
    #[default]
    Rating,
    Trophies,
}

impl Ladder {
    fn key(self) -> Key {
        match self {
            Self::Rating => keys::rating_ladder(),
            Self::Trophies => keys::trophy_ladder(),
        }
    }

    pub fn score(self, player: &Player) -> u64 {
        match self {
            Self::Rating => player.rating.into(),
            Self::Trophies => player.trophies.into(),
        }
    }
}

impl Store {
    /// Makes both ladders show this record, unless they already show a later one.
    pub async fn rank(&self, player: &Player) -> Result<()> {
        let (key, member) = (keys::ladder_revisions(), player.id.to_bytes());
        let revision = player.revision.to_be_bytes();
        for _ in 0..MAX_TRIES {
            let shown = self.backend.field(&key, &member).await?;
            if shown.as_deref().is_some_and(|shown| shown >= revision.as_slice()) {
                return Ok(());
            }
            let mut commit = Commit::new(Durability::Replicated)
                .expect_field(&key, member, shown)
                .set_field(&key, member, revision);
            for ladder in [Ladder::Rating, Ladder::Trophies] {
                commit = match player.is_on_ladders() {
                    true => commit.add(&ladder.key(), member, ladder.score(player)),
                    false => commit.remove(&ladder.key(), member),
                };
            }
            if self.backend.commit(commit).await? {
                return Ok(());
            }
        }
        Err(contended())
    }

    /// Players with their scores, best first.
    pub async fn ladder(&self, ladder: Ladder, offset: usize, limit: usize) -> Result<Vec<(PlayerId, u64)>> {
        let key = ladder.key();
        let page = self.backend.range(&key, Span { offset, ..Span::highest(limit) }).await?;
        page.into_iter()
            .map(|(id, score)| Ok((PlayerId::from_bytes(&id).map_err(|_| codec::damaged(&key))?, score)))
            .collect()
    }

    pub async fn ladder_size(&self, ladder: Ladder) -> Result<u64> {
        self.backend.count(&ladder.key(), 0).await
    }

    /// Equal scores share a rank.
    pub async fn rank_of(&self, ladder: Ladder, score: u64) -> Result<u64> {
        Ok(self.backend.count(&ladder.key(), score + 1).await? + 1)
    }
}
