//! What a client may send on its socket.

use barricade_engine::Action;
use serde::{Deserialize, de::IgnoredAny};
use utoipa::ToSchema;

use super::{Code, Refusal, json};
use crate::model::MatchId;

/// One JSON object per text message, told apart by `type`.
// Ids stay text here: one that is malformed is `not_found`, like any other unknown id.
#[derive(Clone, Debug, PartialEq, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ClientMessage {
    /// Take a ticket for a ranked match.
    Queue,
    /// Drop the ticket.
    Unqueue,
    Act(Act),
    /// Give the match to the opponent.
    Resign {
        #[serde(rename = "match")]
        match_id: String,
    },
    /// Answered by `pong`.
    Ping,
    /// Ask for `state` again.
    Sync {
        #[serde(rename = "match")]
        match_id: String,
    },
    /// Follow a match as a spectator, in place of any other.
    Watch {
        #[serde(rename = "match")]
        match_id: String,
    },
    Unwatch,
    /// Make an invitation to a friendly match, or renew the open one.
    Invite,
    /// Withdraw the open invitation.
    Uninvite,
    /// Take an invitation.
    Accept {
        invite: String,
    },
    /// Offer to play the last match again, with the seats swapped.
    Rematch {
        #[serde(rename = "match")]
        match_id: String,
    },
    /// Withdraw or decline a rematch.
    Unrematch {
        #[serde(rename = "match")]
        match_id: String,
    },
    /// The waiting seat asks whether the other is still there.
    Nudge {
        #[serde(rename = "match")]
        match_id: String,
    },
    /// The answer to a nudge. An action answers it too.
    Here {
        #[serde(rename = "match")]
        match_id: String,
    },
    /// The waiting seat gives up a stalled match, uncounted.
    WalkAway {
        #[serde(rename = "match")]
        match_id: String,
    },
}

/// Play `action` in the position that has `version` actions. Any further field is refused.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Act {
    #[serde(rename = "match")]
    pub match_id: String,
    pub version: u64,
    pub action: Action,
}

impl Act {
    /// An `act` with its type first, as nearly all are. A tagged enum would copy each field before reading it.
    fn parse_plain(text: &[u8]) -> Option<Self> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Tagged {
            #[serde(rename = "type")]
            _type: IgnoredAny,
            r#match: String,
            version: u64,
            action: Action,
        }
        let act: Tagged =
            text.starts_with(br#"{"type":"act","#).then(|| serde_json::from_slice(text).ok())??;
        Some(Self { match_id: act.r#match, version: act.version, action: act.action })
    }
}

/// A schema for [`Act`] without `deny_unknown_fields`, which would forbid the `type` field that
/// [`ClientMessage`] adds.
mod schema {
    use utoipa::openapi::{RefOr, Schema};

    /// Play `action` in the position that has `version` actions. Any further field is refused.
    #[derive(utoipa::ToSchema)]
    #[expect(dead_code, reason = "only its schema is used")]
    struct Act {
        r#match: String,
        version: u64,
        #[schema(pattern = r"^\s*([a-iA-I][1-9]|[a-hA-H][1-8][hvHV])\s*$")]
        action: String,
    }

    impl utoipa::PartialSchema for super::Act {
        fn schema() -> RefOr<Schema> {
            Act::schema()
        }
    }

    impl utoipa::ToSchema for super::Act {}
}

impl ClientMessage {
    pub fn parse(text: &[u8], max_depth: usize) -> Result<Self, Refusal> {
        if let Some(act) = Act::parse_plain(text) {
            return Ok(Self::Act(act));
        }
        json::parse(text, max_depth)
            .map_err(|cause| Refusal::new(Code::BadMessage, format!("Cannot read the message: {cause}")))
    }

    /// The id in the `match` field, even if the rest of the message is invalid.
    pub fn match_named(text: &[u8]) -> Option<MatchId> {
        #[derive(Deserialize)]
        struct Named {
            r#match: String,
        }
        // Other fields are skipped without recursion, so their depth costs nothing.
        let named: Named = json::is_object(text).then(|| serde_json::from_slice(text).ok())??;
        named.r#match.parse().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<ClientMessage, Code> {
        ClientMessage::parse(text.as_bytes(), 8).map_err(|refusal| refusal.code)
    }

    #[test]
    fn only_act_refuses_a_further_field() {
        let act = r#"{"type":"act","match":"m","version":0,"action":"E3H""#;
        assert!(matches!(parse(&format!("{act}}}")), Ok(ClientMessage::Act(_))));
        assert_eq!(parse(&format!(r#"{act},"seat":1}}"#)), Err(Code::BadMessage));
        assert_eq!(parse(&format!(r#"{act},"type":"ping"}}"#)), Err(Code::BadMessage));
        let reordered = r#"{"action": "e3h", "version": 0, "match": "m", "type": "act"}"#;
        assert_eq!(parse(reordered), parse(&format!("{act}}}")));
        assert_eq!(parse(r#"{"type":"queue","later":1}"#), Ok(ClientMessage::Queue));
    }

    #[test]
    fn what_is_not_a_message_is_refused() {
        for text in ["", "{", r#"["ping"]"#, r#"{"type":"dance"}"#, r#"{"type":0}"#, r#"{"type":"sync"}"#] {
            assert_eq!(parse(text), Err(Code::BadMessage), "{text}");
        }
    }
}
