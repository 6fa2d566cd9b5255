//! How a connection ended that nobody closed.

use serde::{Deserialize, Serialize};

/// A player's last socket had stopped answering before it ended.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Silence {
    /// For how long, so the player left that much earlier than it shows.
    pub ms: u32,
    /// The longest time between two pings, to within which that is known.
    pub ping_ms: u32,
}
