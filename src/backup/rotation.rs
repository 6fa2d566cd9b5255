//! A folder of dated backups: their names, and which of them to delete. It touches no file that is named otherwise.

use std::{
    fs::{self, DirBuilder, File},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::Result;
use time::{
    OffsetDateTime, PrimitiveDateTime, format_description::BorrowedFormatItem, macros::format_description,
};

use super::{entry::Header, input};

/// Ends the name of a backup that is being written.
pub const PARTIAL: &str = ".partial";
const DATE: &[BorrowedFormatItem] =
    format_description!("[year]-[month]-[day]T[hour][minute][second].[subsecond digits:3]Z");
const ENDING: &str = ".jsonl.gz";
/// A partial file that has not grown for this long belongs to an export that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(6 * 3600);

/// A store that has lost its accounts must not take the last good backup with it.
pub fn is_much_smaller(accounts: u64, earlier: &Header) -> bool {
    2 * accounts < earlier.players
}

/// The backups of one service and one kind, so that hourly ones of accounts never push out the full ones.
pub struct Series<'a> {
    folder: &'a Path,
    start: String,
}

impl<'a> Series<'a> {
    pub fn new(folder: &'a Path, prefix: &str, accounts_only: bool) -> Self {
        let kind = if accounts_only { "accounts" } else { "full" };
        // scp and tar would take what precedes a colon for a host.
        Self { folder, start: format!("{}-{kind}-", prefix.replace(':', "+")) }
    }

    /// It makes the folder if need be.
    pub fn next_path(&self) -> Result<PathBuf> {
        DirBuilder::new().recursive(true).mode(0o700).create(self.folder)?;
        Ok(self.folder.join([&self.start, &OffsetDateTime::now_utc().format(DATE)?, ENDING].concat()))
    }

    /// Makes a new name last through a power cut.
    pub fn sync(&self) -> Result<()> {
        Ok(File::open(self.folder)?.sync_all()?)
    }

    /// What follows a backup's name in the name of this file, if it starts with one of this series.
    fn rest_of<'p>(&self, path: &'p Path) -> Option<&'p str> {
        let (date, rest) = path.file_name()?.to_str()?.strip_prefix(&self.start)?.split_once(ENDING)?;
        PrimitiveDateTime::parse(date, DATE).is_ok().then_some(rest)
    }

    /// Leaves `new`, which has so many accounts, and the `keep` - 1 newest others.
    pub async fn drop_old(&self, new: &Path, accounts: u64, keep: usize) -> Result<()> {
        let mut paths =
            fs::read_dir(self.folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        paths.sort_unstable();
        for path in paths.iter().filter(|path| self.rest_of(path).is_some_and(|rest| rest.ends_with(PARTIAL)))
        {
            let age =
                fs::metadata(path).and_then(|file| file.modified()).ok().and_then(|at| at.elapsed().ok());
            if age.is_some_and(|age| age > ABANDONED_AFTER) {
                fs::remove_file(path)?;
            }
        }
        let others = paths.iter().rev().filter(|&path| path != new && self.rest_of(path) == Some(""));
        let mut has_kept_a_larger = false;
        for path in others.skip(keep - 1) {
            let larger = input::open(path).await.ok().filter(|(_, old)| is_much_smaller(accounts, old));
            match larger.filter(|_| !std::mem::replace(&mut has_kept_a_larger, true)) {
                Some((_, old)) => eprintln!(
                    "warning: this backup has {accounts} accounts, and {} has {}; that one is kept too",
                    path.display(),
                    old.players
                ),
                None => {
                    fs::remove_file(path)?;
                    eprintln!("Deleted {}.", path.display());
                }
            }
        }
        Ok(())
    }
}
