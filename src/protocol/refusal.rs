//! The errors that clients are sent, on a socket or over HTTP.

use std::{borrow::Cow, time::Duration};

use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use crate::{
    metrics::{ExtraLimit, Limit},
    model::MatchId,
};

/// Why something was refused. More codes may come.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, IntoStaticStr, VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Code {
    AlreadyPlaying,
    BadCredentials,
    BadMessage,
    BadRequest,
    Banned,
    ForeignOrigin,
    IllegalAction,
    InvalidName,
    InvalidPassword,
    InviteExpired,
    InviteUnknown,
    InviteUsed,
    MatchLive,
    MatchOver,
    NameTaken,
    NotFound,
    NotSeated,
    NotYourTurn,
    OpponentAway,
    OpponentBusy,
    OwnInvite,
    RateLimited,
    SignInRequired,
    StaleVersion,
    Timeout,
    TooLarge,
    Unavailable,
    WrongAccount,
    AlreadyReported,
    CoolingDown,
    TooEarly,
    TooManyBlocks,
    Forbidden,
    Paused,
    AccountRequired,
    FreshSignInRequired,
    IdentityTaken,
    LastWayIn,
    NotAGuest,
    ProviderUnavailable,
    SignInFailed,
}

impl Code {
    pub const ALL: &[Self] = Self::VARIANTS;

    pub fn as_str(self) -> &'static str {
        self.into()
    }

    pub fn http_status(self) -> u16 {
        match self {
            Self::BadMessage
            | Self::BadRequest
            | Self::InvalidName
            | Self::InvalidPassword
            | Self::SignInFailed => 400,
            Self::BadCredentials | Self::SignInRequired => 401,
            Self::AccountRequired
            | Self::Banned
            | Self::FreshSignInRequired
            | Self::Forbidden
            | Self::ForeignOrigin
            | Self::NotSeated => 403,
            Self::InviteUnknown | Self::NotFound => 404,
            Self::Timeout => 408,
            Self::AlreadyPlaying
            | Self::AlreadyReported
            | Self::IdentityTaken
            | Self::IllegalAction
            | Self::LastWayIn
            | Self::MatchLive
            | Self::MatchOver
            | Self::NameTaken
            | Self::NotAGuest
            | Self::NotYourTurn
            | Self::OpponentAway
            | Self::OpponentBusy
            | Self::OwnInvite
            | Self::StaleVersion
            | Self::TooEarly
            | Self::TooManyBlocks
            | Self::WrongAccount => 409,
            Self::InviteExpired | Self::InviteUsed => 410,
            Self::TooLarge => 413,
            Self::CoolingDown | Self::RateLimited => 429,
            Self::ProviderUnavailable => 502,
            Self::Paused | Self::Unavailable => 503,
        }
    }
}

/// A failure: a code for programs, and a sentence for people.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub code: Code,
    #[schema(value_type = String)]
    pub message: Cow<'static, str>,
    /// For a refusal that time will cure: how long to wait before trying again, in milliseconds.
    #[serde(rename = "retry_in_ms", with = "milliseconds", default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = u64, required = false)]
    pub retry_after: Option<Duration>,
    /// For `already_playing`: the match that the player is in.
    #[serde(skip)]
    pub seated_in: Option<MatchId>,
}

mod milliseconds {
    use super::{Deserialize, Duration, Serialize};

    pub fn serialize<S: serde::Serializer>(wait: &Option<Duration>, to: S) -> Result<S::Ok, S::Error> {
        wait.map(|wait| wait.as_micros().div_ceil(1000) as u64).serialize(to)
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<Duration>, D::Error> {
        Ok(Option::deserialize(from)?.map(Duration::from_millis))
    }
}

impl Refusal {
    pub fn new(code: Code, message: impl Into<Cow<'static, str>>) -> Self {
        Self { code, message: message.into(), retry_after: None, seated_in: None }
    }

    /// A `rate_limited` refusal. Also counts the hit in the limit's metric.
    pub fn limited(limit: Limit, message: &'static str, retry_after: Duration) -> Self {
        limit.hit();
        Self::new(Code::RateLimited, message).retry_after(retry_after)
    }

    /// As [`Self::limited`], for the other limits.
    pub(crate) fn past_limit(limit: ExtraLimit, message: &'static str, retry_after: Duration) -> Self {
        limit.hit();
        Self::new(Code::RateLimited, message).retry_after(retry_after)
    }

    pub fn retry_after(self, wait: Duration) -> Self {
        Self { retry_after: Some(wait.max(Duration::from_millis(1))), ..self }
    }

    pub(crate) fn restoring() -> Self {
        Self::new(Code::Unavailable, "Older matches are still being restored from a backup. Try again later.")
            .retry_after(Duration::from_secs(60))
    }

    pub fn unavailable() -> Self {
        Self::new(Code::Unavailable, "The service cannot do that right now. Try again in a moment.")
            .retry_after(Duration::from_millis(500))
    }

    pub fn sign_in_required() -> Self {
        Self::new(Code::SignInRequired, "Sign in first.")
    }

    pub(crate) fn wrong_account() -> Self {
        Self::new(Code::WrongAccount, "You are now signed in to another account. Nothing was changed.")
    }

    pub(crate) fn account_required(what: &str) -> Self {
        Self::new(Code::AccountRequired, format!("{what} needs an account. Sign up, and your matches stay."))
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
    fn the_time_to_wait_travels_with_a_refusal() {
        let sent = serde_json::to_value(Refusal::unavailable()).unwrap();
        assert_eq!(sent["retry_in_ms"], 500);
        assert_eq!(serde_json::from_value::<Refusal>(sent).unwrap(), Refusal::unavailable());
        assert_eq!(serde_json::to_value(Refusal::not_seated()).unwrap().get("retry_in_ms"), None);
    }

    #[test]
    fn metric_labels_are_the_codes_on_the_wire() {
        for code in Code::ALL {
            assert_eq!(serde_json::to_value(code).unwrap(), code.as_str());
        }
    }
}
