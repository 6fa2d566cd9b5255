//! Makes recovery codes, and gets a player back in with one.

use std::rc::Rc;

use super::{
    Accounts, RecoveryCode, SignedIn, Source, passwords,
    verifier::{credentials_changed, has_same_credentials},
};
use crate::{
    cluster::Clock,
    incidents::Incident,
    metrics::AccountEvent,
    model::Player,
    protocol::Refusal,
    store::{PlayerRecords, Store},
};

pub struct Recovery {
    store: Store,
    clock: Rc<Clock>,
    accounts: Rc<Accounts>,
}

impl Recovery {
    pub(super) fn new(store: Store, clock: Rc<Clock>, accounts: Rc<Accounts>) -> Self {
        Self { store, clock, accounts }
    }

    /// Replaces the code of `player`, as they were when they were confirmed.
    pub async fn make_code(&self, player: &Player) -> Result<RecoveryCode, Refusal> {
        // A code leads to a password.
        self.accounts.admission.may_have_password(Some(player))?;
        let code = RecoveryCode::random();
        let hash = Some(code.hash(player.id, self.clock.now()));
        let replace = |records: &mut PlayerRecords| {
            if records.player.may_play() && has_same_credentials(&records.player, player) {
                records.access.recovery.clone_from(&hash);
            }
        };
        let records = self.store.update_records(player.id, replace).await?;
        records.filter(|it| it.access.recovery == hash).map(|_| code).ok_or_else(credentials_changed)
    }

    /// One write sets the password, ends every token and replaces the code, so a code works once.
    pub async fn recover(
        &self,
        name: &str,
        code: &str,
        password: &str,
        source: &Source,
    ) -> Result<(SignedIn, RecoveryCode), Refusal> {
        passwords::check(password)?;
        let found = self.accounts.verifier.by_recovery_code(name, code, source).await?;
        self.accounts.admission.may_have_password(Some(&found.player)).map_err(|refusal| Refusal {
            message: "This site no longer gives out passwords. Use your linked sign-in, or ask its staff."
                .into(),
            ..refusal
        })?;
        let hash = self.accounts.passwords.hash(password, Some(source.network)).await?;
        let (id, next) = (found.player.id, RecoveryCode::random());
        let spend = |records: &mut PlayerRecords| {
            let is_unspent = records.player.may_play() && records.access.recovery == found.access.recovery;
            if is_unspent {
                records.access.recovery = Some(next.hash(id, self.clock.now()));
            }
            is_unspent
        };
        let player = self.accounts.replace_password(id, hash, None, spend).await?;
        AccountEvent::Recovered.count();
        if let Some(event) = Incident::Recovery.admit() {
            tracing::info!(event, player = %id, "recovered an account with its code");
        }
        Ok((self.accounts.issue(player).await?, next))
    }
}
