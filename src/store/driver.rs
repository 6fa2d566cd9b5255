//! What the node knows of its backend beyond the primitives: how it is split, and how it is doing.

use async_trait::async_trait;

use super::{Backend, Key, Result};
use crate::model::MatchId;

/// In bytes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Memory {
    pub used: u64,
    pub limit: u64,
}

/// The defaults describe a store inside this process.
#[async_trait(?Send)]
pub(super) trait Driver: Backend {
    /// Which store this is, for an operator. It holds no secret.
    fn describe(&self) -> String;

    /// A server of the store, as host and port.
    fn server(&self) -> Option<(String, u16)> {
        None
    }

    /// Of the server that is nearest to its limit.
    async fn memory(&self) -> Result<Memory> {
        Ok(Memory::default())
    }

    /// Tries each command that a node needs, and names those that are refused. It leaves nothing stored.
    async fn try_commands(&self) -> Result<()> {
        Ok(())
    }

    /// Deletes every key that [`is_data`](super::keys::is_data).
    async fn clear(&self) -> Result<()>;

    /// Whether it has several servers, of which one can lose its data alone.
    fn is_sharded(&self) -> bool {
        false
    }

    /// Whether the keys of one call must share a hash tag.
    fn has_slots(&self) -> bool {
        false
    }

    /// An id for a match whose appends can share a call with those of this node's other matches.
    fn new_match_id(&self) -> MatchId {
        MatchId::random()
    }

    /// Several values in one call.
    async fn get_all(&self, keys: &[Key]) -> Result<Vec<Option<Vec<u8>>>>;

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
        0
    }

    /// False from a failure that may mean a rewind, until [`Driver::rewinds`] tells whether it did.
    fn is_confirmed(&self) -> bool {
        true
    }
}
