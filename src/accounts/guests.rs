//! Lets somebody play without an account, and makes an account of the guest when they want one.

use std::{rc::Rc, time::Duration};

use super::{
    Accounts, Network, RecoveryCode, Renames, SignedIn, admission::parse_name, hash_token, new_token,
};
use crate::{
    cluster::{Clock, ClusterParts, GUESTS, Membership},
    metrics::{AccountEvent, METRICS},
    model::{AccountState, Name},
    protocol::{Code, Refusal},
    settings,
    store::{PlayerRecords, Store},
};

/// The digits of each name that is tried. Short ones run out only with a great many guests.
const NAME_DIGITS: [u32; 4] = [6, 6, 9, 12];

pub struct Guests {
    store: Store,
    clock: Rc<Clock>,
    membership: Rc<Membership>,
    accounts: Rc<Accounts>,
    renames: Rc<Renames>,
    is_allowed: bool,
}

fn not_a_guest() -> Refusal {
    Refusal::new(Code::NotAGuest, "You have an account already.")
}

impl Guests {
    pub(super) fn new(
        cluster: &ClusterParts,
        accounts: Rc<Accounts>,
        renames: Rc<Renames>,
        settings: &settings::Accounts,
    ) -> Self {
        Self {
            store: cluster.store.clone(),
            clock: cluster.clock.clone(),
            membership: cluster.membership.clone(),
            accounts,
            renames,
            is_allowed: settings.allows_guests(),
        }
    }

    /// A node of the first release would let a guest into the queue.
    pub fn are_welcome(&self) -> bool {
        self.is_allowed && self.membership.shared_abilities().contains(GUESTS)
    }

    pub async fn create(&self, from: Network) -> Result<SignedIn, Refusal> {
        if !self.is_allowed {
            return Err(Refusal::new(Code::Forbidden, "This site has no guests. Sign in to play."));
        }
        self.membership.refresh().await?;
        if !self.are_welcome() {
            let message = "Guests cannot play while the site is being updated. Sign up, or try again later.";
            return Err(Refusal::new(Code::Unavailable, message).retry_after(Duration::from_secs(30)));
        }
        self.accounts.attempts.count_guest(from).await?;
        let token = new_token();
        for digits in NAME_DIGITS {
            let number = rand::random_range(10_u64.pow(digits - 1)..10_u64.pow(digits));
            let name = parse_name(&format!("Guest-{number}"))?;
            let mut records = self.accounts.draft(name, AccountState::Guest);
            records.access.guest_token = Some(hash_token(&token).0);
            // The list comes first, so that no guest is left whom nothing removes.
            self.store.list_guest(records.player.id, self.clock.now()).await?;
            if self.store.create_account(&records).await? {
                // In case of a rollback to the first release.
                self.store.bar_from_ladders(&records.player).await?;
                self.accounts.tokens().start(hash_token(&token), &records.player).await?;
                AccountEvent::GuestMade.count();
                return Ok(SignedIn { token, player: records.player });
            }
        }
        Err(Refusal::unavailable())
    }

    pub async fn claim_with_password(
        &self,
        guest: &PlayerRecords,
        name: &str,
        password: &str,
        from: Network,
    ) -> Result<(PlayerRecords, RecoveryCode), Refusal> {
        if guest.state() != AccountState::Guest {
            return Err(not_a_guest());
        }
        let (id, code) = (guest.player.id, RecoveryCode::random());
        let (name, hash) = self.accounts.admit_with_password(name, password, Some(id), from).await?;
        let recovery = code.hash(id, self.clock.now());
        let add_ways_in = |records: &mut PlayerRecords| {
            (records.player.password, records.access.recovery) = (Some(hash.clone()), Some(recovery.clone()));
        };
        Ok((self.claim(guest, &name, add_ways_in).await?, code))
    }

    /// Only the name, the state and the ways in change. So the token, a live match and the history go on.
    pub async fn claim(
        &self,
        guest: &PlayerRecords,
        name: &Name,
        add_ways_in: impl Fn(&mut PlayerRecords),
    ) -> Result<PlayerRecords, Refusal> {
        let id = guest.player.id;
        // First, so that no failure leaves a member barred.
        self.store.admit_to_ladders(id).await?;
        let prepare = |records: &mut PlayerRecords| {
            let is_guest = records.state() == AccountState::Guest;
            if is_guest {
                records.make_member();
                add_ways_in(records);
            }
            is_guest
        };
        let after = self.renames.apply(guest, name, prepare).await?;
        // Another claim may have won, even with the same name.
        let mut ours = after.clone();
        add_ways_in(&mut ours);
        match after.state() {
            AccountState::Member if ours == after => {}
            AccountState::Member => return Err(not_a_guest()),
            _ => return Err(Refusal::unavailable()),
        }
        self.store.unlist_guest(id).await.ok();
        METRICS.sign_ups.inc();
        AccountEvent::GuestClaimed.count();
        Ok(after)
    }
}
