//! Who sent a request, and from where. Proxies and other programs on the same host add credentials and cookies
//! of their own, which must not hide ours.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use actix_web::{
    FromRequest, HttpRequest,
    cookie::Cookie,
    dev::Payload,
    http::{
        Method,
        header::{AUTHORIZATION, COOKIE, HOST, ORIGIN},
    },
};
use futures_util::future::LocalBoxFuture;
use serde::Deserialize;
use utoipa::IntoParams;

use super::{Service, costs::Costs, settings};
use crate::{
    accounts::{Network, Tokens, hash_token, looks_like_token},
    model::{AccountState, Ban, Player},
    protocol::{Code, Refusal},
    store::{PlayerRecords, Store, TokenHash},
};

pub const TOKEN_COOKIE: &str = "barricade_token";
/// A browser sends several of one name if they were set for different paths or domains.
const MAX_TOKEN_COOKIES: usize = 4;

/// A player with a good token.
pub struct Caller {
    pub player: Player,
    pub token: TokenHash,
    /// The token itself.
    pub given: String,
}

#[derive(Deserialize, IntoParams)]
pub struct Meant {
    /// The id of the account that is meant. Another's token is refused with `wrong_account`.
    #[serde(rename = "as")]
    pub account: Option<String>,
}

impl Caller {
    /// `None` without a token. A bad one is refused.
    pub async fn if_any(request: &HttpRequest) -> Result<Option<Self>, Refusal> {
        Self::identify(request, false).await
    }

    /// As [`Caller::if_any`], for a write or a socket, which another site's page must not get with our cookie.
    pub async fn from_own_page(request: &HttpRequest) -> Result<Option<Self>, Refusal> {
        Self::identify(request, true).await
    }

    /// As [`Caller::from_own_page`], where a token that has ended is as good as none.
    pub async fn unless_ended(request: &HttpRequest) -> Result<Option<Self>, Refusal> {
        match Self::from_own_page(request).await {
            Err(refusal) if refusal.code == Code::SignInRequired => Ok(None),
            found => found,
        }
    }

    /// Tabs share one cookie, so a page may still show an account that another tab has since left.
    pub fn check_account(&self, meant: Option<&str>) -> Result<(), Refusal> {
        if meant.is_some_and(|meant| meant.parse() != Ok(self.player.id)) {
            return Err(Refusal::wrong_account());
        }
        Ok(())
    }

    pub async fn records(&self, store: &Store) -> Result<PlayerRecords, Refusal> {
        store.records(self.player.id).await?.ok_or_else(Refusal::sign_in_required)
    }

    /// As [`Caller::records`], for `what` a guest may not have.
    pub async fn unless_guest(&self, store: &Store, what: &str) -> Result<PlayerRecords, Refusal> {
        Some(self.records(store).await?)
            .filter(|records| records.state() != AccountState::Guest)
            .ok_or_else(|| Refusal::account_required(what))
    }

    async fn identify(request: &HttpRequest, checks_origin: bool) -> Result<Option<Self>, Refusal> {
        let bearer = bearer_token(request);
        if let Some(token) = bearer.filter(|token| looks_like_token(token)) {
            let caller = Self::with_token(request, token).await?;
            if caller.is_some() || hides_cookie(request) {
                return caller.map(Some).ok_or_else(Refusal::sign_in_required);
            }
        }
        if checks_origin {
            check_origin(request)?;
        }
        let tokens = cookies(request, TOKEN_COOKIE);
        for token in tokens.iter().filter(|token| looks_like_token(token)).take(MAX_TOKEN_COOKIES) {
            if let Some(caller) = Self::with_token(request, token).await? {
                return Ok(Some(caller));
            }
        }
        let is_anonymous = tokens.is_empty() && (bearer.is_none() || is_browser(request));
        if is_anonymous { Ok(None) } else { Err(Refusal::sign_in_required()) }
    }

    /// The ban that ended the request's token, if one did. Only for a request that has been admitted.
    pub async fn ban(request: &HttpRequest) -> Result<Option<Ban>, Refusal> {
        let given =
            bearer_token(request).map(str::to_owned).into_iter().chain(cookies(request, TOKEN_COOKIE));
        for token in given.filter(|token| looks_like_token(token)).take(MAX_TOKEN_COOKIES) {
            if let Some(ban) = Service::<Tokens>::of(request)?.ban_behind(hash_token(&token)).await? {
                return Ok(Some(ban));
            }
        }
        Ok(None)
    }

