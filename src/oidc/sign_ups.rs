//! A first sign-in through a provider, which waits for its player to pick a name.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::Links;
use crate::{
    accounts::{AccountParts, Accounts, Guests, Network, RecoveryCode, hash_token, new_token, parse_name},
    cluster::Clock,
    metrics::METRICS,
    model::{AccountState, Link},
    protocol::{Code, Refusal},
    store::{Pending, PlayerRecords, Result, Store, TokenHash},
};

#[derive(Serialize, Deserialize)]
struct Newcomer {
    link: Link,
    /// The hash of the cookie of the browser that signed in.
    browser: [u8; 32],
}

impl Pending for Newcomer {
    const STEP: &str = "newcomer";
}

pub struct SignedUp {
    pub records: PlayerRecords,
    /// A guest's goes on.
    pub token: Option<String>,
    pub code: Option<RecoveryCode>,
}

pub struct SignUps {
    store: Store,
    clock: Rc<Clock>,
    accounts: Rc<Accounts>,
    guests: Rc<Guests>,
    links: Rc<Links>,
}

impl SignUps {
    pub(super) fn new(store: Store, clock: Rc<Clock>, parts: &AccountParts, links: Rc<Links>) -> Self {
        Self { store, clock, accounts: parts.accounts.clone(), guests: parts.guests.clone(), links }
    }

    pub(super) async fn issue_ticket(&self, link: Link, browser: TokenHash) -> Result<String> {
        let ticket = new_token();
        self.store.put_pending(hash_token(&ticket), &Newcomer { link, browser: browser.0 }).await?;
        Ok(ticket)
    }

    /// Makes the account, out of `guest` if there is one. A name that is refused leaves the ticket good.
    pub async fn finish(
        &self,
        ticket: &str,
        browser: &[TokenHash],
        name: &str,
        guest: Option<&PlayerRecords>,
        from: Network,
    ) -> Result<SignedUp, Refusal> {
        let newcomer = self.store.pending::<Newcomer>(hash_token(ticket)).await?;
        let newcomer = newcomer.filter(|it| browser.contains(&TokenHash(it.browser))).ok_or_else(|| {
            Refusal::new(Code::SignInFailed, "This sign-in has expired, or is finished. Start again.")
        })?;
        let (name, admission) = (parse_name(name)?, &self.accounts.admission);
        admission.admit_name(&name, guest.map(|it| it.player.id), from).await?;

        let link = Link { at: self.clock.now(), ..newcomer.link };
        let code = admission.allows_passwords().then(RecoveryCode::random);
        let add_ways_in = |records: &mut PlayerRecords| {
            records.access.links = vec![link.clone()];
            records.access.recovery = code.as_ref().map(|code| code.hash(records.player.id, link.at));
        };
        let (records, token) = if let Some(guest) = guest {
            let claim = self.guests.claim(guest, &name, add_ways_in);
            (self.links.with_claim(guest.player.id, &link, claim).await?, None)
        } else {
            let mut records = self.accounts.draft(name, AccountState::Member);
            add_ways_in(&mut records);
            let made =
                self.links.with_claim(records.player.id, &link, self.accounts.create(&records)).await?;
            METRICS.sign_ups.inc();
            (records, Some(made.token))
        };
        self.store.take_pending::<Newcomer>(hash_token(ticket)).await.ok();
        Ok(SignedUp { records, token, code })
    }
}
