//! Writing, reading and deleting archived matches.

use std::collections::BTreeMap;

use sqlx::{PgConnection, Postgres, postgres::PgArguments, query::QueryScalar, query_scalar};

use super::{
    database::Archive,
    error::{ArchiveError, Result},
    row::{ArchivedMatch, Row},
    timestamp::to_sql,
};
use crate::model::{MatchId, Millis, PlayerId};

/// A match may come again with more notes, or with fewer if it was read while it left Redis. It comes with another
/// ending if a failover lost the first.
const PUT: &str = "
    INSERT INTO matches AS old SELECT * FROM json_populate_recordset(NULL::matches, $1::json)
    ON CONFLICT (id) DO UPDATE SET
        ended_at = excluded.ended_at, winner = excluded.winner, reason = excluded.reason, actions = excluded.actions,
        first_rating_change = excluded.first_rating_change, first_trophy_change = excluded.first_trophy_change,
        second_rating_change = excluded.second_rating_change, second_trophy_change = excluded.second_trophy_change,
        uncounted = coalesce(excluded.uncounted, CASE WHEN old.ended_at = excluded.ended_at THEN old.uncounted END),
        first_has_result = old.first_has_result OR excluded.first_has_result,
        second_has_result = old.second_has_result OR excluded.second_has_result,
        friendly_because = coalesce(excluded.friendly_because, old.friendly_because),
        timeline = coalesce(excluded.timeline, old.timeline),
        voided_at = coalesce(old.voided_at, excluded.voided_at),
        voided_entry = CASE WHEN old.voided_at IS NULL THEN excluded.voided_entry ELSE old.voided_entry END
    WHERE old IS DISTINCT FROM excluded";

/// Each half walks its index from the cursor, so a page costs the same at any depth.
const HISTORY: &str = "
    SELECT to_json(page)::text FROM (
        (SELECT * FROM matches WHERE first_id = $1 AND first_has_result AND (ended_at, id) < ($2, $3)
            ORDER BY ended_at DESC, id DESC LIMIT $4)
        UNION ALL
        (SELECT * FROM matches WHERE second_id = $1 AND second_has_result AND (ended_at, id) < ($2, $3)
            ORDER BY ended_at DESC, id DESC LIMIT $4)
        ORDER BY ended_at DESC, id DESC LIMIT $4
    ) page";

async fn rows(
    query: QueryScalar<'_, Postgres, String, PgArguments>,
    connection: &mut PgConnection,
) -> Result<Vec<ArchivedMatch>> {
    query.fetch_all(connection).await?.iter().map(|json| Row::parse(json)).collect()
}

pub(super) fn parse_id<T: std::str::FromStr>(text: &str) -> Result<T> {
    text.parse().map_err(|_| ArchiveError::Failed(format!("it holds a damaged id: {text:?}")))
}

impl Archive {
    /// They are committed when this returns. It can be repeated.
    pub async fn put_matches(&self, matches: impl IntoIterator<Item = &ArchivedMatch>) -> Result<()> {
        // Each once, and in one order, so that two writers cannot deadlock.
        let by_id: BTreeMap<_, _> = matches.into_iter().map(|found| (found.id(), found)).collect();
        let rows: Vec<_> = by_id.into_values().filter_map(Row::of).collect();
        if rows.is_empty() {
            return Ok(());
        }
        let query = sqlx::query(PUT).bind(serde_json::to_string(&rows).expect("rows have only string keys"));
        self.bulk(async |connection| Ok(query.execute(connection).await.map(drop)?)).await
    }

    pub async fn find(&self, id: MatchId) -> Result<Option<ArchivedMatch>> {
        let query =
            query_scalar("SELECT to_json(matches)::text FROM matches WHERE id = $1").bind(id.to_string());
        Ok(self.read(async |connection| rows(query, connection).await).await?.pop())
    }

    pub async fn find_all(&self, ids: &[MatchId]) -> Result<Vec<ArchivedMatch>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let query = query_scalar("SELECT to_json(matches)::text FROM matches WHERE id = ANY($1)")
            .bind(ids.iter().map(ToString::to_string).collect::<Vec<_>>());
        self.bulk(async |connection| rows(query, connection).await).await
    }

    /// Up to `limit` of the player's matches that come before this end and id, newest first.
    pub async fn history(
        &self,
        player: PlayerId,
        (ended_at, id): (Millis, MatchId),
        limit: usize,
    ) -> Result<Vec<ArchivedMatch>> {
        let query =
            query_scalar(HISTORY).bind(player.to_string()).bind(to_sql(ended_at)).bind(id.to_string());
        self.read(async |connection| rows(query.bind(limit as i64), connection).await).await
    }

    /// Up to `limit` matches that ended by `to`, oldest first. They start at the time `from`, and there past `after`.
    pub async fn page(
        &self,
        (from, after): (Millis, Option<MatchId>),
        to: Millis,
        limit: usize,
    ) -> Result<Vec<ArchivedMatch>> {
        let query = query_scalar(
            "SELECT to_json(matches)::text FROM matches WHERE (ended_at, id) > ($1, $2) AND ended_at <= $3
             ORDER BY ended_at, id LIMIT $4",
        );
        let query = query.bind(to_sql(from)).bind(after.map(|id| id.to_string()).unwrap_or_default());
        self.bulk(async |connection| rows(query.bind(to_sql(to)).bind(limit as i64), connection).await).await
    }

    /// In the order in which they were voided.
    pub async fn voided_since(&self, since: Millis) -> Result<Vec<MatchId>> {
        let query = query_scalar::<_, String>(
            "SELECT id FROM matches WHERE voided_at >= $1 ORDER BY voided_at, ended_at DESC",
        )
        .bind(to_sql(since));
        self.bulk(async |connection| {
            query.fetch_all(connection).await?.iter().map(|id| parse_id(id)).collect()
        })
        .await
    }

    /// Deletes up to `limit` of the matches that ended before `cutoff`, and returns them.
    pub async fn delete_older(&self, cutoff: Millis, limit: usize) -> Result<Vec<ArchivedMatch>> {
        let query = query_scalar(
            "DELETE FROM matches WHERE id = ANY(ARRAY(SELECT id FROM matches WHERE ended_at < $1 ORDER BY ended_at LIMIT $2))
             RETURNING to_json(matches)::text",
        );
        self.bulk(async |connection| rows(query.bind(to_sql(cutoff)).bind(limit as i64), connection).await)
            .await
    }
}
