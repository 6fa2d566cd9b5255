//! Writes a store's accounts, and then its finished matches, a page at a time.

use anyhow::{Result, ensure};
use barricade_engine::Seat;
use foldhash::HashSet;
use futures_util::future::try_join_all;
use tokio::io::AsyncWrite;

use super::{
    audit::AuditByPlayer,
    connection::BATCH,
    entry::{Counts, Entry, Game, Header, PlayerNotes, ServiceNotes, VERSION, WholePlayer},
    lines::Writer,
    progress::Progress,
    snapshot::{Snapshot, Standing},
    unique_names::UniqueNames,
};
use crate::{
    model::{Access, MatchId, MatchNotes, Millis, Player, PlayerId, WholeMatch},
    store::{self, PlayerRecords, Store, TokenHash},
};

/// Fewer than a batch, since their histories share a small pool of connections.
const PLAYERS_AT_ONCE: usize = 64;

#[derive(Clone, Copy)]
pub struct Dumped {
    pub counts: Counts,
    pub taken_at: Millis,
    /// When the oldest match that is still in the store ended.
    pub oldest_stored: Millis,
}

struct Dump<'a, W> {
    store: &'a Store,
    snapshot: Snapshot<'a>,
    writer: Writer<W>,
    progress: Progress,
}

pub async fn dump(store: &Store, accounts_only: bool, output: impl AsyncWrite + Unpin) -> Result<Dumped> {
    let (taken_at, players) = (store.now().await?, store.player_count().await?);
    let linked = store.archive_link().await?.map(|link| link.id);
    let archive = linked.or_else(|| store.archive()?.id().ok());
    let id = format!("{:016x}", rand::random::<u64>());
    let header =
        Header { version: VERSION, id, taken_at, players, accounts_first: true, accounts_only, archive };
    let (writer, progress) = (Writer::start(output, header).await?, Progress::new("Exporting", players));
    let mut dump = Dump { store, snapshot: Snapshot::new(store, taken_at), writer, progress };
    let interruptions = store.backend().interruptions();
    let (undos, mut audit) = (store.undo_jobs().await?, AuditByPlayer::read(store).await?);

    let voided = dump.accounts(&mut audit, UniqueNames::new(taken_at)).await?;
    if !accounts_only {
        let written = dump.stored_matches().await?;
        dump.archived_matches(&written, &voided).await?;
    }
    // If Redis restarted empty, the loops above ended early and the backup is incomplete.
    ensure!(store.backend().interruptions() == interruptions, "the store was interrupted; export again");
    // Nodes may have been given an archive meanwhile, which this command lacks.
    store.usable_format().await?;
    // Accounts are only ever added.
    ensure!(store.player_count().await? >= players, "the store lost its data during the export");
    let counts = dump.writer.finish(ServiceNotes { audit: audit.rest(), undos }).await?;
    Ok(Dumped { counts, taken_at, oldest_stored: dump.snapshot.oldest_stored() })
}

