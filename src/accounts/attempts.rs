//! Limits on sign-ups, exports and guessing, counted in the store and so across the cluster.
//!
//! Guesses are never counted by name alone, or a stranger could lock its owner out.

use std::{
    cell::RefCell,
    rc::Rc,
    time::{Duration, Instant},
};

use subtle::ConstantTimeEq;

use super::{Network, tokens::device_proof};
use crate::{
    cluster::Clock,
    incidents::Incident,
    metrics::{ExtraLimit, Limit},
    model::{Millis, Player, PlayerId},
    protocol::{Code, Refusal},
    recent::Recent,
    settings::LiveLimits,
    store::Store,
};

const HOUR_MS: u64 = 3_600_000;

/// Where a password comes from.
pub struct Source {
    pub network: Network,
    /// The device cookie, if any.
    pub device: Option<String>,
}

#[derive(Clone, Copy)]
pub enum Secret {
    Password,
    RecoveryCode,
}

pub struct Guess<'a> {
    pub secret: Secret,
    /// Folded.
    pub name: &'a str,
    /// Whose name that is, if anybody's.
    pub player: Option<&'a Player>,
    pub source: &'a Source,
}

/// Rounded up, so that whoever waits that long is let in.
pub(super) fn in_words(wait_ms: u64) -> String {
    let (count, unit) = match wait_ms.div_ceil(1000).max(1) {
        secs @ ..60 => (secs, "second"),
        secs @ ..7200 => (secs.div_ceil(60), "minute"),
        secs @ ..=172_800 => (secs.div_ceil(3600), "hour"),
        secs => (secs.div_ceil(86_400), "day"),
    };
    format!("{count} {unit}{}", if count == 1 { "" } else { "s" })
}

fn locked_out(cause: &str, wait_ms: u64) -> Refusal {
    let message = format!("{cause} Try again in {}.", in_words(wait_ms));
    Refusal::new(Code::RateLimited, message).retry_after(Duration::from_millis(wait_ms))
}

/// From where, of which account, and until when.
type LockOut = (Network, Option<PlayerId>, Millis);

pub struct AttemptLimits {
    store: Store,
    clock: Rc<Clock>,
    limits: LiveLimits,
    /// The lock-outs that were logged lately, so that one does not get a line for each try.
    logged: RefCell<Recent<LockOut, ()>>,
}

impl AttemptLimits {
    pub(super) fn new(store: Store, clock: Rc<Clock>, limits: LiveLimits) -> Self {
        Self { store, clock, limits, logged: RefCell::default() }
    }

    fn log_lock_out(&self, cause: &str, from: Network, player: Option<PlayerId>, until: Millis) {
        let (mut logged, key, now) = (self.logged.borrow_mut(), (from, player, until), Instant::now());
        if logged.get(key, now).is_none()
            && let Some(event) = Incident::LockOut.admit()
        {
            logged.insert(key, (), now);
            let player = player.map(tracing::field::display);
            tracing::warn!(event, cause, player, %from, until, "locked an address out");
        }
    }

    pub async fn count_sign_up(&self, network: Network) -> Result<(), Refusal> {
        let most = self.limits.get().sign_ups_per_ip;
        let Some(wait_ms) = self.count_for_address("sign-up", "sign_ups", network, most).await? else {
            return Ok(());
        };
        Limit::SignUpsPerIp.hit();
        Err(locked_out("Too many accounts were made from your address.", wait_ms))
    }

    /// A guest is a sign-up too, with a lower limit, so that guests leave room for accounts.
    pub async fn count_guest(&self, network: Network) -> Result<(), Refusal> {
        let most = self.limits.get().guests_per_ip;
        let Some(wait_ms) = self.count_for_address("guest", "guests", network, most).await? else {
            return self.count_sign_up(network).await;
        };
        ExtraLimit::GuestsPerIp.hit();
        Err(locked_out("Too many guests came from your address. You can sign up instead.", wait_ms))
    }

    /// Returns how long to wait, if the address has had `most` in this hour.
    async fn count_for_address(
        &self,
        what: &str,
        cause: &str,
        network: Network,
        most: u32,
    ) -> Result<Option<u64>, Refusal> {
        if !self.limits.get().per_ip {
            return Ok(None);
        }
        let now = self.clock.now();
        let full = self.store.count_attempt(&format!("{what} {network}"), most, HOUR_MS, now).await?;
        full.inspect(|full| self.log_lock_out(cause, network, None, full.until));
        Ok(full.map(|full| full.until - now))
    }

