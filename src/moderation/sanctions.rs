//! Bans and renames. Each changes the player and their list of sanctions in one write, and is known by its entry in
//! the audit log, so that a repeat changes nothing.

use std::rc::Rc;

use crate::{
    accounts::{Accounts, name_taken},
    cluster::{ClusterParts, Tracker},
    incidents::Incident,
    lifecycle::change_status,
    matches::MatchReader,
    model::{AuditEntry, Ban, Millis, Name, Player, PlayerId},
    protocol::{Refusal, ServerMessage},
    store::{PlayerRecords, Result, Store},
};

pub struct Sanctions {
    store: Store,
    tracker: Rc<Tracker>,
    accounts: Rc<Accounts>,
    reader: Rc<MatchReader>,
}

impl Sanctions {
    pub(super) fn new(cluster: &ClusterParts, accounts: Rc<Accounts>, reader: Rc<MatchReader>) -> Self {
        Self { store: cluster.store.clone(), tracker: cluster.tracker.clone(), accounts, reader }
    }

    /// Ends the player's tokens and hides their name. It replaces a ban that they have.
    pub async fn ban(
        &self,
        id: PlayerId,
        until: Option<Millis>,
        entry: &AuditEntry,
    ) -> Result<Player, Refusal> {
        let ban = Ban { since: Some(entry.at), until, reason: entry.reason.clone() };
        self.store.list_ban(id, &ban).await?;
        let player = self.accounts.revoke(id, self.replace_ban(id, Some(ban), |_| true, entry)).await?;
        if let Some(event) = Incident::Ban.admit() {
            let (by, cause) = (&*entry.by, entry.reason.as_deref());
            tracing::info!(event, player = %id, by, until, cause, entry = %entry.id, "banned a player");
        }
        Ok(player)
    }

    /// Lifts the player's ban, if it is one that `is_meant`.
    pub async fn unban(
        &self,
        id: PlayerId,
        is_meant: impl Fn(&Ban) -> bool,
        entry: &AuditEntry,
    ) -> Result<Player, Refusal> {
        self.replace_ban(id, None, |ban| ban.is_some_and(&is_meant), entry).await
    }

    async fn replace_ban(
        &self,
        id: PlayerId,
        ban: Option<Ban>,
        applies: impl Fn(Option<&Ban>) -> bool,
        entry: &AuditEntry,
    ) -> Result<Player, Refusal> {
        let mut replaced = None;
        let change = |PlayerRecords { player, moderation, .. }: &mut PlayerRecords| {
            let before = moderation.ban_of(player);
            if player.name.is_some() && applies(before.as_ref()) && moderation.add_sanction(&entry.sanction())
            {
                player.set_banned(ban.is_some());
                moderation.set_ban(ban.clone(), player);
                replaced = before;
            }
        };
        let player = self.after(id, change_status(&self.store, id, change).await).await?;
        self.store.rank(&player).await?;
        if let Some(replaced) = replaced.filter(|old| ban.as_ref().is_none_or(|new| new.since != old.since)) {
            self.store.unlist_ban(id, &replaced).await?;
        }
        Ok(player)
    }

    /// The old name stays reserved, so that nobody takes it up again.
    pub async fn rename(&self, id: PlayerId, name: &Name, entry: &AuditEntry) -> Result<Player, Refusal> {
        if !self.store.claim_name(id, Some(name)).await? {
            return Err(name_taken());
        }
        let change = |PlayerRecords { player, moderation, .. }: &mut PlayerRecords| {
            if let Some(old) = player.name.clone().filter(|_| moderation.add_sanction(&entry.sanction())) {
                player.name = Some(name.clone());
                moderation.on_renamed(old, name.clone(), entry.reason.clone().unwrap_or_default(), entry.at);
            }
        };
        let player = self.after(id, self.store.update_records(id, change).await).await?;
        // They also find it on their next visit.
        self.tracker.tell(id, ServerMessage::AccountChanged).await.ok();
        Ok(player)
    }

    /// For a sanction that changes nothing else in the player's records.
    pub async fn note(&self, id: PlayerId, entry: &AuditEntry) -> Result<(), Refusal> {
        let add = |records: &mut PlayerRecords| _ = records.moderation.add_sanction(&entry.sanction());
        Ok(self.store.update_records(id, add).await.map(drop)?)
    }

    async fn after(&self, id: PlayerId, updated: Result<Option<PlayerRecords>>) -> Result<Player, Refusal> {
        // The name may have changed even if the write failed.
        self.reader.forget_everywhere(id).await;
        updated?
            .map(|records| records.player)
            .filter(|player| player.name.is_some())
            .ok_or_else(Refusal::no_such_player)
    }
}
