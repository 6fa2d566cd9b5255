//! What the archived matches since some time add to each player's scores.

use foldhash::HashMap;

use super::{database::Archive, error::Result, matches::parse_id, timestamp::to_sql};
use crate::model::{Millis, PlayerId, ScoreChange};

const SUMS: &str = "
    SELECT player,
        coalesce(sum(rating_change) FILTER (WHERE counted), 0)::integer,
        coalesce(sum(trophy_change) FILTER (WHERE counted), 0)::integer,
        (count(*) FILTER (WHERE counted AND won))::integer,
        (count(*) FILTER (WHERE counted AND NOT won))::integer
    FROM results WHERE ended_at > $1 GROUP BY player";

#[derive(Clone, Copy)]
pub struct Results {
    pub change: ScoreChange,
    pub wins: u32,
    pub losses: u32,
}

impl Archive {
    /// Of everybody who has finished a match after `since`. Voided matches are included.
    pub async fn results_after(&self, since: Millis) -> Result<HashMap<PlayerId, Results>> {
        let query = sqlx::query_as::<_, (String, i32, i32, i32, i32)>(SUMS).bind(to_sql(since));
        let sums = self.bulk(async |connection| Ok(query.fetch_all(connection).await?)).await?;
        let read = |(player, rating, trophies, wins, losses): (String, i32, i32, i32, i32)| {
            let change = ScoreChange { rating, trophies };
            Ok((parse_id(&player)?, Results { change, wins: wins as u32, losses: losses as u32 }))
        };
        sums.into_iter().map(read).collect()
    }
}
