//! An entry of the audit log: who changed what, when, and why.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{EntryId, MatchId, Millis, PlayerId, Sanction};

/// The action of `POST /admin/players`, which a load test repeats by the thousand.
pub const CREATE_PLAYER: &str = "create_player";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AuditEntry {
    pub id: EntryId,
    pub at: Millis,
    /// A name as it was then, or `ops.token`.
    pub by: String,
    pub by_id: Option<PlayerId>,
    pub action: String,
    /// A name as it was then, a match's id, or what else was changed.
    pub subject: String,
    pub reason: Option<String>,
    pub player: Option<PlayerId>,
    #[serde(rename = "match")]
    pub match_id: Option<MatchId>,
    pub detail: Map<String, Value>,
    /// What a later release has added.
    #[serde(flatten)]
    pub unknown: BTreeMap<String, Value>,
}

impl AuditEntry {
    pub fn with(mut self, key: &str, value: impl Serialize) -> Self {
        self.detail.insert(key.into(), serde_json::to_value(value).unwrap_or_default());
        self
    }

    /// What the player's own record keeps of it.
    pub fn sanction(&self) -> Sanction {
        let Self { id, at, by, action, reason, detail, .. } = self.clone();
        Sanction { entry: id, at, by, action, reason, detail }
    }
}
