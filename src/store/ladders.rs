//! The two ladders, which are indexes of the players' records.

use std::ops::Range;

use serde::Deserialize;
use utoipa::ToSchema;

use super::{Commit, Durability, Key, Result, Span, Store, codec, keys};
use crate::model::{Player, PlayerId};

/// How many rows each step of a search reads.
const SEARCH_WINDOW: u64 = 32;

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
        self.compare_and_set(async || {
            let shown = self.backend.field(&key, &member).await?;
            if shown.as_deref().is_some_and(|shown| shown >= revision.as_slice()) {
                return Ok(((), None));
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
            Ok(((), Some(commit)))
        })
        .await
    }

    /// Keeps the player off both ladders. No record is later than the last revision, so nodes that know nothing
    /// of bots and guests leave them off too.
    pub(crate) async fn bar_from_ladders(&self, player: &Player) -> Result<()> {
        self.rank(&Player { revision: u32::MAX, wins: 0, losses: 0, ..player.clone() }).await
    }

    /// For a guest who becomes a member. Their next result lists them.
    pub(crate) async fn admit_to_ladders(&self, id: PlayerId) -> Result<()> {
        let (key, bar) = (keys::ladder_revisions(), u32::MAX.to_be_bytes());
        let commit = Commit::new(Durability::Replicated).expect_field(&key, id.to_bytes(), Some(bar.into()));
        self.backend.commit(commit.delete_field(&key, id.to_bytes())).await.map(drop)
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

    /// The offsets of the rows that have this score.
    pub(crate) async fn rows_with(&self, ladder: Ladder, score: u64) -> Result<Range<u64>> {
        let key = ladder.key();
        let (above, with) =
            tokio::try_join!(self.backend.count(&key, score + 1), self.backend.count(&key, score))?;
        Ok(above..with)
    }

    /// The most reads that [`Store::row_among`] makes.
    pub(crate) fn reads_to_search(rows: &Range<u64>) -> u64 {
        u64::from((rows.end.saturating_sub(rows.start) / SEARCH_WINDOW).max(1).ilog2()) + 2
    }

    /// The offset of the player's row, by halving `rows`, since a tie is in the order of its ids. If the ladder
    /// does not show their latest result yet, it is the offset that the row will have.
    pub(crate) async fn row_among(
        &self,
        ladder: Ladder,
        player: &Player,
        mut rows: Range<u64>,
    ) -> Result<u64> {
        let sought = (ladder.score(player), player.id);
        while !rows.is_empty() {
            let length = SEARCH_WINDOW.min(rows.end - rows.start);
            let start = rows.start.midpoint(rows.end - length);
            let window = self.ladder(ladder, start as usize, length as usize).await?;
            match window.partition_point(|&(id, score)| (score, id) > sought) as u64 {
                0 => rows.end = start,
                ahead if ahead == length => rows.start = start + length,
                ahead => return Ok(start + ahead),
            }
        }
        Ok(rows.start)
    }
}
