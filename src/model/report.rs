//! One player's complaint about another, which waits for a moderator.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{MatchId, Millis, PlayerId, ids::ReportId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub id: ReportId,
    pub reporter: PlayerId,
    pub player: PlayerId,
    #[serde(rename = "match")]
    pub match_id: Option<MatchId>,
    pub reason: ReportReason,
    pub text: Option<String>,
    pub at: Millis,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClosedReport {
    #[serde(flatten)]
    pub report: Report,
    pub closed_at: Millis,
    pub closed_by: String,
    pub closed_because: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReportReason {
    Cheating,
    Stalling,
    Boosting,
    Name,
    Other,
}
