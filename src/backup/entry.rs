//! What a line of a backup holds. These types are separate from the store's records, so that old
//! backups stay readable when those change.

use std::fmt;

use anyhow::{Context, ensure};
use barricade_engine::{Action, BySeat, Seat};
use serde::{Deserialize, Serialize};

use crate::model::{
    Activity, Entrant, FairPlay, Finished, FriendlyBecause, MatchId, MatchRecord, Millis, Name, Outcome,
    Player, PlayerId, Report, Setup, Status,
};

/// The version of the file format that this release writes.
pub const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Entry {
    Backup(Header),
    Player(Account),
    Match(Game),
    End(Counts),
}

#[derive(Serialize, Deserialize)]
pub struct Header {
    pub version: u32,
    /// Unique to this backup. An interrupted import can be resumed only with the same id.
    pub id: String,
    pub taken_at: Millis,
    /// For showing progress. The last line has the exact number.
    pub players: u64,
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
    /// The first release passes over this and the next.
    #[serde(default, skip_serializing_if = "is_default")]
    fair_play: FairPlay,
    /// The open reports on this player.
    #[serde(default, skip_serializing_if = "is_default")]
    reports: Vec<Report>,
}

/// A player with what is stored beside their record.
pub struct WholePlayer {
    pub player: Player,
    pub fair_play: FairPlay,
    pub reports: Vec<Report>,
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
    #[serde(default, skip_serializing_if = "is_default")]
    pub friendly_because: Option<FriendlyBecause>,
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
    fn from(WholePlayer { player, fair_play, reports }: WholePlayer) -> Self {
        let Player { id, name, password, created_at, banned, rating, trophies, wins, losses, .. } = player;
        Self {
            id,
            name,
            password_hash: password,
            created_at,
            banned,
            rating,
            trophies,
            wins,
            losses,
            fair_play,
            reports,
        }
    }
}

impl Account {
    pub fn into_player(self) -> anyhow::Result<WholePlayer> {
        let Self {
            id,
            name,
            password_hash,
            created_at,
            banned,
            rating,
            trophies,
            wins,
            losses,
            fair_play,
            reports,
        } = self;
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
        Ok(WholePlayer { player, fair_play, reports })
    }
}

impl Game {
    /// `None` unless the match is finished.
    pub fn of(record: MatchRecord, friendly_because: Option<FriendlyBecause>) -> Option<Self> {
        let Finished { outcome: result, ended_at } = record.finished()?;
        let MatchRecord { id, setup: Setup { ranked, started_at, entrants: players }, actions, .. } = record;
        Some(Self { id, ranked, started_at, ended_at, players, actions, result, friendly_because })
    }

    pub fn into_record(self) -> anyhow::Result<MatchRecord> {
        let Self { id, ranked, started_at, ended_at, players: entrants, actions, result: outcome, .. } = self;
        ensure!(entrants[Seat::First].id != entrants[Seat::Second].id, "one player has both seats");
        ensure!(
            outcome.uncounted.is_none() || outcome.may_be_uncounted(),
            "an uncounted result changes scores"
        );
        let (setup, status) = (Setup { ranked, started_at, entrants }, Finished { outcome, ended_at });
        let record = MatchRecord { id, setup, actions, status: Status::Finished(status) };
        record.position().context("the match holds an illegal action")?;
        Ok(record)
    }
}
