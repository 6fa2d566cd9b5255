//! What the node knows of its backend beyond the primitives: how it is split, and how it is doing.

use super::{Backend, Key, Result};

/// The defaults describe a store inside this process.
pub(super) trait Driver: Backend {
    /// Tells apart the servers of the store, so that one that hangs holds up no other's calls.
    fn shard_of(&self, _: &Key) -> usize {
        0
    }

    /// Fails while a call would not even be sent.
    fn check_reachable(&self) -> Result<()> {
        Ok(())
    }

    /// Grows whenever the store may have gone back in time: another primary, or a restart.
    fn rewinds(&self) -> u64 {
        self.interruptions()
    }

    /// False from a failure that may mean a rewind, until [`Driver::rewinds`] tells whether it did.
    fn is_confirmed(&self) -> bool {
        true
    }
}
