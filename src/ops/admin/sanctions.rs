//! What the staff can do to an account: ban, rename, delete, and a new password.

use actix_web::{
    HttpRequest, HttpResponse, get, post,
    web::{Json, Path, Query},
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    access::{Admin, Moderator},
    input::{Because, Lenient, Page, bad_request, required},
    lookup,
};
use crate::{
    accounts::{Accounts, check_password, name_taken, parse_name},
    http::{self, AnyBody, Body, Deletion, Service},
    model::{DAY_MS, Player},
    moderation::{AuditLog, BanList, Sanctions},
    protocol::{PlayerView, Refusal},
    sockets::MatchClient,
    store::Store,
};

const MAX_BAN_DAYS: f64 = 3650.0;

async fn subject(by: &Moderator, store: &Store, name: &str) -> Result<Player, Refusal> {
    let player = lookup::living_player(store, name).await?;
    by.check_may_sanction(store, &player).await?;
    Ok(player)
}

#[derive(Default, Deserialize)]
pub struct Length {
    days: Option<f64>,
}

#[post("/admin/players/{name}/ban")]
pub async fn ban(
    by: Moderator,
    store: Service<Store>,
    audit: Service<AuditLog>,
    sanctions: Service<Sanctions>,
    client: Service<MatchClient>,
    name: Path<String>,
    AnyBody(body): AnyBody<Lenient<Length>>,
) -> Result<HttpResponse, Refusal> {
    let (body, player) = (Lenient::or_ignored(body), subject(&by, &store, &name).await?);
    if let Some(days) = body.known.days.filter(|&days| days <= 0.0 || days > MAX_BAN_DAYS) {
        return Err(bad_request(format!(
            "days must be above 0 and at most {MAX_BAN_DAYS}, not {days}. Leave it out for a permanent ban."
        )));
    }
    let entry = body.noted_in(audit.about_player(&by.0, "ban", &player, body.reason()?));
    let until = body.known.days.map(|days| entry.at + (days * DAY_MS as f64).ceil() as u64);
    let entry = entry.with("days", body.known.days).with("until", until);
    let player = audit.around(&entry, sanctions.ban(player.id, until, &entry)).await?;
    client.relabel(player.seated_in()).await;
    Ok(HttpResponse::NoContent().finish())
}

#[derive(Default, Deserialize)]
pub struct Nothing {}

#[post("/admin/players/{name}/unban")]
pub async fn unban(
    by: Moderator,
    store: Service<Store>,
    audit: Service<AuditLog>,
    sanctions: Service<Sanctions>,
    client: Service<MatchClient>,
    name: Path<String>,
    AnyBody(body): AnyBody<Lenient<Nothing>>,
) -> Result<HttpResponse, Refusal> {
    let (body, player) = (Lenient::or_ignored(body), subject(&by, &store, &name).await?);
    let entry = body.noted_in(audit.about_player(&by.0, "unban", &player, body.reason()?));
    let player = if player.banned {
        audit.around(&entry, sanctions.unban(player.id, |_| true, &entry)).await?
    } else {
        // A repeat is no change, but it mends the ladders if the first was cut short.
        store.rank(&player).await?;
        player
    };
    client.relabel(player.seated_in()).await;
    Ok(HttpResponse::NoContent().finish())
}

#[get("/admin/bans")]
pub async fn bans(
    _: Moderator,
    list: Service<BanList>,
    request: HttpRequest,
    page: Query<Page>,
) -> Result<Json<Value>, Refusal> {
    let (after, limit) = page.read(&http::limits(&request))?;
    let (found, next) = list.page(after, limit).await?;
    let listed = found.into_iter().map(|(player, it)| {
        json!({"player": player.name, "player_id": player.id, "since": it.since, "until": it.until, "reason": it.reason})
    });
    Ok(Json(json!({"bans": listed.collect::<Vec<_>>(), "next": next.map(|next| next.to_string())})))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NewName {
    name: String,
    reason: String,
}

#[post("/admin/players/{name}/rename")]
pub async fn rename(
    by: Moderator,
    store: Service<Store>,
    audit: Service<AuditLog>,
    sanctions: Service<Sanctions>,
    client: Service<MatchClient>,
    name: Path<String>,
    Body(new): Body<NewName>,
) -> Result<Json<Value>, Refusal> {
    let mut player = subject(&by, &store, &name).await?;
    let (name, reason) = (parse_name(&new.name)?, required("reason", &new.reason)?);
    if store.is_name_taken(&name, Some(player.id)).await? {
        return Err(name_taken());
    }
    if player.name.as_ref() != Some(&name) {
        let entry = audit
            .about_player(&by.0, "rename", &player, Some(reason))
            .with("from", &player.name)
            .with("to", &name);
        player = audit.around(&entry, sanctions.rename(player.id, &name, &entry)).await?;
    }
    client.relabel(player.seated_in()).await;
    Ok(Json(json!({"player": PlayerView::new(&player, &store.fair_play(player.id).await?)})))
}

#[post("/admin/players/{name}/delete")]
pub async fn delete(
    by: Moderator,
    store: Service<Store>,
    accounts: Service<Accounts>,
    audit: Service<AuditLog>,
    request: HttpRequest,
    name: Path<String>,
    Body(given): Body<Because>,
) -> Result<HttpResponse, Refusal> {
    // A deleted account too, so that a repeat can finish what was cut short.
    let player = lookup::player(&store, &name).await?;
    by.check_may_sanction(&store, &player).await?;
    let entry = audit.about_player(&by.0, "delete", &player, given.reason()?);
    let deletion = Deletion { player: player.id, by: &entry.by, reason: entry.reason.as_deref() };
    audit.around(&entry, deletion.around(&request, accounts.delete(&player))).await?;
    Ok(HttpResponse::NoContent().finish())
}

#[derive(Deserialize)]
pub struct NewPassword {
    password: String,
}

#[post("/admin/players/{name}/password")]
pub async fn reset_password(
    Admin(by): Admin,
    store: Service<Store>,
    accounts: Service<Accounts>,
    audit: Service<AuditLog>,
    name: Path<String>,
    Body(body): Body<Lenient<NewPassword>>,
) -> Result<HttpResponse, Refusal> {
    let player = lookup::living_player(&store, &name).await?;
    check_password(&body.known.password)?;
    let entry = body.noted_in(audit.about_player(&by, "reset_password", &player, body.reason()?));
    audit.around(&entry, accounts.set_password(player.id, &body.known.password, None, None)).await?;
    Ok(HttpResponse::NoContent().finish())
}
