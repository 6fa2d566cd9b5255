//! Which account an identity opens. A claim here comes first, and then the link in the account's own record.

use serde::{Deserialize, Serialize};

use super::{ClaimTime, Commit, Durability, PlayerRecords, Result, Store, codec, keys, stored::Stored};
use crate::model::{ExternalId, Link, Millis, PlayerId};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Claim {
    player: PlayerId,
    at: Millis,
}

impl Store {
    pub(crate) async fn linked_account(&self, identity: &ExternalId) -> Result<Option<PlayerRecords>> {
        let key = keys::link(identity);
        let claim: Option<Claim> = self.unless_lost(&key, self.get_json(&key).await?).await?;
        let Some(claim) = claim else { return Ok(None) };
        let Some(records) = self.records(claim.player).await? else { return Ok(None) };
        let is_linked = records.access.is_linked_to(identity) && self.holds_own_name(&records.player).await?;
        Ok(is_linked.then_some(records))
    }

    /// False if another account has the identity, or is about to.
    pub(crate) async fn claim_link(&self, player: PlayerId, link: &Link) -> Result<bool> {
        let (key, claim) = (keys::link(&link.identity), Claim { player, at: link.at });
        self.compare_and_set(async || {
            let found: Option<Stored<Claim>> = self.stored(&key).await?;
            if let Some(other) = found.as_ref().map(|it| it.record).filter(|other| other.player != player)
                && self.stands(other, link).await?
            {
                return Ok((false, None));
            }
            let commit = Commit::new(Durability::Replicated);
            Ok((
                true,
                Some(match found {
                    Some(found) => found.replace(commit, &key, &claim),
                    None => commit.expect(&key, None).set(&key, codec::to_json(&claim)),
                }),
            ))
        })
        .await
    }

    async fn stands(&self, other: Claim, wanted: &Link) -> Result<bool> {
        if self.linked_account(&wanted.identity).await?.is_some() {
            return Ok(true);
        }
        let is_deleted = self.player(other.player).await?.is_some_and(|player| player.name.is_none());
        Ok(!is_deleted && wanted.at < other.at + ClaimTime::lasts_ms())
    }

    /// Drops the claim that was made for this link, and no later one.
    pub(crate) async fn release_link(&self, player: PlayerId, link: &Link) -> Result<()> {
        let (key, claim) = (keys::link(&link.identity), Claim { player, at: link.at });
        self.backend
            .commit(Commit::default().expect(&key, Some(codec::to_json(&claim))).delete(&key))
            .await?;
        Ok(())
    }

    /// An identity that moved during an export is in two accounts of the backup. The later link stands.
    pub(crate) async fn restore_link(&self, player: PlayerId, link: &Link) -> Result<()> {
        let (key, claim) = (keys::link(&link.identity), Claim { player, at: link.at });
        let loser = self
            .compare_and_set(async || {
                let bytes = self.backend.get(&key).await?;
                let other = bytes.as_ref().map(|bytes| codec::from_json::<Claim>(bytes, &key)).transpose()?;
                let other = other.filter(|other| other.player != player);
                if other.is_some_and(|other| other.at > claim.at) {
                    return Ok((Some(player), None));
                }
                let commit = Commit::default().expect(&key, bytes).set(&key, codec::to_json(&claim));
                Ok((other.map(|other| other.player), Some(commit)))
            })
            .await?;
        let Some(loser) = loser else { return Ok(()) };
        let unlink = |it: &mut PlayerRecords| it.access.links.retain(|own| own.identity != link.identity);
        self.update_records(loser, unlink).await.map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::testing::TestStore;

    const LASTS_MS: u64 = 60_000;

    fn link(at: Millis) -> Link {
        Link { provider: "work".into(), identity: ExternalId { issuer: "i".into(), subject: "s".into() }, at }
    }

    async fn add_link(store: &Store, id: PlayerId, at: Millis) {
        store.update_records(id, |records| records.access.links = vec![link(at)]).await.unwrap();
    }

    async fn opened(store: &Store) -> Option<PlayerId> {
        store.linked_account(&link(0).identity).await.unwrap().map(|records| records.player.id)
    }

    #[actix_web::test]
    async fn a_claim_that_was_cut_short_opens_nothing_and_lapses_while_a_finished_one_stands() {
        let store = TestStore::open();
        let (ada, bob) = (store.add_player("ada").await, store.add_player("bob").await);
        assert!(store.claim_link(ada, &link(0)).await.unwrap());
        assert!(!store.claim_link(bob, &link(LASTS_MS - 1)).await.unwrap());
        assert_eq!(opened(&store).await, None);

        assert!(store.claim_link(bob, &link(LASTS_MS)).await.unwrap());
        add_link(&store, bob, LASTS_MS).await;
        assert!(!store.claim_link(ada, &link(9 * LASTS_MS)).await.unwrap());
        assert_eq!(opened(&store).await, Some(bob));
    }

    #[actix_web::test]
    async fn of_two_accounts_that_a_backup_gives_one_identity_the_later_keeps_it() {
        for times in [[1, 2], [2, 1]] {
            let store = TestStore::open();
            let ids = [store.add_player("ada").await, store.add_player("bob").await];
            for (id, at) in ids.into_iter().zip(times) {
                add_link(&store, id, at).await;
                store.restore_link(id, &link(at)).await.unwrap();
            }
            let [earlier, later] = if times == [1, 2] { ids } else { [ids[1], ids[0]] };
            assert_eq!(opened(&store).await, Some(later));
            assert_eq!(store.access(earlier).await.unwrap().links, []);
        }
    }
}
