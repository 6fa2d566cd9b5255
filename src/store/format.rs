//! The store's format version, which keeps a release away from data that it cannot read.

use serde::{Deserialize, Serialize};

use super::{Commit, Durability, Result, Store, StoreError, codec, keys};

/// The format that this release writes, until a match leaves for an archive.
pub const FORMAT: u32 = 1;
/// The same records, with finished matches missing. A node that cannot read the archive would take them for lost.
const ARCHIVED: u32 = 2;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Format {
    pub version: u32,
    /// Names the file of an import that has not finished. No node serves such a store.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub importing: Option<String>,
}

impl Format {
    pub const CURRENT: Self = Self { version: FORMAT, importing: None };
    pub(crate) const ARCHIVED: Self = Self { version: ARCHIVED, importing: None };

    /// Whether a node without an archive may serve the store.
    pub fn check(&self) -> Result<()> {
        self.check_with(false)
    }

    pub(crate) fn check_with(&self, has_archive: bool) -> Result<()> {
        let problem = match self {
            Self { version, .. } if *version > ARCHIVED => format!(
                "the store has format version {version}, and this release reads up to version {ARCHIVED}; \
                 run a newer release"
            ),
            Self { version: ARCHIVED, .. } if !has_archive => format!(
                "the store has format version {ARCHIVED}: its finished matches have moved to an archive; \
                 set archive.url to that PostgreSQL database"
            ),
            Self { importing: Some(_), .. } => {
                "the store holds an unfinished import; run `barricade import` again with the same file".into()
            }
            _ => return Ok(()),
        };
        Err(StoreError::Unusable(problem))
    }
}

impl Store {
    /// `None` for a store that was never used.
    pub async fn format(&self) -> Result<Option<Format>> {
        self.get_json(&keys::format()).await
    }

    /// Returns whether the format is now `to`.
    pub async fn change_format(&self, from: Option<&Format>, to: &Format) -> Result<bool> {
        let key = keys::format();
        let commit = Commit::new(Durability::Replicated).expect(&key, from.map(codec::to_json));
        Ok(self.backend.commit(commit.set(&key, codec::to_json(to))).await?
            || self.format().await?.as_ref() == Some(to))
    }

    /// For a format that cannot be read, and so cannot be expected.
    pub(crate) async fn overwrite_format(&self, to: &Format) -> Result<()> {
        self.backend.write(Commit::new(Durability::Replicated).set(&keys::format(), codec::to_json(to))).await
    }

    /// As [`Store::format`], but it refuses one that this release must not serve.
    pub(crate) async fn usable_format(&self) -> Result<Option<Format>> {
        let found = self.format().await?;
        found.as_ref().map_or(Ok(()), |format| format.check_with(self.archive.is_some()))?;
        Ok(found)
    }

    /// Marks a new store as ours, and refuses one that this release must not serve.
    pub async fn claim_format(&self) -> Result<()> {
        while self.usable_format().await?.is_none() {
            self.change_format(None, &Format::CURRENT).await?;
        }
        Ok(())
    }
}
