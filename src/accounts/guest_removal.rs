//! Deletes guests who have been away too long. Their matches stay, without a name.

use std::{rc::Rc, time::Duration};

use super::Accounts;
use crate::{
    cluster::{Clock, ClusterParts, GUESTS, Membership, Tracker},
    lifecycle::{erase_account, resolve_player},
    metrics::AccountEvent,
    model::{AccountState, Activity, Millis, PlayerId},
    settings,
    store::{PlayerRecords, Priority, Result, Store, StoreError, TokenHash},
};

const PAGE: usize = 100;
const LONGEST_PAUSE_MS: u64 = 60_000;

pub struct GuestRemoval {
    store: Store,
    clock: Rc<Clock>,
    membership: Rc<Membership>,
    tracker: Rc<Tracker>,
    accounts: Rc<Accounts>,
    idle_ms: u64,
}

impl GuestRemoval {
    pub(super) fn new(cluster: &ClusterParts, accounts: Rc<Accounts>, settings: &settings::Accounts) -> Self {
        Self {
            store: cluster.store.clone(),
            clock: cluster.clock.clone(),
            membership: cluster.membership.clone(),
            tracker: cluster.tracker.clone(),
            accounts,
            idle_ms: settings.guest_idle_secs * 1000,
        }
    }

    /// One node does it for all. A failed pass is made again by the next.
    pub(super) async fn run(self: Rc<Self>) {
        loop {
            tokio::time::sleep(Duration::from_millis((self.idle_ms / 4).min(LONGEST_PAUSE_MS))).await;
            self.pass().await.ok();
        }
    }

    async fn pass(&self) -> Result<()> {
        let cutoff = self.clock.now().saturating_sub(self.idle_ms);
        while self.membership.leads_in(GUESTS) {
            let quiet = Priority::Read.run(self.store.quiet_guests(cutoff, PAGE)).await?;
            for &id in &quiet {
                Priority::Read.run(self.look_at(id, cutoff)).await?;
            }
            if quiet.len() < PAGE {
                break;
            }
        }
        Ok(())
    }

    async fn look_at(&self, id: PlayerId, cutoff: Millis) -> Result<()> {
        match self.remove_if_idle(id, cutoff).await {
            Ok(Some(active_at)) => self.store.list_guest(id, active_at).await,
            Ok(None) => self.store.unlist_guest(id).await,
            // It must not hold up those behind it.
            Err(error @ StoreError::Damaged(_)) => {
                tracing::warn!(%error, player = %id, "cannot remove a guest");
                self.store.list_guest(id, self.clock.now()).await
            }
            Err(error) => Err(error),
        }
    }

    /// Returns when they were last active, if they are still a guest.
    async fn remove_if_idle(&self, id: PlayerId, cutoff: Millis) -> Result<Option<Millis>> {
        resolve_player(&self.store, id).await?;
        let Some(records) = self.store.records(id).await? else { return Ok(None) };
        if records.state() != AccountState::Guest {
            // The first release makes a member by a reset, and leaves the bar.
            if records.state() == AccountState::Member && !records.fair_play.bot {
                self.store.admit_to_ladders(id).await?;
                self.store.rank(&records.player).await?;
            }
            return Ok(None);
        }
        let active_at = self.last_active(&records).await?;
        if active_at > cutoff {
            return Ok(Some(active_at));
        }
        let is_idle_guest =
            |it: &PlayerRecords| it.state() == AccountState::Guest && it.player.activity == Activity::Idle;
        if !self.accounts.revoke(id, erase_account(&self.store, &records.player, is_idle_guest)).await? {
            return Ok(Some(self.clock.now()));
        }
        AccountEvent::GuestRemoved.count();
        Ok(None)
    }

    /// Nodes of the first release record a token's use too.
    async fn last_active(&self, PlayerRecords { player, access, .. }: &PlayerRecords) -> Result<Millis> {
        if self.tracker.is_online(player.id).await? {
            return Ok(self.clock.now());
        }
        let used_at = match access.guest_token {
            Some(token) => self.store.session(TokenHash(token)).await?.map(|session| session.used_at),
            None => None,
        };
        Ok(used_at.max(self.store.last_seen(player.id).await?).unwrap_or(player.created_at))
    }
}
