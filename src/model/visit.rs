//! From where a player last came, and how they last left.

use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

use super::{Millis, NodeId};

/// Why a socket ended. Timelines store its position, so add only at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CloseCause {
    /// By the client, or by a proxy on its way.
    Closed,
    TimedOut,
    SlowReader,
    SignedOut,
    NodeDied,
    Drain,
    /// A broken or oversized frame, or a flood.
    BadInput,
    /// The node was without the store for so long that it sent its clients elsewhere.
    CutOff,
}

/// The end of a player's last socket on a node.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Departure {
    pub at: Millis,
    pub node: NodeId,
    pub cause: CloseCause,
}

/// A player's arrival from a network, of which only a keyed hash is kept.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    pub network: u64,
    pub at: Millis,
}
