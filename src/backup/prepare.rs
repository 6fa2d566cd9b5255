//! Gets a store and its archive ready for an import, or says why they cannot take it.

use anyhow::{Context, Result, ensure};

use super::entry::Header;
use crate::{
    archive::Found,
    store::{Format, Lease, Store, StoreError},
};

/// Marks a store that is being emptied. It is no backup's id, so only a new start gets past it.
const EMPTYING: &str = "(emptying)";
const HOW_TO_EMPTY: &str = "add --replace to delete all that it holds";

/// Connects to the archive, and makes sure that it goes with the backup.
pub async fn check_archive(store: &Store, header: &Header) -> Result<()> {
    let Some(archive) = store.archive() else {
        // A folder is where a backup is tried out.
        ensure!(
            !header.accounts_only || header.archive.is_none() || store.backend().is_exclusive(),
            "this backup holds only accounts, and its matches are in an archive; set archive.url"
        );
        return Ok(());
    };
    let Found { id: found, players } = archive.connect(None).await?;
    let is_empty = players.is_empty();
    if let Some(expected) = header.archive.filter(|&expected| expected != found) {
        ensure!(
            is_empty,
            "{} is the archive {found}, and the backup's service had {expected}; name that one, or an empty database",
            archive.describe()
        );
    }
    if is_empty && header.accounts_only {
        eprintln!(
            "warning: the backup holds only accounts, and the archive no match, so every history will be empty"
        );
    }
    archive.accept(found);
    Ok(())
}

/// For a backup that names no archive, once its accounts are in: whoever played before it was taken is in it.
pub async fn check_same_service(store: &Store, header: &Header) -> Result<()> {
    let Some(archive) = store.archive().filter(|_| header.archive.is_none()) else { return Ok(()) };
    let oldest = archive.page((0, None), header.taken_at, 1).await?;
    for player in oldest.iter().flat_map(|found| found.whole.record.setup.players().0) {
        ensure!(
            store.player(player).await?.is_some(),
            "{} holds the matches of another service than the backup's; name its own archive, or an empty database",
            archive.describe()
        );
    }
    Ok(())
}

pub async fn mark_if_empty(store: &Store, marked: &Format) -> Result<()> {
    let found = store.format().await.with_context(|| format!("the store cannot be read; {HOW_TO_EMPTY}"))?;
    if found.as_ref() == Some(marked) {
        return Ok(());
    }
    if let Some(format) = &found {
        ensure!(
            format.importing.is_none(),
            "the store holds an unfinished import of another backup; finish that one, or {HOW_TO_EMPTY}"
        );
        format.check_with(true)?;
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

/// What cannot be read is about to be deleted, and so counts as `instead`.
fn unless_damaged<T>(read: Result<T, StoreError>, instead: T) -> Result<T, StoreError> {
    match read {
        Err(StoreError::Damaged(_)) => Ok(instead),
        read => read,
    }
}

pub async fn check_replaceable(store: &Store) -> Result<()> {
    let found = unless_damaged(store.format().await, None)?;
    found.map_or(Ok(()), |format| Format { importing: None, ..format }.check_with(true))?;
    check_unserved(store).await
}

pub async fn empty_for(store: &Store, marked: &Format) -> Result<()> {
    let emptying = Format { importing: Some(EMPTYING.into()), ..Format::CURRENT };
    let found = unless_damaged(store.format().await.map(Some), None)?;
    check_replaceable(store).await?;
    match found {
        Some(found) => {
            ensure!(store.change_format(found.as_ref(), &emptying).await?, "the store changed meanwhile")
        }
        None => store.overwrite_format(&emptying).await?,
    }
    store.clear().await.context("cannot empty the store")?;
    ensure!(store.change_format(Some(&emptying), marked).await?, "the store changed meanwhile");
    Ok(())
}

/// Nodes that have found the store lost may go on running, since they wait for the import. Those of the first
/// release, which list no abilities, do not.
async fn check_unserved(store: &Store) -> Result<()> {
    let (now, is_lost) = (store.now().await?, unless_damaged(store.shows_loss().await, false)?);
    let serves = |lease: &Lease| lease.expires_at > now && (!is_lost || lease.abilities.is_empty());
    let is_served = store.leases().await?.iter().any(|(_, lease)| serves(lease));
    ensure!(!is_served || store.backend().is_exclusive(), "nodes are running on the store; stop them first");
    Ok(())
}
