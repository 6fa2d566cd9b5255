//! Writes a store's accounts and finished matches to a backup, a page at a time.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use barricade_engine::Seat;
use futures_util::future::try_join_all;
use tokio::{fs, io::AsyncWrite};

use super::{
    connection::{BATCH, connect},
    entry::{Counts, Entry, Game, Header, VERSION},
    lines::Writer,
    progress::Progress,
    snapshot::Snapshot,
    stdio::{is_standard, name_of},
};
use crate::{settings, store::Store};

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
    match store.format().await? {
        Some(format) => format.check()?,
        // Nodes that outlive a Redis without persistence fill it again, and do not mark it.
        None => ensure!(
            store.player_count().await? > 0,
            "no node has used this store; check the folder, or the URL and store.prefix"
        ),
    }
    Ok(store)
}

/// An earlier backup at `path` stays until the new one is whole and on the disk.
async fn replace(store: &Store, path: &Path) -> Result<Counts> {
    // Through a link, such as /dev/stdout, it is the target that is replaced.
    let path = path.canonicalize().unwrap_or_else(|_| path.into());
    let mut partial = path.clone().into_os_string();
    partial.push(format!(".{:08x}.partial", rand::random::<u32>()));
    let mut options = fs::OpenOptions::new();
    // It holds password hashes.
    #[cfg(unix)]
    options.mode(0o600);
    let mut file = options.write(true).create_new(true).open(&partial).await?;
    let written = async {
        let counts = write(store, &mut file).await?;
        file.sync_all().await?;
        fs::rename(&partial, &path).await?;
        Ok(counts)
    }
    .await;
    if written.is_err() {
        fs::remove_file(&partial).await.ok();
    }
    written
}

async fn write(store: &Store, output: impl AsyncWrite + Unpin) -> Result<Counts> {
    let (taken_at, players) = (store.now().await?, store.player_count().await?);
    let id = format!("{:016x}", rand::random::<u64>());
    let mut writer = Writer::start(output, Header { version: VERSION, id, taken_at, players }).await?;
    let (snapshot, progress) = (Snapshot::new(store, taken_at), Progress::new("Exporting", players));
    let interruptions = store.backend().interruptions();

    let mut ids = store.player_ids(None, PLAYERS_AT_ONCE).await?;
    while let Some(&last) = ids.last() {
        let mut matches = Vec::new();
        let page = try_join_all(ids.iter().map(|&id| snapshot.player(id))).await?;
        for (player, history) in page.into_iter().flatten() {
            matches.extend(history.into_iter().map(|id| (player.id, id)));
            writer.write(Entry::Player(player.into())).await?;
        }
        for batch in matches.chunks(BATCH) {
            let records = try_join_all(batch.iter().map(|&(_, id)| store.record(id))).await?;
            for (&(player, _), record) in batch.iter().zip(records) {
                // A match is in two histories, and is written with seat 0's. Retention may just have taken it.
                let record = record.filter(|record| record.setup.seat_of(player) == Some(Seat::First));
                if let Some(game) = record.and_then(Game::of) {
                    writer.write(Entry::Match(game)).await?;
                }
            }
        }
        progress.show(writer.counts);
        ids = store.player_ids(Some(last), PLAYERS_AT_ONCE).await?;
    }
    // A Redis that came back empty would look like the end of the list.
    ensure!(store.backend().interruptions() == interruptions, "the store was interrupted; export again");
    writer.finish().await
}
