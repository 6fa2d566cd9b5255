//! Who sent a request, and from where.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use actix_web::{
    FromRequest, HttpRequest,
    dev::Payload,
    http::{
        Method,
        header::{AUTHORIZATION, HOST, ORIGIN},
    },
};
use futures_util::future::LocalBoxFuture;

use super::{Service, costs::Costs, settings};
use crate::{
    accounts::{Network, Tokens, hash_token},
    model::Player,
    protocol::{Code, Refusal},
    store::TokenHash,
};

pub const TOKEN_COOKIE: &str = "barricade_token";

/// A player with a good token.
pub struct Caller {
    pub player: Player,
    pub token: TokenHash,
}

impl Caller {
    /// `None` without a token. A bad one is refused.
    pub async fn if_any(request: &HttpRequest) -> Result<Option<Self>, Refusal> {
        let token = match request.headers().contains_key(AUTHORIZATION) {
            true => hash_token(bearer_token(request).ok_or_else(Refusal::sign_in_required)?),
            false => match cookie(request, TOKEN_COOKIE) {
                Some(token) => hash_token(&token),
                None => return Ok(None),
            },
        };
        Costs::of(request).admit(network(request))?;
        let player = Service::<Tokens>::of(request)?.authenticate(token).await?;
        Ok(Some(Self { player: player.ok_or_else(Refusal::sign_in_required)?, token }))
    }
}

impl FromRequest for Caller {
    type Error = Refusal;
    type Future = LocalBoxFuture<'static, Result<Self, Refusal>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        let request = request.clone();
        Box::pin(async move {
            if request.method() != Method::GET {
                check_origin(&request)?;
            }
            Self::if_any(&request).await?.ok_or_else(Refusal::sign_in_required)
        })
    }
}

fn header(request: &HttpRequest, name: impl actix_web::http::header::AsHeaderName) -> Option<&str> {
    request.headers().get(name).map(|value| value.to_str().unwrap_or_default())
}

pub fn bearer_token(request: &HttpRequest) -> Option<&str> {
    let (scheme, token) = header(request, AUTHORIZATION)?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

pub fn cookie(request: &HttpRequest, name: &str) -> Option<String> {
    request.cookie(name).map(|cookie| cookie.value().to_owned()).filter(|value| !value.is_empty())
}

/// A browser sends our cookie from any page, but never a bearer token, and always says which page.
pub fn check_origin(request: &HttpRequest) -> Result<(), Refusal> {
    let Some(origin) = header(request, ORIGIN).filter(|_| !request.headers().contains_key(AUTHORIZATION))
    else {
        return Ok(());
    };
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
    settings(request).server.trusted_proxies.iter().any(|proxies| proxies.contains(&address.to_canonical()))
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
