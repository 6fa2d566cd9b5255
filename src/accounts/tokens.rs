//! Tokens: random, stored only as hashes, and good on every node.

use data_encoding::BASE64URL_NOPAD;
use sha2::{Digest, Sha256};

use super::Accounts;
use crate::{
    model::{Player, PlayerId},
    store::{Result, Session, TokenHash},
};

pub fn hash_token(token: &str) -> TokenHash {
    TokenHash(Sha256::digest(token).into())
}

/// Proof that a browser has signed in with this password before. Only the store could forge it.
pub fn device_proof(player: &Player) -> Option<String> {
    let digest = Sha256::new().chain_update("device ").chain_update(player.password.as_ref()?).finalize();
    Some(BASE64URL_NOPAD.encode(&digest))
}

impl Accounts {
    /// Use is recorded only this often, to save a write on every request.
    fn use_granularity_ms(&self) -> u64 {
        (self.token_idle_ms / 10).min(3_600_000)
    }

    async fn put(&self, token: TokenHash, from: Option<&Session>, player: &Player) -> Result<bool> {
        let session =
            Session { player: player.id, generation: player.token_generation, used_at: self.cluster.now() };
        self.store().put_session(token, from, &session, self.token_idle_ms + self.use_granularity_ms()).await
    }

    pub(super) async fn issue_token(&self, player: &Player) -> Result<String> {
        let token = BASE64URL_NOPAD.encode(&rand::random::<[u8; 32]>());
        self.put(hash_token(&token), None, player).await?;
        Ok(token)
    }

    /// Carries one token over into the player's new generation.
    pub(super) async fn spare_token(&self, token: TokenHash, player: &Player) -> Result<()> {
        while let Some(session) = self.store().session(token).await? {
            if session.generation == player.token_generation
                || self.put(token, Some(&session), player).await?
            {
                break;
            }
        }
        Ok(())
    }

    /// The token's player, unless it has ended.
    pub async fn authenticate(&self, token: TokenHash) -> Result<Option<Player>> {
        let Some(session) = self.store().session(token).await? else { return Ok(None) };
        let is_current = |player: &Player| player.may_play() && player.token_generation == session.generation;
        let Some(player) = self.store().player(session.player).await?.filter(is_current) else {
            return Ok(None);
        };
        if self.cluster.now().saturating_sub(session.used_at) > self.use_granularity_ms() {
            // A store that is full must not sign anybody out.
            self.put(token, Some(&session), &player).await.ok();
        }
        Ok(Some(player))
    }

    pub async fn sign_out(&self, player: PlayerId, token: TokenHash) -> Result<()> {
        self.store().end_session(token).await?;
        self.cluster.refresh(player).await
    }
}
