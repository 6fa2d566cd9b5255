//! Tokens: random, stored only as hashes, and good on every node.

use std::rc::Rc;

use data_encoding::BASE64URL_NOPAD;
use sha2::{Digest, Sha256};

use crate::{
    cluster::Clock,
    model::{Ban, Player, PlayerId},
    settings,
    store::{Result, Session, Store, TokenHash},
};

const TOKEN_BYTES: usize = 32;

/// Whether a node could have issued it. Proxies add tokens of their own to a request.
pub fn looks_like_token(text: &str) -> bool {
    BASE64URL_NOPAD.decode(text.as_bytes()).is_ok_and(|bytes| bytes.len() == TOKEN_BYTES)
}

pub fn new_token() -> String {
    BASE64URL_NOPAD.encode(&rand::random::<[u8; TOKEN_BYTES]>())
}

pub fn hash_token(token: &str) -> TokenHash {
    TokenHash(Sha256::digest(token).into())
}

/// Proof that a browser has signed in with this password before. Only the store could forge it.
pub fn device_proof(player: &Player) -> Option<String> {
    let digest = Sha256::new().chain_update("device ").chain_update(player.password.as_ref()?).finalize();
    Some(BASE64URL_NOPAD.encode(&digest))
}

pub struct Tokens {
    store: Store,
    clock: Rc<Clock>,
    /// A token ends after this long without use.
    idle_ms: u64,
    /// Use is recorded only this often, to save a write on every request.
    use_granularity_ms: u64,
}

impl Tokens {
    pub(super) fn new(store: Store, clock: Rc<Clock>, settings: &settings::Accounts) -> Self {
        let idle_ms = settings.token_idle_secs * 1000;
        // The record of use also tells whether a guest is idle.
        let use_granularity_ms = (idle_ms.min(settings.guest_idle_secs * 1000) / 10).min(3_600_000);
        Self { store, clock, idle_ms, use_granularity_ms }
    }

    async fn put(&self, token: TokenHash, from: Option<&Session>, player: &Player) -> Result<bool> {
        let session =
            Session { player: player.id, generation: player.token_generation, used_at: self.clock.now() };
        self.store.put_session(token, from, &session, self.idle_ms + self.use_granularity_ms).await
    }

    pub(super) async fn issue(&self, player: &Player) -> Result<String> {
        let token = new_token();
        self.start(hash_token(&token), player).await?;
        Ok(token)
    }

    pub(super) async fn start(&self, token: TokenHash, player: &Player) -> Result<()> {
        self.put(token, None, player).await.map(drop)
    }

    /// Carries one token over into the player's new generation.
    pub(crate) async fn carry_over(&self, token: TokenHash, player: &Player) -> Result<()> {
        while let Some(session) = self.store.session(token).await? {
            if session.generation == player.token_generation
                || self.put(token, Some(&session), player).await?
            {
                break;
            }
        }
        Ok(())
    }

    /// Leaves word, before any of the player's tokens is ended, for the nodes that may outlive this one.
    pub(super) async fn announce_revocation(&self, player: PlayerId) {
        // A store that is full must not keep anybody from signing out.
        self.store.add_revocation(player, self.clock.now()).await.ok();
    }

    pub(crate) async fn lately_revoked(&self) -> Result<Vec<PlayerId>> {
        self.store.revocations(self.clock.now()).await
    }

    /// The ban that ended this token, while it lasts.
    pub(crate) async fn ban_behind(&self, token: TokenHash) -> Result<Option<Ban>> {
        let Some(session) = self.store.session(token).await? else { return Ok(None) };
        let records = self.store.records(session.player).await?;
        let records = records.filter(|it| it.player.token_generation == session.generation.wrapping_add(1));
        Ok(records.and_then(|records| records.moderation.ban_of(&records.player)))
    }

    /// The token's player, unless it has ended. Using a token also extends its life.
    pub async fn authenticate(&self, token: TokenHash) -> Result<Option<Player>> {
        let Some(session) = self.store.session(token).await? else { return Ok(None) };
        let is_current = |player: &Player| player.may_play() && player.token_generation == session.generation;
        let Some(player) = self.store.player(session.player).await?.filter(is_current) else {
            return Ok(None);
        };
        if self.clock.now().saturating_sub(session.used_at) > self.use_granularity_ms {
            // A store that is full must not sign anybody out.
            self.put(token, Some(&session), &player).await.ok();
        }
        Ok(Some(player))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        cluster::testing::{TestNode, settings},
        store::Durability,
    };

    #[actix_web::test]
    async fn a_new_generation_ends_every_token_but_the_one_carried_over() {
        let node = TestNode::join().await;
        let (tokens, id) = (
            Tokens::new(node.store.clone(), node.clock.clone(), &settings(&[]).accounts),
            node.data.add_player("ada").await,
        );
        let player = node.data.read_player(id).await;
        let [kept, ended] = [tokens.issue(&player).await, tokens.issue(&player).await]
            .map(|token| hash_token(&token.unwrap()));
        assert_eq!(tokens.authenticate(ended).await.unwrap(), Some(player));

        let renew = |player: &mut Player| player.token_generation = 1;
        let player = node.store.update_player(id, Durability::Primary, renew).await.unwrap().unwrap();
        tokens.carry_over(kept, &player).await.unwrap();
        assert_eq!(tokens.authenticate(kept).await.unwrap(), Some(player));
        assert_eq!(tokens.authenticate(ended).await.unwrap(), None);
    }
}
