//! What somebody who tries to sign in is told, and how that is counted.

use std::time::Duration;

use strum::{IntoStaticStr, VariantNames};

use super::attempts::in_words;
use crate::{
    metrics::METRICS,
    model::{Millis, Name},
    protocol::{Code, Refusal},
    store::PlayerRecords,
};

#[derive(Clone, Copy, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "snake_case")]
enum Outcome {
    Ok,
    BadCredentials,
    Banned,
    RateLimited,
    Unavailable,
}

/// A series that exists from the start has a rate from its first event.
pub(super) fn publish_outcomes() {
    for outcome in Outcome::VARIANTS {
        METRICS.sign_ins.with_label_values(&[outcome]);
    }
}

pub(super) fn count(refusal: Option<&Refusal>) {
    let outcome = match refusal.map(|refusal| refusal.code) {
        None => Outcome::Ok,
        Some(Code::BadCredentials) => Outcome::BadCredentials,
        Some(Code::Banned) => Outcome::Banned,
        Some(Code::RateLimited) => Outcome::RateLimited,
        Some(_) => Outcome::Unavailable,
    };
    METRICS.sign_ins.with_label_values(&[<&str>::from(outcome)]).inc();
}

pub(super) fn check_not_banned(records: &PlayerRecords, now: Millis) -> Result<(), Refusal> {
    let Some(ban) = records.moderation.ban_of(&records.player) else { return Ok(()) };
    let left_ms = ban.until.map(|until| until.saturating_sub(now));
    let length = left_ms.map(|ms| format!(" for another {}", in_words(ms))).unwrap_or_default();
    let reason = ban.reason.as_ref().map(|reason| format!(" Reason: {reason}")).unwrap_or_default();
    let refusal = Refusal::new(Code::Banned, format!("This account is banned{length}.{reason}"));
    Err(Refusal { retry_after: left_ms.map(Duration::from_millis), ..refusal })
}

pub(super) fn renamed(to: &Name, by_staff: bool) -> Refusal {
    let who = if by_staff { "A moderator has" } else { "You have" };
    Refusal::new(Code::BadCredentials, format!("{who} renamed this account to {to}. Sign in with that name."))
}
