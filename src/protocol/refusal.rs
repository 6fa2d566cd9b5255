//! Every way of saying no, on a socket or over HTTP.

use std::{borrow::Cow, time::Duration};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{metrics::Limit, model::MatchId};

macro_rules! codes {
    ($($variant:ident $text:literal $status:literal,)*) => {
        /// Why something was refused. More codes may come.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
        #[serde(rename_all = "snake_case")]
        pub enum Code {
            $($variant,)*
        }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }

            pub fn http_status(self) -> u16 {
                match self {
                    $(Self::$variant => $status,)*
                }
            }
        }
    };
}

codes! {
    AlreadyPlaying "already_playing" 409,
    BadCredentials "bad_credentials" 401,
    BadMessage "bad_message" 400,
    BadRequest "bad_request" 400,
    Banned "banned" 403,
    ForeignOrigin "foreign_origin" 403,
    IllegalAction "illegal_action" 409,
    InvalidName "invalid_name" 400,
    InvalidPassword "invalid_password" 400,
    InviteExpired "invite_expired" 410,
    InviteUnknown "invite_unknown" 404,
    InviteUsed "invite_used" 410,
    MatchLive "match_live" 409,
    MatchOver "match_over" 409,
    NameTaken "name_taken" 409,
    NotFound "not_found" 404,
    NotSeated "not_seated" 403,
    NotYourTurn "not_your_turn" 409,
    OpponentAway "opponent_away" 409,
    OpponentBusy "opponent_busy" 409,
    OwnInvite "own_invite" 409,
    RateLimited "rate_limited" 429,
    SignInRequired "sign_in_required" 401,
    StaleVersion "stale_version" 409,
    Timeout "timeout" 408,
    TooLarge "too_large" 413,
    Unavailable "unavailable" 503,
}

/// A failure: a code for programs, and a sentence for people.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub code: Code,
    #[schema(value_type = String)]
    pub message: Cow<'static, str>,
    /// Becomes the Retry-After header.
    #[serde(skip)]
    pub retry_after: Option<Duration>,
    /// The live match that stands in the way.
    #[serde(skip)]
    pub seated_in: Option<MatchId>,
}

impl Refusal {
    pub fn new(code: Code, message: impl Into<Cow<'static, str>>) -> Self {
        Self { code, message: message.into(), retry_after: None, seated_in: None }
    }

    /// Refuses for a limit, and counts it.
    pub fn limited(limit: Limit, message: &'static str, retry_after: Duration) -> Self {
        limit.hit();
        Self::new(Code::RateLimited, message).retry_after(retry_after)
    }

    pub fn retry_after(self, wait: Duration) -> Self {
        Self { retry_after: Some(wait), ..self }
    }

    pub fn unavailable() -> Self {
        Self::new(Code::Unavailable, "The service cannot do that right now. Try again in a moment.")
            .retry_after(Duration::from_secs(1))
    }

    pub fn sign_in_required() -> Self {
        Self::new(Code::SignInRequired, "Sign in first.")
    }

    pub fn no_such_match() -> Self {
        Self::new(Code::NotFound, "There is no such match.")
    }

    pub fn no_such_player() -> Self {
        Self::new(Code::NotFound, "There is no such player.")
    }

    pub fn not_seated() -> Self {
        Self::new(Code::NotSeated, "You are not a player of this match.")
    }

    pub fn already_playing(id: MatchId) -> Self {
        Self {
            seated_in: Some(id),
            ..Self::new(Code::AlreadyPlaying, "You are in a match. Finish it first.")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn metric_labels_are_the_codes_on_the_wire() {
        for code in Code::ALL {
            assert_eq!(serde_json::to_value(code).unwrap(), code.as_str());
        }
    }
}
