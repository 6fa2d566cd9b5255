//! Fills an empty store from a backup, or empties it first.
//!
//! The store is marked as importing from the first write to the last, and no node serves it meanwhile.
//! Every write is idempotent, so importing the same backup again finishes an interrupted import.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use futures_util::future::try_join_all;
use tokio::{fs::File, io::AsyncRead};

use super::{
    connection::{BATCH, connect},
    entry::Counts,
    lines::Reader,
    progress::Progress,
    restore::Restorer,
    stdio::{is_standard, name_of},
};
use crate::{
    settings,
    store::{Format, Lease, Origin, Store},
};

/// Marks a store that is being emptied. It is no backup's id, so only a new start gets past it.
const EMPTYING: &str = "(emptying)";
const HOW_TO_EMPTY: &str = "add --replace to delete all that it holds";

pub async fn import(settings: settings::Store, path: &Path, replaces: bool) -> Result<()> {
    let imported = async {
        if is_standard(path) {
            return fill(settings, tokio::io::stdin(), replaces).await;
        }
        // A file can be read twice, so a bad one is refused before the store is touched.
        if path.is_file() {
            check(File::open(path).await?).await?;
        }
        fill(settings, File::open(path).await?, replaces).await
    };
    let counts =
        imported.await.with_context(|| format!("cannot import {}", name_of(path, "standard input")))?;
    eprintln!("Imported {counts}.");
    Ok(())
}

async fn check(input: File) -> Result<()> {
    let (mut reader, header) = Reader::start(input).await?;
    let progress = Progress::new("Checking", header.players);
    while reader.next().await?.is_some() {
        progress.show(reader.counts);
    }
    Ok(())
}

async fn fill(settings: settings::Store, input: impl AsyncRead + Unpin, replaces: bool) -> Result<Counts> {
    let (mut reader, header) = Reader::start(input).await?;
    let store = connect(settings).await?;
    let marked = Format { importing: Some(header.id), ..Format::CURRENT };
    if replaces {
        empty_for(&store, &marked).await?
    } else {
        mark_if_empty(&store, &marked).await?
    }
    let interruptions = store.backend().interruptions();

    let progress = Progress::new("Importing", header.players);
    let copied = async {
        let (restorer, mut batch) = (Restorer::new(&store), Vec::new());
        while let Some(item) = reader.next().await? {
            batch.push(restorer.put(item, reader.line));
            if batch.len() == BATCH {
                try_join_all(batch.drain(..)).await?;
                progress.show(reader.counts);
            }
        }
        try_join_all(batch).await?;
        restorer.finish(&reader.notes, header.taken_at).await?;
        // A failover may have lost some of the writes.
        ensure!(store.backend().interruptions() == interruptions, "the store was interrupted");
        store.start_anew(Origin::Restored).await?;
        ensure!(store.change_format(Some(&marked), &Format::CURRENT).await?, "the store changed meanwhile");
        Ok(reader.counts)
    };
    copied.await.context("no node will serve the store until this backup is imported whole")
}

async fn mark_if_empty(store: &Store, marked: &Format) -> Result<()> {
    let found = store.format().await?;
    if found.as_ref() == Some(marked) {
        return Ok(());
    }
    if let Some(format) = &found {
        ensure!(
            format.importing.is_none(),
            "the store holds an unfinished import of another backup; finish that one, or {HOW_TO_EMPTY}"
        );
        format.check()?;
    }
    let accounts = store.player_count().await?;
    ensure!(accounts == 0, "the store is not empty: it holds {accounts} accounts; {HOW_TO_EMPTY}");
    check_unserved(store).await?;
    // Nodes of the first release write their live matches back to a Redis that lost its data. Imported players
    // are idle, so they could never rejoin those matches.
    ensure!(store.live_count().await? == 0, "the store is not empty: it holds live matches; {HOW_TO_EMPTY}");
    ensure!(
        !store.has_lost_only_a_shard().await?,
        "the store is not empty: only a part is lost; {HOW_TO_EMPTY}"
    );
    ensure!(store.change_format(found.as_ref(), marked).await?, "something else is starting on the store");
    Ok(())
}

async fn empty_for(store: &Store, marked: &Format) -> Result<()> {
    let (found, emptying) =
        (store.format().await?, Format { importing: Some(EMPTYING.into()), ..Format::CURRENT });
    found.clone().map_or(Ok(()), |format| Format { importing: None, ..format }.check())?;
    check_unserved(store).await?;
    ensure!(store.change_format(found.as_ref(), &emptying).await?, "something else is starting on the store");
    store.clear().await.context("cannot empty the store")?;
    ensure!(store.change_format(Some(&emptying), marked).await?, "the store changed meanwhile");
    Ok(())
}

/// Nodes that have found the store lost may go on running, since they wait for the import. Those of the first
/// release, which list no abilities, do not.
async fn check_unserved(store: &Store) -> Result<()> {
    let (now, is_lost) = (store.now().await?, store.shows_loss().await?);
    let serves = |lease: &Lease| lease.expires_at > now && (!is_lost || lease.abilities.is_empty());
    let is_served = store.leases().await?.iter().any(|(_, lease)| serves(lease));
    ensure!(!is_served || store.backend().is_exclusive(), "nodes are running on the store; stop them first");
    Ok(())
}
