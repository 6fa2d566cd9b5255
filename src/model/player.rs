//! The player's record: the authority on their account, their scores and what they are doing.

use serde::{Deserialize, Serialize};

use super::{InviteId, MatchId, Millis, Name, NodeId, PlayerId, TicketId, rating};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Player {
    pub id: PlayerId,
    /// `None` once the account is deleted.
    pub name: Option<Name>,
    /// An Argon2id hash. Guests, accounts for load tests, and some that sign in through a provider have none.
    pub password: Option<String>,
    pub created_at: Millis,
    pub banned: bool,
    /// Only tokens issued with this number are valid, so raising it revokes them all.
    pub token_generation: u32,
    pub rating: u32,
    pub trophies: u32,
    pub wins: u32,
    pub losses: u32,
    /// Raised by every change to the player's place on a ladder. Ladders ignore a write with an older one.
    pub revision: u32,
    pub activity: Activity,
    pub last: Option<LastMatch>,
    /// The one invitation of theirs that can be accepted.
    pub invite: Option<InviteId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    Idle,
    Queued(Ticket),
    Seated(Seating),
    /// The match's result is in the scores above, but perhaps not yet on the ladders.
    Settled(MatchId),
}

/// A seat in a match. The ticket or invitation that it used up is restored if the pairing is void.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seating {
    pub match_id: MatchId,
    pub ticket: Option<Ticket>,
    pub invite: Option<InviteId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ticket {
    pub id: TicketId,
    pub player: PlayerId,
    pub rating: u32,
    pub since: Millis,
    pub last_opponent: Option<PlayerId>,
    /// Where the player queued, and so a good place for the match.
    pub node: NodeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LastMatch {
    pub match_id: MatchId,
    pub opponent: PlayerId,
    pub rematch_offered: bool,
}

impl Player {
    pub fn new(name: Name, password: Option<String>, rating: u32, now: Millis) -> Self {
        Self { name: Some(name), password, ..Self::blank(PlayerId::random(), rating, now) }
    }

    fn blank(id: PlayerId, rating: u32, created_at: Millis) -> Self {
        Self {
            id,
            name: None,
            password: None,
            created_at,
            banned: false,
            token_generation: 0,
            rating,
            trophies: 0,
            wins: 0,
            losses: 0,
            revision: 0,
            activity: Activity::Idle,
            last: None,
            invite: None,
        }
    }

    /// Stands in for an account that a restore has lost, and whose matches the archive still holds.
    pub(crate) fn placeholder(id: PlayerId) -> Self {
        Self::blank(id, rating::START, 0)
    }

    /// A placeholder is not: a later backup may yet bring its account back.
    pub(crate) fn is_deleted(&self) -> bool {
        self.name.is_none() && self.created_at > 0
    }

    pub fn results(&self) -> u32 {
        self.wins.saturating_add(self.losses)
    }

    pub fn may_play(&self) -> bool {
        self.name.is_some() && !self.banned
    }

    /// A ban ends the player's tokens, and takes them off the ladders.
    pub(crate) fn set_banned(&mut self, banned: bool) {
        if std::mem::replace(&mut self.banned, banned) != banned {
            self.token_generation += u32::from(banned);
            self.revision += 1;
        }
    }

    /// The name that public pages show. A banned player's is hidden.
    pub(crate) fn shown_name(&self) -> Option<Name> {
        self.name.clone().filter(|_| !self.banned)
    }

    pub fn is_on_ladders(&self) -> bool {
        self.may_play() && self.results() > 0
    }

    pub fn ticket(&self) -> Option<Ticket> {
        match self.activity {
            Activity::Queued(ticket) => Some(ticket),
            _ => None,
        }
    }

    pub fn seated_in(&self) -> Option<MatchId> {
        match &self.activity {
            Activity::Seated(seating) => Some(seating.match_id),
            _ => None,
        }
    }

    /// Their last match, if they are offering to play it again.
    pub fn rematch_offer(&self) -> Option<MatchId> {
        self.last.filter(|last| last.rematch_offered).map(|last| last.match_id)
    }

    /// Returns whether there was an offer to end.
    pub fn end_rematch_offer(&mut self) -> bool {
        self.last.as_mut().is_some_and(|last| std::mem::take(&mut last.rematch_offered))
    }
}
