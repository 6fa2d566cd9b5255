//! What a stolen token alone must not do needs the password, or a fresh sign-in through a provider.

use std::rc::Rc;

use super::{Accounts, Source};
use crate::{
    cluster::Clock,
    model::Player,
    protocol::{Code, Refusal},
    store::{Result, Store, TokenHash},
};

const FRESH_FOR_MS: u64 = 300_000;

pub struct Confirmations {
    store: Store,
    clock: Rc<Clock>,
    accounts: Rc<Accounts>,
}

impl Confirmations {
    pub(super) fn new(store: Store, clock: Rc<Clock>, accounts: Rc<Accounts>) -> Self {
        Self { store, clock, accounts }
    }

    pub async fn mark_fresh(&self, token: TokenHash) -> Result<()> {
        self.store.mark_fresh(token, self.clock.now(), FRESH_FOR_MS).await
    }

    pub async fn fresh_for_ms(&self, token: TokenHash) -> Result<u64> {
        Ok(self.store.fresh_until(token).await?.unwrap_or_default().saturating_sub(self.clock.now()))
    }

    pub async fn require(
        &self,
        player: &Player,
        token: TokenHash,
        password: Option<&str>,
        source: &Source,
    ) -> Result<(), Refusal> {
        let is_linked = async || Result::<_>::Ok(!self.store.access(player.id).await?.links.is_empty());
        match password {
            Some(password) if player.password.is_some() || !is_linked().await? => {
                self.accounts.confirm(player, password, source).await
            }
            _ if self.fresh_for_ms(token).await? > 0 => Ok(()),
            _ if is_linked().await? => {
                Err(Refusal::new(Code::FreshSignInRequired, "Sign in again to confirm that it is you."))
            }
            _ => Err(Refusal::new(Code::BadRequest, "This needs your password.")),
        }
    }
}
