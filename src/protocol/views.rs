//! The public fields of players and matches, as clients are sent them.

use barricade_engine::{Action, BySeat, Position, Seat, Square};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::model::{
    FairPlay, FriendlyBecause, MatchId, MatchRecord, Millis, Name, Outcome, Player, PlayerId, rating::League,
};

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Player)]
pub struct PlayerView {
    #[schema(value_type = String)]
    pub id: PlayerId,
    #[schema(value_type = String)]
    pub name: Option<Name>,
    pub rating: u32,
    pub trophies: u32,
    pub league: League,
    pub wins: u32,
    pub losses: u32,
    /// The account is a declared program.
    #[serde(default)]
    #[schema(required)]
    pub bot: bool,
    /// The player has no account yet, and plays only friendly matches.
    #[serde(default)]
    #[schema(required)]
    pub guest: bool,
}

/// It takes the player for neither a bot nor a guest, since their record does not say.
impl From<&Player> for PlayerView {
    fn from(player: &Player) -> Self {
        Self::new(player, &FairPlay::default())
    }
}

impl PlayerView {
    pub(crate) fn new(player: &Player, fair_play: &FairPlay) -> Self {
        Self {
            id: player.id,
            name: player.name.clone(),
            rating: player.rating,
            trophies: player.trophies,
            league: League::of(player.trophies),
            wins: player.wins,
            losses: player.losses,
            bot: fair_play.bot,
            guest: fair_play.is_guest(player),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = SeatedPlayer)]
pub struct SeatView {
    #[schema(value_type = String)]
    pub id: PlayerId,
    /// Null for a player who is deleted or banned.
    #[schema(value_type = Option<String>, required)]
    pub name: Option<Name>,
    /// At the start of the match.
    pub rating: u32,
    /// The account is a declared program.
    #[serde(default)]
    #[schema(required)]
    pub bot: bool,
    /// The player has no account yet.
    #[serde(default)]
    #[schema(required)]
    pub guest: bool,
}

/// What the waiting seat may do about a long turn, and when. The times of what is turned off are null.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Waiting {
    /// The time from an action, or from the answer to a nudge, until a nudge is allowed.
    #[schema(required)]
    pub nudge_after_ms: Option<u64>,
    /// The time from an action until walking away is allowed.
    #[schema(required)]
    pub walk_away_after_ms: Option<u64>,
    /// What is left of `nudge_after_ms` on this turn.
    #[schema(required)]
    pub nudge_in_ms: Option<u64>,
    /// What is left of `walk_away_after_ms` on this turn.
    #[schema(required)]
    pub walk_away_in_ms: Option<u64>,
    /// The countdown of a nudge that is yet to be answered.
    #[schema(required)]
    pub forfeit_in_ms: Option<u64>,
}

/// Arrays of two are indexed by seat.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Match)]
pub struct MatchView {
    #[serde(rename = "match")]
    #[schema(value_type = String)]
    pub id: MatchId,
    pub ranked: bool,
    /// Null unless the queue made the match, and it is not ranked.
    #[serde(default)]
    #[schema(required)]
    pub friendly_because: Option<FriendlyBecause>,
    #[schema(value_type = Vec<SeatView>, min_items = 2, max_items = 2)]
    pub players: BySeat<SeatView>,
    #[schema(value_type = Vec<String>)]
    pub actions: Vec<Action>,
    /// The number of actions played.
    pub version: u64,
    /// Null once finished.
    #[schema(value_type = Option<u8>, maximum = 1, required)]
    pub turn: Option<Seat>,
    #[schema(value_type = Vec<String>, min_items = 2, max_items = 2)]
    pub pawns: BySeat<Square>,
    #[schema(value_type = Vec<u8>, min_items = 2, max_items = 2)]
    pub barricades_left: BySeat<u8>,
    /// The countdown of each seat that is away.
    #[schema(value_type = Vec<Option<u64>>, min_items = 2, max_items = 2)]
    pub forfeit_in_ms: BySeat<Option<u64>>,
    /// The countdown of the seat to move, in the last minute of `match.idle_forfeit_secs`.
    #[schema(required)]
    pub idle_forfeit_in_ms: Option<u64>,
    #[schema(required)]
    pub result: Option<Outcome>,
    /// Unix milliseconds.
    pub started_at: u64,
    #[schema(required)]
    pub ended_at: Option<u64>,
}

impl MatchView {
    pub fn new(record: &MatchRecord, position: &Position, names: &BySeat<Option<Name>>, now: Millis) -> Self {
        let (live, finished) = (record.live(), record.finished());
        Self {
            id: record.id,
            ranked: record.setup.ranked,
            friendly_because: None,
            players: BySeat::from_fn(|seat| {
                let entrant = record.setup.entrants[seat];
                SeatView {
                    id: entrant.id,
                    name: names[seat].clone(),
                    rating: entrant.rating,
                    bot: false,
                    guest: false,
                }
            }),
            actions: record.actions.clone(),
            version: record.version(),
            turn: live.map(|_| position.turn()),
            pawns: position.pawns(),
            barricades_left: position.barricades_left(),
            forfeit_in_ms: BySeat::from_fn(|seat| Some(live?.away[seat]?.deadline.saturating_sub(now))),
            idle_forfeit_in_ms: live.and_then(|live| live.idle_deadline).map(|at| at.saturating_sub(now)),
            result: finished.map(|finished| finished.outcome),
            started_at: record.setup.started_at,
            ended_at: finished.map(|finished| finished.ended_at),
        }
    }

    pub(crate) fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a match has only string keys")
    }

    pub fn seat_of(&self, player: Option<PlayerId>) -> Option<Seat> {
        Seat::BOTH.into_iter().find(|&seat| Some(self.players[seat].id) == player)
    }

    pub fn has_countdown(&self) -> bool {
        self.forfeit_in_ms.0 != [None, None] || self.idle_forfeit_in_ms.is_some()
    }
}
