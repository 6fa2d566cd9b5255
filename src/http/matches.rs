//! What a shared link leads to: a match, or an invitation to one.

use actix_web::{
    HttpResponse, get,
    http::header::ContentType,
    web::{Json, Path},
};
use serde::Serialize;
use utoipa::ToSchema;

use super::{Service, read_permit::ReadPermit};
use crate::{
    cluster::Clock,
    cost::{ENCODING, kib_of},
    matches::{Found, Matches},
    matchmaking::Invitations,
    model::InviteId,
    protocol::{MatchView, PlayerView, Refusal},
    store::Store,
};

#[derive(Serialize, ToSchema)]
pub struct MatchDetail {
    #[serde(flatten)]
    view: MatchView,
    /// The addresses open to the seat to move; empty once finished.
    legal: Vec<String>,
    /// How long each action took, or null where that is not known. Empty until the match is finished.
    action_ms: Vec<Option<u64>>,
}

/// A match, live or finished.
#[utoipa::path(params(("id" = String, Path)), responses((status = 200, description = "The match.", body = MatchDetail)))]
#[get("/api/v1/matches/{id}")]
pub async fn show(
    matches: Service<Matches>,
    store: Service<Store>,
    permit: ReadPermit,
    id: Path<String>,
) -> Result<HttpResponse, Refusal> {
    let id = id.parse().map_err(|_| Refusal::no_such_match())?;
    let reader = matches.reader();
    let Some(found) = reader.look_up(id).await? else { return Err(store.no_such_match().await) };
    match found {
        Found::Live(record, _) => {
            let _permit = permit.pay(ENCODING * kib_of(record.version())).await?;
            let state = reader.load(*record).await?;
            let mut legal: Vec<_> =
                state.position().legal_actions().iter().map(ToString::to_string).collect();
            legal.sort_unstable();
            Ok(HttpResponse::Ok().json(MatchDetail {
                view: reader.view(&state),
                legal,
                action_ms: Vec::new(),
            }))
        }
        Found::Finished(finished) => {
            let record = finished.state.record();
            let _permit = permit.pay(kib_of(record.version())).await?;
            if !finished.is_settled {
                matches.settle_if_overdue(record).await?;
            }
            // A `MatchDetail`, without encoding the match again.
            let detail = [
                r#"{"legal":[],"action_ms":"#,
                reader.action_ms(&finished).await?,
                ",",
                &finished.json()[1..],
            ]
            .concat();
            Ok(HttpResponse::Ok().content_type(ContentType::json()).body(detail))
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct Invitation {
    #[schema(value_type = String)]
    invite: InviteId,
    from: PlayerView,
    expires_in_ms: u64,
}

/// An invitation that can still be accepted.
#[utoipa::path(
    params(("invite" = String, Path)),
    responses((status = 200, description = "The invitation.", body = Invitation)),
)]
#[get("/api/v1/invites/{invite}")]
pub async fn invitation(
    invitations: Service<Invitations>,
    store: Service<Store>,
    clock: Service<Clock>,
    _permit: ReadPermit,
    invite: Path<String>,
) -> Result<Json<Invitation>, Refusal> {
    let (invite, open, from) = invitations.find_open(&invite).await?;
    let expires_in_ms = open.expires_at.saturating_sub(clock.now());
    let from = PlayerView::new(&from, &store.fair_play(from.id).await?);
    Ok(Json(Invitation { invite, from, expires_in_ms }))
}
