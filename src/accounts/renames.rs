//! A player's own change of name. The old one is held for a while, so that nobody can pose as its owner.

use std::{rc::Rc, time::Duration};

use super::{
    Accounts, Network,
    admission::{name_taken, parse_name},
    attempts::in_words,
};
use crate::{
    cluster::{Clock, ClusterParts, Tracker},
    failpoint,
    matches::MatchReader,
    metrics::AccountEvent,
    model::{Access, EarlierName, Name},
    protocol::{Code, Refusal, ServerMessage},
    settings,
    store::{ClaimTime, PlayerRecords, Store},
};

pub struct Renames {
    store: Store,
    clock: Rc<Clock>,
    tracker: Rc<Tracker>,
    accounts: Rc<Accounts>,
    reader: Rc<MatchReader>,
    every_ms: u64,
}

impl Renames {
    pub(super) fn new(
        cluster: &ClusterParts,
        accounts: Rc<Accounts>,
        reader: Rc<MatchReader>,
        settings: &settings::Accounts,
    ) -> Self {
        let (store, clock, tracker) = (cluster.store.clone(), cluster.clock.clone(), cluster.tracker.clone());
        Self { store, clock, tracker, accounts, reader, every_ms: settings.rename_secs * 1000 }
    }

    /// How long until the next change is allowed.
    pub fn wait_ms(&self, access: &Access) -> u64 {
        access.renamed_at.map_or(0, |at| (at + self.every_ms).saturating_sub(self.clock.now()))
    }

    fn check_due(&self, access: &Access) -> Result<(), Refusal> {
        match self.wait_ms(access) {
            0 => Ok(()),
            wait_ms => {
                let message = format!("You can change your name again in {}.", in_words(wait_ms));
                Err(Refusal::new(Code::TooEarly, message).retry_after(Duration::from_millis(wait_ms)))
            }
        }
    }

    /// Asking for the name that the account has changes nothing, so a repeat is safe.
    pub async fn rename(
        &self,
        before: &PlayerRecords,
        name: &str,
        from: Network,
    ) -> Result<PlayerRecords, Refusal> {
        let name = parse_name(name)?;
        if before.player.name.as_ref() == Some(&name) {
            return Ok(before.clone());
        }
        self.check_due(&before.access)?;
        self.accounts.admission.admit_name(&name, Some(before.player.id), from).await?;
        let note_time = |records: &mut PlayerRecords| {
            let is_due = self.wait_ms(&records.access) == 0;
            if is_due {
                records.access.renamed_at = Some(self.clock.now());
            }
            is_due
        };
        let after = self.apply(before, &name, note_time).await?;
        if after.player.name != Some(name) {
            return Err(self.check_due(&after.access).err().unwrap_or_else(Refusal::unavailable));
        }
        AccountEvent::Renamed.count();
        Ok(after)
    }

    /// Gives the account the name if `prepare` allows it, in one write with whatever that changes. Returns the
    /// records as they then stand, changed or not.
    pub(super) async fn apply(
        &self,
        before: &PlayerRecords,
        name: &Name,
        prepare: impl Fn(&mut PlayerRecords) -> bool,
    ) -> Result<PlayerRecords, Refusal> {
        let (id, now) = (before.player.id, self.clock.now());
        let old = before.player.name.clone().ok_or_else(Refusal::sign_in_required)?;
        let is_alike = |other: &Name| other.shapes().iter().any(|shape| name.shapes().contains(shape));
        let claim = ClaimTime::start();
        let wanted = EarlierName { name: name.clone(), held_until: now + ClaimTime::lasts_ms() };
        // What the staff took away does not come back.
        if before.moderation.former_names.iter().any(is_alike) || !self.store.hold_name(id, &wanted).await? {
            return Err(name_taken());
        }
        // A hold cannot end while the account bears the name, so this does no harm if the change fails.
        let old = EarlierName { name: old, held_until: now + self.every_ms };
        self.store.hold_name(id, &old).await?;
        failpoint::reach("rename.held");

        let change = |records: &mut PlayerRecords| {
            let is_unchanged = records.player.may_play() && records.player.name == before.player.name;
            if is_unchanged && claim.is_safe() && prepare(records) {
                records.player.name = Some(name.clone());
                records.access.on_renamed(old.clone(), name, now);
            }
        };
        let updated = self.store.update_records(id, change).await;
        // The name may have changed even if the write failed.
        self.reader.forget_everywhere(id).await;
        self.tracker.tell(id, ServerMessage::AccountChanged).await.ok();
        let mut after = updated?.ok_or_else(Refusal::sign_in_required)?;
        if after.player.name.as_ref() != Some(name) {
            // The records are read one by one, and may show only part of another request's change to this name.
            after = self.store.records(id).await?.ok_or_else(Refusal::sign_in_required)?;
        }
        // These lapse anyway. This frees them at once, and leaves no trace of them.
        for name in before.access.earlier_names.iter().map(|earlier| &earlier.name).chain([name]) {
            self.store.release_unused_name(name, &after).await.ok();
        }
        Ok(after)
    }
}
