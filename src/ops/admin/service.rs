//! The service as a whole: its nodes, its store, and the notice.

use std::{collections::BTreeSet, time::Instant};

use actix_web::{HttpRequest, HttpResponse, delete, get, post, put, web::Json};
use futures_util::future::try_join_all;
use serde::{Deserialize, Serialize};

use super::{
    access::{Admin, Moderator, forbidden},
    input::{Because, optional_reason, required},
    lookup,
};
use crate::{
    cluster::{Clock, LossWatch, MODERATION, Membership, NoticeBoard},
    http::{self, AnyBody, Body, Service},
    matches::MatchReader,
    model::{Millis, NodeId, Notice},
    moderation::{AuditLog, Counts},
    protocol::{Code, MatchView, Refusal},
    store::{BRACKETS, Lease, Result, Store, StoreError},
};

const MATCHES_SHOWN: usize = 20;

#[derive(Serialize)]
struct NodeView {
    id: NodeId,
    alive: bool,
    matchmaker: bool,
    #[serde(flatten)]
    lease: Lease,
}

#[derive(Serialize)]
pub struct Nodes {
    nodes: Vec<NodeView>,
    /// What every living node can do.
    shared_abilities: BTreeSet<String>,
}

impl Nodes {
    fn of(membership: &Membership) -> Self {
        let view = |(id, lease)| NodeView {
            id,
            alive: membership.is_alive(id),
            matchmaker: membership.leader() == Some(id),
            lease,
        };
        Self {
            nodes: membership.leases().into_iter().map(view).collect(),
            shared_abilities: membership.shared_abilities(),
        }
    }
}

#[get("/admin/nodes")]
pub async fn nodes(_: Moderator, membership: Service<Membership>) -> Result<Json<Nodes>, Refusal> {
    membership.refresh().await?;
    Ok(Json(Nodes::of(&membership)))
}

#[derive(Serialize)]
pub struct Overview {
    now: Millis,
    /// The one that answers.
    node: NodeId,
    #[serde(flatten)]
    cluster: Nodes,
    store: StoreHealth,
    archive: Option<ArchiveHealth>,
    notice: Notice,
    /// `None` while the store does not answer.
    play: Option<Play>,
}

#[derive(Serialize)]
struct StoreHealth {
    description: String,
    /// `None` if it did not answer.
    round_trip_ms: Option<f64>,
    /// It has been steady, every shard answers, and no node is late with its lease.
    steady: bool,
    lost: bool,
}

#[derive(Serialize)]
struct ArchiveHealth {
    description: String,
    /// Why this node cannot read it.
    trouble: Option<String>,
}

#[derive(Serialize)]
struct Play {
    accounts: u64,
    #[serde(flatten)]
    counts: Counts,
    queue: Vec<Bracket>,
    live_matches: u64,
    /// The highest-rated.
    matches: Vec<MatchView>,
}

#[derive(Serialize)]
struct Bracket {
    bracket: u32,
    tickets: u64,
}

async fn read_play(store: &Store, reader: &MatchReader, now: Millis) -> Result<Play> {
    let (accounts, counts, depths, live_matches, best) = tokio::try_join!(
        store.player_count(),
        Counts::read(store, now),
        store.queue_depths(),
        store.live_count(),
        store.showcase(MATCHES_SHOWN)
    )?;
    let states = try_join_all(best.into_iter().map(|id| reader.find_live(id))).await?;
    let matches =
        try_join_all(states.iter().flatten().map(|state| lookup::view(store, reader, state))).await?;
    let queue =
        BRACKETS.into_iter().zip(depths).map(|(bracket, tickets)| Bracket { bracket, tickets }).collect();
    Ok(Play { accounts, counts, queue, live_matches, matches })
}

