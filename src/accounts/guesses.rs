//! Limits on sign-ups and on guessing passwords, counted in the store and so across the cluster.
//!
//! Guesses are never counted by name alone, or a stranger could lock its owner out.

use std::{fmt, net::IpAddr, time::Duration};

use ipnet::Ipv6Net;
use subtle::ConstantTimeEq;

use super::{Accounts, tokens::device_proof};
use crate::{
    metrics::Limit,
    model::Player,
    protocol::{Code, Refusal},
};

const HOUR_MS: u64 = 3_600_000;

/// What per-address limits count by: an IPv4 address, or an IPv6 /64, which is one household.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Network(IpAddr);

impl From<IpAddr> for Network {
    fn from(address: IpAddr) -> Self {
        match address.to_canonical() {
            IpAddr::V6(address) => Self(Ipv6Net::new_assert(address, 64).network().into()),
            address => Self(address),
        }
    }
}

impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Where a password comes from.
pub struct Source {
    pub network: Network,
    /// The device cookie, if any.
    pub device: Option<String>,
}

impl Accounts {
    pub(super) async fn count_sign_up(&self, network: Network) -> Result<(), Refusal> {
        if !self.limits.per_ip {
            return Ok(());
        }
        let (subject, now) = (format!("sign-up {network}"), self.cluster.now());
        match self.store().count_attempt(&subject, self.limits.sign_ups_per_ip, HOUR_MS, now).await? {
            None => Ok(()),
            Some(full) => Err(Refusal::limited(
                Limit::SignUpsPerIp,
                "Too many accounts were made from your address. Try again later.",
                Duration::from_millis(full.until - now),
            )),
        }
    }

    /// Checks a password given for `name`, which is `player`'s if there is one.
    pub(super) async fn check_password(
        &self,
        name: &str,
        player: Option<&Player>,
        password: &str,
        source: &Source,
    ) -> Result<(), Refusal> {
        let (limits, now) = (&self.limits, self.cluster.now());
        let proofs = player.and_then(device_proof).zip(source.device.as_ref());
        let mut tallies = Vec::new();
        if proofs.is_some_and(|(real, given)| real.as_bytes().ct_eq(given.as_bytes()).into()) {
            tallies.push((format!("device {name}"), limits.failed_sign_ins));
        } else {
            tallies.push((format!("guess {} {name}", source.network), limits.failed_sign_ins));
            tallies.extend(
                limits.per_ip.then(|| (format!("guesses {}", source.network), limits.failed_sign_ins_per_ip)),
            );
        }

        // Counted first and taken back after, so that guesses sent together cannot pass the limit.
        let (mut counted, mut outcome) = (Vec::new(), Ok(false));
        for (subject, most) in &tallies {
            if let Some(full) =
                self.store().count_attempt(subject, *most, limits.failed_sign_in_secs * 1000, now).await?
            {
                let (message, wait_ms) = match full.may_shrink(now) {
                    true => ("Too many sign-ins at once. Try again in a moment.", 1000),
                    false => ("Too many wrong passwords. Try again later.", full.until - now),
                };
                outcome =
                    Err(Refusal::limited(Limit::FailedSignIns, message, Duration::from_millis(wait_ms)));
                break;
            }
            counted.push(subject);
        }
        if outcome.is_ok() {
            let hash = player.and_then(|player| player.password.as_deref());
            outcome = self.passwords.verify(password, hash, source.network).await;
        }
        for subject in counted {
            self.store().judge_attempt(subject, outcome == Ok(false), self.cluster.now()).await?;
        }
        outcome?.then_some(()).ok_or_else(|| Refusal::new(Code::BadCredentials, "Wrong name or password."))
    }
}
