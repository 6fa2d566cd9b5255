//! Writes a backup's lines to the store. Every write can be repeated.

use std::{cell::RefCell, collections::BTreeSet};

use anyhow::{Context, Result, ensure};
use futures_util::future::try_join_all;

use super::{
    entry::{MatchNotes, PlayerNotes, ServiceNotes, WholePlayer},
    lines::Item,
};
use crate::{
    lifecycle::void_result,
    model::{AuditEntry, FairPlay, MatchId, MatchRecord, Millis, Moderation, Player, Voided},
    store::{HistoryCursor, PlayerRecords, Store},
};

pub struct Restorer<'a> {
    store: &'a Store,
    /// The matches that any line says are void.
    voided: RefCell<BTreeSet<MatchId>>,
}

impl<'a> Restorer<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self { store, voided: RefCell::default() }
    }

    pub async fn put(&self, item: Item, line: u64) -> Result<()> {
        let stored = match item {
            Item::Player(whole) => self.put_player(*whole).await,
            Item::Match(whole) => self.put_match(whole.0, whole.1).await,
        };
        stored.with_context(|| format!("line {line}"))
    }

    async fn put_player(&self, WholePlayer { player, notes }: WholePlayer) -> Result<()> {
        let (store, id) = (self.store, player.id);
        let PlayerNotes { fair_play, reports, closed_reports, moderation, taken_back, audit } = notes;
        ensure!(store.create_player(&player).await?, "another account has this name");
        if fair_play.bot {
            store.bar_from_ladders(&player).await?;
        } else if player.is_on_ladders() {
            store.rank(&player).await?;
        }
        if fair_play != FairPlay::default() || moderation != Moderation::default() {
            let restore = |records: &mut PlayerRecords| {
                (records.fair_play, records.moderation) = (fair_play.clone(), moderation.clone());
            };
            store.update_records(id, restore).await?;
        }
        self.put_indexes(&player, &moderation).await?;
        for report in &reports {
            store.restore_report(report).await?;
        }
        if !closed_reports.is_empty() {
            store.restore_closed_reports(id, &closed_reports).await?;
        }
        for (match_id, change) in taken_back {
            store.restore_taken_back(id, match_id, change).await?;
            self.voided.borrow_mut().insert(match_id);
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

    async fn put_match(
        &self,
        record: MatchRecord,
        MatchNotes { friendly_because, voided, timeline }: MatchNotes,
    ) -> Result<()> {
        let (store, id) = (self.store, record.id);
        if let Some(why) = friendly_because {
            store.put_friendly_because(id, why).await?;
        }
        ensure!(store.create_record(&record).await?, "another match has this id");
        if let Some(voided) = voided {
            store.mark_voided(id, voided).await?;
            self.voided.borrow_mut().insert(id);
        }
        if let Some(timeline) = timeline {
            store.restore_timeline(id, timeline.0).await?;
        }
        let entry = HistoryCursor {
            ended_at: record.finished().context("the match is not finished")?.ended_at,
            match_id: id,
        };
        try_join_all(record.setup.players().0.map(|player| store.add_to_history(player, entry))).await?;
        Ok(())
    }

    async fn put_audit(&self, entries: &[AuditEntry]) -> Result<()> {
        for entry in entries {
            self.store.add_audit_entry(entry, None).await?;
        }
        Ok(())
    }

    /// A match that was voided during the export may be so in only some of its three lines.
    pub async fn finish(&self, notes: &ServiceNotes, taken_at: Millis) -> Result<()> {
        for id in self.voided.take() {
            if let Some(record) = self.store.record(id).await? {
                void_result(self.store, &record, Voided { at: taken_at, entry: None }, taken_at).await?;
            }
        }
        for job in &notes.undos {
            self.store.restore_undo_job(job).await?;
        }
        self.put_audit(&notes.audit).await
    }
}
