//! The routes for blocks, reports and declared bots.

use actix_web::{
    FromRequest, HttpRequest, HttpResponse, delete, get, post, put,
    web::{Json, Path, Query},
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Body, Service,
    caller::{Caller, Meant},
    read_permit::ReadPermit,
};
use crate::{
    accounts::Accounts,
    cost::STORE_CALL,
    fair_play::{Blocks, Bots, Complaint, Reports},
    model::{MAX_BLOCKS, ReportId, ReportReason},
    protocol::{PlayerView, Refusal},
    sockets::MatchClient,
    store::Store,
};

/// Finding the other player, the write, and what follows from it.
const CHANGE: u64 = 8 * STORE_CALL;
/// Their own, and that of fair play.
const RECORDS_PER_PLAYER: u64 = 2;

#[derive(Serialize, ToSchema)]
pub struct BlockList {
    players: Vec<PlayerView>,
}

/// Those whom the token's player has blocked, the latest first.
#[utoipa::path(
    security(("token" = [])),
    params(Meant),
    responses((status = 200, description = "The players.", body = BlockList)),
)]
#[get("/api/v1/me/blocks")]
pub async fn blocked(
    store: Service<Store>,
    blocks: Service<Blocks>,
    caller: Caller,
    meant: Query<Meant>,
    permit: ReadPermit,
) -> Result<Json<BlockList>, Refusal> {
    caller.check_account(meant.account.as_deref())?;
    let mut ids = store.fair_play(caller.player.id).await?.blocks;
    ids.reverse();
    let _permit = permit.pay(RECORDS_PER_PLAYER * ids.len() as u64).await?;
    Ok(Json(BlockList { players: blocks.describe(&ids).await? }))
}

/// Blocks a player, who is then never met by queue, invitation or rematch.
#[utoipa::path(
    security(("token" = [])),
    params(("name" = String, Path), Meant),
    responses((status = 204, description = "Blocked.")),
)]
#[put("/api/v1/me/blocks/{name}")]
pub async fn block(
    store: Service<Store>,
    accounts: Service<Accounts>,
    blocks: Service<Blocks>,
    caller: Caller,
    meant: Query<Meant>,
    permit: ReadPermit,
    name: Path<String>,
) -> Result<HttpResponse, Refusal> {
    caller.check_account(meant.account.as_deref())?;
    let mut permit = permit.pay(CHANGE).await?;
    let other = accounts.find_shown(&name).await?.id;
    let ids = store.fair_play(caller.player.id).await?.blocks;
    if ids.len() >= MAX_BLOCKS {
        permit = permit.pay(RECORDS_PER_PLAYER * ids.len() as u64).await?;
        blocks.drop_nameless(caller.player.id, ids).await?;
    }
    // What follows may wait for a pairing, which must not hold up readers.
    drop(permit);
    blocks.add(caller.player.id, other).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Ends a block.
#[utoipa::path(
    security(("token" = [])),
    params(("name" = String, Path), Meant),
    responses((status = 204, description = "Not blocked.")),
)]
#[delete("/api/v1/me/blocks/{name}")]
pub async fn unblock(
    accounts: Service<Accounts>,
    blocks: Service<Blocks>,
    caller: Caller,
    meant: Query<Meant>,
    permit: ReadPermit,
    name: Path<String>,
) -> Result<HttpResponse, Refusal> {
    caller.check_account(meant.account.as_deref())?;
    let _permit = permit.pay(CHANGE).await?;
    blocks.remove(caller.player.id, accounts.find(&name).await?.id).await?;
    Ok(HttpResponse::NoContent().finish())
}

#[derive(Deserialize, ToSchema)]
pub struct NewReport {
    /// A name.
    player: String,
    /// The id of a match in which that player had a seat.
    r#match: Option<String>,
    reason: ReportReason,
    #[schema(max_length = 500)]
    text: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct FiledReport {
    #[schema(value_type = String)]
    id: ReportId,
}

/// Reports a player to the moderators.
#[utoipa::path(
    security(("token" = [])),
    params(Meant),
    request_body = NewReport,
    responses((status = 201, description = "The report.", body = FiledReport)),
)]
#[post("/api/v1/reports")]
pub async fn report(
    accounts: Service<Accounts>,
    reports: Service<Reports>,
    request: HttpRequest,
    caller: Caller,
    meant: Query<Meant>,
    Body(new): Body<NewReport>,
) -> Result<HttpResponse, Refusal> {
    caller.check_account(meant.account.as_deref())?;
    let match_id = new.r#match.map(|id| id.parse().map_err(|_| Refusal::no_such_match())).transpose()?;
    // Only now, or a body that comes slowly would hold the permit.
    let _permit = ReadPermit::extract(&request).await?.pay(CHANGE).await?;
    let (player, text) =
        (accounts.find_shown(&new.player).await?.id, new.text.as_deref().unwrap_or_default());
    let id = reports.file(caller.player.id, Complaint { player, match_id, reason: new.reason, text }).await?;
    Ok(HttpResponse::Created().json(FiledReport { id }))
}

/// Declares the account a program, for good. It is labelled, leaves the ladders, and is queued with other bots.
#[utoipa::path(security(("token" = [])), responses((status = 204, description = "Declared.")))]
#[post("/api/v1/me/bot")]
pub async fn declare_bot(
    store: Service<Store>,
    bots: Service<Bots>,
    client: Service<MatchClient>,
    caller: Caller,
) -> Result<HttpResponse, Refusal> {
    caller.unless_guest(&store, "A program").await?;
    client.relabel(bots.declare(&caller.player).await?).await;
    Ok(HttpResponse::NoContent().finish())
}
