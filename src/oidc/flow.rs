//! The way to a provider and back. The attempt is in the store, so the browser may come back to any node. It is
//! good once, and only in the browser that began it.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

use super::{
    Links, SignUps,
    provider::{Provider, Secrets, Vouched},
};
use crate::{
    accounts::{AccountParts, Accounts, Confirmations, SignedIn, hash_token, new_token},
    cluster::Clock,
    model::{FairPlay, Link, Millis, Player},
    protocol::{Code, Refusal},
    store::{Pending, Store, TokenHash},
};

/// How far a provider's clock may be behind ours.
const CLOCK_SKEW_MS: u64 = 120_000;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    #[default]
    SignIn,
    /// Adds the identity to the token's account.
    Link,
    /// Lets the token make, for five minutes, the changes that otherwise need the password.
    Confirm,
}

#[derive(Serialize, Deserialize)]
struct Attempt {
    provider: String,
    purpose: Purpose,
    secrets: Secrets,
    /// The hash of the browser's cookie.
    browser: [u8; 32],
    /// The hash of the token that wants a link or a confirmation.
    token: Option<[u8; 32]>,
    next: String,
    began_at: Millis,
}

impl Pending for Attempt {
    const STEP: &str = "attempt";
}

/// What the provider put in the query of the page that it sent the browser back to.
#[derive(Deserialize, ToSchema)]
#[schema(as = ProviderCallback)]
pub struct Callback {
    state: String,
    code: Option<String>,
    error: Option<String>,
    iss: Option<String>,
}

pub enum Outcome {
    SignedIn(Box<(SignedIn, FairPlay)>),
    NeedsName { ticket: String },
    Linked,
    Confirmed,
}

pub struct Flow {
    store: Store,
    clock: Rc<Clock>,
    accounts: Rc<Accounts>,
    confirmations: Rc<Confirmations>,
    links: Rc<Links>,
    sign_ups: Rc<SignUps>,
}

fn failed(message: impl Into<String>) -> Refusal {
    Refusal::new(Code::SignInFailed, message.into())
}

impl Flow {
    pub(super) fn new(
        store: Store,
        clock: Rc<Clock>,
        parts: &AccountParts,
        links: Rc<Links>,
        sign_ups: Rc<SignUps>,
    ) -> Self {
        let (accounts, confirmations) = (parts.accounts.clone(), parts.confirmations.clone());
        Self { store, clock, accounts, confirmations, links, sign_ups }
    }

    /// Returns where to send the browser.
    pub async fn start(
        &self,
        provider: &Provider,
        purpose: Purpose,
        browser: TokenHash,
        token: Option<TokenHash>,
        next: String,
    ) -> Result<Url, Refusal> {
        let state = new_token();
        // A link is made afresh too, or it would go to whoever last used the provider in this browser.
        let (url, secrets) = provider.authorize(state.clone(), purpose != Purpose::SignIn).await?;
        let (browser, token, began_at) = (browser.0, token.map(|it| it.0), self.clock.now());
        let attempt =
            Attempt { provider: provider.id.clone(), purpose, secrets, browser, token, next, began_at };
        self.store.put_pending(hash_token(&state), &attempt).await?;
        Ok(url)
    }

    /// `browser` and `tokens` are the hashes of what the request carries. Also returns the attempt's `next`.
    pub async fn finish(
        &self,
        provider: &Provider,
        callback: Callback,
        browser: &[TokenHash],
        tokens: &[TokenHash],
    ) -> Result<(Outcome, String), Refusal> {
        let attempt = self.take_attempt(provider, &callback.state, browser).await?;
        let code = code_of(provider, callback)?;
        let Vouched { identity, authenticated_at } = provider.redeem(code, attempt.secrets).await?;
        let link = Link { provider: provider.id.clone(), identity, at: self.clock.now() };
        let outcome = match attempt.purpose {
            Purpose::SignIn => self.sign_in(link, TokenHash(attempt.browser)).await?,
            Purpose::Link => {
                self.links.add(&self.asker(attempt.token, tokens).await?.0, &link).await?;
                Outcome::Linked
            }
            Purpose::Confirm => {
                let (player, token) = self.asker(attempt.token, tokens).await?;
                if !self.store.access(player.id).await?.is_linked_to(&link.identity) {
                    let label = &provider.label;
                    return Err(failed(format!("That is not the {label} account that is linked to yours.")));
                }
                if authenticated_at.is_some_and(|at| at.saturating_add(CLOCK_SKEW_MS) < attempt.began_at) {
                    return Err(provider.refused("it did not ask for a fresh sign-in".into()));
                }
                self.confirmations.mark_fresh(token).await?;
                Outcome::Confirmed
            }
        };
        Ok((outcome, attempt.next))
    }

    async fn take_attempt(
        &self,
        provider: &Provider,
        state: &str,
        browser: &[TokenHash],
    ) -> Result<Attempt, Refusal> {
        let gone = || failed("This sign-in has expired, or has been used. Start again.");
        let attempt = self.store.pending::<Attempt>(hash_token(state)).await?;
        // Each provider has a page of its own to come back to, so none can be handed another's code.
        let attempt = attempt.filter(|attempt| attempt.provider == provider.id).ok_or_else(gone)?;
        if !browser.contains(&TokenHash(attempt.browser)) {
            return Err(failed(
                "This sign-in was begun in another browser, or at another address. Start again.",
            ));
        }
        self.store.take_pending::<Attempt>(hash_token(state)).await?.then_some(attempt).ok_or_else(gone)
    }

    async fn sign_in(&self, link: Link, browser: TokenHash) -> Result<Outcome, Refusal> {
        Ok(match self.store.linked_account(&link.identity).await? {
            Some(records) => {
                let signed_in = self.accounts.sign_in_vouched(&records).await?;
                Outcome::SignedIn(Box::new((signed_in, records.fair_play)))
            }
            None => Outcome::NeedsName { ticket: self.sign_ups.issue_ticket(link, browser).await? },
        })
    }

    /// The token that began the attempt must be good still, and still be this browser's.
    async fn asker(
        &self,
        began: Option<[u8; 32]>,
        tokens: &[TokenHash],
    ) -> Result<(Player, TokenHash), Refusal> {
        let token = began.map(TokenHash).ok_or_else(Refusal::sign_in_required)?;
        let player = self.accounts.authenticate(token).await?.ok_or_else(Refusal::sign_in_required)?;
        tokens.contains(&token).then_some((player, token)).ok_or_else(Refusal::wrong_account)
    }
}

fn code_of(provider: &Provider, Callback { code, error, iss, .. }: Callback) -> Result<String, Refusal> {
    match (code, error.as_deref()) {
        _ if iss.is_some_and(|iss| iss != provider.issuer()) => {
            Err(provider.refused("the answer names another issuer".into()))
        }
        (_, Some("access_denied")) => {
            Err(failed(format!("The sign-in was cancelled, or {} did not allow it.", provider.label)))
        }
        (Some(code), None) => Ok(code),
        (_, error) => Err(provider.refused(format!("it gave no code: {}", error.unwrap_or("no reason")))),
    }
}
