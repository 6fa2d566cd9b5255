//! Sign-ins through a provider: the steps that are under way, which any node may take up, and the fresh ones.

use serde::{Serialize, de::DeserializeOwned};

use super::{Commit, Durability, Result, Store, TokenHash, codec, keys};
use crate::model::Millis;

const PENDING_MS: u64 = 600_000;

/// What is kept between two requests of a sign-in, under a secret that the browser brings back.
pub(crate) trait Pending: Serialize + DeserializeOwned {
    /// It keeps one step's secret from opening another's record.
    const STEP: &str;
}

impl Store {
    pub(crate) async fn put_pending<T: Pending>(&self, secret: TokenHash, pending: &T) -> Result<()> {
        let (key, value) = (keys::pending_sign_in(T::STEP, &secret.0), codec::to_json(pending));
        self.backend.write(Commit::new(Durability::Replicated).set_for(&key, value, PENDING_MS)).await
    }

    pub(crate) async fn pending<T: Pending>(&self, secret: TokenHash) -> Result<Option<T>> {
        self.get_json(&keys::pending_sign_in(T::STEP, &secret.0)).await
    }

    /// False if it was gone, so of two requests only one goes on.
    pub(crate) async fn take_pending<T: Pending>(&self, secret: TokenHash) -> Result<bool> {
        let key = keys::pending_sign_in(T::STEP, &secret.0);
        let Some(bytes) = self.backend.get(&key).await? else { return Ok(false) };
        self.backend.commit(Commit::new(Durability::Replicated).expect(&key, Some(bytes)).delete(&key)).await
    }

    pub(crate) async fn mark_fresh(&self, token: TokenHash, now: Millis, lifetime_ms: u64) -> Result<()> {
        let (key, until) = (keys::fresh_sign_in(&token.0), codec::to_json(&(now + lifetime_ms)));
        self.backend.write(Commit::default().set_for(&key, until, lifetime_ms)).await
    }

    pub(crate) async fn fresh_until(&self, token: TokenHash) -> Result<Option<Millis>> {
        self.get_json(&keys::fresh_sign_in(&token.0)).await
    }
}
