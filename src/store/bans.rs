//! The lists of bans. They are indexes of the players' records, so an entry is only a reason to look at one.
//! Each ban has entries of its own, so that lifting one cannot unlist the next.

use super::{Commit, Cursor, Durability, Result, Span, Store, keys};
use crate::model::{Ban, Millis, PlayerId};

const ENDED_AT_ONCE: usize = 100;

fn member(player: PlayerId, at: Millis) -> Vec<u8> {
    [player.to_bytes(), at.to_be_bytes()].concat()
}

impl Store {
    pub(crate) async fn list_ban(&self, player: PlayerId, ban: &Ban) -> Result<()> {
        let since = ban.since.unwrap_or_default();
        let commit = Commit::new(Durability::Replicated).add(&keys::bans(), member(player, since), since);
        let add_end = |commit: Commit, until| commit.add(&keys::ban_ends(), member(player, until), until);
        self.backend.write(ban.until.into_iter().fold(commit, add_end)).await
    }

    /// The ban's end stays listed until it has come.
    pub(crate) async fn unlist_ban(&self, player: PlayerId, ban: &Ban) -> Result<()> {
        let member = member(player, ban.since.unwrap_or_default());
        self.backend.write(Commit::default().remove(&keys::bans(), member)).await
    }

    pub(crate) async fn unlist_ban_end(&self, player: PlayerId, until: Millis) -> Result<()> {
        self.backend.write(Commit::default().remove(&keys::ban_ends(), member(player, until))).await
    }

    /// Players, and when their ban began, the latest first.
    pub(crate) async fn bans(
        &self,
        after: Option<Cursor>,
        limit: usize,
    ) -> Result<(Vec<Cursor>, Option<Cursor>)> {
        self.page(&keys::bans(), true, after, limit).await
    }

    /// Some of the bans whose end has come, with that end.
    pub(crate) async fn ended_bans(&self, now: Millis) -> Result<Vec<(PlayerId, Millis)>> {
        let found = self
            .page_after(&keys::ban_ends(), Span { most: now, ..Span::lowest(ENDED_AT_ONCE) }, None)
            .await?;
        Ok(found.into_iter().map(|(id, until)| (PlayerId(u64::from_be_bytes(id)), until)).collect())
    }

    /// Whether the list has the bans that nodes of the first release made.
    pub(crate) async fn are_all_bans_listed(&self) -> Result<bool> {
        Ok(self.backend.get(&keys::all_bans_listed()).await?.is_some())
    }

    pub(crate) async fn set_all_bans_listed(&self, are_listed: bool) -> Result<()> {
        let (commit, key) = (Commit::default(), keys::all_bans_listed());
        self.backend.write(if are_listed { commit.set(&key, b"1".into()) } else { commit.delete(&key) }).await
    }
}
