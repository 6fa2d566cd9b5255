//! Checks a password or a recovery code, within the limits on guessing.

use std::rc::Rc;

use super::{
    RecoveryCode, Source,
    attempts::{AttemptLimits, Guess, Secret},
    passwords::Passwords,
    sign_in,
};
use crate::{
    cluster::Clock,
    failpoint,
    model::{Name, Player},
    protocol::{Code, Refusal},
    store::{PlayerRecords, Result, Store},
};

pub struct Verifier {
    store: Store,
    clock: Rc<Clock>,
    passwords: Rc<Passwords>,
    attempts: Rc<AttemptLimits>,
}

pub fn credentials_changed() -> Refusal {
    Refusal::new(Code::BadCredentials, "The account changed meanwhile. Nothing was done.")
}

/// Hashing takes a while, and a reset, a ban or another change that lands meanwhile must stand.
pub fn has_same_credentials(now: &Player, then: &Player) -> bool {
    (&now.password, now.token_generation) == (&then.password, then.token_generation)
}

fn folded(name: &str) -> String {
    name.parse::<Name>().map(|name| name.folded()).unwrap_or_default()
}

impl Verifier {
    pub fn new(
        store: Store,
        clock: Rc<Clock>,
        passwords: Rc<Passwords>,
        attempts: Rc<AttemptLimits>,
    ) -> Self {
        Self { store, clock, passwords, attempts }
    }

    /// The account that has this name, or had it: somebody who was renamed may know only the old one.
    async fn named(&self, name: &str) -> Result<Option<PlayerRecords>> {
        let Ok(name) = name.parse::<Name>() else { return Ok(None) };
        let Some(holder) = self.store.name_holder(&name).await? else { return Ok(None) };
        let is_theirs = |records: &PlayerRecords| records.names().any(|own| own.folded() == name.folded());
        Ok(self.store.records(holder.id).await?.filter(is_theirs))
    }

    /// Only somebody who knows the secret is told of a ban, or of a new name.
    fn admit(&self, records: Option<PlayerRecords>, given: &str) -> Result<PlayerRecords, Refusal> {
        let records = records.ok_or_else(credentials_changed)?;
        sign_in::check_not_banned(&records, self.clock.now())?;
        match records.player.name.as_ref().filter(|own| own.folded() != given) {
            Some(own) => {
                let by_staff = records.moderation.former_names.iter().any(|old| old.folded() == given);
                Err(sign_in::renamed(own, by_staff))
            }
            None => Ok(records),
        }
    }

    pub async fn by_password(&self, name: &str, password: &str, source: &Source) -> Result<Player, Refusal> {
        let (records, name) = (self.named(name).await?, folded(name));
        self.check_password(&name, records.as_ref().map(|it| &it.player), password, source).await?;
        Ok(self.admit(records, &name)?.player)
    }

    pub async fn by_recovery_code(
        &self,
        name: &str,
        code: &str,
        source: &Source,
    ) -> Result<PlayerRecords, Refusal> {
        let (records, name) = (self.named(name).await?, folded(name));
        let is_right = records.as_ref().is_some_and(|records| RecoveryCode::opens(records, code));
        let player = records.as_ref().map(|it| &it.player);
        let guess = Guess { secret: Secret::RecoveryCode, name: &name, player, source };
        self.attempts.limit_guess(guess, async { Ok(is_right) }).await?;
        self.admit(records, &name)
    }

    pub async fn confirm(&self, player: &Player, password: &str, source: &Source) -> Result<(), Refusal> {
        let name = player.name.as_ref().map(Name::folded).unwrap_or_default();
        self.check_password(&name, Some(player), password, source).await.map_err(
            |refusal| match refusal.code {
                Code::BadCredentials => Refusal::new(Code::BadCredentials, "Wrong password."),
                _ => refusal,
            },
        )?;
        let current = self.store.player(player.id).await?;
        failpoint::reach("accounts.confirmed");
        current
            .filter(|current| has_same_credentials(current, player))
            .map(drop)
            .ok_or_else(credentials_changed)
    }

    async fn check_password(
        &self,
        name: &str,
        player: Option<&Player>,
        password: &str,
        source: &Source,
    ) -> Result<(), Refusal> {
        let hash = player.and_then(|player| player.password.as_deref());
        let guess = Guess { secret: Secret::Password, name, player, source };
        self.attempts.limit_guess(guess, self.passwords.verify(password, hash, source.network)).await
    }
}
