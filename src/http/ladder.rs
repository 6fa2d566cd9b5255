//! The ladders.

use actix_web::{
    get,
    web::{Json, Query},
};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    Service,
    paging::{number, page_size},
    read_permit::{READ_AHEAD, ReadPermit},
};
use crate::{
    cost::STORE_CALL,
    model::Player,
    protocol::{PlayerView, Refusal},
    settings::LiveLimits,
    store::{Ladder, Store},
};

#[derive(Deserialize, IntoParams)]
pub struct LadderQuery {
    #[param(inline)]
    by: Option<Ladder>,
    #[param(value_type = Option<usize>)]
    limit: Option<String>,
    #[param(value_type = Option<u32>)]
    offset: Option<String>,
    /// A name. If that player is on the ladder, the page that holds them is given, whatever `offset` is.
    player: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct RankedPlayer {
    #[serde(flatten)]
    player: PlayerView,
    /// Equal scores share a rank.
    rank: u64,
}

#[derive(Serialize, ToSchema)]
pub struct LadderPage {
    players: Vec<RankedPlayer>,
    total: u64,
    /// How many rows come before this page.
    offset: u64,
}

/// The player of that name, if they are on the ladders.
async fn listed_player(store: &Store, name: Option<&str>) -> Result<Option<Player>, Refusal> {
    let Some(name) = name.and_then(|name| name.parse().ok()) else { return Ok(None) };
    let Some(player) = store.player_named(&name).await?.filter(Player::is_on_ladders) else {
        return Ok(None);
    };
    Ok((!store.fair_play(player.id).await?.is_barred_from_ladders(&player)).then_some(player))
}

/// The players with a ranked result, best first.
#[utoipa::path(params(LadderQuery), responses((status = 200, description = "One page.", body = LadderPage)))]
#[get("/api/v1/ladder")]
pub async fn ladder(
    store: Service<Store>,
    limits: Service<LiveLimits>,
    mut permit: ReadPermit,
    query: Query<LadderQuery>,
) -> Result<Json<LadderPage>, Refusal> {
    let by = query.by.unwrap_or_default();
    let mut offset = number::<u32>("offset", query.offset.as_deref())?.map_or(0, u64::from);
    let limit = page_size(&limits.get(), query.limit.as_deref())?;
    if let Some(player) = listed_player(&store, query.player.as_deref()).await? {
        let tie = store.rows_with(by, by.score(&player)).await?;
        permit = permit.pay(STORE_CALL * Store::reads_to_search(&tie)).await?;
        let row = store.row_among(by, &player, tie).await?;
        offset = row - row % limit as u64;
    }
    let entries = store.ladder(by, offset as usize, limit).await?;
    let _permit = permit.pay(entries.len() as u64).await?;
    let records: Vec<_> =
        stream::iter(&entries).map(|&(id, _)| store.player(id)).buffered(READ_AHEAD).try_collect().await?;
    let (mut players, mut above) = (Vec::new(), None);
    for ((&(_, score), record), place) in entries.iter().zip(records).zip(offset + 1..) {
        let rank = match above {
            // A tie may have begun on an earlier page. Results since the page was read must not put it below the next.
            None => store.rank_of(by, score).await?.min(place),
            Some((score_above, rank)) if score_above == score => rank,
            Some(_) => place,
        };
        above = Some((score, rank));
        match record {
            Some(record) if record.may_play() => {
                players.push(RankedPlayer { player: (&record).into(), rank })
            }
            // A ban or a deletion that was cut short. If this fails too, the next reader tries again.
            Some(record) => drop(store.rank(&record).await),
            None => {}
        }
    }
    Ok(Json(LadderPage { players, total: store.ladder_size(by).await?, offset }))
}
