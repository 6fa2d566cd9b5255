//! The latest status of each account that has been banned or deleted.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    database::Archive,
    error::{ArchiveError, Result},
    timestamp::Timestamp,
};
use crate::model::{AccountStatus, Ban, PlayerId};

/// A deletion is final, and an older status never replaces a newer one.
const PUT: &str = "
    INSERT INTO account_statuses AS old SELECT * FROM json_populate_recordset(NULL::account_statuses, $1::json)
    ON CONFLICT (player) DO UPDATE SET
        seen_at = excluded.seen_at, deleted = excluded.deleted, banned = excluded.banned,
        banned_since = excluded.banned_since, banned_until = excluded.banned_until, ban_reason = excluded.ban_reason
    WHERE NOT old.deleted AND (excluded.deleted OR old.seen_at <= excluded.seen_at)";

#[derive(Serialize, Deserialize)]
struct Row {
    player: PlayerId,
    seen_at: Timestamp,
    deleted: bool,
    banned: bool,
    banned_since: Option<Timestamp>,
    banned_until: Option<Timestamp>,
    ban_reason: Option<String>,
}

impl From<&AccountStatus> for Row {
    fn from(status: &AccountStatus) -> Self {
        let Ban { since, until, reason } = status.ban.clone().unwrap_or_default();
        Self {
            player: status.player,
            seen_at: Timestamp(status.at),
            deleted: status.deleted,
            banned: status.ban.is_some(),
            banned_since: since.map(Timestamp),
            banned_until: until.map(Timestamp),
            // PostgreSQL's text cannot hold this one character.
            ban_reason: reason.map(|reason| reason.replace('\0', "")),
        }
    }
}

impl From<Row> for AccountStatus {
    fn from(row: Row) -> Self {
        let [since, until] = [row.banned_since, row.banned_until].map(|at| at.map(|at| at.0));
        let ban = row.banned.then_some(Ban { since, until, reason: row.ban_reason });
        Self { player: row.player, at: row.seen_at.0, deleted: row.deleted, ban }
    }
}

impl Archive {
    pub async fn put_statuses(&self, statuses: &[AccountStatus]) -> Result<()> {
        let by_player: BTreeMap<_, _> =
            statuses.iter().map(|status| (status.player, Row::from(status))).collect();
        let rows =
            serde_json::to_string(&Vec::from_iter(by_player.values())).expect("rows have only string keys");
        self.bulk(async |connection| Ok(sqlx::query(PUT).bind(rows).execute(connection).await.map(drop)?))
            .await
    }

    pub async fn statuses(&self) -> Result<Vec<AccountStatus>> {
        let query =
            sqlx::query_scalar::<_, String>("SELECT to_json(account_statuses)::text FROM account_statuses");
        let rows = self.bulk(async |connection| Ok(query.fetch_all(connection).await?)).await?;
        let damaged = |error| ArchiveError::Failed(format!("it holds a damaged status: {error}"));
        rows.iter().map(|json| serde_json::from_str::<Row>(json).map(Into::into).map_err(damaged)).collect()
    }
}
