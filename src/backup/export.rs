//! Writes a store's accounts and finished matches to a backup, a page at a time.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use barricade_engine::Seat;
use futures_util::future::try_join_all;
use tokio::{fs, io::AsyncWrite};

use super::{
    audit::AuditByPlayer,
    connection::{BATCH, check_no_loss, connect},
    entry::{
        Base64, Counts, Entry, Game, Header, MatchNotes, PlayerNotes, ServiceNotes, VERSION, WholePlayer,
    },
    lines::{Reader, Writer},
    progress::Progress,
    snapshot::{Snapshot, Standing},
    stdio::{is_standard, name_of},
};
use crate::{
    model::{MatchId, Player, PlayerId},
    settings,
    store::Store,
};

/// Fewer than a batch, since their histories share a small pool of connections.
const PLAYERS_AT_ONCE: usize = 64;

pub async fn export(settings: settings::Store, path: &Path) -> Result<()> {
    let store = open(settings).await?;
    let counts = if is_standard(path) {
        write(&store, tokio::io::stdout()).await
    } else if path.exists() && !path.is_file() {
        async { write(&store, fs::File::create(path).await?).await }.await
    } else {
        replace(&store, path).await
    };
    let counts = counts.with_context(|| format!("cannot export to {}", name_of(path, "standard output")))?;
    eprintln!("Exported {counts}.");
    Ok(())
}

/// A mistyped folder, database or prefix must not give a backup that is valid and empty.
async fn open(settings: settings::Store) -> Result<Store> {
    let folder = &settings.data_dir;
    ensure!(settings.redis_url.is_some() || folder.is_dir(), "there is no store in {}", folder.display());
    let store = connect(settings).await?;
    check_no_loss(&store).await?;
    match store.format().await? {
        Some(format) => format.check()?,
        // Nodes of the first release refill a Redis that restarted empty, but do not write its format version again.
        None => ensure!(
            store.player_count().await? > 0,
            "no node has used this store; check the folder, or the URL and store.prefix"
        ),
    }
    Ok(store)
}

/// Replaces `path` atomically: an earlier backup stays until the new one is complete and synced.
async fn replace(store: &Store, path: &Path) -> Result<Counts> {
    // If `path` is a symbolic link, such as /dev/stdout, its target is replaced and the link stays.
    let path = path.canonicalize().unwrap_or_else(|_| path.into());
    let (folder, name) = path.parent().zip(path.file_name()).context("this is not the name of a file")?;
    // A temporary file has mode 0600, which the password hashes need, and is deleted on any error.
    let partial = tempfile::Builder::new()
        .prefix(&format!("{}.", name.display()))
        .suffix(".partial")
        .tempfile_in(folder)?;
    let (file, partial) = partial.into_parts();
    let mut file = fs::File::from_std(file);
    let counts = write(store, &mut file).await?;
    file.sync_all().await?;
    keep_if_much_larger(&path, counts.players).await?;
    partial.persist(&path).map_err(|failed| failed.error)?;
    Ok(counts)
}

/// A store that has lost its accounts must not take the last good backup with it.
async fn keep_if_much_larger(path: &Path, accounts: u64) -> Result<()> {
    let earlier = async { Reader::start(fs::File::open(path).await?).await.map(|(_, header)| header) };
    let Some(Header { players, taken_at, .. }) = earlier.await.ok().filter(|old| 2 * accounts < old.players)
    else {
        return Ok(());
    };
    let mut kept = path.as_os_str().to_owned();
    kept.push(format!(".kept-{taken_at}"));
    fs::rename(path, &kept).await.context("cannot keep the earlier backup")?;
    eprintln!(
        "warning: this backup has {accounts} accounts, and the one that it replaces had {players}; that one is kept \
         as {}",
        kept.display()
    );
    Ok(())
}

async fn write(store: &Store, output: impl AsyncWrite + Unpin) -> Result<Counts> {
    let (taken_at, players) = (store.now().await?, store.player_count().await?);
    let id = format!("{:016x}", rand::random::<u64>());
    let mut writer = Writer::start(output, Header { version: VERSION, id, taken_at, players }).await?;
    let (snapshot, progress) = (Snapshot::new(store, taken_at), Progress::new("Exporting", players));
    let interruptions = store.backend().interruptions();
    let (undos, mut audit) = (store.undo_jobs().await?, AuditByPlayer::read(store).await?);

    let mut ids = store.player_ids(None, PLAYERS_AT_ONCE).await?;
    while let Some(&last) = ids.last() {
        let mut matches = Vec::new();
        let page = try_join_all(ids.iter().map(|&id| read_player(store, &snapshot, id))).await?;
        for (mut whole, history) in page.into_iter().flatten() {
            matches.extend(history.into_iter().map(|id| (whole.player.id, id)));
            whole.notes.audit = audit.take(whole.player.id);
            writer.write(Entry::Player(Box::new(whole.into()))).await?;
        }
        for batch in matches.chunks(BATCH) {
            let games = try_join_all(batch.iter().map(|&(player, id)| read_game(store, player, id))).await?;
            for game in games.into_iter().flatten() {
                writer.write(Entry::Match(game)).await?;
            }
        }
        progress.show(writer.counts);
        ids = store.player_ids(Some(last), PLAYERS_AT_ONCE).await?;
    }
    // If Redis restarted empty, the loop above ended early and the backup is incomplete.
    ensure!(store.backend().interruptions() == interruptions, "the store was interrupted; export again");
    // Accounts are only ever added.
    ensure!(store.player_count().await? >= players, "the store lost its data during the export");
    writer.finish(ServiceNotes { audit: audit.rest(), undos }).await
}

async fn read_player(
    store: &Store,
    snapshot: &Snapshot<'_>,
    id: PlayerId,
) -> Result<Option<(WholePlayer, Vec<MatchId>)>> {
    let (found, fair_play, mut moderation, reports, closed_reports) = tokio::try_join!(
        snapshot.player(id),
        store.fair_play(id),
        store.moderation(id),
        store.reports_on(id),
        store.closed_reports(id)
    )?;
    Ok(found.map(|Standing { player, matches, taken_back }| {
        // A restore starts every generation of tokens at 0.
        moderation.set_ban(moderation.ban_of(&player), &Player { token_generation: 0, ..player.clone() });
        let notes =
            PlayerNotes { fair_play, reports, closed_reports, moderation, taken_back, audit: Vec::new() };
        (WholePlayer { player, notes }, matches)
    }))
}

/// A match is in both players' histories, so it is given only for seat 0. Its record is missing if retention
/// has just deleted it.
async fn read_game(store: &Store, player: PlayerId, id: MatchId) -> Result<Option<Game>> {
    let record = store.record(id).await?.filter(|record| record.setup.seat_of(player) == Some(Seat::First));
    let Some(record) = record else { return Ok(None) };
    let friendly_because = if record.setup.ranked { None } else { store.friendly_because(id).await? };
    let (voided, timeline) = tokio::try_join!(store.voided(id), store.timeline_bytes(id))?;
    Ok(Game::of(record, MatchNotes { friendly_because, voided, timeline: timeline.map(Base64) }))
}
