//! Deletes, bans or unbans an account, and leaves word of it outside the store, for a restore to find.

use crate::{
    failpoint,
    model::{AccountStatus, PlayerId, STATUS_MESSAGE},
    store::{PlayerRecords, Result, Store},
};

/// By then the change has been made, or never will be.
const MADE_WITHIN_MS: u64 = 30_000;

/// JSON lets line separators and some control characters stand, which a ban's reason must not bring into a log.
fn ascii_json(status: &AccountStatus) -> String {
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(byte @ b' '..=b'~') => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    serde_json::json!(status).to_string().encode_utf16().map(escape).collect()
}

/// As [`Store::update_records`].
pub async fn change_status(
    store: &Store,
    id: PlayerId,
    change: impl FnMut(&mut PlayerRecords),
) -> Result<Option<PlayerRecords>> {
    let now = store.now().await?;
    let have_copied = async |at| match store.archive() {
        Some(_) => store.add_status_entry(id, rand::random(), at).await,
        None => Ok(()),
    };
    // In case this node dies just after the change.
    have_copied(now + MADE_WITHIN_MS).await?;
    let Some(records) = store.update_records(id, change).await? else { return Ok(None) };
    let replay = ascii_json(&AccountStatus::of(&records.player, &records.moderation, now));
    // Never suppressed, and in no request's span, so that `import --replay` can rely on the line and its shape.
    tracing::info!(target: "account_status", parent: None, event = "account_status", %replay, "{STATUS_MESSAGE}");
    failpoint::reach("status.changed");
    have_copied(now).await.ok();
    Ok(Some(records))
}