impl<W: AsyncWrite + Unpin> Dump<'_, W> {
    /// Returns the matches that were taken back from any of them.
    async fn accounts(
        &mut self,
        audit: &mut AuditByPlayer,
        mut names: UniqueNames,
    ) -> Result<HashSet<MatchId>> {
        let (mut ids, mut voided) = (self.store.player_ids(None, PLAYERS_AT_ONCE).await?, HashSet::default());
        while let Some(&last) = ids.last() {
            for mut whole in
                try_join_all(ids.iter().map(|&id| self.read_player(id))).await?.into_iter().flatten()
            {
                if let Some(name) = names.admit(&mut whole) {
                    eprintln!(
                        "warning: {name} took a deleted account's name during the export, and keeps the old one in it"
                    );
                }
                whole.notes.audit = audit.take(whole.player.id);
                voided.extend(whole.notes.taken_back.iter().map(|&(id, _)| id));
                self.writer.write(Entry::Player(Box::new(whole.into()))).await?;
            }
            self.progress.show(self.writer.counts);
            ids = self.store.player_ids(Some(last), PLAYERS_AT_ONCE).await?;
        }
        Ok(voided)
    }

    async fn read_player(&self, id: PlayerId) -> Result<Option<WholePlayer>> {
        let store = self.store;
        let (records, Standing { player, taken_back }) = loop {
            let Some(records) = store.records(id).await? else { return Ok(None) };
            let Some(standing) = self.snapshot.player(id).await? else { return Ok(None) };
            // A claim, a recovery or a rename changes several records at once.
            let (then, now) = (&records.player, &standing.player);
            if (&then.name, &then.password) == (&now.name, &now.password) {
                break (records, standing);
            }
        };
        let PlayerRecords { fair_play, mut moderation, access, .. } = records;
        let (access, reports, closed_reports) =
            tokio::try_join!(self.current(access, &player), store.reports_on(id), store.closed_reports(id))?;
        // A restore starts every generation of tokens at 0.
        moderation.set_ban(moderation.ban_of(&player), &Player { token_generation: 0, ..player.clone() });
        let audit = Vec::new();
        let notes = PlayerNotes { fair_play, reports, closed_reports, moderation, access, taken_back, audit };
        Ok(Some(WholePlayer { player, notes }))
    }

    /// Without what a deletion by the first release has left behind, and without a guest's token that has ended.
    async fn current(&self, mut access: Access, player: &Player) -> store::Result<Access> {
        if let Some(token) = access.guest_token {
            let session = self.store.session(TokenHash(token)).await?;
            access.guest_token.take_if(|_| session.is_none_or(|it| it.generation != player.token_generation));
        }
        Ok(if player.name.is_some() { access } else { Access::default() })
    }

    /// Returns those that it wrote, if there is an archive that may have them too.
    async fn stored_matches(&mut self) -> Result<HashSet<MatchId>> {
        let (mut ids, mut written) =
            (self.store.player_ids(None, PLAYERS_AT_ONCE).await?, HashSet::default());
        while let Some(&last) = ids.last() {
            let histories = try_join_all(ids.iter().map(|&id| self.snapshot.matches(id))).await?;
            let entries: Vec<_> = ids
                .iter()
                .zip(histories)
                .flat_map(|(&player, ids)| ids.into_iter().map(move |id| (player, id)))
                .collect();
            for batch in entries.chunks(BATCH) {
                let found =
                    try_join_all(batch.iter().map(|&(player, id)| self.read_match(player, id))).await?;
                for whole in found.into_iter().flatten() {
                    written.extend(self.store.archive().map(|_| whole.record.id));
                    self.write(whole).await?;
                }
            }
            ids = self.store.player_ids(Some(last), PLAYERS_AT_ONCE).await?;
        }
        Ok(written)
    }

    /// A match is in both players' histories, so it is given only for seat 0. Its record is missing if retention
    /// has just deleted it.
    async fn read_match(&self, player: PlayerId, id: MatchId) -> Result<Option<WholeMatch>> {
        let store = self.store;
        let record =
            store.find_record(id).await?.filter(|record| record.setup.seat_of(player) == Some(Seat::First));
        let Some(record) = record else { return Ok(None) };
        let friendly_because = if record.setup.ranked { None } else { store.friendly_because(id).await? };
        let (voided, timeline) = tokio::try_join!(store.voided(id), store.timeline_bytes(id))?;
        Ok(Some(WholeMatch { record, notes: MatchNotes { friendly_because, voided, timeline } }))
    }

    /// After the store's, since a match that leaves meanwhile is then here.
    async fn archived_matches(
        &mut self,
        written: &HashSet<MatchId>,
        voided: &HashSet<MatchId>,
    ) -> Result<()> {
        let mut last = None;
        loop {
            let page = self.store.archived_between(0, self.snapshot.moment(), last.as_ref()).await?;
            let Some(end) = page.last() else { return Ok(()) };
            last = Some(end.record.clone());
            for mut whole in page {
                let id = whole.record.id;
                if written.contains(&id)
                    || !self.snapshot.includes(id, whole.record.ended_at().unwrap_or_default())
                {
                    continue;
                }
                if whole.notes.voided.is_none() && voided.contains(&id) {
                    whole.notes.voided = self.store.voided(id).await?;
                }
                self.write(whole).await?;
            }
        }
    }

    async fn write(&mut self, whole: WholeMatch) -> Result<()> {
        if let Some(game) = Game::of(whole) {
            self.writer.write(Entry::Match(game)).await?;
            self.progress.show(self.writer.counts);
        }
        Ok(())
    }
}
