//! A player's own data, as one document that is sent while it is read.

mod pages;
mod summary;

use actix_web::{
    HttpRequest, HttpResponse, get,
    http::header::{ContentDisposition, ContentType},
    web::{Bytes, Query},
};
use futures_util::{StreamExt, stream};
use utoipa::ToSchema;

use self::{
    pages::Pages,
    summary::{ExportedReport, Summary},
};
use super::{
    Service,
    caller::{Caller, Meant},
    listener::Connection,
};
use crate::{
    accounts::Accounts,
    cluster::Clock,
    metrics::AccountEvent,
    protocol::{MatchView, Refusal},
    store::Store,
};

#[derive(ToSchema)]
#[expect(dead_code, reason = "it describes a document, which is written a part at a time")]
pub struct Export {
    #[serde(flatten)]
    summary: Summary,
    /// The finished ones, newest first.
    matches: Vec<MatchView>,
    reports: Vec<ExportedReport>,
}

/// All that is stored about the token's player, without secrets, and without what is private to others. A failure
/// half way ends the connection, so a document that parses is whole.
#[utoipa::path(
    security(("token" = [])),
    params(Meant),
    responses((status = 200, description = "As an attachment.", body = Export)),
)]
#[get("/api/v1/me/export")]
pub async fn export(
    store: Service<Store>,
    clock: Service<Clock>,
    accounts: Service<Accounts>,
    request: HttpRequest,
    caller: Caller,
    meant: Query<Meant>,
) -> Result<HttpResponse, Refusal> {
    caller.check_account(meant.account.as_deref())?;
    if store.restoring().await?.is_some() {
        return Err(Refusal::restoring());
    }
    accounts.attempts.count_export(caller.player.id).await?;
    let summary = Summary::read(&store, caller.records(&store).await?, clock.now()).await?;
    let mut head = serde_json::to_string_pretty(&summary).expect("it has only string keys");
    head.truncate(head.len() - "\n}".len());
    let mut pages = Pages::new(request.clone(), caller.player.id);
    // Before the answer begins, while a failure can still say what it is.
    head = head + ",\n\"matches\":[" + &pages.next().await?.unwrap_or_default();
    AccountEvent::Exported.count();

    let connection = request.conn_data::<Connection>().cloned();
    let rest = stream::try_unfold(pages, async |mut pages| {
        Result::<_, Refusal>::Ok(pages.next_patiently().await?.map(|text| (text, pages)))
    });
    let parts = stream::iter([Ok(head)]).chain(rest).map(move |part| {
        connection.iter().for_each(Connection::mark_used);
        part.map(Bytes::from)
    });
    Ok(HttpResponse::Ok()
        .content_type(ContentType::json())
        .insert_header(ContentDisposition::attachment("barricade-data.json"))
        .streaming(parts))
}
