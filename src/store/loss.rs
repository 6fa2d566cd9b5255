//! Tells a Redis that has lost its data from one that is new, and from one that an operator has restored.

use std::{collections::BTreeSet, time::Duration};

use futures_util::future::try_join_all;
use tokio::time::Instant;

use super::{Commit, Durability, Identity, Key, Origin, Result, Store, codec, keys};

/// For the clocks of a node and its store.
const SLACK: Duration = Duration::from_secs(5);

/// What a node knows before it looks at the store.
#[derive(Clone, Copy)]
pub(crate) struct Expectation {
    /// The store that it has served, or has found lost.
    pub known: Option<Identity>,
    /// When it last found that store whole, or else when it started.
    pub since: Instant,
    /// Whether to read every witness, and not only one of each shard.
    pub is_thorough: bool,
}

impl Store {
    pub(super) async fn identity(&self) -> Result<Option<Identity>> {
        self.get_json(&keys::identity()).await
    }

    async fn new_identity(&self, origin: Origin) -> Result<Identity> {
        let (id, created_at) = (rand::random(), self.now().await?);
        Ok(Identity { id, origin, created_at, is_lost: false, has_witnesses: false })
    }

    /// Whether each witness is there: all or one of each shard, or of only that shard. A store that is not
    /// sharded has none.
    async fn witnessed(&self, is_thorough: bool, only: Option<usize>) -> Result<Vec<bool>> {
        let (driver, mut shards) = (self.backend.driver(), BTreeSet::new());
        if !driver.is_sharded() {
            return Ok(Vec::new());
        }
        let is_wanted = |key: &Key| {
            let shard = driver.shard_of(key);
            only.is_none_or(|only| only == shard) && (is_thorough || shards.insert(shard))
        };
        let wanted: Vec<_> = keys::witnesses().filter(is_wanted).collect();
        let found = try_join_all(wanted.iter().map(|key| self.backend.get(key))).await?;
        Ok(found.iter().map(Option::is_some).collect())
    }

    async fn lacks_a_witness(&self, is_thorough: bool) -> Result<bool> {
        Ok(self.witnessed(is_thorough, None).await?.contains(&false))
    }

    async fn has_a_witness(&self) -> Result<bool> {
        Ok(self.witnessed(true, None).await?.contains(&true))
    }

    /// Whether the store itself shows that it has lost data. It only reads.
    pub(crate) async fn shows_loss(&self) -> Result<bool> {
        // Read first, since a starting node writes the identity before the witnesses.
        let had_a_witness = self.has_a_witness().await?;
        Ok(match self.identity().await? {
            Some(found) => found.is_lost || found.has_witnesses && self.lacks_a_witness(true).await?,
            None => had_a_witness,
        })
    }

    pub(crate) async fn has_lost_only_a_shard(&self) -> Result<bool> {
        let witnessed = self.witnessed(true, None).await?;
        Ok(witnessed.contains(&true) && witnessed.contains(&false))
    }

    /// Which store this is, and whether it has lost its data. This gives a new store its identity, and marks an
    /// emptied one as lost.
    pub(crate) async fn identify(&self, expected: Expectation) -> Result<Identity> {
        let key = keys::identity();
        loop {
            let bytes = self.backend.get(&key).await?;
            let found = bytes.as_ref().map(|bytes| codec::from_json::<Identity>(bytes, &key)).transpose()?;
            let next = match (found, expected.known) {
                (Some(found), _) if found.is_lost => return Ok(found),
                (Some(found), Some(known))
                    if found.id != known.id && self.was_empty_since(found, expected.since).await? =>
                {
                    Identity { is_lost: true, ..known }
                }
                (Some(found), _) if !found.has_witnesses && self.backend.driver().is_sharded() => {
                    let put =
                        |key| self.backend.write(Commit::new(Durability::Replicated).set(&key, vec![1]));
                    try_join_all(keys::witnesses().map(put)).await?;
                    Identity { has_witnesses: true, ..found }
                }
                (Some(found), _) => {
                    return Ok(Identity {
                        is_lost: self.lacks_a_witness(expected.is_thorough).await?,
                        ..found
                    });
                }
                (None, Some(known)) => Identity { is_lost: !self.lacks_only_identity().await?, ..known },
                (None, None) => {
                    let origin = if self.has_accounts().await? { Origin::Inherited } else { Origin::New };
                    Identity { is_lost: self.has_a_witness().await?, ..self.new_identity(origin).await? }
                }
            };
            let commit = Commit::new(Durability::Replicated).expect(&key, bytes);
            self.backend.commit(commit.set(&key, codec::to_json(&next))).await?;
        }
    }

    /// Whether a node took the store for a new one after that time. One that is older is another service's.
    async fn was_empty_since(&self, found: Identity, since: Instant) -> Result<bool> {
        let age = Duration::from_millis(self.now().await?.saturating_sub(found.created_at));
        Ok(found.origin == Origin::New && age <= since.elapsed() + SLACK)
    }

    /// Nodes of the first release refill an emptied store, but do not write its format version again.
    async fn has_accounts(&self) -> Result<bool> {
        Ok(self.format().await?.is_some_and(|format| format.check_with(true).is_ok())
            && self.player_count().await? > 0)
    }

    /// As when it has gone back to a time at which only the first release, which gives none, had used it.
    async fn lacks_only_identity(&self) -> Result<bool> {
        Ok(!self.backend.driver().is_sharded() && self.has_accounts().await?)
    }

    /// Has every node forget what it holds, and serve the store as it is now.
    pub(crate) async fn start_anew(&self, origin: Origin) -> Result<()> {
        self.put_identity(self.new_identity(origin).await?).await
    }

    /// Deletes every account and match. No node serves the store from now until [`Store::start_anew`].
    pub(crate) async fn clear(&self) -> Result<()> {
        self.put_identity(Identity { is_lost: true, ..self.new_identity(Origin::New).await? }).await?;
        self.backend.driver().clear().await
    }

    async fn put_identity(&self, identity: Identity) -> Result<()> {
        // The embedded store cannot be emptied under its node.
        if self.backend().is_exclusive() {
            return Ok(());
        }
        let commit = Commit::new(Durability::Replicated).set(&keys::identity(), codec::to_json(&identity));
        self.backend.write(commit).await
    }

    /// Call this before concluding anything from the absence of `key`, which may be gone with all the rest.
    pub(super) async fn confirm_absence(&self, key: &Key) -> Result<()> {
        let guard = self.loss_guard();
        let Some(known) = guard.known() else { return Ok(()) };
        let (shard, is_thorough) =
            (self.backend.driver().shard_of(key), !guard.has_all_witnesses(self.rewinds()));
        let witnessed =
            if known.has_witnesses { self.witnessed(is_thorough, Some(shard)).await? } else { Vec::new() };
        let is_whole = match witnessed.as_slice() {
            [] => self.identity().await?.is_some_and(|found| found.id == known.id && !found.is_lost),
            witnessed => !witnessed.contains(&false),
        };
        if !is_whole {
            guard.doubt();
        }
        guard.check()
    }

    /// Passes on what was read at `key`, unless it is missing because the store has lost its data.
    pub(super) async fn unless_lost<T>(&self, key: &Key, found: Option<T>) -> Result<Option<T>> {
        if found.is_none() {
            // Boxed, so that this rare path does not enlarge the future of every read.
            Box::pin(self.confirm_absence(key)).await?;
        }
        Ok(found)
    }
}
