//! One match: who runs it, what happened in it, and ending it.

use actix_web::{
    get, post,
    web::{Json, Path},
};
use barricade_engine::Seat;
use serde::{Deserialize, Serialize};

use super::{access::Moderator, input::Lenient, lookup};
use crate::{
    cluster::{Answer, Command, MODERATION, Membership},
    http::{Body, Service},
    matches::{MatchReader, Matches},
    model::{MatchId, Millis, NodeId, Outcome},
    moderation::{AuditLog, Explanation, explain},
    protocol::{Code, MatchView, Refusal},
    sockets::MatchClient,
    store::{Result, Store},
};

#[derive(Serialize)]
pub struct MatchPage {
    r#match: MatchId,
    owner: Option<NodeId>,
    epoch: Option<u32>,
    owner_alive: bool,
    version: u64,
    finished: bool,
    view: MatchView,
    voided: Option<VoidView>,
}

#[derive(Serialize)]
struct VoidView {
    at: Millis,
    by: Option<String>,
    reason: Option<String>,
    /// As it stood before.
    result: Outcome,
}

async fn void_view(store: &Store, id: MatchId, result: Option<Outcome>) -> Result<Option<VoidView>> {
    let Some((voided, result)) = store.voided(id).await?.zip(result) else { return Ok(None) };
    let entry = match voided.entry {
        Some(entry) => store.audit_entry(entry).await?,
        None => None,
    };
    let (by, reason) = entry.map(|entry| (entry.by, entry.reason)).unzip();
    Ok(Some(VoidView { at: voided.at, by, reason: reason.flatten(), result }))
}

#[get("/admin/matches/{id}")]
pub async fn show(
    _: Moderator,
    store: Service<Store>,
    reader: Service<MatchReader>,
    membership: Service<Membership>,
    id: Path<String>,
) -> Result<Json<MatchPage>, Refusal> {
    let state = reader.load(lookup::record(&store, &id).await?).await?;
    let (record, live) = (state.record(), state.record().live());
    membership.refresh().await?;
    Ok(Json(MatchPage {
        r#match: record.id,
        owner: live.map(|live| live.owner),
        epoch: live.map(|live| live.epoch),
        owner_alive: live.is_some_and(|live| membership.is_alive(live.owner)),
        version: record.version(),
        finished: live.is_none(),
        view: lookup::view(&store, &reader, &state).await?,
        voided: void_view(&store, record.id, record.finished().map(|finished| finished.outcome)).await?,
    }))
}

#[get("/admin/matches/{id}/timeline")]
pub async fn timeline(
    _: Moderator,
    store: Service<Store>,
    membership: Service<Membership>,
    client: Service<MatchClient>,
    id: Path<String>,
) -> Result<Json<Explanation>, Refusal> {
    // The record first, so that the timeline has all of its actions.
    let record = lookup::record(&store, &id).await?;
    let is_current = match record.live().filter(|live| membership.is_able(live.owner, MODERATION)) {
        Some(_) => matches!(client.call(record.id, None, Command::SaveTimeline).await, Answer::Done),
        None => false,
    };
    let (stored, voided) = tokio::try_join!(store.timeline(record.id), store.voided(record.id))?;
    Ok(Json(explain(&record, &stored, voided, is_current)))
}

#[derive(Deserialize)]
pub struct Ending {
    loser: Seat,
}

#[post("/admin/matches/{id}/end")]
pub async fn end(
    by: Moderator,
    store: Service<Store>,
    audit: Service<AuditLog>,
    client: Service<MatchClient>,
    matches: Service<Matches>,
    id: Path<String>,
    Body(body): Body<Lenient<Ending>>,
) -> Result<Json<MatchView>, Refusal> {
    let (record, loser) = (lookup::record(&store, &id).await?, body.known.loser);
    by.check_not_among(&record.setup.players().0)?;
    if record.finished().is_some() {
        return Err(Refusal::new(Code::MatchOver, "The match is over."));
    }
    let entry =
        body.noted_in(audit.about_match(&by.0, "end_match", record.id, body.reason()?)).with("loser", loser);
    let forfeit = async {
        match client.call(record.id, None, Command::Forfeit { loser }).await {
            Answer::Refused { refusal, .. } => Err(refusal),
            _ => Ok(()),
        }
    };
    audit.around(&entry, forfeit).await?;
    let state = matches.find(record.id).await?.ok_or_else(Refusal::no_such_match)?;
    matches.settle(state.record()).await?;
    Ok(Json(lookup::view(&store, matches.reader(), &state).await?))
}
