//! A folder of dated backups: their names, and which of them to delete. It touches no file that is named otherwise.

use std::{
    fs::{self, DirBuilder, File},
    io,
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Result, ensure};
use time::{
    OffsetDateTime, PrimitiveDateTime, format_description::BorrowedFormatItem, macros::format_description,
};

use super::{entry::Header, input};

/// Ends the name of a backup that is being written.
pub const PARTIAL: &str = ".partial";
const DATE: &[BorrowedFormatItem] =
    format_description!("[year]-[month]-[day]T[hour][minute][second].[subsecond digits:3]Z");
/// A partial file that has not grown for this long belongs to an export that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(6 * 3600);

/// A store that has lost its accounts must not take the last good backup with it.
pub fn is_much_smaller(accounts: u64, earlier: &Header) -> bool {
    2 * accounts < earlier.players
}

/// The backups of one service and one kind, so that hourly ones of accounts never push out the full ones.
pub struct Series<'a> {
    folder: &'a Path,
    /// What a name has before its date, and after it. So names of both kinds sort by time.
    start: String,
    ending: String,
}

impl<'a> Series<'a> {
    pub fn new(folder: &'a Path, prefix: &str, accounts_only: bool) -> Self {
        let kind = if accounts_only { "accounts" } else { "full" };
        // scp and tar would take what precedes a colon for a host.
        Self { folder, start: prefix.replace(':', "+") + "-", ending: format!("-{kind}.jsonl.gz") }
    }

    /// It makes the folder if need be.
    pub fn next_path(&self) -> Result<PathBuf> {
        ensure!(self.folder.is_dir() || !self.folder.exists(), "this is not a folder");
        DirBuilder::new().recursive(true).mode(0o700).create(self.folder)?;
        Ok(self.folder.join(format!(
            "{}{}{}",
            self.start,
            OffsetDateTime::now_utc().format(DATE)?,
            self.ending
        )))
    }

    /// Makes a new name last through a power cut.
    pub fn sync(&self) -> Result<()> {
        Ok(File::open(self.folder)?.sync_all()?)
    }

    /// What follows a backup's name in the name of this file, if it starts with one of this series.
    fn rest_of<'p>(&self, path: &'p Path) -> Option<&'p str> {
        let (date, rest) = path.file_name()?.to_str()?.strip_prefix(&self.start)?.split_once(&self.ending)?;
        PrimitiveDateTime::parse(date, DATE).is_ok().then_some(rest)
    }

    /// Leaves `new`, which has so many accounts, and the `keep` - 1 before it. A later one is another export's,
    /// and two that run at once must not delete each other's.
    pub async fn drop_old(&self, new: &Path, accounts: u64, keep: usize) -> Result<()> {
        let mut paths =
            fs::read_dir(self.folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        paths.sort_unstable();
        for path in paths.iter().filter(|path| self.rest_of(path).is_some_and(|rest| rest.ends_with(PARTIAL)))
        {
            let age =
                fs::metadata(path).and_then(|file| file.modified()).ok().and_then(|at| at.elapsed().ok());
            if age.is_some_and(|age| age > ABANDONED_AFTER) {
                unless_gone(fs::remove_file(path))?;
            }
        }
        let others = paths.iter().rev().filter(|&path| **path < *new && self.rest_of(path) == Some(""));
        for path in others.skip(keep - 1) {
            match reason_to_keep(path, accounts).await {
                Some(reason) => eprintln!("warning: {} is kept too, since {reason}", path.display()),
                None => {
                    unless_gone(fs::remove_file(path))?;
                    eprintln!("Deleted {}.", path.display());
                }
            }
        }
        Ok(())
    }
}

async fn reason_to_keep(path: &Path, accounts: u64) -> Option<String> {
    if let Err(error) = unless_gone(File::open(path).map(drop)) {
        return Some(format!("it cannot be read: {error}"));
    }
    let (_, old) = input::open(path).await.ok().filter(|(_, old)| is_much_smaller(accounts, old))?;
    Some(format!("it has {} accounts, and the new backup only {accounts}", old.players))
}

/// Another export may be dropping the same files.
fn unless_gone(outcome: io::Result<()>) -> io::Result<()> {
    outcome.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
