//! Takes a backup, and puts it in a file, a folder of dated files, or a pipe.

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, ensure};
use async_compression::{Level, tokio::write::GzipEncoder};
use tempfile::TempPath;
use tokio::{fs, io::AsyncWriteExt};

use super::{
    connection::{Target, check_no_loss, connect},
    dump::{Dumped, dump},
    entry::Header,
    input,
    rotation::{PARTIAL, Series, is_much_smaller},
    stdio::{is_standard, name_of},
};
use crate::{
    model::Millis,
    store::{Store, UNFINISHED_RESTORE},
};

/// Low, since compressing shares the one thread that reads the store.
const COMPRESSION: Level = Level::Precise(3);
/// An archive that works is never this late.
const LATE_MS: Millis = 300_000;

pub enum Destination {
    File(PathBuf),
    /// It keeps the newest `keep` backups of this kind, or all.
    Folder {
        path: PathBuf,
        keep: Option<usize>,
    },
}

pub async fn export(target: Target, to: &Destination, accounts_only: bool) -> Result<()> {
    let (prefix, stays_ms) = (target.store.prefix.clone(), target.archive.after_secs * 1000);
    let store = open(target, accounts_only).await?;
    let (Destination::File(path) | Destination::Folder { path, .. }) = to;
    let dumped = match *to {
        Destination::Folder { keep, .. } => {
            add_to_folder(&store, accounts_only, &Series::new(path, &prefix, accounts_only), keep).await
        }
        _ if is_standard(path) => dump(&store, accounts_only, tokio::io::stdout()).await,
        _ if path.is_dir() => Err(anyhow!("this is a folder; name a file, or add --into")),
        _ if path.exists() && !path.is_file() => {
            async { dump(&store, accounts_only, fs::File::create(path).await?).await }.await
        }
        _ => replace(&store, accounts_only, path).await,
    };
    let dumped = dumped.with_context(|| format!("cannot export to {}", name_of(path, "standard output")))?;
    if accounts_only {
        warn_of_missing_matches(&store, dumped, stays_ms).await;
    }
    // The backup is good even if the store is full, or takes no writes from this user.
    if let Err(error) = store.set_last_backup(dumped.taken_at).await {
        eprintln!("warning: cannot store the time of this backup, so the alert on its age may fire: {error}");
    }
    eprintln!("Exported {}.", dumped.counts);
    Ok(())
}

/// A mistyped folder, database or prefix must not give a backup that is valid and empty.
async fn open(target: Target, accounts_only: bool) -> Result<Store> {
    let folder = &target.store.data_dir;
    ensure!(target.store.redis_url.is_some() || folder.is_dir(), "there is no store in {}", folder.display());
    let store = connect(target).await?;
    check_no_loss(&store).await?;
    // Nodes of the first release refill a Redis that restarted empty, but do not write its format version again.
    ensure!(
        store.usable_format().await?.is_some() || store.player_count().await? > 0,
        "no node has used this store; check the folder, or the URL and store.prefix"
    );
    let looked = store.look_at_archive().await;
    if !accounts_only {
        ensure!(store.restoring().await?.is_none(), "{UNFINISHED_RESTORE}; --accounts-only works meanwhile");
        if store.archive_link().await?.is_some() {
            looked.context("cannot read the archived matches; --accounts-only does not need them")?;
        }
    }
    Ok(store)
}

async fn warn_of_missing_matches(store: &Store, dumped: Dumped, stays_ms: Millis) {
    let is_late = |at: Millis| at + LATE_MS < dumped.taken_at;
    let first_waiting = store.outbox(1).await.unwrap_or_default().pop();
    if store.archive().is_none() {
        eprintln!("warning: this backup holds no matches, and there is no archive that does");
    } else if is_late(dumped.oldest_stored + stays_ms) || first_waiting.is_some_and(|entry| is_late(entry.at))
    {
        eprintln!("warning: the archive is behind, so some matches are neither there nor in this backup");
    }
}

/// A temporary file has mode 0600, which the password hashes need, and is deleted on any error.
fn partial_file(path: &Path) -> Result<(fs::File, TempPath)> {
    let (folder, name) = path.parent().zip(path.file_name()).context("this is not the name of a file")?;
    let prefix = format!("{}.", name.display());
    let (file, partial) =
        tempfile::Builder::new().prefix(&prefix).suffix(PARTIAL).tempfile_in(folder)?.into_parts();
    Ok((fs::File::from_std(file), partial))
}

/// Replaces `path` atomically: an earlier backup stays until the new one is complete and synced.
async fn replace(store: &Store, accounts_only: bool, path: &Path) -> Result<Dumped> {
    // If `path` is a symbolic link, such as /dev/stdout, its target is replaced and the link stays.
    let path = path.canonicalize().unwrap_or_else(|_| path.into());
    let (mut file, partial) = partial_file(&path)?;
    let dumped = dump(store, accounts_only, &mut file).await?;
    file.sync_all().await?;
    keep_if_much_larger(&path, dumped.counts.players).await?;
    partial.persist(&path).map_err(|failed| failed.error)?;
    Ok(dumped)
}

async fn keep_if_much_larger(path: &Path, accounts: u64) -> Result<()> {
    let earlier = input::open(path).await.ok().map(|(_, header)| header);
    let Some(Header { players, taken_at, .. }) = earlier.filter(|old| is_much_smaller(accounts, old)) else {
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

async fn add_to_folder(
    store: &Store,
    accounts_only: bool,
    series: &Series<'_>,
    keep: Option<usize>,
) -> Result<Dumped> {
    let path = series.next_path()?;
    let (file, partial) = partial_file(&path)?;
    let mut packer = GzipEncoder::with_quality(file, COMPRESSION);
    let dumped = dump(store, accounts_only, &mut packer).await?;
    packer.shutdown().await?;
    packer.into_inner().sync_all().await?;
    let checked = input::check(&partial).await.context("the new backup does not read back")?;
    ensure!(checked.counts == dumped.counts, "the new backup reads back as {}", checked.counts);
    partial.persist(&path).map_err(|failed| failed.error)?;
    series.sync()?;
    // On standard output, for a script that copies the file elsewhere.
    writeln!(std::io::stdout(), "{}", path.display()).ok();
    let dropped = series.drop_old(&path, dumped.counts.players, keep.unwrap_or(usize::MAX)).await;
    dropped.context("the new backup is whole, but an old one cannot be deleted")?;
    Ok(dumped)
}