    pub async fn count_export(&self, player: PlayerId) -> Result<(), Refusal> {
        let (most, now) = (self.limits.get().exports_per_hour, self.clock.now());
        let subject = format!("export {player}");
        let Some(full) = self.store.count_attempt(&subject, most, HOUR_MS, now).await? else { return Ok(()) };
        ExtraLimit::ExportsPerHour.hit();
        Err(locked_out("You have downloaded your data too often.", full.until - now))
    }

    /// Runs `verify`, unless too many guesses were wrong lately.
    pub async fn limit_guess(
        &self,
        Guess { secret, name, player, source }: Guess<'_>,
        verify: impl Future<Output = Result<bool, Refusal>>,
    ) -> Result<(), Refusal> {
        let (limits, now) = (self.limits.get(), self.clock.now());
        // Whoever needs their code has often just used up their tries of the password.
        let (kind, noun, cause) = match secret {
            Secret::Password => ("", "password", "wrong_passwords"),
            Secret::RecoveryCode => ("recovery ", "recovery code", "wrong_recovery_codes"),
        };
        let proofs = player.and_then(device_proof).zip(source.device.as_ref());
        let mut tallies = Vec::new();
        if proofs.is_some_and(|(real, given)| real.as_bytes().ct_eq(given.as_bytes()).into()) {
            tallies.push((format!("{kind}device {name}"), limits.failed_sign_ins));
        } else {
            tallies.push((format!("{kind}guess {} {name}", source.network), limits.failed_sign_ins));
            tallies.extend(
                limits.per_ip.then(|| (format!("guesses {}", source.network), limits.failed_sign_ins_per_ip)),
            );
        }

        // Counted first and taken back after, so that guesses sent together cannot pass the limit.
        let (mut counted, mut outcome) = (Vec::new(), Ok(false));
        for (subject, max) in &tallies {
            if let Some(full) =
                self.store.count_attempt(subject, *max, limits.failed_sign_in_secs * 1000, now).await?
            {
                outcome = Err(if full.may_shrink(now) {
                    let message = "Too many sign-ins at once. Try again in a moment.";
                    Refusal::limited(Limit::FailedSignIns, message, Duration::from_secs(1))
                } else {
                    self.log_lock_out(cause, source.network, player.map(|it| it.id), full.until);
                    Limit::FailedSignIns.hit();
                    locked_out(&format!("Too many wrong {noun}s."), full.until - now)
                });
                break;
            }
            counted.push(subject);
        }
        if outcome.is_ok() {
            outcome = verify.await;
        }
        for subject in counted {
            self.store.judge_attempt(subject, outcome == Ok(false), self.clock.now()).await?;
        }
        outcome?
            .then_some(())
            .ok_or_else(|| Refusal::new(Code::BadCredentials, format!("Wrong name or {noun}.")))
    }
}

#[cfg(test)]
mod tests {
    use std::net::IpAddr;

    use super::*;
    use crate::cluster::testing::{TestNode, settings};

    #[test]
    fn a_wait_in_words_is_never_shorter_than_the_wait() {
        assert_eq!(
            [0, 1001, 59_001, 60_001, 899_000, HOUR_MS, 2 * HOUR_MS + 1].map(in_words),
            ["1 second", "2 seconds", "1 minute", "2 minutes", "15 minutes", "60 minutes", "3 hours"]
        );
    }

    #[actix_web::test]
    async fn only_wrong_guesses_count_and_only_against_their_own_address() {
        let node = TestNode::join().await;
        let limits = AttemptLimits::new(
            node.store.clone(),
            node.clock.clone(),
            settings(&[("limits.failed_sign_ins", "2")]).limits.into(),
        );
        let guess = async |host: u8, is_right| {
            let source = Source { network: IpAddr::from([192, 0, 2, host]).into(), device: None };
            let guess = Guess { secret: Secret::Password, name: "ada", player: None, source: &source };
            limits.limit_guess(guess, async { Ok(is_right) }).await.map_err(|refusal| refusal.code)
        };
        for _ in 0..2 {
            assert_eq!((guess(1, true).await, guess(1, false).await), (Ok(()), Err(Code::BadCredentials)));
        }
        assert_eq!((guess(1, true).await, guess(2, true).await), (Err(Code::RateLimited), Ok(())));
    }
}
