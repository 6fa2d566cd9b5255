//! Everything that is stored, by name. [`Store`] spells out each step once, over the few atomic
//! primitives of a [`Backend`]: Redis for a cluster, or the embedded one for a single node.
//!
//! Every method is safe to repeat, because a call that failed may have been applied.

mod accounts;
mod backend;
mod beat;
pub mod codec;
mod embedded;
mod format;
mod invites;
mod keys;
mod ladders;
mod matches;
mod nodes;
mod players;
mod queue;
mod redis;
mod timed;

use std::{rc::Rc, time::Duration};

pub use accounts::{Session, TokenHash};
pub use backend::{Backend, Bus, Commit, Durability, Key, Span, Splice};
pub use beat::Beat;
pub use format::{FORMAT, Format};
pub use invites::Invite;
pub use ladders::Ladder;
pub use matches::HistoryCursor;
pub use nodes::Lease;
pub use queue::{BRACKETS, bracket_of};

use crate::{model::Millis, protocol::Refusal, settings};

pub type Result<T, E = StoreError> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum StoreError {
    /// The call may or may not have been applied.
    #[error("{0}")]
    Unavailable(String),
    #[error("the store holds a damaged {0}")]
    Damaged(String),
    /// Trying again will not help.
    #[error("{0}")]
    Unusable(String),
}

impl From<StoreError> for Refusal {
    fn from(error: StoreError) -> Self {
        match error {
            // An outage is logged once, by whoever renews the lease.
            StoreError::Unavailable(_) => tracing::debug!(%error, "store call failed"),
            _ => tracing::error!(%error, "store call failed"),
        }
        Self::unavailable()
    }
}

#[derive(Clone)]
pub struct Store {
    backend: Rc<timed::Timed>,
    bus: Rc<dyn Bus>,
    pub beat: Beat,
    /// This node updates a count of attempts one call at a time.
    tally_turns: Rc<[tokio::sync::Mutex<()>; 16]>,
}

impl Store {
    /// Opens the store that the settings name. Redis is connected to in the background, so this
    /// needs an actix runtime, and the first calls may fail: see [`Store::reach`].
    pub fn open(settings: &settings::Store) -> Result<Self> {
        let beat = Beat::every(Duration::from_millis(settings.batch_ms));
        Ok(match &settings.redis_url {
            Some(url) => {
                let redis = Rc::new(redis::Redis::open(url.expose(), settings, beat)?);
                Self::new(redis.clone(), redis, beat)
            }
            None => {
                let embedded = Rc::new(embedded::Embedded::open(&settings.data_dir)?);
                Self::new(embedded.clone(), embedded, beat)
            }
        })
    }

    fn new(backend: Rc<dyn Backend>, bus: Rc<dyn Bus>, beat: Beat) -> Self {
        Self { backend: Rc::new(timed::Timed::new(backend)), bus, beat, tally_turns: Rc::default() }
    }

    pub fn backend(&self) -> &dyn Backend {
        self.backend.inner()
    }

    pub fn bus(&self) -> &dyn Bus {
        &*self.bus
    }

    /// Waits for the next attempt to connect, if there is no connection yet.
    pub async fn reach(&self) -> Result<()> {
        self.backend().reach().await
    }

    /// The clock that all nodes share.
    pub async fn now(&self) -> Result<Millis> {
        self.backend.now().await
    }

    async fn get_json<T: serde::de::DeserializeOwned>(&self, key: &Key) -> Result<Option<T>> {
        self.backend.get(key).await?.map(|bytes| codec::from_json(&bytes, key)).transpose()
    }

    /// A page of a sorted set of ids. Among those with the span's first score, it starts past `after`.
    async fn page_after(&self, key: &Key, span: Span, after: Option<[u8; 8]>) -> Result<Vec<([u8; 8], u64)>> {
        let first_score = if span.descending { span.most } else { span.least };
        let is_past = |id: &[u8; 8], after: &[u8; 8]| if span.descending { id < after } else { id > after };
        let (mut page, mut offset) = (Vec::new(), 0);
        loop {
            let found = self.backend.range(key, Span { offset, limit: span.limit + 1, ..span }).await?;
            let is_last = found.len() <= span.limit;
            offset += found.len();
            for (member, score) in found {
                let id = member.try_into().map_err(|_| codec::damaged(key))?;
                if score != first_score || after.is_none_or(|after| is_past(&id, &after)) {
                    page.push((id, score));
                }
            }
            if is_last || page.len() >= span.limit {
                page.truncate(span.limit);
                return Ok(page);
            }
        }
    }
}
