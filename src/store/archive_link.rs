//! Which archive holds the store's matches, and up to when. It keeps a node from any other archive.

use futures_util::future::try_join_all;
use serde::{Deserialize, Serialize};

use super::{Commit, Durability, Format, Origin, Result, Store, StoreError, keys, stored::Stored};
use crate::{
    archive::{Archive, ArchiveError, Found},
    model::{ArchiveId, Millis},
};

/// Stored before the first match leaves.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ArchiveLink {
    pub id: ArchiveId,
    /// No match that ended after this has left, so a read of a later one never waits for PostgreSQL.
    pub horizon: Millis,
}

/// The archive of a store that is linked to it.
pub(super) struct Linked<'a> {
    archive: &'a Archive,
    link: ArchiveLink,
}

impl Linked<'_> {
    pub fn horizon(&self) -> Millis {
        self.link.horizon
    }

    pub fn archive(&self) -> Result<&Archive> {
        match self.archive.id()? == self.link.id {
            true => Ok(self.archive),
            false => Err(StoreError::Unavailable("the store's matches are in another archive".into())),
        }
    }
}

/// For a start, which a wrong archive must stop.
fn fatal_if_wrong(error: ArchiveError) -> StoreError {
    match error {
        ArchiveError::Wrong(cause) => StoreError::Unusable(cause),
        other => other.into(),
    }
}

impl Store {
    pub(crate) async fn archive_link(&self) -> Result<Option<ArchiveLink>> {
        self.get_json(&keys::archive_link()).await
    }

    /// `None` unless a match that ended at `since` or later may have left. Call it after the read that found nothing.
    pub(super) async fn linked_since(&self, since: Millis) -> Result<Option<Linked<'_>>> {
        let Some(archive) = &self.archive else { return Ok(None) };
        let link = Box::pin(self.archive_link()).await?.filter(|link| since <= link.horizon);
        Ok(link.map(|link| Linked { archive, link }))
    }

    /// Connects to the archive, if there is one, and makes its tables. `Unusable` if it is not this store's.
    pub(crate) async fn connect_archive(&self) -> Result<()> {
        let Some(archive) = &self.archive else { return Ok(()) };
        let expected = self.archive_link().await?.map(|link| link.id);
        self.accept_if_ours(archive, archive.connect(expected).await.map_err(fatal_if_wrong)?).await
    }

    /// As [`Store::connect_archive`], but it writes nothing. Returns whether the database has the tables.
    pub(crate) async fn look_at_archive(&self) -> Result<bool> {
        let Some(archive) = &self.archive else { return Ok(false) };
        let expected = self.archive_link().await?.map(|link| link.id);
        match archive.look(expected).await.map_err(fatal_if_wrong)? {
            Some(found) => self.accept_if_ours(archive, found).await.map(|()| true),
            None => Ok(false),
        }
    }

    /// Without a link, an archive is this store's if it is empty, if the store knows its players, or if an operator
    /// has accepted the loss of the store that did.
    async fn accept_if_ours(&self, archive: &Archive, Found { id, players }: Found) -> Result<()> {
        let known = try_join_all(players.iter().map(|&player| self.player(player))).await?;
        if players.is_empty()
            || known.iter().any(Option::is_some)
            || self.identity().await?.is_some_and(|identity| identity.origin == Origin::Accepted)
        {
            archive.accept(id);
            return Ok(());
        }
        Err(fatal_if_wrong(archive.close(ArchiveError::Wrong(format!(
            "{} holds the matches of another store; if this one has lost its data, restore it with \
             `barricade import`, and otherwise name an empty database in archive.url",
            archive.describe()
        )))))
    }

    /// Lets matches that ended by `horizon` leave for this archive. An earlier horizon than the stored one is ignored.
    pub(crate) async fn link_archive(&self, id: ArchiveId, horizon: Millis) -> Result<()> {
        let key = keys::archive_link();
        self.compare_and_set(async || {
            let stored: Stored<Option<ArchiveLink>> = self.stored(&key).await?.unwrap_or_default();
            match stored.record {
                Some(link) if link.id != id => {
                    Err(StoreError::Unavailable("the store's matches are in another archive".into()))
                }
                Some(link) if link.horizon >= horizon => Ok(((), None)),
                _ => {
                    let link = Some(ArchiveLink { id, horizon });
                    Ok(((), Some(stored.replace(Commit::new(Durability::Replicated), &key, &link))))
                }
            }
        })
        .await
    }

    /// Keeps nodes without an archive from starting. Returns whether it had to.
    pub(crate) async fn require_archive(&self) -> Result<bool> {
        let found = self.usable_format().await?;
        if found == Some(Format::ARCHIVED) {
            return Ok(false);
        }
        self.change_format(found.as_ref(), &Format::ARCHIVED).await.map(|_| true)
    }
}