    async fn with_token(request: &HttpRequest, given: &str) -> Result<Option<Self>, Refusal> {
        Costs::of(request).admit(network(request))?;
        let token = hash_token(given);
        let player = Service::<Tokens>::of(request)?.authenticate(token).await?;
        Ok(player.map(|player| Self { player, token, given: given.into() }))
    }
}

impl FromRequest for Caller {
    type Error = Refusal;
    type Future = LocalBoxFuture<'static, Result<Self, Refusal>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        let request = request.clone();
        Box::pin(async move {
            Self::identify(&request, request.method() != Method::GET)
                .await?
                .ok_or_else(Refusal::sign_in_required)
        })
    }
}

pub fn header(request: &HttpRequest, name: impl actix_web::http::header::AsHeaderName) -> Option<&str> {
    request.headers().get(name).map(|value| value.to_str().unwrap_or_default())
}

pub fn is_browser(request: &HttpRequest) -> bool {
    request.headers().contains_key(ORIGIN) || request.headers().contains_key("sec-fetch-site")
}

/// A program whose token has ended must not act as whoever its cookie jar names. Our page sends no bearer
/// token, so a browser's is a proxy's.
pub fn hides_cookie(request: &HttpRequest) -> bool {
    bearer_token(request).is_some_and(looks_like_token) && !is_browser(request)
}

pub fn bearer_token(request: &HttpRequest) -> Option<&str> {
    request.headers().get_all(AUTHORIZATION).find_map(|line| {
        let (scheme, token) = line.to_str().ok()?.split_once(' ')?;
        scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
    })
}

/// Every value of that name. The library's own reader gives up on all cookies if one is malformed.
pub fn cookies(request: &HttpRequest, name: &str) -> Vec<String> {
    let lines = request.headers().get_all(COOKIE).map(|line| String::from_utf8_lossy(line.as_bytes()));
    let all = lines.collect::<Vec<_>>().join(";");
    let named =
        all.split(';').filter_map(|pair| Cookie::parse(pair).ok()).filter(|found| found.name() == name);
    named.map(|cookie| cookie.value().to_owned()).filter(|value| !value.is_empty()).collect()
}

/// For signing up and in, which set our cookie. A page cannot send a bearer token to another site, but a proxy
/// may add its own.
pub async fn check_origin_without_token(request: &HttpRequest) -> Result<(), Refusal> {
    let Err(foreign) = check_origin(request) else { return Ok(()) };
    match bearer_token(request).filter(|token| looks_like_token(token)) {
        Some(token) => Caller::with_token(request, token).await?.map(drop).ok_or(foreign),
        None => Err(foreign),
    }
}

/// A browser sends our cookie from any page, and always says which page.
fn check_origin(request: &HttpRequest) -> Result<(), Refusal> {
    let Some(origin) = header(request, ORIGIN) else { return Ok(()) };
    let public_url = settings(request).server.public_url.as_deref();
    let host =
        origin.strip_prefix("https://").or(origin.strip_prefix("http://").filter(|_| !is_https(request)));
    if public_url.is_some_and(|url| url.trim_end_matches('/').eq_ignore_ascii_case(origin))
        || host.zip(header(request, HOST)).is_some_and(|(theirs, ours)| theirs.eq_ignore_ascii_case(ours))
    {
        return Ok(());
    }
    let message = "This request came from another site's page. Behind a proxy, set server.public_url.";
    Err(Refusal::new(Code::ForeignOrigin, message))
}

fn is_trusted(request: &HttpRequest, address: IpAddr) -> bool {
    settings(request).server.is_trusted_proxy(address)
}

fn peer(request: &HttpRequest) -> IpAddr {
    request.peer_addr().map_or(Ipv4Addr::UNSPECIFIED.into(), |peer| peer.ip())
}

/// The last hop that is not a trusted proxy. Whatever stands before it, the client wrote.
pub fn network(request: &HttpRequest) -> Network {
    let mut client = peer(request);
    let lines = request.headers().get_all("x-forwarded-for").map(|line| line.to_str().unwrap_or_default());
    for hop in lines.rev().flat_map(|line| line.rsplit(',')).map(str::trim) {
        match hop.parse().or_else(|_| hop.parse::<SocketAddr>().map(|hop| hop.ip())) {
            Ok(hop) if is_trusted(request, client) => client = hop,
            _ => break,
        }
    }
    client.into()
}

pub fn is_https(request: &HttpRequest) -> bool {
    let forwarded = header(request, "x-forwarded-proto").filter(|_| is_trusted(request, peer(request)));
    settings(request).server.public_url.as_ref().is_some_and(|url| url.starts_with("https://"))
        || forwarded
            .and_then(|schemes| schemes.split(',').next())
            .is_some_and(|s| matches!(s.trim(), "https" | "wss"))
}
