//! The staff: signing in and out, and who has which role.

use actix_web::{
    HttpRequest, HttpResponse,
    cookie::{Cookie, SameSite, time::Duration},
    get,
    http::header::ORIGIN,
    post, put,
    web::{Json, Path},
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    access::{Admin, Moderator, STAFF_COOKIE, actor_of, check_origin, sign_in_required, staff_tokens},
    input::optional_reason,
    lookup,
};
use crate::{
    accounts::hash_token,
    http::{Body, Service, caller, password_source},
    model::Role,
    moderation::{Actor, AuditLog, STAFF_TOKEN_MS, Staff},
    protocol::Refusal,
    store::Store,
};

/// With no token, it removes the cookie.
fn cookie(request: &HttpRequest, token: Option<String>) -> Cookie<'static> {
    let lifetime = Duration::milliseconds(if token.is_some() { STAFF_TOKEN_MS as i64 } else { 0 });
    let is_https = caller::header(request, ORIGIN).is_some_and(|origin| origin.starts_with("https://"));
    let cookie = Cookie::build(STAFF_COOKIE, token.unwrap_or_default()).path("/admin").http_only(true);
    cookie.same_site(SameSite::Strict).secure(is_https).max_age(lifetime).finish()
}

fn describe(Actor { name, id, role }: &Actor) -> Value {
    json!({"name": name, "id": id, "role": role})
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Credentials {
    name: String,
    password: String,
}

#[post("/admin/sign-in")]
pub async fn sign_in(
    members: Service<Staff>,
    request: HttpRequest,
    Body(given): Body<Credentials>,
) -> Result<HttpResponse, Refusal> {
    check_origin(&request)?;
    let (token, actor) = members.sign_in(&given.name, &given.password, &password_source(&request)).await?;
    let body = json!({"token": token, "staff": describe(&actor)});
    Ok(HttpResponse::Ok().cookie(cookie(&request, Some(token))).json(body))
}

#[post("/admin/sign-out")]
pub async fn sign_out(members: Service<Staff>, request: HttpRequest) -> Result<HttpResponse, Refusal> {
    check_origin(&request)?;
    for token in staff_tokens(&request)? {
        members.sign_out(hash_token(&token)).await?;
    }
    Ok(HttpResponse::NoContent().cookie(cookie(&request, None)).finish())
}

#[get("/admin/me")]
pub async fn me(request: HttpRequest) -> Result<Json<Value>, Refusal> {
    Ok(Json(describe(&actor_of(&request)?.ok_or_else(sign_in_required)?)))
}

#[get("/admin/staff")]
pub async fn staff(_: Moderator, members: Service<Staff>) -> Result<Json<Value>, Refusal> {
    let members = members.list().await?.into_iter();
    let listed = members.map(
        |(player, role)| json!({"id": player.id, "name": player.name, "role": role, "banned": player.banned}),
    );
    Ok(Json(json!({"staff": listed.collect::<Vec<_>>()})))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NewRole {
    /// A body that leaves it out must not end a role.
    #[serde(deserialize_with = "Option::deserialize")]
    role: Option<Role>,
    reason: Option<String>,
}

#[put("/admin/players/{name}/role")]
pub async fn set_role(
    Admin(by): Admin,
    store: Service<Store>,
    audit: Service<AuditLog>,
    members: Service<Staff>,
    name: Path<String>,
    Body(NewRole { role, reason }): Body<NewRole>,
) -> Result<HttpResponse, Refusal> {
    let player = lookup::living_player(&store, &name).await?;
    let entry =
        audit.about_player(&by, "role", &player, optional_reason(reason.as_deref())?).with("role", role);
    audit.around(&entry, members.set_role(player.id, role, entry.id)).await?;
    Ok(HttpResponse::NoContent().finish())
}
