//! Compare-and-set: a write that depends on what was read, tried until it holds.

use serde::{Serialize, de::DeserializeOwned};

use super::{Commit, Key, Result, Store, StoreError, codec};

/// Few contend for any one entry, so losing this often is a fault.
const MAX_TRIES: usize = 64;

/// A record as it was read, so that a write can depend on its being unchanged.
#[derive(Clone, Default)]
pub(super) struct Stored<T> {
    pub record: T,
    bytes: Option<Vec<u8>>,
}

impl<T: DeserializeOwned> Stored<T> {
    pub(super) fn decode(bytes: Option<Vec<u8>>, key: &Key) -> Result<Option<Self>> {
        bytes.map(|bytes| Ok(Self { record: codec::from_json(&bytes, key)?, bytes: Some(bytes) })).transpose()
    }
}

impl<T: PartialEq + Serialize> Stored<T> {
    /// As [`Stored::replace`], and becomes what the store will hold if the commit does.
    pub(super) fn update(&mut self, commit: Commit, key: &Key, after: T) -> Commit {
        let commit = self.expect(commit, key);
        if after == self.record {
            return commit;
        }
        let bytes = codec::to_json(&after);
        *self = Self { record: after, bytes: Some(bytes.clone()) };
        commit.set(key, bytes)
    }

    /// Makes `commit` depend on the record as it was read.
    pub(super) fn expect(&self, commit: Commit, key: &Key) -> Commit {
        commit.expect(key, self.bytes.clone())
    }

    /// Makes `commit` depend on the record as it was read, and store `after` if that differs.
    pub(super) fn replace(&self, commit: Commit, key: &Key, after: &T) -> Commit {
        self.store_if_changed(self.expect(commit, key), key, after)
    }

    pub(super) fn store_if_changed(&self, commit: Commit, key: &Key, after: &T) -> Commit {
        if *after == self.record { commit } else { commit.set(key, codec::to_json(after)) }
    }
}

impl Store {
    pub(super) async fn stored<T: DeserializeOwned>(&self, key: &Key) -> Result<Option<Stored<T>>> {
        Stored::decode(self.backend.get(key).await?, key)
    }

    /// Repeats `attempt` until its commit holds. It gives the outcome, and no commit if nothing is to change.
    pub(super) async fn compare_and_set<T>(
        &self,
        mut attempt: impl AsyncFnMut() -> Result<(T, Option<Commit>)>,
    ) -> Result<T> {
        for _ in 0..MAX_TRIES {
            let (outcome, commit) = attempt().await?;
            let Some(commit) = commit else { return Ok(outcome) };
            if self.backend.commit(commit).await? {
                return Ok(outcome);
            }
        }
        Err(StoreError::Unavailable("an entry kept changing while it was being updated".into()))
    }
}
