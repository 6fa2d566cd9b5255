//! The routes under `/admin`, for whoever holds `ops.token`.

use std::{
    collections::BTreeSet,
    future::{Ready, ready},
};

use actix_web::{
    FromRequest, HttpRequest, HttpResponse,
    dev::Payload,
    get, post,
    web::{Json, Path, ServiceConfig},
};
use barricade_engine::Seat;
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;

use crate::{
    accounts::{Accounts, hash_token},
    cluster::{Answer, Command, LossWatch, Membership},
    http::{self, Body, Service, SignedInView, bearer_token},
    matches::{MatchReader, Matches},
    model::{MatchId, NodeId, rating},
    protocol::{Code, MatchView, Refusal},
    sockets::MatchClient,
    store::{Lease, StoreError},
};

const MAX_RATING: u32 = 10_000;
const MAX_REASON_CHARS: usize = 500;

pub fn routes(config: &mut ServiceConfig) {
    config.service((create_player, ban, unban, reset_password, nodes, show_match, end_match, accept_loss));
}

/// Proof that the request has the admin token. It comes first among a handler's arguments, so that its
/// refusal is the one that is sent.
struct Admin;

impl FromRequest for Admin {
    type Error = Refusal;
    type Future = Ready<Result<Self, Refusal>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        let Some(real) = &http::settings(request).ops.token else {
            return ready(Err(Refusal::new(
                Code::NotFound,
                "The admin routes are off. Set ops.token to use them.",
            )));
        };
        // Hashes have one length, so the comparison does not tell even the token's.
        let given = hash_token(bearer_token(request).unwrap_or_default());
        ready(match given.0.ct_eq(&hash_token(real.expose()).0).into() {
            true => Ok(Self),
            false => Err(Refusal::new(Code::SignInRequired, "Send ops.token as a bearer token.")),
        })
    }
}

#[derive(Deserialize)]
struct NewPlayer {
    name: String,
    rating: Option<u32>,
}

#[post("/admin/players")]
async fn create_player(
    _: Admin,
    accounts: Service<Accounts>,
    Body(new): Body<NewPlayer>,
) -> Result<HttpResponse, Refusal> {
    let rating = new.rating.unwrap_or(rating::START);
    if !(rating::FLOOR..=MAX_RATING).contains(&rating) {
        let message = format!("rating must be {} to {MAX_RATING}, not {rating}.", rating::FLOOR);
        return Err(Refusal::new(Code::BadRequest, message));
    }
    let signed_in = accounts.create_without_password(&new.name, rating).await?;
    Ok(HttpResponse::Created().json(SignedInView::new(&signed_in, false)))
}

async fn set_banned(accounts: &Accounts, name: &str, banned: bool) -> Result<HttpResponse, Refusal> {
    let player = accounts.find(name).await?.id;
    accounts.set_banned(player, banned).await?;
    tracing::info!(%player, banned, "an operator changed a ban");
    Ok(HttpResponse::NoContent().finish())
}

#[post("/admin/players/{name}/ban")]
async fn ban(_: Admin, accounts: Service<Accounts>, name: Path<String>) -> Result<HttpResponse, Refusal> {
    set_banned(&accounts, &name, true).await
}

#[post("/admin/players/{name}/unban")]
async fn unban(_: Admin, accounts: Service<Accounts>, name: Path<String>) -> Result<HttpResponse, Refusal> {
    set_banned(&accounts, &name, false).await
}

#[derive(Deserialize)]
struct NewPassword {
    password: String,
}

#[post("/admin/players/{name}/password")]
async fn reset_password(
    _: Admin,
    accounts: Service<Accounts>,
    name: Path<String>,
    Body(new): Body<NewPassword>,
) -> Result<HttpResponse, Refusal> {
    let player = accounts.find(&name).await?.id;
    accounts.set_password(player, &new.password, None, None).await?;
    tracing::info!(%player, "an operator reset a password");
    Ok(HttpResponse::NoContent().finish())
}

#[derive(Serialize)]
struct NodeView {
    id: NodeId,
    alive: bool,
    matchmaker: bool,
    #[serde(flatten)]
    lease: Lease,
}

#[derive(Serialize)]
struct Nodes {
    nodes: Vec<NodeView>,
    /// What every living node can do.
    shared_abilities: BTreeSet<String>,
}

#[get("/admin/nodes")]
async fn nodes(_: Admin, membership: Service<Membership>) -> Result<Json<Nodes>, Refusal> {
    membership.refresh().await?;
    let view = |(id, lease)| NodeView {
        id,
        alive: membership.is_alive(id),
        matchmaker: membership.leader() == Some(id),
        lease,
    };
    Ok(Json(Nodes {
        nodes: membership.leases().into_iter().map(view).collect(),
        shared_abilities: membership.shared_abilities(),
    }))
}

#[derive(Serialize)]
struct Ownership {
    r#match: MatchId,
    owner: Option<NodeId>,
    epoch: Option<u32>,
    owner_alive: bool,
    version: u64,
    finished: bool,
}

fn parse_id(text: &str) -> Result<MatchId, Refusal> {
    text.parse().map_err(|_| Refusal::no_such_match())
}

#[get("/admin/matches/{id}")]
async fn show_match(
    _: Admin,
    reader: Service<MatchReader>,
    membership: Service<Membership>,
    id: Path<String>,
) -> Result<Json<Ownership>, Refusal> {
    let state = reader.find(parse_id(&id)?).await?.ok_or_else(Refusal::no_such_match)?;
    let (record, live) = (state.record(), state.record().live());
    membership.refresh().await?;
    Ok(Json(Ownership {
        r#match: record.id,
        owner: live.map(|live| live.owner),
        epoch: live.map(|live| live.epoch),
        owner_alive: live.is_some_and(|live| membership.is_alive(live.owner)),
        version: record.version(),
        finished: live.is_none(),
    }))
}

#[derive(Deserialize)]
struct Ending {
    loser: Seat,
}

#[post("/admin/matches/{id}/end")]
async fn end_match(
    _: Admin,
    client: Service<MatchClient>,
    matches: Service<Matches>,
    id: Path<String>,
    Body(Ending { loser }): Body<Ending>,
) -> Result<Json<MatchView>, Refusal> {
    let match_id = parse_id(&id)?;
    if let Answer::Refused { refusal, .. } = client.call(match_id, None, Command::Forfeit { loser }).await {
        return Err(refusal);
    }
    tracing::info!(r#match = %match_id, loser = loser.index(), "an operator ended a match");
    let state = matches.find(match_id).await?.ok_or_else(Refusal::no_such_match)?;
    matches.settle(state.record()).await?;
    Ok(Json(matches.reader().view(&state)))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Acceptance {
    reason: String,
}

/// It also works on a node that is not ready, as one that started after the loss is not.
#[post("/admin/store/accept-loss")]
async fn accept_loss(
    _: Admin,
    request: HttpRequest,
    Body(Acceptance { reason }): Body<Acceptance>,
) -> Result<HttpResponse, Refusal> {
    if !(1..=MAX_REASON_CHARS).contains(&reason.trim().chars().count()) {
        return Err(Refusal::new(
            Code::BadRequest,
            format!("reason must be 1 to {MAX_REASON_CHARS} characters."),
        ));
    }
    match http::provided::<LossWatch>(&request).accept().await {
        Ok(true) => tracing::warn!(?reason, "an operator accepted the loss of the store's data"),
        Ok(false) => {}
        Err(StoreError::Unusable(problem)) => return Err(Refusal::new(Code::Unavailable, problem)),
        Err(error) => return Err(error.into()),
    }
    Ok(HttpResponse::NoContent().finish())
}
