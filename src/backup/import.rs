//! Restores a backup: first its accounts, while no node serves the store, and then its matches, while nodes do.
//!
//! Every write is idempotent, so importing the same backup again finishes an interrupted import.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{
    amendments::{Amendments, Applied},
    confirm::confirm_replacement,
    connection::{Target, connect},
    date,
    entry::{Counts, Header},
    input::{self, Input},
    lines::Item,
    prepare,
    progress::Progress,
    replay,
    restore::{Restorer, void_all},
    stdio::{is_standard, name_of},
};
use crate::{
    failpoint,
    model::{AccountStatus, Millis},
    store::{Format, Origin, Store},
};

pub struct ImportOptions {
    pub replaces: bool,
    pub is_confirmed: bool,
    /// Nodes' logs, with the deletions and bans to apply again.
    pub logs: Vec<PathBuf>,
}

struct Import<'a> {
    store: &'a Store,
    reader: Input,
    header: Header,
    restorer: Restorer<'a>,
    progress: Progress,
    /// The store's count at the start. A failover may lose some of the writes.
    interruptions: u64,
}

pub async fn import(target: Target, path: &Path, options: ImportOptions) -> Result<()> {
    let logged = options.logs.iter().map(|log| replay::read(log)).collect::<Result<Vec<_>>>()?.concat();
    let restored = restore(target, path, &options, logged).await;
    let counts = restored.with_context(|| format!("cannot import {}", name_of(path, "standard input")))?;
    eprintln!("Imported {counts}.");
    Ok(())
}

async fn restore(
    target: Target,
    path: &Path,
    options: &ImportOptions,
    logged: Vec<AccountStatus>,
) -> Result<Counts> {
    // A file can be read twice, so a bad one is refused before the store is touched.
    let is_file = !is_standard(path) && path.is_file();
    let newest = if is_file { input::check(path).await?.newest } else { 0 };
    let (reader, header) = input::open(path).await?;
    let store = &connect(target).await?;
    // With nodes on the store, the same command goes on where it stopped, and deletes nothing.
    let is_served = has_accounts_of(store, &header).await
        && (!options.replaces || prepare::check_replaceable(store).await.is_err());
    if is_served {
        store.connect_archive().await?;
        let is_as_begun = store.archive().is_some() == store.archive_link().await?.is_some();
        ensure!(is_as_begun, "this import began without an archive; finish it without archive.url");
    } else {
        prepare::check_archive(store, &header).await?;
    }
    let (restorer, progress) = (Restorer::new(store), Progress::new("Importing", header.players));
    let interruptions = store.backend().interruptions();
    let mut import = Import { store, reader, header, restorer, progress, interruptions };

    if is_served {
        eprintln!("This backup's accounts are in already, and stay as they are. Going on with its matches.");
        if !options.logs.is_empty() {
            eprintln!("warning: the logs are not replayed again; for that, stop the nodes and add --replace");
        }
    } else {
        let (marked, amendments) = import.begin(path, options, logged, newest).await?;
        let accounts = async {
            import.accounts(amendments, is_file).await?;
            import.open_store(&marked, newest).await
        };
        accounts.await.context("no node will serve the store until this backup's accounts are all in")?;
        if is_file && !import.header.accounts_first {
            import.reader = input::open(path).await?.0;
        }
    }
    import
        .matches()
        .await
        .context("nodes can serve the store, which lacks some matches until this is run again")?;
    Ok(import.reader.counts)
}

async fn has_accounts_of(store: &Store, header: &Header) -> bool {
    let is_open = store.usable_format().await.is_ok_and(|found| found.is_some());
    is_open && store.restoring().await.is_ok_and(|id| id.as_ref() == Some(&header.id))
}

/// What an import without an archive cannot bring back.
async fn warn_of_losses(store: &Store, header: &Header, has_logs: bool) {
    // A folder is where the backup of a service with an archive is tried out.
    if store.archive().is_some() || header.archive.is_some() && store.backend().is_exclusive() {
        return;
    }
    if header.archive.is_some() || store.archive_link().await.is_ok_and(|link| link.is_some()) {
        eprintln!(
            "warning: this service had an archive, and archive.url is not set; it will be restored without one"
        );
    }
    if header.accounts_only {
        eprintln!("warning: the backup holds only accounts, so every history will be empty");
    }
    if !has_logs {
        eprintln!(
            "warning: without an archive, accounts that were deleted since {} come back, and bans since then are \
             lifted; to apply those again, add --replay with the nodes' logs",
            date::show(header.taken_at)
        );
    }
}

