//! The store's format version, which keeps a release away from data that it cannot read.

use serde::{Deserialize, Serialize};

use super::{Commit, Durability, Result, Store, StoreError, codec, keys};

/// The format that this release writes.
pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Format {
    pub version: u32,
    /// Names the file of an import that has not finished. No node serves such a store.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub importing: Option<String>,
}

impl Format {
    pub const CURRENT: Self = Self { version: FORMAT, importing: None };

    pub fn check(&self) -> Result<()> {
        let problem = match self {
            Self { version, .. } if *version > FORMAT => format!(
                "the store has format version {version}, and this release reads up to version {FORMAT}; \
                 run a newer release"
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

    /// Marks a new store as ours, and refuses one that this release must not serve.
    pub async fn claim_format(&self) -> Result<()> {
        loop {
            match self.format().await? {
                Some(format) => return format.check(),
                None => self.change_format(None, &Format::CURRENT).await?,
            };
        }
    }
}
