//! What the staff have to tell players: the notice for all, and messages about one's own account.

use actix_web::{HttpRequest, HttpResponse, get, post, web::Json};
use serde::Deserialize;
use utoipa::ToSchema;

use super::{Body, Service, caller::Caller, provided};
use crate::{
    cluster::{NoticeBoard, Tracker},
    model::Notice,
    protocol::{Refusal, ServerMessage},
    store::{PlayerRecords, Store},
};

/// The operators' notice, for a client with no socket. It is answered from memory.
#[utoipa::path(responses((status = 200, description = "The notice.", body = Notice)))]
#[get("/api/v1/notice")]
pub async fn notice(request: HttpRequest) -> Json<Notice> {
    Json(provided::<NoticeBoard>(&request).current())
}

#[derive(Deserialize, ToSchema)]
pub struct Seen {
    /// The `id` of the latest message that the player has seen.
    through: u64,
    /// The id of the player who is meant. Another's token is refused with `wrong_account`.
    player: Option<String>,
}

/// Takes messages out of the session, once the player has seen them.
#[utoipa::path(security(("token" = [])), request_body = Seen, responses((status = 204, description = "Seen.")))]
#[post("/api/v1/me/messages/seen")]
pub async fn seen(
    store: Service<Store>,
    tracker: Service<Tracker>,
    caller: Caller,
    Body(given): Body<Seen>,
) -> Result<HttpResponse, Refusal> {
    caller.check_account(given.player.as_deref())?;
    let id = caller.player.id;
    if store.moderation(id).await?.messages.iter().any(|message| message.id <= given.through) {
        let drop_seen =
            |records: &mut PlayerRecords| records.moderation.messages.retain(|it| it.id > given.through);
        store.update_records(id, drop_seen).await?;
        // Their other tabs show them still.
        tracker.tell(id, ServerMessage::AccountChanged).await.ok();
    }
    Ok(HttpResponse::NoContent().finish())
}
