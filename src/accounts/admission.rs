//! Whether somebody may have a new account, or a new name.

use std::{rc::Rc, sync::Arc};

use tokio::task::spawn_blocking;

use super::{Network, attempts::AttemptLimits, name_filter::NameFilter};
use crate::{
    metrics::FairPlayEvent,
    model::{Name, Player, PlayerId},
    protocol::{Code, Refusal},
    settings::Settings,
    store::Store,
};

pub struct Admission {
    store: Store,
    attempts: Rc<AttemptLimits>,
    name_filter: Arc<NameFilter>,
    allows_passwords: bool,
}

pub fn name_taken() -> Refusal {
    Refusal::new(Code::NameTaken, "That name, or one that looks like it, is taken.")
}

pub fn parse_name(text: &str) -> Result<Name, Refusal> {
    text.parse::<Name>().map_err(|error| Refusal::new(Code::InvalidName, error.to_string()))
}

impl Admission {
    pub(super) fn new(store: Store, attempts: Rc<AttemptLimits>, settings: &Settings) -> Self {
        let rules = &settings.fair_play;
        let name_filter = NameFilter::new(rules.name_filter, &rules.refused_names, &rules.allowed_names);
        let allows_passwords = settings.accounts.password_sign_up;
        Self { store, attempts, name_filter: Arc::new(name_filter), allows_passwords }
    }

    /// Whether an account that has no password, or is yet to be made, may get one.
    pub fn allows_passwords(&self) -> bool {
        self.allows_passwords
    }

    /// With password sign-up closed, a provider decides who gets in, and a first password would outlast its word.
    pub fn may_have_password(&self, player: Option<&Player>) -> Result<(), Refusal> {
        if self.allows_passwords || player.is_some_and(|player| player.password.is_some()) {
            return Ok(());
        }
        Err(Refusal::new(Code::Forbidden, "This site does not let people sign up with a password."))
    }

    /// Counts as a sign-up from that address, unless the name is taken. `own` is the account that wants it.
    pub async fn admit_name(&self, name: &Name, own: Option<PlayerId>, from: Network) -> Result<(), Refusal> {
        if self.store.is_name_taken(name, own).await? {
            return Err(name_taken());
        }
        self.attempts.count_sign_up(from).await?;
        // It can take milliseconds, so it comes after the limit, and runs off the event loop.
        let (filter, name) = (self.name_filter.clone(), name.clone());
        let verdict =
            spawn_blocking(move || filter.check(&name)).await.map_err(|_| Refusal::unavailable())?;
        verdict.map_err(|refused| {
            FairPlayEvent::NameRefused.count();
            Refusal::new(Code::InvalidName, refused.to_string())
        })
    }
}
