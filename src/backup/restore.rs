//! Writes a backup's lines to the store, or its matches to the archive, in batches. Every write can be repeated.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use barricade_engine::BySeat;
use futures_util::future::try_join_all;

use super::{
    connection::BATCH,
    entry::{PlayerNotes, ServiceNotes, WholePlayer},
    lines::Item,
};
use crate::{
    archive::ArchivedMatch,
    lifecycle::void_result,
    model::{
        AccountState, AuditEntry, DAY_MS, MatchId, MatchNotes, Millis, Moderation, Player, Voided, WholeMatch,
    },
    store::{HistoryCursor, PlayerRecords, Session, Store, TokenHash},
};

const GUEST_TOKEN_MS: u64 = 30 * DAY_MS;

pub struct Restorer<'a> {
    store: &'a Store,
    /// With their lines.
    waiting: Vec<(Item, u64)>,
    /// The matches that any line says are void.
    voided: BTreeSet<MatchId>,
}

/// A match that has no mark yet is marked as voided at the time `at`.
pub async fn void_all(store: &Store, ids: impl IntoIterator<Item = MatchId>, at: Millis) -> Result<()> {
    let now = store.now().await?;
    for id in ids {
        if let Some(record) = store.find_record(id).await? {
            void_result(store, &record, Voided { at, entry: None }, now).await?;
        }
    }
    Ok(())
}

impl<'a> Restorer<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self { store, waiting: Vec::new(), voided: BTreeSet::new() }
    }

    /// Returns whether that filled a batch, which is then written.
    pub async fn put(&mut self, item: Item, line: u64) -> Result<bool> {
        match &item {
            Item::Player(whole) => self.note_voids(whole),
            Item::Match(whole) => self.voided.extend(whole.notes.voided.map(|_| whole.record.id)),
        }
        self.waiting.push((item, line));
        let is_full = self.waiting.len() == BATCH;
        if is_full {
            self.flush().await?;
        }
        Ok(is_full)
    }

    pub fn note_voids(&mut self, whole: &WholePlayer) {
        self.voided.extend(whole.notes.taken_back.iter().map(|&(id, _)| id));
    }

    pub async fn flush(&mut self) -> Result<()> {
        let (mut stored, mut archived) = (Vec::new(), Vec::new());
        for (item, line) in std::mem::take(&mut self.waiting) {
            match item {
                Item::Match(whole) if self.store.archive().is_some() => {
                    archived.push(ArchivedMatch { whole: *whole, has_result: BySeat([true; 2]) });
                }
                item => stored.push(self.put_now(item, line)),
            }
        }
        try_join_all(stored).await?;
        if let Some(archive) = self.store.archive() {
            archive.put_matches(&archived).await?;
        }
        Ok(())
    }

    async fn put_now(&self, item: Item, line: u64) -> Result<()> {
        let stored = match item {
            Item::Player(whole) => self.put_player(*whole).await,
            Item::Match(whole) => self.put_match(*whole).await,
        };
        stored.with_context(|| format!("line {line}"))
    }

    async fn put_player(&self, WholePlayer { player, notes }: WholePlayer) -> Result<()> {
        let (store, id) = (self.store, player.id);
        let PlayerNotes { fair_play, reports, closed_reports, moderation, access, taken_back, audit } = notes;
        // A backup has no revisions, and each amendment raises it. An interrupted import may have stored fewer.
        let is_amended = player.revision > 0;
        let whole = PlayerRecords { player, fair_play, moderation, access };
        ensure!(store.create_account(&whole).await?, "another account has this name");
        if whole.fair_play.is_barred_from_ladders(&whole.player) {
            store.bar_from_ladders(&whole.player).await?;
        } else if whole.player.is_on_ladders() || is_amended {
            store.rank(&whole.player).await?;
        }
        if is_amended {
            store.update_records(id, |records| records.clone_from(&whole)).await?;
        }
        self.put_indexes(&whole.player, &whole.moderation).await?;
        self.put_access(&whole).await?;
        for report in &reports {
            store.restore_report(report).await?;
        }
        if !closed_reports.is_empty() {
            store.restore_closed_reports(id, &closed_reports).await?;
        }
        for (match_id, change) in taken_back {
            store.restore_taken_back(id, match_id, change).await?;
        }
        self.put_audit(&audit).await
    }

    async fn put_indexes(&self, player: &Player, moderation: &Moderation) -> Result<()> {
        for name in &moderation.former_names {
            self.store.claim_name(player.id, Some(name)).await?;
        }
        if let Some(ban) = moderation.ban_of(player) {
            self.store.list_ban(player.id, &ban).await?;
        }
        if moderation.grant.is_some() {
            self.store.list_staff(player.id).await?;
        }
        Ok(())
    }

    /// A guest's idle days start again, since they could not visit while the service was away.
    async fn put_access(&self, whole: &PlayerRecords) -> Result<()> {
        let (store, id, access) = (self.store, whole.player.id, &whole.access);
        for link in &access.links {
            store.restore_link(id, link).await?;
        }
        if !access.earlier_names.is_empty() {
            for held in access.held_names(store.now().await?) {
                store.hold_name(id, held).await?;
            }
        }
        if whole.state() == AccountState::Guest {
            store.list_guest(id, store.now().await?).await?;
            if let Some(token) = access.guest_token {
                // Its first use gives it the lifetime of the settings.
                let session = Session { player: id, generation: 0, used_at: 0 };
                store.put_session(TokenHash(token), None, &session, GUEST_TOKEN_MS).await?;
            }
        }
        Ok(())
    }

    /// The record goes last. Nodes are serving, and must not find a match without its void or its place in a history.
    async fn put_match(&self, WholeMatch { record, notes }: WholeMatch) -> Result<()> {
        let (store, id, MatchNotes { friendly_because, voided, timeline }) = (self.store, record.id, notes);
        if let Some(why) = friendly_because {
            store.put_friendly_because(id, why).await?;
        }
        if let Some(voided) = voided {
            store.mark_voided(id, voided).await?;
        }
        if let Some(timeline) = timeline {
            store.restore_timeline(id, timeline).await?;
        }
        let entry =
            HistoryCursor { ended_at: record.ended_at().context("the match is not finished")?, match_id: id };
        try_join_all(record.setup.players().0.map(|player| store.add_to_history(player, entry))).await?;
        ensure!(store.create_record(&record).await?, "another match has this id");
        Ok(())
    }

    async fn put_audit(&self, entries: &[AuditEntry]) -> Result<()> {
        for entry in entries {
            self.store.add_audit_entry(entry, None).await?;
        }
        Ok(())
    }

    /// A match that was voided during the export may be so in only some of its three lines.
    pub async fn finish(&mut self, notes: &ServiceNotes, taken_at: Millis) -> Result<()> {
        self.flush().await?;
        let store = self.store;
        void_all(store, std::mem::take(&mut self.voided), taken_at).await?;
        for job in &notes.undos {
            store.restore_undo_job(job).await?;
        }
        self.put_audit(&notes.audit).await
    }
}
