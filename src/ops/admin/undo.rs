//! Taking results back: of one match, of a span of time, or of a cheater.

use actix_web::{HttpResponse, post, web::Path};
use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::{
    access::{Admin, Moderator, forbidden},
    input::{Because, bad_request, required},
    lookup,
};
use crate::{
    http::{Body, Service},
    model::{AuditEntry, DAY_MS, MatchId, Millis, Reason, UndoScope},
    moderation::{AuditLog, Plan, Sanctions, Undo},
    protocol::{Code, Refusal},
    store::Store,
};

const REFUND_MS: u64 = 30 * DAY_MS;
const MATCHES_NAMED: usize = 100;
/// March 1973 in milliseconds, and the year 5138 in seconds.
const EARLIEST_END: Millis = 100_000_000_000;

/// The matches that were not void before the call.
#[derive(Serialize)]
struct Summary {
    dry_run: bool,
    /// False while the work goes on in the background.
    done: bool,
    count: usize,
    /// Those whose results were in their players' scores.
    counted: usize,
    players: usize,
    /// The newest.
    matches: Vec<MatchId>,
}

impl Summary {
    fn of(plan: &Plan) -> Self {
        let standing = plan.standing();
        Self {
            dry_run: true,
            done: true,
            count: standing.clone().count(),
            counted: standing.clone().filter(|target| target.counts).count(),
            players: standing.clone().flat_map(|target| target.players.0).collect::<HashSet<_>>().len(),
            matches: standing.take(MATCHES_NAMED).map(|target| target.id).collect(),
        }
    }
}

async fn carry_out(
    undo: &Service<Undo>,
    scope: UndoScope,
    plan: Plan,
    entry: AuditEntry,
    dry_run: bool,
) -> Result<HttpResponse, Refusal> {
    let summary = Summary::of(&plan);
    let done = dry_run || undo.start(scope, plan, entry.with("count", summary.count)).await?;
    let mut response = if done { HttpResponse::Ok() } else { HttpResponse::Accepted() };
    Ok(response.json(Summary { dry_run, done, ..summary }))
}

#[post("/admin/matches/{id}/void")]
pub async fn void_match(
    by: Moderator,
    store: Service<Store>,
    audit: Service<AuditLog>,
    undo: Service<Undo>,
    id: Path<String>,
    Body(given): Body<Because>,
) -> Result<HttpResponse, Refusal> {
    let (reason, record) = (given.reason()?, lookup::record(&store, &id).await?);
    by.check_not_among(&record.setup.players().0)?;
    if record.finished().is_none() {
        return Err(Refusal::new(
            Code::MatchLive,
            "The match is not over yet. End it first, or wait for its result.",
        ));
    }
    let (scope, entry) = (UndoScope::Match(record.id), audit.about_match(&by.0, "void", record.id, reason));
    carry_out(&undo, scope, undo.plan(scope).await?, entry, false).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Span {
    from: Millis,
    to: Millis,
    ended_by: Option<Reason>,
    reason: String,
    dry_run: bool,
}

#[post("/admin/matches/void")]
pub async fn void_span(
    Admin(by): Admin,
    audit: Service<AuditLog>,
    undo: Service<Undo>,
    Body(Span { from, to, ended_by, reason, dry_run }): Body<Span>,
) -> Result<HttpResponse, Refusal> {
    let entry = audit.draft(&by, "void_span", format!("{from} to {to}"), Some(required("reason", &reason)?));
    if from > to {
        return Err(bad_request("from must not be after to."));
    }
    // In seconds, `from` would reach back to the first match ever played.
    if [from, to].iter().any(|time| (EARLIEST_END / 100..EARLIEST_END).contains(time)) {
        return Err(bad_request("from and to are Unix milliseconds, and one of these looks like seconds."));
    }
    // Or whoever finishes the undo would void matches that end after it was ordered.
    let (from, to) = (from.min(entry.at + 1), to.min(entry.at));
    let scope = UndoScope::Span { from, to, ended_by };
    let entry = entry.with("from", from).with("to", to).with("ended_by", ended_by);
    let plan = if from > to { Plan::default() } else { undo.plan(scope).await? };
    carry_out(&undo, scope, plan, entry, dry_run).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Refund {
    reason: String,
    #[serde(default)]
    dry_run: bool,
}

#[post("/admin/players/{name}/refund")]
pub async fn refund(
    by: Moderator,
    store: Service<Store>,
    audit: Service<AuditLog>,
    undo: Service<Undo>,
    sanctions: Service<Sanctions>,
    name: Path<String>,
    Body(Refund { reason, dry_run }): Body<Refund>,
) -> Result<HttpResponse, Refusal> {
    let player = lookup::player(&store, &name).await?;
    by.check_may_sanction(&store, &player).await?;
    // Or it would be a way for a moderator to void in bulk.
    if !by.is_admin() && player.may_play() {
        return Err(forbidden("refund the victims of a player who is not banned"));
    }
    let entry = audit.about_player(&by.0, "refund", &player, Some(required("reason", &reason)?));
    let scope = UndoScope::Wins { player: player.id, from: entry.at.saturating_sub(REFUND_MS), to: entry.at };
    let plan = undo.plan(scope).await?;
    by.check_not_among(&plan.standing().flat_map(|target| target.players.0).collect::<Vec<_>>())?;
    let count = plan.standing().count();
    let response = carry_out(&undo, scope, plan, entry.clone(), dry_run).await?;
    if !dry_run && count > 0 && player.name.is_some() {
        sanctions.note(player.id, &entry.with("count", count)).await?;
    }
    Ok(response)
}
