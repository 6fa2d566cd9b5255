//! Who has lately had a token ended, in case the node that ended it died before it closed their sockets.

use super::{Commit, Result, Span, Store, keys};
use crate::model::{Millis, PlayerId};

/// Far longer than it takes to notice a death.
const KEPT_MS: u64 = 600_000;
/// Each entry that is added clears away up to this many old ones, so the set needs no sweeper.
const MAX_CLEARED: usize = 16;

impl Store {
    pub(crate) async fn add_revocation(&self, player: PlayerId, now: Millis) -> Result<()> {
        let (key, span) =
            (keys::revocations(), Span { most: now.saturating_sub(KEPT_MS), ..Span::lowest(MAX_CLEARED) });
        let old = self.backend.range(&key, span).await?;
        let clear =
            old.into_iter().fold(Commit::default(), |commit, (member, _)| commit.remove(&key, member));
        self.backend.write(clear.add(&key, player.0.to_be_bytes(), now)).await
    }

    pub(crate) async fn revocations(&self, now: Millis) -> Result<Vec<PlayerId>> {
        let span = Span { least: now.saturating_sub(KEPT_MS), ..Span::all() };
        let entries = self.backend.range(&keys::revocations(), span).await?;
        Ok(entries
            .into_iter()
            .filter_map(|(id, _)| Some(PlayerId(u64::from_be_bytes(id.try_into().ok()?))))
            .collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::testing::TestStore;

    #[actix_web::test]
    async fn an_old_revocation_is_not_listed_and_the_next_clears_it_away() {
        let store = TestStore::open();
        store.add_revocation(PlayerId(1), 1).await.unwrap();
        assert_eq!(store.revocations(KEPT_MS).await.unwrap(), [PlayerId(1)]);
        assert_eq!(store.revocations(2 * KEPT_MS).await.unwrap(), []);
        store.add_revocation(PlayerId(2), 2 * KEPT_MS).await.unwrap();
        assert_eq!(store.revocations(0).await.unwrap(), [PlayerId(2)]);
    }
}
