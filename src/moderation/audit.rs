//! Writes the audit log. An entry is stored before its change is made, so that no change can lack one.

use std::{
    rc::Rc,
    time::{SystemTime, UNIX_EPOCH},
};

use crate::{
    cluster::Clock,
    incidents::Incident,
    model::{AuditEntry, CREATE_PLAYER, EntryId, MatchId, Player, PlayerId, Role},
    protocol::Refusal,
    store::{Priority, Result, Store, retry_while_unavailable},
};

/// Who makes a change.
#[derive(Clone, Debug)]
pub struct Actor {
    pub name: String,
    /// `None` unless it is a member of staff.
    pub id: Option<PlayerId>,
    pub role: Role,
}

impl Actor {
    /// No player's name has a dot.
    pub fn ops_token() -> Self {
        Self { name: "ops.token".into(), id: None, role: Role::Admin }
    }

    /// For the end of a timed ban.
    pub(super) fn timer() -> Self {
        Self { name: "(timer)".into(), id: None, role: Role::Admin }
    }
}

/// It starts with the microseconds, which puts entries of one millisecond in their order.
fn new_id() -> EntryId {
    let micros = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_micros() as u32;
    EntryId(u64::from(micros) << 32 | u64::from(rand::random::<u32>()))
}

pub(super) fn log_entry(entry: &AuditEntry) {
    if let Some(event) = (entry.action != CREATE_PLAYER).then(|| Incident::AdminChange.admit()).flatten() {
        let (player, id) =
            (entry.player.map(tracing::field::display), entry.match_id.map(tracing::field::display));
        let (by, action, reason) = (&*entry.by, &*entry.action, entry.reason.as_deref());
        tracing::info!(event, entry = %entry.id, by, action, player, "match" = id, reason, "the staff made a change");
    }
}

pub struct AuditLog {
    store: Store,
    clock: Rc<Clock>,
}

impl AuditLog {
    pub(super) fn new(store: Store, clock: Rc<Clock>) -> Self {
        Self { store, clock }
    }

    /// An entry that is yet to be stored.
    pub fn draft(
        &self,
        by: &Actor,
        action: &str,
        subject: impl ToString,
        reason: Option<String>,
    ) -> AuditEntry {
        AuditEntry {
            id: new_id(),
            at: self.clock.now(),
            by: by.name.clone(),
            by_id: by.id,
            action: action.into(),
            subject: subject.to_string(),
            reason,
            player: None,
            match_id: None,
            detail: Default::default(),
            unknown: Default::default(),
        }
    }

    pub fn about_player(
        &self,
        by: &Actor,
        action: &str,
        player: &Player,
        reason: Option<String>,
    ) -> AuditEntry {
        let subject =
            player.name.as_ref().map_or_else(|| format!("id:{}", player.id), |name| name.as_str().into());
        AuditEntry { player: Some(player.id), ..self.draft(by, action, subject, reason) }
    }

    pub fn about_match(&self, by: &Actor, action: &str, id: MatchId, reason: Option<String>) -> AuditEntry {
        AuditEntry { match_id: Some(id), ..self.draft(by, action, id, reason) }
    }

    async fn add(&self, entry: &AuditEntry) -> Result<()> {
        self.store.add_audit_entry(entry, None).await.inspect(|()| log_entry(entry))
    }

    /// For a change that is made already, and after which the store may take a moment to open.
    pub fn add_when_possible(self: &Rc<Self>, entry: AuditEntry) {
        let audit = self.clone();
        actix::spawn(async move {
            let add = async || audit.add(&AuditEntry { at: audit.store.now().await?, ..entry.clone() }).await;
            retry_while_unavailable(Priority::Settlement, add).await.ok();
        });
    }

    /// Stores the entry, and then makes its change. If that fails, a second entry says so.
    pub async fn around<T, E: Into<Refusal>>(
        &self,
        entry: &AuditEntry,
        change: impl Future<Output = Result<T, E>>,
    ) -> Result<T, Refusal> {
        self.add(entry).await?;
        let outcome = change.await.map_err(Into::into);
        if let Err(refusal) = &outcome {
            let failure = AuditEntry { id: new_id(), at: self.clock.now(), ..entry.clone() };
            self.store
                .add_audit_entry(&failure.with("failed", refusal.code).with("of", entry.id), None)
                .await
                .ok();
        }
        outcome
    }
}
