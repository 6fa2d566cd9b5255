//! What this Redis turned out not to do, as managed ones often do not, and so what the node does in its place.

use std::cell::Cell;

use redis::{ErrorKind, RedisError, ServerErrorKind};

/// Each is found once, and holds until the node restarts.
#[derive(Default)]
pub struct Quirks {
    /// A `redis://` URL leads to a cluster that redirects.
    pub redirects: Quirk,
    /// It leads to one that does not, but still lets a script touch only one slot.
    pub has_slots: Quirk,
    pub refuses_wait: Quirk,
    pub refuses_evalsha: Quirk,
}

#[derive(Default)]
pub struct Quirk(Cell<bool>);

impl Quirk {
    pub fn is_known(&self) -> bool {
        self.0.get()
    }

    /// Returns whether it is news.
    pub fn learn(&self) -> bool {
        !self.0.replace(true)
    }
}

impl Quirks {
    /// Learns what it can from a failed call.
    pub fn note(&self, error: &RedisError) {
        match error.kind() {
            ErrorKind::Server(ServerErrorKind::Moved | ServerErrorKind::Ask) if self.redirects.learn() => {
                tracing::info!("Redis is a cluster; using it as redis+cluster:// would");
            }
            ErrorKind::Server(ServerErrorKind::CrossSlot) if self.has_slots.learn() => {
                tracing::info!("Redis is clustered; each call is kept to one hash slot");
            }
            _ => {}
        }
    }
}

/// Whether the server will never run the command for us, as opposed to not now.
pub fn is_refusal(error: &RedisError) -> bool {
    // A primary that has just been demoted refuses WAIT, and its write is then in doubt.
    let is_demoted = error.detail().is_some_and(|detail| detail.contains("replica instances"));
    matches!(error.code(), Some("NOPERM" | "ERR")) && !is_demoted
}
