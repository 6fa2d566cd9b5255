//! What has happened to accounts since a backup was taken: deletions, bans and results. Each account is amended
//! before it is stored, so a deleted one is never back, even for a moment.

use std::fmt;

use anyhow::Result;
use foldhash::HashMap;

use super::entry::{PlayerNotes, WholePlayer};
use crate::{
    archive::{Archive, Results},
    model::{AccountState, AccountStatus, AuditEntry, EntryId, Millis, Moderation, Player, PlayerId},
    store::PlayerRecords,
};

/// A logged status is dated just before its change, which a backup that began in between may lack.
const SLACK_MS: Millis = 60_000;

#[derive(Default)]
pub struct Amendments {
    statuses: HashMap<PlayerId, AccountStatus>,
    results: HashMap<PlayerId, Results>,
    pub applied: Applied,
}

#[derive(Default, PartialEq)]
pub struct Applied {
    deleted: u64,
    banned: u64,
    unbanned: u64,
    scored: u64,
}

impl fmt::Display for Applied {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { deleted, banned, unbanned, scored } = self;
        write!(
            f,
            "deletions {deleted}, bans {banned}, lifted bans {unbanned}, accounts with new results {scored}"
        )
    }
}

impl Amendments {
    /// `newest` is when the backup's last match ended, if that is known.
    pub async fn gather(
        archive: Option<&Archive>,
        mut statuses: Vec<AccountStatus>,
        taken_at: Millis,
        newest: Millis,
    ) -> Result<Self> {
        let mut results = HashMap::default();
        if let Some(archive) = archive {
            statuses.extend(archive.statuses().await?);
            results = archive.results_after(taken_at.max(newest)).await?;
        }
        statuses.retain(|status| status.deleted || status.at + SLACK_MS > taken_at);
        // The last of a player's stands, and a deletion is final.
        statuses.sort_by_key(|status| (status.deleted, status.at));
        let statuses = statuses.into_iter().map(|status| (status.player, status)).collect();
        Ok(Self { statuses, results, applied: Applied::default() })
    }

    /// Each change raises the account's revision.
    pub fn apply(&mut self, whole: &mut WholePlayer) {
        let WholePlayer { player, notes } = whole;
        if let Some(Results { change, wins, losses }) =
            self.results.remove(&player.id).filter(|it| it.wins + it.losses > 0)
        {
            change.apply_to(player);
            (player.wins, player.losses) =
                (player.wins.saturating_add(wins), player.losses.saturating_add(losses));
            player.revision += 1;
            self.applied.scored += 1;
        }
        let Some(status) = self.statuses.remove(&player.id).filter(|_| player.name.is_some()) else { return };
        if status.deleted {
            let mut records = PlayerRecords::new(player.clone(), notes.fair_play.clone());
            records.erase();
            (*player, notes.fair_play, notes.moderation, notes.access) =
                (records.player, records.fair_play, records.moderation, records.access);
            self.applied.deleted += 1;
        } else if status.ban != notes.moderation.ban_of(player) && !is_overtaken(&status, &notes.moderation) {
            let entry = audit_entry(player, &status);
            *(if status.ban.is_some() { &mut self.applied.banned } else { &mut self.applied.unbanned }) += 1;
            (player.banned, player.revision) = (status.ban.is_some(), player.revision + 1);
            // The ban ended it.
            notes.access.guest_token = None;
            notes.moderation.set_ban(status.ban, player);
            notes.moderation.add_sanction(&entry.sanction());
            notes.audit.push(entry);
        }
    }

    /// After the backup's accounts: stand-ins for those made since, whose matches are in their opponents' histories.
    pub fn placeholders(&mut self) -> impl ExactSizeIterator<Item = WholePlayer> {
        let placeholder = |(id, Results { change, wins, losses })| {
            let mut player = Player { wins, losses, ..Player::placeholder(id) };
            change.apply_to(&mut player);
            let notes = PlayerNotes { fair_play: AccountState::Missing.into(), ..PlayerNotes::default() };
            WholePlayer { player, notes }
        };
        self.results.drain().map(placeholder)
    }
}

/// Whether the backup knows of a later ban, or end of one, than the archive or the logs do.
fn is_overtaken(status: &AccountStatus, moderation: &Moderation) -> bool {
    let mut changes =
        moderation.sanctions.iter().filter(|sanction| matches!(&*sanction.action, "ban" | "unban"));
    changes.any(|change| change.at > status.at)
}

/// The entry of the original change was lost with the store.
fn audit_entry(player: &Player, status: &AccountStatus) -> AuditEntry {
    let ban = status.ban.clone().unwrap_or_default();
    let entry = AuditEntry {
        // The same at every try, so that an import that is run again adds no second one.
        id: EntryId(player.id.0 ^ ban.since.unwrap_or(status.at)),
        at: ban.since.unwrap_or(status.at),
        by: "(restore)".into(),
        by_id: None,
        action: if status.ban.is_some() { "ban" } else { "unban" }.into(),
        subject: player.name.as_ref().map(|name| name.as_str().into()).unwrap_or_default(),
        reason: ban.reason,
        player: Some(player.id),
        match_id: None,
        detail: Default::default(),
        unknown: Default::default(),
    };
    entry.with("until", ban.until)
}
