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

/// Adds the writes that list the player, if the ladders show the revision `shown`.
fn ranking(commit: Commit, player: &Player, shown: Option<Vec<u8>>) -> Commit {
    let (key, member) = (keys::ladder_revisions(), player.id.to_bytes());
    let commit =
        commit.expect_field(&key, member, shown).set_field(&key, member, player.revision.to_be_bytes());
    [Ladder::Rating, Ladder::Trophies].into_iter().fold(commit, |commit, ladder| {
        match player.is_on_ladders() {
            true => commit.add(&ladder.key(), member, ladder.score(player)),
            false => commit.remove(&ladder.key(), member),
        }
    })
}

impl Store {
    /// Makes both ladders show this record, unless they already show a later one.
    pub async fn rank(&self, player: &Player) -> Result<()> {
        self.compare_and_set(async || {
            let shown = self.backend.field(&keys::ladder_revisions(), &player.id.to_bytes()).await?;
            let is_news =
                shown.as_deref().is_none_or(|shown| shown < player.revision.to_be_bytes().as_slice());
            Ok(((), is_news.then(|| ranking(Commit::new(Durability::Replicated), player, shown))))
        })
        .await
    }

    /// As [`Store::rank`], for players who have just had a result counted. The ladders nearly always show their
    /// revision before it, so that is tried without a read.
    pub(crate) async fn rank_after_result(&self, players: &[&Player]) -> Result<()> {
        let commit = players.iter().fold(Commit::new(Durability::Replicated), |commit, player| {
            let before = player.revision.checked_sub(1).filter(|_| player.results() > 1);
            ranking(commit, player, before.map(|revision| revision.to_be_bytes().into()))
        });
        if !self.backend.commit(commit).await? {
            for player in players {
                self.rank(player).await?;
            }
        }
        Ok(())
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
