//! The cookies that a browser is given. No script can read them.

use actix_web::{
    HttpRequest, HttpResponseBuilder,
    cookie::{Cookie, SameSite, time::Duration},
};

use super::caller::{self, TOKEN_COOKIE};
use crate::{
    accounts::{SignedIn, Source, device_proof},
    model::Player,
};

const DEVICE_COOKIE: &str = "barricade_device";
/// It ties a sign-in through a provider to the browser that began it.
pub const SIGN_IN_COOKIE: &str = "barricade_sign_in";
/// The most that browsers allow. It is the store that ends an idle token.
const LONGEST: Duration = Duration::days(400);

/// With no value, the cookie is removed.
fn set(
    response: &mut HttpResponseBuilder,
    request: &HttpRequest,
    name: &str,
    value: Option<&str>,
    lifetime: Duration,
) {
    let cookie =
        Cookie::build(name, value.unwrap_or_default()).path("/").http_only(true).same_site(SameSite::Lax);
    let lifetime = if value.is_some() { lifetime } else { Duration::ZERO };
    response.cookie(cookie.secure(caller::is_https(request)).max_age(lifetime).finish());
}

pub fn set_token(response: &mut HttpResponseBuilder, request: &HttpRequest, token: Option<&str>) {
    set(response, request, TOKEN_COOKIE, token, LONGEST);
}

/// An account with no password leaves the cookie to whoever signed in with one before.
pub fn set_device(response: &mut HttpResponseBuilder, request: &HttpRequest, player: &Player) {
    if let Some(proof) = device_proof(player) {
        set(response, request, DEVICE_COOKIE, Some(&proof), LONGEST);
    }
}

pub fn set_signed_in(response: &mut HttpResponseBuilder, request: &HttpRequest, signed_in: &SignedIn) {
    set_token(response, request, Some(&signed_in.token));
    set_device(response, request, &signed_in.player);
}

pub fn set_sign_in(response: &mut HttpResponseBuilder, request: &HttpRequest, secret: &str) {
    set(response, request, SIGN_IN_COOKIE, Some(secret), Duration::HOUR);
}

pub fn password_source(request: &HttpRequest) -> Source {
    Source { network: caller::network(request), device: caller::cookies(request, DEVICE_COOKIE).pop() }
}
