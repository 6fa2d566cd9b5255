//! Profiles and match histories.

use actix_web::{
    HttpResponse, get,
    http::header::ContentType,
    web::{Json, Path, Query},
};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    Service,
    paging::page_size,
    read_permit::{READ_AHEAD, ReadPermit},
};
use crate::{
    accounts::Accounts,
    cost::kib_of,
    matches::MatchReader,
    model::{FairPlay, Player},
    protocol::{Code, MatchView, PlayerView, Refusal},
    settings::LiveLimits,
    store::{Ladder, Store},
};

/// A page of far longer matches than people play ends early, or one request could cost megabytes.
const ACTIONS_PER_ENTRY: usize = 250;
/// Two of its own, and two of each player.
pub(super) const RECORDS_PER_MATCH: u64 = 6;

/// Places on the two ladders; null before the first ranked result, and for a bot or a guest.
#[derive(Serialize, ToSchema)]
pub struct Ranks {
    #[schema(required)]
    rating: Option<u64>,
    #[schema(required)]
    trophies: Option<u64>,
}

impl Ranks {
    pub async fn of(store: &Store, player: &Player, fair_play: &FairPlay) -> Result<Self, Refusal> {
        let is_listed = player.is_on_ladders() && !fair_play.is_barred_from_ladders(player);
        let rank = async |ladder: Ladder| match is_listed {
            true => store.rank_of(ladder, ladder.score(player)).await.map(Some),
            false => Ok(None),
        };
        let (rating, trophies) = tokio::try_join!(rank(Ladder::Rating), rank(Ladder::Trophies))?;
        Ok(Self { rating, trophies })
    }
}

#[derive(Serialize, ToSchema)]
pub struct Profile {
    #[serde(flatten)]
    player: PlayerView,
    rank: Ranks,
}

/// A player, by their name in any case.
#[utoipa::path(params(("name" = String, Path)), responses((status = 200, description = "The player.", body = Profile)))]
#[get("/api/v1/players/{name}")]
pub async fn profile(
    accounts: Service<Accounts>,
    store: Service<Store>,
    _permit: ReadPermit,
    name: Path<String>,
) -> Result<Json<Profile>, Refusal> {
    let player = accounts.find_shown(&name).await?;
    let fair_play = store.fair_play(player.id).await?;
    Ok(Json(Profile {
        rank: Ranks::of(&store, &player, &fair_play).await?,
        player: PlayerView::new(&player, &fair_play),
    }))
}

#[derive(Deserialize, IntoParams)]
pub struct HistoryQuery {
    #[param(value_type = Option<usize>)]
    limit: Option<String>,
    /// The `next` of the page before.
    cursor: Option<String>,
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "it describes a page, which is joined from matches that are already JSON")]
pub struct History {
    matches: Vec<MatchView>,
    #[schema(required)]
    next: Option<String>,
}

/// A player's finished matches, newest first.
#[utoipa::path(
    params(("name" = String, Path), HistoryQuery),
    responses((status = 200, description = "One page.", body = History)),
)]
#[get("/api/v1/players/{name}/matches")]
pub async fn history(
    accounts: Service<Accounts>,
    store: Service<Store>,
    reader: Service<MatchReader>,
    limits: Service<LiveLimits>,
    permit: ReadPermit,
    name: Path<String>,
    query: Query<HistoryQuery>,
) -> Result<HttpResponse, Refusal> {
    let limit = page_size(&limits.get(), query.limit.as_deref())?;
    let after = query.cursor.as_deref().filter(|cursor| !cursor.is_empty()).map(str::parse).transpose();
    let after = after.map_err(|_| Refusal::new(Code::BadRequest, "cursor must be the `next` of a page."))?;
    let player = accounts.find_shown(&name).await?;
    let entries = store.whole_history(player.id, after, limit + 1).await?;
    let cost = |id| if reader.cached(id).is_some() { 1 } else { RECORDS_PER_MATCH };
    let permit =
        permit.pay(entries.iter().take(limit).map(|entry| cost(entry.cursor.match_id)).sum()).await?;
    let (mut matches, mut actions, mut read) = (Vec::new(), 0, 0);
    let mut found =
        stream::iter(entries.iter().take(limit)).map(|entry| reader.entry_json(entry)).buffered(READ_AHEAD);
    while actions < limit * ACTIONS_PER_ENTRY
        && let Some(entry) = found.try_next().await?
    {
        read += 1;
        if let Some((json, length)) = entry {
            actions += length;
            matches.push(json);
        }
    }
    let next = (entries.len() > read).then(|| entries[read - 1].cursor.to_string());
    permit.pay_afterwards(kib_of(actions as u64));
    let page = format!(r#"{{"matches":[{}],"next":{}}}"#, matches.join(","), serde_json::json!(next));
    Ok(HttpResponse::Ok().content_type(ContentType::json()).body(page))
}
