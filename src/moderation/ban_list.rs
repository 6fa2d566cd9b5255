//! Who is banned. One node lifts the bans that run out, and lists those that the first release made.

use std::{rc::Rc, time::Duration};

use futures_util::future::try_join_all;
use tokio::time::sleep;

use super::{Actor, AuditLog, Sanctions};
use crate::{
    cluster::{Clock, ClusterParts, MODERATION, Membership},
    model::{Ban, Millis, Player, PlayerId},
    protocol::Refusal,
    store::{Cursor, Priority, Result, Store},
};

const LOOK_EVERY: Duration = Duration::from_secs(1);
const ACCOUNTS_AT_ONCE: usize = 64;

pub struct BanList {
    store: Store,
    clock: Rc<Clock>,
    membership: Rc<Membership>,
    audit: Rc<AuditLog>,
    sanctions: Rc<Sanctions>,
}

impl BanList {
    pub(super) fn new(cluster: &ClusterParts, audit: Rc<AuditLog>, sanctions: Rc<Sanctions>) -> Self {
        let (store, clock, membership) =
            (cluster.store.clone(), cluster.clock.clone(), cluster.membership.clone());
        Self { store, clock, membership, audit, sanctions }
    }

    /// The latest first. A page may be short, or empty, and still have a next.
    pub async fn page(
        &self,
        after: Option<Cursor>,
        limit: usize,
    ) -> Result<(Vec<(Player, Ban)>, Option<Cursor>)> {
        let (entries, next) = self.store.bans(after, limit).await?;
        let read = async |entry: &Cursor| {
            let found = self.ban_of(PlayerId(entry.id)).await?;
            Result::<_>::Ok(found.filter(|(_, ban)| ban.since.unwrap_or_default() == entry.score))
        };
        Ok((try_join_all(entries.iter().map(read)).await?.into_iter().flatten().collect(), next))
    }

    async fn ban_of(&self, id: PlayerId) -> Result<Option<(Player, Ban)>> {
        let Some(player) = self.store.player(id).await?.filter(|player| player.banned) else {
            return Ok(None);
        };
        Ok(self.store.moderation(id).await?.ban_of(&player).map(|ban| (player, ban)))
    }

    pub(super) async fn keep_current(self: Rc<Self>) {
        tokio::join!(self.keep_lifting(), self.keep_listing());
    }

    async fn keep_lifting(&self) {
        loop {
            sleep(LOOK_EVERY).await;
            if self.membership.leads_in(MODERATION) {
                let ended = Priority::Read.run(self.store.ended_bans(self.clock.now())).await;
                for (id, until) in ended.unwrap_or_default() {
                    // Whatever fails stays listed for the next round.
                    Priority::Read.run(self.lift(id, until)).await.ok();
                }
            }
        }
    }

    async fn lift(&self, id: PlayerId, until: Millis) -> Result<(), Refusal> {
        let is_meant = |ban: &Ban| ban.until == Some(until);
        if let Some((player, _)) = self.ban_of(id).await?.filter(|(_, ban)| is_meant(ban)) {
            let entry =
                self.audit.about_player(&Actor::timer(), "unban", &player, Some("The ban ran out.".into()));
            self.audit.around(&entry, self.sanctions.unban(id, is_meant, &entry)).await?;
        } else if let Some(player) = self.store.player(id).await? {
            // An earlier try may have got no further than the player's record.
            self.store.rank(&player).await?;
        }
        Ok(self.store.unlist_ban_end(id, until).await?)
    }

    /// The first release bans without listing, so the accounts are looked through once its last node has gone.
    async fn keep_listing(&self) {
        // What the store is known to say, and since which replacement of the store.
        let mut known = None;
        loop {
            let all_list = self.membership.shared_abilities().contains(MODERATION);
            let wanted = Some((all_list, self.store.loss_guard().replacements()));
            if !self.membership.leads_in(MODERATION) {
                known = None;
            } else if known != wanted && Priority::Read.run(self.list_unlisted(all_list)).await.is_ok() {
                known = wanted;
            }
            sleep(LOOK_EVERY).await;
        }
    }

    async fn list_unlisted(&self, all_list: bool) -> Result<()> {
        if self.store.are_all_bans_listed().await? == all_list {
            return Ok(());
        }
        let mut ids =
            if all_list { self.store.player_ids(None, ACCOUNTS_AT_ONCE).await? } else { Vec::new() };
        while let Some(&last) = ids.last() {
            for (player, ban) in
                try_join_all(ids.iter().map(|&id| self.ban_of(id))).await?.into_iter().flatten()
            {
                self.store.list_ban(player.id, &ban).await?;
            }
            ids = self.store.player_ids(Some(last), ACCOUNTS_AT_ONCE).await?;
        }
        self.store.set_all_bans_listed(all_list).await
    }
}
