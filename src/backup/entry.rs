//! What a line of a backup holds. These types are separate from the store's records, so that old
//! backups stay readable when those change.

use std::fmt;

use anyhow::{Context, ensure};
use barricade_engine::{Action, BySeat, Seat};
use data_encoding::{BASE64, DecodeError};
use serde::{Deserialize, Serialize};

use crate::model::{
    Access, Activity, ArchiveId, AuditEntry, ClosedReport, Entrant, FairPlay, Finished, FriendlyBecause,
    MatchId, MatchNotes, MatchRecord, Millis, Moderation, Name, Outcome, Player, PlayerId, Report,
    ScoreChange, Setup, Status, UndoJob, Voided, WholeMatch,
};

/// The version of the file format that this release writes.
pub const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Entry {
    Backup(Header),
    Player(Box<Account>),
    Match(Game),
    End(Ending),
}

#[derive(Serialize, Deserialize)]
pub struct Header {
    pub version: u32,
    /// Unique to this backup. An interrupted import can be resumed only with the same id.
    pub id: String,
    pub taken_at: Millis,
    /// For showing progress. The last line has the exact number.
    pub players: u64,
    /// No account follows a match, so nodes can serve from the first match on.
    #[serde(default)]
    pub accounts_first: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub accounts_only: bool,
    /// The archive that the store had.
    #[serde(default, skip_serializing_if = "is_default")]
    pub archive: Option<ArchiveId>,
}

#[derive(Serialize, Deserialize)]
pub struct Account {
    id: PlayerId,
    name: Option<Name>,
    password_hash: Option<String>,
    created_at: Millis,
    banned: bool,
    rating: u32,
    trophies: u32,
    wins: u32,
    losses: u32,
    #[serde(flatten)]
    notes: PlayerNotes,
}

/// What is stored beside a player's record. The first release passes over it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PlayerNotes {
    #[serde(skip_serializing_if = "is_default")]
    pub fair_play: FairPlay,
    /// The open reports on this player.
    #[serde(skip_serializing_if = "is_default")]
    pub reports: Vec<Report>,
    #[serde(skip_serializing_if = "is_default")]
    pub closed_reports: Vec<ClosedReport>,
    #[serde(skip_serializing_if = "is_default")]
    pub moderation: Moderation,
    #[serde(skip_serializing_if = "is_default")]
    pub access: Access,
    /// The voided matches that are out of the scores above.
    #[serde(skip_serializing_if = "is_default")]
    pub taken_back: Vec<(MatchId, ScoreChange)>,
    #[serde(skip_serializing_if = "is_default")]
    pub audit: Vec<AuditEntry>,
}

pub struct WholePlayer {
    pub player: Player,
    pub notes: PlayerNotes,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Serialize, Deserialize)]
pub struct Game {
    id: MatchId,
    ranked: bool,
    started_at: Millis,
    ended_at: Millis,
    players: BySeat<Entrant>,
    actions: Vec<Action>,
    result: Outcome,
    #[serde(flatten)]
    notes: GameNotes,
}

/// As [`PlayerNotes`], for a match.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct GameNotes {
    #[serde(skip_serializing_if = "is_default")]
    friendly_because: Option<FriendlyBecause>,
    #[serde(skip_serializing_if = "is_default")]
    voided: Option<Voided>,
    #[serde(skip_serializing_if = "is_default")]
    timeline: Option<Base64>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
struct Base64(Vec<u8>);

impl From<Base64> for String {
    fn from(Base64(bytes): Base64) -> Self {
        BASE64.encode(&bytes)
    }
}

impl TryFrom<String> for Base64 {
    type Error = DecodeError;

    fn try_from(text: String) -> Result<Self, DecodeError> {
        BASE64.decode(text.as_bytes()).map(Self)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Ending {
    #[serde(flatten)]
    pub counts: Counts,
    #[serde(flatten)]
    pub notes: ServiceNotes,
}

/// As [`PlayerNotes`], for what belongs to no player and no match.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ServiceNotes {
    #[serde(skip_serializing_if = "is_default")]
    pub audit: Vec<AuditEntry>,
    /// Those that were under way.
    #[serde(skip_serializing_if = "is_default")]
    pub undos: Vec<UndoJob>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    pub players: u64,
    pub matches: u64,
}

impl Counts {
    pub fn add(&mut self, entry: &Entry) {
        match entry {
            Entry::Player(_) => self.players += 1,
            Entry::Match(_) => self.matches += 1,
            Entry::Backup(_) | Entry::End(_) => {}
        }
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} accounts and {} matches", self.players, self.matches)
    }
}

impl From<WholePlayer> for Account {
    fn from(WholePlayer { player, notes }: WholePlayer) -> Self {
        let Player { id, name, password, created_at, banned, rating, trophies, wins, losses, .. } = player;
        Self { id, name, password_hash: password, created_at, banned, rating, trophies, wins, losses, notes }
    }
}

impl Account {
    pub fn into_player(self) -> anyhow::Result<WholePlayer> {
        let Self { id, name, password_hash, created_at, banned, rating, trophies, wins, losses, notes } =
            self;
        let player = Player {
            id,
            name: name.map(|name| name.as_str().parse()).transpose()?,
            password: password_hash,
            created_at,
            banned,
            token_generation: 0,
            rating,
            trophies,
            wins,
            losses,
            revision: 0,
            activity: Activity::Idle,
            last: None,
            invite: None,
        };
        Ok(WholePlayer { player, notes })
    }
}

impl Game {
    /// `None` unless the match is finished.
    pub fn of(WholeMatch { record, notes }: WholeMatch) -> Option<Self> {
        let MatchNotes { friendly_because, voided, timeline } = notes;
        let notes = GameNotes { friendly_because, voided, timeline: timeline.map(Base64) };
        let Finished { outcome: result, ended_at } = record.finished()?;
        let MatchRecord { id, setup: Setup { ranked, started_at, entrants: players }, actions, .. } = record;
        Some(Self { id, ranked, started_at, ended_at, players, actions, result, notes })
    }

    pub fn into_match(self) -> anyhow::Result<WholeMatch> {
        let Self { id, ranked, started_at, ended_at, players: entrants, actions, result: outcome, notes } =
            self;
        ensure!(entrants[Seat::First].id != entrants[Seat::Second].id, "one player has both seats");
        ensure!(
            outcome.uncounted.is_none() || outcome.may_be_uncounted(),
            "an uncounted result changes scores"
        );
        let (setup, status) = (Setup { ranked, started_at, entrants }, Finished { outcome, ended_at });
        let record = MatchRecord { id, setup, actions, status: Status::Finished(status) };
        record.position().context("the match holds an illegal action")?;
        let GameNotes { friendly_because, voided, timeline } = notes;
        Ok(WholeMatch {
            record,
            notes: MatchNotes { friendly_because, voided, timeline: timeline.map(|it| it.0) },
        })
    }
}
