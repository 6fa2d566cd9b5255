//! Tells a Redis that has lost its data from one that is new, and from one that an operator has restored.

use std::collections::BTreeMap;

use futures_util::future::try_join_all;

use super::{Commit, Durability, Identity, Key, Origin, Result, Store, codec, keys};

impl Store {
    pub(super) async fn identity(&self) -> Result<Option<Identity>> {
        self.get_json(&keys::identity()).await
    }

    async fn new_identity(&self, origin: Origin) -> Result<Identity> {
        let (id, created_at) = (rand::random(), self.now().await?);
        Ok(Identity { id, origin, created_at, is_lost: false, has_witnesses: false })
    }

    /// The witness on the shard that holds `key`.
    pub(super) fn witness_of(&self, key: &Key) -> Option<Key> {
        let driver = self.backend.driver();
        let shard = driver.is_sharded().then(|| driver.shard_of(key))?;
        keys::witnesses().find(|witness| driver.shard_of(witness) == shard)
    }

    /// Whether each shard has its witness. A store that is not sharded has none.
    async fn witnessed(&self) -> Result<Vec<bool>> {
        let driver = self.backend.driver();
        let witnesses = keys::witnesses().filter(|_| driver.is_sharded());
        let by_shard: BTreeMap<_, _> = witnesses.map(|key| (driver.shard_of(&key), key)).collect();
        let found = try_join_all(by_shard.values().map(|key| self.backend.get(key))).await?;
        Ok(found.iter().map(Option::is_some).collect())
    }

    /// Whether the store itself shows that it has lost data. It only reads.
    pub(crate) async fn shows_loss(&self) -> Result<bool> {
        let before = self.witnessed().await?;
        Ok(match self.identity().await? {
            Some(found) => found.is_lost || found.has_witnesses && self.witnessed().await?.contains(&false),
            None => before.contains(&true),
        })
    }

    pub(crate) async fn has_lost_only_a_shard(&self) -> Result<bool> {
        let witnessed = self.witnessed().await?;
        Ok(witnessed.contains(&true) && witnessed.contains(&false))
    }

    /// The identity under which the store may be served, or `None` if it has lost its data. `known` is the one
    /// that this node has served. This gives a new store its identity, and marks an emptied one as lost.
    pub(crate) async fn identify(&self, known: Option<Identity>) -> Result<Option<Identity>> {
        let key = keys::identity();
        loop {
            let bytes = self.backend.get(&key).await?;
            let found = bytes.as_ref().map(|bytes| codec::from_json::<Identity>(bytes, &key)).transpose()?;
            let next = match (found, known) {
                (Some(found), _) if found.is_lost => return Ok(None),
                (Some(found), Some(known)) if found.supplants(&known) => Identity { is_lost: true, ..known },
                (Some(found), _) if !found.has_witnesses && self.backend.driver().is_sharded() => {
                    let put =
                        |key| self.backend.write(Commit::new(Durability::Replicated).set(&key, vec![1]));
                    try_join_all(keys::witnesses().map(put)).await?;
                    Identity { has_witnesses: true, ..found }
                }
                (Some(found), _) => return Ok((!self.witnessed().await?.contains(&false)).then_some(found)),
                (None, Some(known)) => Identity { is_lost: !self.lacks_only_identity().await?, ..known },
                (None, None) => {
                    let is_lost = self.witnessed().await?.contains(&true);
                    Identity { is_lost, ..self.new_identity(Origin::New).await? }
                }
            };
            let commit = Commit::new(Durability::Replicated).expect(&key, bytes);
            self.backend.commit(commit.set(&key, codec::to_json(&next))).await?;
        }
    }

    /// As when it has gone back to a time at which only the first release, which gives none, had used it.
    async fn lacks_only_identity(&self) -> Result<bool> {
        Ok(!self.backend.driver().is_sharded()
            && self.format().await?.is_some_and(|format| format.check().is_ok())
            && self.player_count().await? > 0)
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
        let is_whole = match self.witness_of(key).filter(|_| known.has_witnesses) {
            Some(witness) => self.backend.get(&witness).await?.is_some(),
            None => self.identity().await?.is_some_and(|found| found.id == known.id && !found.is_lost),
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
