//! The routes under `/admin`, for whoever holds `ops.token`.

use std::future::{Ready, ready};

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
    accounts::hash_token,
    cluster::{Answer, Command},
    http::{self, Body, Entry, Node, bearer_token},
    matches::state::MatchState,
    model::{MatchId, NodeId, rating},
    protocol::{Code, MatchView, Refusal},
    store::Lease,
};

const MOST_RATING: u32 = 10_000;

pub fn routes(config: &mut ServiceConfig) {
    config.service((create_player, ban, unban, reset_password, nodes, show_match, end_match));
}

/// The node, for a request with the admin token.
struct Admin(Node);

impl FromRequest for Admin {
    type Error = Refusal;
    type Future = Ready<Result<Self, Refusal>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        let Some(real) = &http::services(request).settings.ops.token else {
            return ready(Err(Refusal::new(
                Code::NotFound,
                "The admin routes are off. Set ops.token to use them.",
            )));
        };
        // Hashes have one length, so the comparison does not tell even the token's.
        let given = hash_token(bearer_token(request).unwrap_or_default());
        ready(match given.0.ct_eq(&hash_token(real.expose()).0).into() {
            true => Node::of(request).map(Self),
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
async fn create_player(Admin(node): Admin, Body(new): Body<NewPlayer>) -> Result<HttpResponse, Refusal> {
    let rating = new.rating.unwrap_or(rating::START);
    if !(rating::FLOOR..=MOST_RATING).contains(&rating) {
        let message = format!("rating must be {} to {MOST_RATING}, not {rating}.", rating::FLOOR);
        return Err(Refusal::new(Code::BadRequest, message));
    }
    let signed_in = node.accounts.create_without_password(&new.name, rating).await?;
    Ok(HttpResponse::Created().json(Entry::from(&signed_in)))
}

async fn set_banned(node: &Node, name: &str, banned: bool) -> Result<HttpResponse, Refusal> {
    let player = node.accounts.find(name).await?.id;
    node.accounts.set_banned(player, banned).await?;
    tracing::info!(%player, banned, "an operator changed a ban");
    Ok(HttpResponse::NoContent().finish())
}

#[post("/admin/players/{name}/ban")]
async fn ban(Admin(node): Admin, name: Path<String>) -> Result<HttpResponse, Refusal> {
    set_banned(&node, &name, true).await
}

#[post("/admin/players/{name}/unban")]
async fn unban(Admin(node): Admin, name: Path<String>) -> Result<HttpResponse, Refusal> {
    set_banned(&node, &name, false).await
}

#[derive(Deserialize)]
struct NewPassword {
    password: String,
}

#[post("/admin/players/{name}/password")]
async fn reset_password(
    Admin(node): Admin,
    name: Path<String>,
    Body(new): Body<NewPassword>,
) -> Result<HttpResponse, Refusal> {
    let player = node.accounts.find(&name).await?.id;
    node.accounts.set_password(player, &new.password, None, None).await?;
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
}

#[get("/admin/nodes")]
async fn nodes(Admin(node): Admin) -> Result<Json<Nodes>, Refusal> {
    let cluster = &node.cluster;
    cluster.read_roster().await?;
    let view = |(id, lease)| NodeView {
        id,
        alive: cluster.is_alive(id),
        matchmaker: cluster.leader() == Some(id),
        lease,
    };
    Ok(Json(Nodes { nodes: cluster.roster().into_iter().map(view).collect() }))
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

async fn find(node: &Node, id: &str) -> Result<MatchState, Refusal> {
    let id = id.parse().map_err(|_| Refusal::no_such_match())?;
    node.matches.find(id).await?.ok_or_else(Refusal::no_such_match)
}

#[get("/admin/matches/{id}")]
async fn show_match(Admin(node): Admin, id: Path<String>) -> Result<Json<Ownership>, Refusal> {
    let state = find(&node, &id).await?;
    let (record, live) = (state.record(), state.record().live());
    node.cluster.read_roster().await?;
    Ok(Json(Ownership {
        r#match: record.id,
        owner: live.map(|live| live.owner),
        epoch: live.map(|live| live.epoch),
        owner_alive: live.is_some_and(|live| node.cluster.is_alive(live.owner)),
        version: record.version(),
        finished: live.is_none(),
    }))
}

#[derive(Deserialize)]
struct Ruling {
    loser: Seat,
}

#[post("/admin/matches/{id}/end")]
async fn end_match(
    Admin(node): Admin,
    id: Path<String>,
    Body(Ruling { loser }): Body<Ruling>,
) -> Result<Json<Box<MatchView>>, Refusal> {
    let match_id = id.parse().map_err(|_| Refusal::no_such_match())?;
    if let Answer::Refused { refusal, .. } =
        node.sockets.client.call(match_id, None, Command::Forfeit { loser }).await
    {
        return Err(refusal);
    }
    tracing::info!(r#match = %match_id, loser = loser.index(), "an operator ended a match");
    let state = node.matches.find_settled(match_id).await?.ok_or_else(Refusal::no_such_match)?;
    Ok(Json(state.snapshot(node.cluster.now()).view))
}
