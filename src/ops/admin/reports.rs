//! The queue of reports.

use actix_web::{
    HttpRequest, HttpResponse, get, post,
    web::{Json, Path, Query},
};
use futures_util::future::try_join_all;
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    access::Moderator,
    input::{Because, Page},
    lookup,
};
use crate::{
    http::{self, Body, Service},
    model::{ClosedReport, MatchId, Millis, Name, PlayerId, Report, ReportId, ReportReason},
    moderation::{AuditLog, ReportQueue},
    protocol::{Code, Refusal},
    store::{Result, Store},
};

/// Of one player's open reports, the oldest so many are shown.
const MAX_SHOWN: usize = 50;

#[derive(Serialize)]
pub struct ReportView {
    id: ReportId,
    player: Option<Name>,
    player_id: PlayerId,
    reporter: Option<Name>,
    reporter_id: PlayerId,
    r#match: Option<MatchId>,
    reason: ReportReason,
    text: Option<String>,
    at: Millis,
    /// How many reports on that player are open.
    open: usize,
    closed: Option<Closing>,
}

#[derive(Serialize)]
struct Closing {
    at: Millis,
    by: String,
    reason: String,
}

async fn view(store: &Store, report: Report, open: usize, closed: Option<Closing>) -> Result<ReportView> {
    let Report { id, reporter: reporter_id, player: player_id, match_id, reason, text, at } = report;
    let (player, reporter) =
        tokio::try_join!(lookup::name_of(store, player_id), lookup::name_of(store, reporter_id))?;
    Ok(ReportView {
        id,
        player,
        player_id,
        reporter,
        reporter_id,
        r#match: match_id,
        reason,
        text,
        at,
        open,
        closed,
    })
}

async fn view_group(store: &Store, reports: Vec<Report>) -> Result<Vec<ReportView>> {
    let open = reports.len();
    try_join_all(reports.into_iter().take(MAX_SHOWN).map(|report| view(store, report, open, None))).await
}

pub async fn open_and_closed(store: &Store, player: PlayerId) -> Result<(Vec<ReportView>, Vec<ReportView>)> {
    let (open, closed) = tokio::try_join!(store.reports_on(player), store.closed_reports(player))?;
    let count = open.len();
    let view_closed = |ClosedReport { report, closed_at, closed_by, closed_because }| {
        view(store, report, count, Some(Closing { at: closed_at, by: closed_by, reason: closed_because }))
    };
    tokio::try_join!(view_group(store, open), try_join_all(closed.into_iter().rev().map(view_closed)))
}

#[get("/admin/reports")]
pub async fn list(
    _: Moderator,
    store: Service<Store>,
    queue: Service<ReportQueue>,
    request: HttpRequest,
    page: Query<Page>,
) -> Result<Json<Value>, Refusal> {
    let (after, limit) = page.read(&http::limits(&request))?;
    let ((groups, next), mut reports) = (queue.page(after, limit).await?, Vec::new());
    for group in groups {
        reports.extend(view_group(&store, group).await?);
    }
    Ok(Json(json!({"reports": reports, "next": next.map(|next| next.to_string())})))
}

#[post("/admin/reports/{id}/close")]
pub async fn close(
    by: Moderator,
    store: Service<Store>,
    audit: Service<AuditLog>,
    queue: Service<ReportQueue>,
    id: Path<String>,
    Body(given): Body<Because>,
) -> Result<HttpResponse, Refusal> {
    let (reason, unknown) =
        (given.reason()?, || Refusal::new(Code::NotFound, "There is no such open report."));
    let report = store.open_report(id.parse().map_err(|_| unknown())?).await?.ok_or_else(unknown)?;
    by.check_not_among(&[report.player])?;
    let player = store.player(report.player).await?.ok_or_else(Refusal::no_such_player)?;
    let entry = audit.about_player(&by.0, "close_report", &player, reason).with("report", report.id);
    audit.around(&entry, queue.close(vec![report], &entry)).await?;
    Ok(HttpResponse::NoContent().finish())
}

#[post("/admin/players/{name}/reports/close")]
pub async fn close_all(
    by: Moderator,
    store: Service<Store>,
    audit: Service<AuditLog>,
    queue: Service<ReportQueue>,
    name: Path<String>,
    Body(given): Body<Because>,
) -> Result<HttpResponse, Refusal> {
    let (reason, player) = (given.reason()?, lookup::player(&store, &name).await?);
    by.check_not_among(&[player.id])?;
    let reports = store.reports_on(player.id).await?;
    if !reports.is_empty() {
        let entry = audit.about_player(&by.0, "close_reports", &player, reason).with("count", reports.len());
        audit.around(&entry, queue.close(reports, &entry)).await?;
    }
    Ok(HttpResponse::NoContent().finish())
}
