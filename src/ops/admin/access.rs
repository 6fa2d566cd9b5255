//! Who may call the admin routes. A handler takes a [`Moderator`] or an [`Admin`] as its first argument, so that
//! their refusal is the one that is sent.

use std::future::{Ready, ready};

use actix_web::{
    Error, FromRequest, HttpMessage, HttpRequest,
    body::MessageBody,
    dev::{Payload, ServiceRequest, ServiceResponse},
    http::{
        Method,
        header::{HOST, ORIGIN},
    },
    middleware::Next,
};
use subtle::ConstantTimeEq;

use crate::{
    accounts::{hash_token, looks_like_token},
    http::{self, Service, caller},
    incidents::Incident,
    model::{Player, PlayerId, Role},
    moderation::{Actor, Staff},
    protocol::{Code, Refusal},
    store::Store,
};

pub const STAFF_COOKIE: &str = "barricade_staff";
/// A browser sends several of one name if they were set for different domains.
const MAX_COOKIES: usize = 4;

/// Anybody with a role, or `ops.token`.
pub struct Moderator(pub Actor);

pub struct Admin(pub Actor);

pub fn forbidden(what: &str) -> Refusal {
    Refusal::new(Code::Forbidden, format!("Only an admin can {what}."))
}

impl Moderator {
    pub fn is_admin(&self) -> bool {
        self.0.role == Role::Admin
    }

    /// Or one moderator could lock the others out, or win a match by removing their opponent.
    pub async fn check_may_sanction(&self, store: &Store, player: &Player) -> Result<(), Refusal> {
        if self.is_admin() {
            return Ok(());
        }
        if store.moderation(player.id).await?.grant.is_some() {
            return Err(forbidden("do that to a member of staff"));
        }
        if let Some(id) = player.seated_in()
            && let Some(record) = store.record(id).await?
        {
            self.check_not_among(&record.setup.players().0)?;
        }
        Ok(())
    }

    pub fn check_not_among(&self, players: &[PlayerId]) -> Result<(), Refusal> {
        if !self.is_admin() && self.0.id.is_some_and(|id| players.contains(&id)) {
            return Err(forbidden("decide in a matter of their own"));
        }
        Ok(())
    }
}

/// A browser sends the cookie from any page on this host, whatever its port, and always says which page.
pub fn check_origin(request: &HttpRequest) -> Result<(), Refusal> {
    let Some(origin) = caller::header(request, ORIGIN) else { return Ok(()) };
    let hosts = origin.split_once("://").map(|(_, host)| host).zip(caller::header(request, HOST));
    // A proxy may have replaced the host. No page can set this header.
    if caller::header(request, "sec-fetch-site") == Some("same-origin")
        || hosts.is_some_and(|(theirs, ours)| theirs.eq_ignore_ascii_case(ours))
    {
        return Ok(());
    }
    Err(Refusal::new(Code::ForeignOrigin, "This request came from another site's page."))
}

/// The staff tokens that the request carries.
pub fn staff_tokens(request: &HttpRequest) -> Result<Vec<String>, Refusal> {
    // A program with a bad token must not act as whoever its cookie jar names. A browser's token may be a proxy's.
    let bearer = caller::bearer_token(request).map(str::to_owned);
    let mut tokens = caller::cookies(request, STAFF_COOKIE);
    tokens.truncate(if bearer.is_none() || caller::is_browser(request) { MAX_COOKIES } else { 0 });
    if !tokens.is_empty() {
        check_origin(request)?;
    }
    Ok(bearer.into_iter().chain(tokens).filter(|token| looks_like_token(token)).collect())
}

async fn identify(request: &HttpRequest) -> Result<Option<Actor>, Refusal> {
    // Hashes have one length, so the comparison does not tell even the token's.
    let given = hash_token(caller::bearer_token(request).unwrap_or_default());
    let real = http::settings(request).ops.token.as_ref().map(|real| hash_token(real.expose()));
    if real.is_some_and(|real| real.0.ct_eq(&given.0).into()) {
        return Ok(Some(Actor::ops_token()));
    }
    for token in staff_tokens(request)? {
        if let Some(actor) = Service::<Staff>::of(request)?.authenticate(hash_token(&token)).await? {
            return Ok(Some(actor));
        }
    }
    Ok(None)
}

#[derive(Clone)]
struct Identity(Result<Option<Actor>, Refusal>);

/// A handler's arguments are read side by side, so a bad body would be refused while the store is asked about a token.
pub async fn identify_first(
    request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> Result<ServiceResponse<impl MessageBody>, Error> {
    let identity = Identity(identify(request.request()).await);
    request.extensions_mut().insert(identity);
    next.call(request).await
}

/// Who [`identify_first`] found the caller to be.
pub fn actor_of(request: &HttpRequest) -> Result<Option<Actor>, Refusal> {
    request.extensions().get::<Identity>().map_or(Ok(None), |identity| identity.0.clone())
}

pub fn sign_in_required() -> Refusal {
    Refusal::new(Code::SignInRequired, "Sign in as a member of staff, or send ops.token as a bearer token.")
}

fn require_actor(request: &HttpRequest) -> Result<Actor, Refusal> {
    actor_of(request)?.ok_or_else(|| {
        let is_off = http::settings(request).ops.token.is_none() && !caller::is_browser(request);
        let off = "The admin routes are off. Set ops.token to use them, or sign in as a member of staff.";
        if is_off { Refusal::new(Code::NotFound, off) } else { sign_in_required() }
    })
}

impl FromRequest for Moderator {
    type Error = Refusal;
    type Future = Ready<Result<Self, Refusal>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(require_actor(request).map(Self))
    }
}

impl FromRequest for Admin {
    type Error = Refusal;
    type Future = Ready<Result<Self, Refusal>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        let as_admin = |actor: Actor| {
            if actor.role == Role::Admin { Ok(Self(actor)) } else { Err(forbidden("do that")) }
        };
        ready(require_actor(request).and_then(as_admin))
    }
}

/// Logs each refused call, but not a read that merely found nothing, nor the console asking who is signed in.
pub async fn log_refusals(
    request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> Result<ServiceResponse<impl MessageBody>, Error> {
    let response = next.call(request).await?;
    let request = response.request();
    if let Some(refusal) = response.response().error().and_then(|error| error.as_error::<Refusal>())
        && request.match_info().as_str().starts_with("/admin/")
    {
        let actor = actor_of(request).ok().flatten();
        let is_read = request.method() == Method::GET;
        let is_asking = request.path() == "/admin/me" && caller::bearer_token(request).is_none();
        let is_routine = is_read && (is_asking || actor.is_some() && refusal.code != Code::Forbidden);
        if let Some(event) = (!is_routine).then(|| Incident::AdminRefused.admit()).flatten() {
            let (method, route) = http::route_of(request);
            let by = actor.as_ref().map(|actor| &*actor.name);
            let (player, from) = (actor.as_ref().and_then(|actor| actor.id), caller::network(request));
            let (player, cause) = (player.map(tracing::field::display), refusal.code.as_str());
            tracing::warn!(event, method, route = &*route, cause, by, player, %from, "refused an admin call");
        }
    }
    Ok(response)
}