impl Import<'_> {
    /// Marks the store, which keeps nodes away. All that can fail for another reason comes before that.
    async fn begin(
        &self,
        path: &Path,
        options: &ImportOptions,
        logged: Vec<AccountStatus>,
        newest: Millis,
    ) -> Result<(Format, Amendments)> {
        let Self { store, header, .. } = self;
        warn_of_losses(store, header, !options.logs.is_empty()).await;
        if options.replaces && !options.is_confirmed {
            prepare::check_replaceable(store).await?;
            confirm_replacement(store, path, header).await?;
        }
        let amendments =
            Amendments::gather(store.archive().map(|it| &**it), logged, header.taken_at, newest).await?;
        let marked = Format { importing: Some(header.id.clone()), ..Format::CURRENT };
        match options.replaces {
            true => prepare::empty_for(store, &marked).await?,
            false => prepare::mark_if_empty(store, &marked).await?,
        }
        // An empty database takes the place of the backup's archive.
        if let Some((archive, id)) = store.archive().zip(header.archive) {
            archive.rename(id).await?;
        }
        Ok((marked, amendments))
    }

    /// The first release's backups mix matches in. From a pipe, which cannot be read again, they go in too.
    async fn accounts(&mut self, mut amendments: Amendments, can_read_again: bool) -> Result<()> {
        let mut first_match = None;
        while first_match.is_none()
            && let Some(item) = self.reader.next().await?
        {
            match item {
                Item::Player(mut whole) => {
                    amendments.apply(&mut whole);
                    self.put(Item::Player(whole)).await?;
                }
                _ if self.header.accounts_first => first_match = Some(item),
                _ if can_read_again => {}
                _ => _ = self.put(item).await?,
            }
        }
        self.restorer.flush().await?;
        prepare::check_same_service(self.store, &self.header).await?;
        let placeholders = amendments.placeholders();
        if placeholders.len() > 0 {
            eprintln!(
                "Accounts made since the backup, which are lost, and stay nameless in their matches: {}.",
                placeholders.len()
            );
        }
        for item in placeholders.map(|whole| Item::Player(whole.into())).chain(first_match) {
            self.put(item).await?;
        }
        self.restorer.flush().await?;
        if amendments.applied != Applied::default() {
            eprintln!("Applied since the backup: {}.", amendments.applied);
        }
        Ok(())
    }

    /// Returns whether that filled a batch.
    async fn put(&mut self, item: Item) -> Result<bool> {
        let is_written = self.restorer.put(item, self.reader.line).await?;
        if is_written {
            self.progress.show(self.reader.counts);
        }
        Ok(is_written)
    }

    async fn open_store(&self, marked: &Format, newest: Millis) -> Result<()> {
        let Self { store, header, .. } = self;
        let mut format = Format::CURRENT;
        if let Some(archive) = store.archive() {
            store.link_archive(archive.id()?, store.now().await?.max(header.taken_at).max(newest)).await?;
            // The amended scores hold these results, and so may a backup that is taken while the matches follow.
            let voided = archive.voided_since(header.taken_at).await?;
            if !voided.is_empty() {
                eprintln!("Applying the voids since the backup: {}.", voided.len());
            }
            void_all(store, voided, header.taken_at).await?;
            format = Format::ARCHIVED;
        }
        store.set_restoring(Some(&header.id)).await?;
        store.set_last_backup(header.taken_at).await?;
        self.check_uninterrupted()?;
        store.start_anew(Origin::Restored).await?;
        ensure!(store.change_format(Some(marked), &format).await?, "the store changed meanwhile");
        // The embedded store is locked until this command ends.
        if !store.backend().is_exclusive() {
            eprintln!(
                "The accounts are in, and nodes can serve them. If this is stopped before its end, run it again."
            );
        }
        failpoint::reach("import.opened");
        Ok(())
    }

    async fn matches(&mut self) -> Result<()> {
        while let Some(item) = self.reader.next().await? {
            if let Item::Player(whole) = &item {
                self.restorer.note_voids(whole);
            } else if self.put(item).await? {
                self.check_still_ours().await?;
            }
        }
        self.restorer.finish(&self.reader.notes, self.header.taken_at).await?;
        self.check_still_ours().await?;
        Ok(self.store.set_restoring(None).await?)
    }

    async fn check_still_ours(&self) -> Result<()> {
        let restoring = self.store.restoring().await?;
        ensure!(restoring.as_ref() == Some(&self.header.id), "the store was emptied or replaced meanwhile");
        self.check_uninterrupted()
    }

    fn check_uninterrupted(&self) -> Result<()> {
        ensure!(self.store.backend().interruptions() == self.interruptions, "the store was interrupted");
        Ok(())
    }
}
