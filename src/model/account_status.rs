//! Whether an account is deleted or banned. It is kept outside the store too, so that a restore cannot undo it.

use serde::{Deserialize, Serialize};

use super::{Ban, Millis, Moderation, Player, PlayerId};

/// The message of the log line that holds a status. A restore finds the line by it.
pub const STATUS_MESSAGE: &str = "an account's status is now";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AccountStatus {
    pub player: PlayerId,
    /// When it was so.
    pub at: Millis,
    pub deleted: bool,
    pub ban: Option<Ban>,
}

impl AccountStatus {
    pub fn of(player: &Player, moderation: &Moderation, at: Millis) -> Self {
        Self { player: player.id, at, deleted: player.is_deleted(), ban: moderation.ban_of(player) }
    }
}
