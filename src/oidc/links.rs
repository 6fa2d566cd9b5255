//! Links an identity to an account, and unlinks it. Only issuer and subject count, and never an e-mail address.

use std::{cell::RefCell, rc::Rc};

use super::Providers;
use crate::{
    accounts::{Accounts, credentials_changed},
    model::{Link, Player, PlayerId},
    protocol::{Code, Refusal},
    store::{ClaimTime, PlayerRecords, Store, TokenHash},
};

pub struct Links {
    store: Store,
    accounts: Rc<Accounts>,
    providers: Rc<Providers>,
}

impl Links {
    pub(super) fn new(store: Store, accounts: Rc<Accounts>, providers: Rc<Providers>) -> Self {
        Self { store, accounts, providers }
    }

    /// Runs `write`, which is to put the link in the account's record, while no other account can take the identity.
    pub(super) async fn with_claim<T>(
        &self,
        id: PlayerId,
        link: &Link,
        write: impl Future<Output = Result<T, Refusal>>,
    ) -> Result<T, Refusal> {
        let claim = ClaimTime::start();
        if !self.store.claim_link(id, link).await? {
            let label = self.providers.label_of(link);
            let message = match self.store.linked_account(&link.identity).await? {
                Some(_) => format!(
                    "That {label} account is linked to another account here. Unlink it there, or delete that one."
                ),
                None => format!(
                    "Another try to link that {label} account is unfinished. Start again in a minute."
                ),
            };
            return Err(Refusal::new(Code::IdentityTaken, message));
        }
        if !claim.is_safe() {
            return Err(Refusal::unavailable());
        }
        let written = write.await;
        // After `unavailable` the link may stand. If it does not, its claim lapses.
        if written.as_ref().is_err_and(|refusal| refusal.code != Code::Unavailable)
            && !self.store.access(id).await?.is_linked_to(&link.identity)
        {
            self.store.release_link(id, link).await?;
        }
        written
    }

    /// For `player` as they were when their token was last checked.
    pub(super) async fn add(&self, player: &Player, link: &Link) -> Result<(), Refusal> {
        if self.store.access(player.id).await?.is_linked_to(&link.identity) {
            return Ok(());
        }
        let has_another = |records: &PlayerRecords| {
            records.access.links.iter().any(|own| self.providers.id_of(own) == link.provider)
        };
        let add = |records: &mut PlayerRecords| {
            let is_current = records.player.token_generation == player.token_generation;
            if records.player.may_play() && is_current && !has_another(records) {
                records.access.links.push(link.clone());
            }
        };
        let write = async {
            match self.store.update_records(player.id, add).await? {
                Some(records) if records.access.is_linked_to(&link.identity) => Ok(()),
                Some(records) if has_another(&records) => Err(Refusal::new(
                    Code::IdentityTaken,
                    "Your account is linked to another account of that provider. Unlink that one first.",
                )),
                _ => Err(credentials_changed()),
            }
        };
        self.with_claim(player.id, link, write).await
    }

    /// Ends every token but `keep`, since whoever came in by this link may be why it is removed.
    ///
    /// A link to a provider that is no longer listed is no way in, and neither is a recovery code, which may be lost.
    pub async fn remove(&self, player: &Player, provider: &str, keep: TokenHash) -> Result<(), Refusal> {
        let is_meant = |link: &Link| self.providers.id_of(link) == provider;
        let is_another_way = |link: &Link| !is_meant(link) && self.providers.of_link(link).is_some();
        let is_last =
            |it: &PlayerRecords| it.player.password.is_none() && !it.access.links.iter().any(is_another_way);
        let (mut removed, written) = (Vec::new(), RefCell::new(None));
        let remove = |records: &mut PlayerRecords| {
            let is_current = records.player.token_generation == player.token_generation;
            if is_current && records.access.links.iter().any(is_meant) && !is_last(records) {
                removed.extend(records.access.links.extract_if(.., |link| is_meant(link)));
                records.end_tokens();
                written.replace(Some((records.player.token_generation, records.access.clone())));
            }
        };
        let removing = async {
            let records = self.store.update_records(player.id, remove).await?;
            let records = records.ok_or_else(Refusal::sign_in_required)?;
            // Only past this very write, and not past a sign-out everywhere that came first.
            if written.take() == Some((records.player.token_generation, records.access.clone())) {
                self.accounts.tokens().carry_over(keep, &records.player).await?;
            }
            Result::<_, Refusal>::Ok(records)
        };
        let records = self.accounts.revoke(player.id, removing).await?;
        if records.access.links.iter().any(is_meant) {
            let last = Refusal::new(Code::LastWayIn, "This is your only way to sign in. Add another first.");
            return Err(if is_last(&records) { last } else { credentials_changed() });
        }
        for link in &removed {
            self.store.release_link(player.id, link).await?;
        }
        Ok(())
    }
}
