//! Everything that is stored, by name. [`Store`] spells out each step once, over the few atomic
//! primitives of a [`Backend`]: Redis for a cluster, or the embedded one for a single node.
//!
//! Every method is safe to repeat, because a call that failed may have been applied.

mod accounts;
mod archive_link;
mod archived;
mod audit;
mod backend;
mod backups;
mod bans;
mod builds;
mod calls;
mod claim_time;
pub mod codec;
mod driver;
mod embedded;
mod error;
mod fair_play;
mod format;
mod guests;
mod identity;
mod invites;
mod job;
mod keys;
mod ladders;
mod lines;
mod links;
mod loss;
mod match_notes;
mod matches;
mod moving;
mod names;
mod nodes;
mod notice;
mod outbox;
mod pacer;
mod paging;
mod players;
mod queue;
mod records;
mod redis;
mod reports;
mod revocations;
mod sign_ins;
mod staff;
mod stored;
mod timelines;
mod undo;
mod visits;

use std::{rc::Rc, time::Duration};

pub use accounts::{Session, TokenHash};
pub(crate) use archived::HistoryEntry;
pub use backend::{Backend, Bus, Commit, Durability, Key, Span, Splice};
pub(crate) use backups::UNFINISHED_RESTORE;
pub(crate) use builds::BuildFiles;
pub(crate) use claim_time::ClaimTime;
pub(crate) use driver::Memory;
pub(crate) use error::retry_while_unavailable;
pub use error::{Result, StoreError};
pub(crate) use fair_play::{StoredPlayer, Update};
pub use format::{FORMAT, Format};
pub(crate) use identity::{Identity, LossGuard, Origin};
pub use invites::Invite;
pub(crate) use job::{Priority, job_has_written};
pub use ladders::Ladder;
pub(crate) use loss::Expectation;
pub use matches::HistoryCursor;
pub(crate) use moving::StoredMatch;
pub use nodes::Lease;
pub(crate) use nodes::StoredLease;
pub(crate) use outbox::{OutboxEntry, StatusEntry};
pub(crate) use pacer::{Pacer, nap_until_tick};
pub(crate) use paging::Cursor;
pub use queue::{BRACKETS, bracket_of};
pub(crate) use records::PlayerRecords;
pub(crate) use reports::Filing;
pub(crate) use sign_ins::Pending;
pub(crate) use staff::StaffSession;

#[allow(deprecated)]
pub use crate::deprecated::Beat;
use crate::{archive::Archive, model::Millis, settings, supervisor::Supervisor};

#[derive(Clone)]
pub struct Store {
    backend: Rc<calls::Calls>,
    bus: Rc<dyn Bus>,
    archive: Option<Rc<Archive>>,
    #[deprecated(note = "the store paces its batches by its load")]
    #[allow(deprecated)]
    pub beat: Beat,
    pacer: Rc<Pacer>,
    /// This node updates a count of attempts one call at a time.
    tally_locks: Rc<[tokio::sync::Mutex<()>; 16]>,
}

impl Store {
    /// Opens the store that the settings name. Redis is connected to in the background, so this
    /// needs an actix runtime, and the first calls may fail: see [`Store::reach`].
    pub fn open(settings: &settings::Store) -> Result<Self> {
        Self::open_supervised(settings, &Supervisor::default())
    }

    pub(crate) fn open_supervised(settings: &settings::Store, supervisor: &Supervisor) -> Result<Self> {
        let pacer = Pacer::new(Duration::from_millis(settings.batch_ms));
        Ok(match &settings.redis_url {
            Some(url) => {
                let redis = Rc::new(redis::Redis::open(url.expose(), settings, pacer.clone(), supervisor)?);
                Self::new(redis.clone(), redis, pacer)
            }
            None => {
                let embedded = Rc::new(embedded::Embedded::open(&settings.data_dir, supervisor)?);
                Self::new(embedded.clone(), embedded, pacer)
            }
        })
    }

    fn new(backend: Rc<dyn driver::Driver>, bus: Rc<dyn Bus>, pacer: Rc<Pacer>) -> Self {
        Self {
            backend: Rc::new(calls::Calls::new(backend)),
            bus,
            archive: None,
            #[allow(deprecated)]
            beat: Beat::every(pacer.longest()),
            pacer,
            tally_locks: Rc::default(),
        }
    }

    /// Only for Redis.
    pub(crate) fn with_archive(self, archive: Option<Archive>) -> Self {
        Self { archive: archive.map(Rc::new), ..self }
    }

    pub(crate) fn archive(&self) -> Option<&Rc<Archive>> {
        self.archive.as_ref()
    }

    pub fn backend(&self) -> &dyn Backend {
        self.backend.driver()
    }

    pub fn bus(&self) -> &dyn Bus {
        &*self.bus
    }

    /// Paces this node's batches of appends and of messages.
    pub(crate) fn pacer(&self) -> &Rc<Pacer> {
        &self.pacer
    }

    /// Waits for the next attempt to connect, if there is no connection yet.
    pub async fn reach(&self) -> Result<()> {
        self.backend().reach().await
    }

    /// Which store this is, for an operator. It holds no secret.
    pub(crate) fn describe(&self) -> String {
        self.backend.driver().describe()
    }

    /// A server of the store, as host and port. The embedded one has none.
    pub(crate) fn server(&self) -> Option<(String, u16)> {
        self.backend.driver().server()
    }

    /// Of the fullest server. The embedded store has none.
    pub(crate) async fn memory(&self) -> Result<Memory> {
        self.backend.driver().memory().await
    }

    /// Tries each command that a node needs, and names those that are refused. It leaves nothing stored.
    pub(crate) async fn try_commands(&self) -> Result<()> {
        self.backend.driver().try_commands().await
    }

    pub(crate) fn loss_guard(&self) -> &LossGuard {
        &self.backend.guard
    }

    /// The same store, for looking at it while the guard refuses every other call.
    pub(crate) fn without_guard(&self) -> Self {
        Self { backend: Rc::new(self.backend.without_guard()), ..self.clone() }
    }

    /// Whether to log failed calls. The lease logs an outage once, and turns this off while it lasts.
    pub(crate) fn log_failures(&self, is_on: bool) {
        self.backend.log_failures(is_on);
    }

    /// False while calls fail without being sent.
    pub(crate) fn is_reachable(&self) -> bool {
        self.backend.driver().check_reachable().is_ok()
    }

    /// Grows whenever the store may have gone back in time: another primary, or a restart.
    pub(crate) fn rewinds(&self) -> u64 {
        self.backend.rewinds()
    }

    /// False from a failure that may mean a rewind, until [`Store::rewinds`] tells whether it did.
    pub(crate) fn is_confirmed(&self) -> bool {
        self.backend.driver().is_confirmed()
    }

    /// Whether calls of this priority are waiting for their turn.
    pub(crate) fn has_backlog(&self, priority: Priority) -> bool {
        self.backend.has_backlog(priority)
    }

    /// The clock that all nodes share.
    pub async fn now(&self) -> Result<Millis> {
        self.backend.now().await
    }

    async fn get_json<T: serde::de::DeserializeOwned>(&self, key: &Key) -> Result<Option<T>> {
        self.backend.get(key).await?.map(|bytes| codec::from_json(&bytes, key)).transpose()
    }
}
