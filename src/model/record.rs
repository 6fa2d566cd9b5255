//! A match as it is stored. Field and variant order here is the stored format: add only at the end
//! of an enum, and anything else needs a new format version.

use barricade_engine::{Action, BySeat, Illegal, Position, Seat};
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use super::{MatchId, Millis, NodeId, Player, PlayerId, ScoreChange, rating};

#[derive(Clone, Debug, PartialEq)]
pub struct MatchRecord {
    pub id: MatchId,
    pub setup: Setup,
    pub actions: Vec<Action>,
    pub status: Status,
}

/// What is fixed when a match starts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    pub ranked: bool,
    pub started_at: Millis,
    pub entrants: BySeat<Entrant>,
}

/// A player at the start of the match: all that is needed to compute rating and trophy changes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entrant {
    pub id: PlayerId,
    pub rating: u32,
    pub trophies: u32,
    pub provisional: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Status {
    /// `host` is seating the players. Anybody may make it void; only the host makes it live.
    Forming {
        host: NodeId,
    },
    Void,
    Live(Live),
    Finished(Finished),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Live {
    pub owner: NodeId,
    /// Raised by every change of owner.
    pub epoch: u32,
    pub away: BySeat<Option<Away>>,
    /// When the seat to move forfeits for idleness, once that countdown shows.
    pub idle_deadline: Option<Millis>,
    /// Set by a planned handover, until the new owner has taken the match.
    pub handed_at: Option<Millis>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Away {
    /// When the player left. A restarted countdown moves `deadline` but not this, which says who left first.
    pub since: Millis,
    pub deadline: Millis,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finished {
    #[serde(with = "LoggedOutcome")]
    pub outcome: Outcome,
    pub ended_at: Millis,
}

/// What a match's log holds of its outcome. The rest is in a record beside it.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Outcome")]
struct LoggedOutcome {
    winner: Seat,
    reason: Reason,
    rating_change: BySeat<i32>,
    trophy_change: BySeat<i32>,
    #[serde(skip)]
    uncounted: Option<Uncounted>,
}

/// How a match ended. Arrays are indexed by seat, and changes are after the floors.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = Result)]
pub struct Outcome {
    #[schema(value_type = u8, maximum = 1)]
    pub winner: Seat,
    pub reason: Reason,
    #[schema(value_type = Vec<i32>, min_items = 2, max_items = 2)]
    pub rating_change: BySeat<i32>,
    #[schema(value_type = Vec<i32>, min_items = 2, max_items = 2)]
    pub trophy_change: BySeat<i32>,
    /// Why the result changes nothing, and is in neither player's wins or losses.
    #[serde(default)]
    #[schema(required)]
    pub uncounted: Option<Uncounted>,
}

/// More reasons may come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Uncounted {
    /// The players left together, and neither came back.
    BothLeft,
    /// The loser walked away from a turn that had gone on for too long.
    Stalling,
    /// The staff took the result back.
    Voided,
}

/// Why a match that the queue made is not ranked. More reasons may come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FriendlyBecause {
    /// The two have had their ranked matches of the last 24 hours.
    PairLimit,
}

impl Outcome {
    fn without_changes(winner: Seat, reason: Reason) -> Self {
        Self {
            winner,
            reason,
            rating_change: BySeat::default(),
            trophy_change: BySeat::default(),
            uncounted: None,
        }
    }

    pub(crate) fn both_left(winner: Seat) -> Self {
        Self { uncounted: Some(Uncounted::BothLeft), ..Self::without_changes(winner, Reason::Abandonment) }
    }

    pub(crate) fn walked_away_from(staller: Seat) -> Self {
        Self { uncounted: Some(Uncounted::Stalling), ..Self::without_changes(staller, Reason::Resignation) }
    }

    /// As players are shown it once it has been taken back.
    pub(crate) fn voided(self) -> Self {
        Self { uncounted: Some(Uncounted::Voided), ..Self::without_changes(self.winner, self.reason) }
    }

    pub(crate) fn change(&self, seat: Seat) -> ScoreChange {
        ScoreChange { rating: self.rating_change[seat], trophies: self.trophy_change[seat] }
    }

    /// Whether what the log holds of it leaves open that it is uncounted.
    pub(crate) fn may_be_uncounted(&self) -> bool {
        matches!(self.reason, Reason::Abandonment | Reason::Resignation)
            && self.trophy_change == BySeat::default()
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, IntoStaticStr, VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Reason {
    Goal,
    Resignation,
    Abandonment,
    Idle,
}

impl Reason {
    pub const ALL: [Self; 4] = match Self::VARIANTS.split_first_chunk() {
        Some((all, [])) => *all,
        _ => panic!("the length of Reason::ALL must be the number of reasons"),
    };

    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

impl From<&Player> for Entrant {
    fn from(player: &Player) -> Self {
        Self {
            id: player.id,
            rating: player.rating,
            trophies: player.trophies,
            provisional: player.results() < rating::PROVISIONAL_MATCHES,
        }
    }
}

impl Setup {
    pub fn players(&self) -> BySeat<PlayerId> {
        BySeat::from_fn(|seat| self.entrants[seat].id)
    }

    pub fn seat_of(&self, player: PlayerId) -> Option<Seat> {
        Seat::BOTH.into_iter().find(|&seat| self.entrants[seat].id == player)
    }

    pub fn outcome(&self, winner: Seat, reason: Reason) -> Outcome {
        let mut outcome = Outcome::without_changes(winner, reason);
        for seat in Seat::BOTH.into_iter().filter(|_| self.ranked) {
            let (own, other, won) = (self.entrants[seat], self.entrants[seat.other()], seat == winner);
            outcome.rating_change[seat] = rating::elo_change(own.rating, other.rating, own.provisional, won);
            outcome.trophy_change[seat] = rating::trophy_change(own.trophies, won);
        }
        outcome
    }
}

impl Live {
    pub fn new(owner: NodeId) -> Self {
        Self { owner, epoch: 1, away: BySeat::default(), idle_deadline: None, handed_at: None }
    }
}

impl MatchRecord {
    /// The number of actions played.
    pub fn version(&self) -> u64 {
        self.actions.len() as u64
    }

    pub fn live(&self) -> Option<Live> {
        match self.status {
            Status::Live(live) => Some(live),
            _ => None,
        }
    }

    pub fn finished(&self) -> Option<Finished> {
        match self.status {
            Status::Finished(finished) => Some(finished),
            _ => None,
        }
    }

    pub(crate) fn ended_at(&self) -> Option<Millis> {
        self.finished().map(|finished| finished.ended_at)
    }

    /// Whether it has a result that goes into its players' scores and records.
    pub(crate) fn counts(&self) -> bool {
        self.setup.ranked && self.finished().is_some_and(|finished| finished.outcome.uncounted.is_none())
    }

    /// Whether it is live or finished. A forming or void match is never shown to players.
    pub fn has_started(&self) -> bool {
        matches!(self.status, Status::Live(_) | Status::Finished(_))
    }

    /// Plays the actions again from the start.
    pub fn position(&self) -> Result<Position, Illegal> {
        self.actions.iter().try_fold(Position::default(), |position, &action| position.play(action))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn metric_labels_are_the_reasons_on_the_wire() {
        let names = ["goal", "resignation", "abandonment", "idle"];
        assert_eq!(Reason::ALL.map(Reason::as_str), names);
        assert_eq!(serde_json::json!(Reason::ALL), serde_json::json!(names));
    }
}
