//! What the server sends on a socket.

use barricade_engine::{Action, BySeat, Seat};
use bytestring::ByteString;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{MatchView, PlayerView, Refusal, Waiting};
use crate::model::{InviteId, MatchId, Notice, Outcome, PlayerId};

/// One JSON object per text message, told apart by `type`. Clients ignore what they do not know.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ServerMessage {
    /// First on every socket. `state` follows if `match` is not null.
    Hello {
        #[schema(required)]
        player: Option<PlayerView>,
        #[serde(rename = "match")]
        #[schema(value_type = Option<String>, required)]
        match_id: Option<MatchId>,
        queued: bool,
        #[schema(required)]
        waited_ms: Option<u64>,
    },
    /// The ticket is stored.
    Queued {
        waited_ms: u64,
    },
    /// The ticket is gone.
    Unqueued,
    State(State),
    Acted(Acted),
    /// A seat left (a number) or came back (null).
    Presence {
        #[serde(rename = "match")]
        #[schema(value_type = String)]
        match_id: MatchId,
        #[schema(value_type = u8, maximum = 1)]
        seat: Seat,
        #[schema(required)]
        forfeit_in_ms: Option<u64>,
    },
    /// The seat to move will forfeit unless it acts.
    Idle {
        #[serde(rename = "match")]
        #[schema(value_type = String)]
        match_id: MatchId,
        #[schema(value_type = u8, maximum = 1)]
        seat: Seat,
        forfeit_in_ms: u64,
        /// It only repeats a `nudged`, for a page of the first release.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        for_nudge: bool,
    },
    /// The result is stored, and both players are free to queue.
    Ended {
        #[serde(rename = "match")]
        #[schema(value_type = String)]
        match_id: MatchId,
        result: Outcome,
    },
    Invited {
        #[schema(value_type = String)]
        invite: InviteId,
        expires_in_ms: u64,
    },
    Uninvited,
    /// The opponent offers a rematch.
    RematchOffered {
        #[serde(rename = "match")]
        #[schema(value_type = String)]
        match_id: MatchId,
    },
    /// Your offer stands.
    RematchPending {
        #[serde(rename = "match")]
        #[schema(value_type = String)]
        match_id: MatchId,
    },
    RematchWithdrawn {
        #[serde(rename = "match")]
        #[schema(value_type = String)]
        match_id: MatchId,
        /// The id of the player who caused it, if that is known.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[schema(value_type = String, required = false)]
        by: Option<PlayerId>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[schema(value_type = WithdrawalReason, required = false)]
        reason: Option<WithdrawalReason>,
    },
    Pong,
    Refused(Refused),
    /// The seat to move is asked whether it is still there (a number), or has answered (null).
    Nudged {
        #[serde(rename = "match")]
        #[schema(value_type = String)]
        match_id: MatchId,
        #[schema(value_type = u8, maximum = 1)]
        seat: Seat,
        #[schema(required)]
        forfeit_in_ms: Option<u64>,
    },
    /// The operators' notice has changed. It also follows `hello`, if there is one.
    Notice(Notice),
    /// The staff have changed the player's name or scores. `GET /session` has the messages that say how.
    AccountChanged,
}

/// What a player did that ended an offer of a rematch. More reasons may come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum WithdrawalReason {
    /// They withdrew their offer, or declined the other's.
    Cancelled,
    /// They had no socket left, or came back with a new one.
    Left,
    /// They queued, or took a seat in another match.
    MovedOn,
}

/// A whole match, when it starts, is resumed, watched or synced.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct State {
    /// Null for a spectator.
    #[schema(value_type = Option<u8>, maximum = 1, required)]
    pub seat: Option<Seat>,
    #[serde(flatten)]
    pub view: Box<MatchView>,
    /// Null once the match is finished, and while it runs on a node of the first release.
    #[serde(default)]
    #[schema(required)]
    pub waiting: Option<Waiting>,
}

/// An action is stored. `version` is the new one.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
pub struct Acted {
    #[serde(rename = "match")]
    #[schema(value_type = String)]
    pub match_id: MatchId,
    pub version: u64,
    #[schema(value_type = u8, maximum = 1)]
    pub seat: Seat,
    #[schema(value_type = String)]
    pub action: Action,
    #[schema(value_type = Vec<u8>, min_items = 2, max_items = 2)]
    pub barricades_left: BySeat<u8>,
}

/// Nothing changed, except that `unavailable` leaves the outcome open.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Refused {
    #[serde(flatten)]
    pub refusal: Refusal,
    #[serde(rename = "match", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub match_id: Option<MatchId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<u64>,
}

impl ServerMessage {
    pub fn state(seat: Option<Seat>, view: &MatchView) -> Self {
        Self::state_with(seat, view, None)
    }

    pub(crate) fn state_with(seat: Option<Seat>, view: &MatchView, waiting: Option<Waiting>) -> Self {
        Self::State(State { seat, view: Box::new(view.clone()), waiting })
    }

    pub fn refused(refusal: Refusal, match_id: Option<MatchId>, version: Option<u64>) -> Self {
        Self::Refused(Refused { refusal, match_id, version })
    }

    /// The text of the message, which any number of sockets can share.
    pub fn to_text(&self) -> ByteString {
        serde_json::to_string(self).expect("messages have only string keys").into()
    }
}
