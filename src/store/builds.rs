//! The page's files of each build that has run lately, so that any node can serve them.

use std::collections::BTreeMap;

use super::{Commit, Result, Span, Store, codec, keys};
use crate::model::{BuildId, Millis};

/// Each file's name and content.
pub(crate) type BuildFiles<'a> = Vec<(&'a str, &'a [u8])>;

impl Store {
    /// When each listed build expires. Some may have already.
    pub(crate) async fn builds(&self) -> Result<BTreeMap<BuildId, Millis>> {
        let listed = self.backend.range(&keys::builds(), Span::all()).await?;
        if listed.is_empty() {
            self.confirm_absence(&keys::builds()).await?;
        }
        Ok(listed
            .into_iter()
            .filter_map(|(id, expires_at)| Some((BuildId(id.try_into().ok()?), expires_at)))
            .collect())
    }

    /// Whether the build's files are there, without fetching them.
    pub(crate) async fn has_build(&self, id: BuildId) -> Result<bool> {
        Ok(!self.backend.commit(Commit::default().expect(&keys::build(id), None)).await?)
    }

    /// What `read` makes of the build's files, if they are there.
    pub(crate) async fn read_build<T>(
        &self,
        id: BuildId,
        read: impl FnOnce(BuildFiles) -> T,
    ) -> Result<Option<T>> {
        let key = keys::build(id);
        let Some(bytes) = self.backend.get(&key).await? else { return Ok(None) };
        postcard::from_bytes(&bytes).map(|files| Some(read(files))).map_err(|_| codec::damaged(&key))
    }

    /// Stores and lists the build, and takes those that have expired off the list.
    pub(crate) async fn put_build(
        &self,
        id: BuildId,
        files: &BuildFiles<'_>,
        lifetime_ms: u64,
        now: Millis,
    ) -> Result<()> {
        let (list, mut commit) = (keys::builds(), Commit::default());
        // First, since a full Redis refuses a script only at its first write.
        commit = commit.set_for(&keys::build(id), codec::to_binary(files), lifetime_ms);
        for (expired, _) in self.builds().await?.into_iter().filter(|&(_, expires_at)| expires_at < now) {
            commit = commit.remove(&list, expired.0);
        }
        self.backend.write(commit.add(&list, id.0, now + lifetime_ms)).await
    }
}