/// It tells what it can without the store, and on a node that is not ready.
#[get("/admin/overview")]
pub async fn overview(_: Moderator, request: HttpRequest) -> Json<Overview> {
    let (store, membership) = (http::provided::<Store>(&request), http::provided::<Membership>(&request));
    let (now, began) = (http::provided::<Clock>(&request).now(), Instant::now());
    let round_trip_ms = store.now().await.ok().map(|_| began.elapsed().as_secs_f64() * 1000.0);
    let mut play = None;
    if round_trip_ms.is_some() && Service::<Store>::of(&request).is_ok() && membership.refresh().await.is_ok()
    {
        play = read_play(store, http::provided::<MatchReader>(&request), now).await.ok();
    }
    let (steady, lost) = (membership.all_look_healthy(), http::provided::<LossWatch>(&request).is_lost());
    Json(Overview {
        now,
        node: membership.id(),
        cluster: Nodes::of(membership),
        store: StoreHealth { description: store.describe(), round_trip_ms, steady, lost },
        archive: store.archive().map(|archive| ArchiveHealth {
            description: archive.describe(),
            trouble: archive.id().err().map(|error| error.to_string()),
        }),
        notice: http::provided::<NoticeBoard>(&request).current(),
        play,
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NewNotice {
    text: String,
    #[serde(default)]
    pause_matches: bool,
    reason: Option<String>,
}

async fn publish(
    by: &Moderator,
    request: &HttpRequest,
    notice: Notice,
    reason: Option<&str>,
) -> Result<HttpResponse, Refusal> {
    let (board, audit) = (Service::<NoticeBoard>::of(request)?, Service::<AuditLog>::of(request)?);
    board.read().await?;
    if !by.is_admin() && (notice.pause_matches || board.is_paused()) {
        return Err(forbidden("pause new matches, or change the notice of a pause"));
    }
    if notice.pause_matches {
        Service::<Membership>::of(request)?.require_of_all(MODERATION, "A pause").await?;
    }
    let action = if notice.text.is_some() { "notice" } else { "lift_notice" };
    let entry = audit.draft(&by.0, action, "notice", optional_reason(reason)?);
    let entry = entry.with("text", &notice.text).with("pause_matches", notice.pause_matches);
    audit.around(&entry, board.publish(&notice)).await?;
    Ok(HttpResponse::NoContent().finish())
}

#[put("/admin/notice")]
pub async fn put_notice(
    by: Moderator,
    request: HttpRequest,
    Body(new): Body<NewNotice>,
) -> Result<HttpResponse, Refusal> {
    let notice = Notice { text: Some(required("text", &new.text)?), pause_matches: new.pause_matches };
    publish(&by, &request, notice, new.reason.as_deref()).await
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lifting {
    reason: Option<String>,
}

#[delete("/admin/notice")]
pub async fn lift_notice(
    by: Moderator,
    request: HttpRequest,
    AnyBody(given): AnyBody<Lifting>,
) -> Result<HttpResponse, Refusal> {
    let given = given
        .ok_or_else(|| Refusal::new(Code::BadRequest, "Cannot read the body: expected a JSON object"))?;
    publish(&by, &request, Notice::default(), given.reason.as_deref()).await
}

/// It also works on a node that is not ready, as one that started after the loss is not.
#[post("/admin/store/accept-loss")]
pub async fn accept_loss(
    Admin(by): Admin,
    request: HttpRequest,
    Body(given): Body<Because>,
) -> Result<HttpResponse, Refusal> {
    let (reason, audit) = (given.reason()?, http::provided::<AuditLog>(&request));
    match http::provided::<LossWatch>(&request).accept().await {
        Ok(true) => {
            tracing::warn!(reason, "an operator accepted the loss of the store's data");
            // Only now, since nothing may be written to a store that is lost.
            audit.add_when_possible(audit.draft(&by, "accept_loss", "store", reason));
        }
        Ok(false) => {}
        Err(StoreError::Unusable(problem)) => return Err(Refusal::new(Code::Unavailable, problem)),
        Err(error) => return Err(error.into()),
    }
    Ok(HttpResponse::NoContent().finish())
}
