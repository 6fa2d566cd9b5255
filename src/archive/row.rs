//! A match as a row of the table `matches`. Rows travel as JSON, so a batch of any size is one parameter.

use barricade_engine::{BySeat, Seat};
use data_encoding::HEXLOWER;
use serde::{Deserialize, Serialize};

use super::{
    error::{ArchiveError, Result},
    timestamp::Timestamp,
};
use crate::model::{
    Entrant, EntryId, Finished, FriendlyBecause, MatchId, MatchNotes, MatchRecord, Millis, Outcome, PlayerId,
    Reason, Setup, Status, Uncounted, Voided, WholeMatch,
};

#[derive(Clone, Debug, PartialEq)]
pub struct ArchivedMatch {
    /// It is finished.
    pub whole: WholeMatch,
    /// Whether it is in that player's history. A failover can keep a result from a player for good.
    pub has_result: BySeat<bool>,
}

impl ArchivedMatch {
    pub fn id(&self) -> MatchId {
        self.whole.record.id
    }

    pub fn ended_at(&self) -> Millis {
        self.whole.record.ended_at().unwrap_or_default()
    }
}

#[derive(Serialize, Deserialize)]
pub struct Row {
    id: MatchId,
    started_at: Timestamp,
    ended_at: Timestamp,
    ranked: bool,
    friendly_because: Option<FriendlyBecause>,
    winner: Seat,
    reason: Reason,
    uncounted: Option<Uncounted>,
    first_id: PlayerId,
    first_rating: u32,
    first_trophies: u32,
    first_provisional: bool,
    first_rating_change: i32,
    first_trophy_change: i32,
    first_has_result: bool,
    second_id: PlayerId,
    second_rating: u32,
    second_trophies: u32,
    second_provisional: bool,
    second_rating_change: i32,
    second_trophy_change: i32,
    second_has_result: bool,
    voided_at: Option<Timestamp>,
    voided_entry: Option<EntryId>,
    actions: String,
    timeline: Option<String>,
}

/// Starts the text of a `bytea`.
const HEX: &str = "\\x";

impl Row {
    /// `None` unless the match is finished.
    pub fn of(
        ArchivedMatch { whole: WholeMatch { record, notes }, has_result }: &ArchivedMatch,
    ) -> Option<Self> {
        let (Finished { outcome, ended_at }, [first, second]) = (record.finished()?, record.setup.entrants.0);
        Some(Self {
            id: record.id,
            started_at: Timestamp(record.setup.started_at),
            ended_at: Timestamp(ended_at),
            ranked: record.setup.ranked,
            friendly_because: notes.friendly_because,
            winner: outcome.winner,
            reason: outcome.reason,
            uncounted: outcome.uncounted,
            first_id: first.id,
            first_rating: first.rating,
            first_trophies: first.trophies,
            first_provisional: first.provisional,
            first_rating_change: outcome.rating_change[Seat::First],
            first_trophy_change: outcome.trophy_change[Seat::First],
            first_has_result: has_result[Seat::First],
            second_id: second.id,
            second_rating: second.rating,
            second_trophies: second.trophies,
            second_provisional: second.provisional,
            second_rating_change: outcome.rating_change[Seat::Second],
            second_trophy_change: outcome.trophy_change[Seat::Second],
            second_has_result: has_result[Seat::Second],
            voided_at: notes.voided.map(|voided| Timestamp(voided.at)),
            voided_entry: notes.voided.and_then(|voided| voided.entry),
            actions: record.actions.iter().map(ToString::to_string).collect::<Vec<_>>().join(" "),
            timeline: notes.timeline.as_ref().map(|bytes| [HEX, &HEXLOWER.encode(bytes)].concat()),
        })
    }

    pub fn parse(json: &str) -> Result<ArchivedMatch> {
        let damaged = |cause: String| ArchiveError::Failed(format!("it holds a damaged match: {cause}"));
        let row: Self = serde_json::from_str(json).map_err(|error| damaged(error.to_string()))?;
        let id = row.id;
        row.into_match().ok_or_else(|| damaged(id.to_string()))
    }

    fn into_match(self) -> Option<ArchivedMatch> {
        let entrant = |id, rating, trophies, provisional| Entrant { id, rating, trophies, provisional };
        let entrants = BySeat([
            entrant(self.first_id, self.first_rating, self.first_trophies, self.first_provisional),
            entrant(self.second_id, self.second_rating, self.second_trophies, self.second_provisional),
        ]);
        let outcome = Outcome {
            winner: self.winner,
            reason: self.reason,
            rating_change: BySeat([self.first_rating_change, self.second_rating_change]),
            trophy_change: BySeat([self.first_trophy_change, self.second_trophy_change]),
            uncounted: self.uncounted,
        };
        let record = MatchRecord {
            id: self.id,
            setup: Setup { ranked: self.ranked, started_at: self.started_at.0, entrants },
            actions: self
                .actions
                .split_whitespace()
                .map(|action| action.parse().ok())
                .collect::<Option<_>>()?,
            status: Status::Finished(Finished { outcome, ended_at: self.ended_at.0 }),
        };
        let timeline = match self.timeline {
            Some(text) => Some(HEXLOWER.decode(text.strip_prefix(HEX)?.as_bytes()).ok()?),
            None => None,
        };
        let voided = self.voided_at.map(|at| Voided { at: at.0, entry: self.voided_entry });
        let notes = MatchNotes { friendly_because: self.friendly_because, voided, timeline };
        let has_result = BySeat([self.first_has_result, self.second_has_result]);
        Some(ArchivedMatch { whole: WholeMatch { record, notes }, has_result })
    }
}
