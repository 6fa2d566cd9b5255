//! The operators' notice.

use super::{Commit, Durability, Result, Store, codec, keys};
use crate::model::Notice;

impl Store {
    pub(crate) async fn notice(&self) -> Result<Notice> {
        Ok(self.get_json(&keys::notice()).await?.unwrap_or_default())
    }

    pub(crate) async fn put_notice(&self, notice: &Notice) -> Result<()> {
        self.backend
            .write(Commit::new(Durability::Replicated).set(&keys::notice(), codec::to_json(notice)))
            .await
    }
}
