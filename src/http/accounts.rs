//! The routes that give a token, and those that end one.

use actix_web::{HttpRequest, HttpResponse, post};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Body, Service,
    caller::{self, Caller},
    cookies::{self, password_source},
    costs::Costs,
};
use crate::{
    accounts::{Accounts, Recovery, RecoveryCode, SignedIn},
    model::{AccountState, FairPlay},
    protocol::{PlayerView, Refusal},
    store::Store,
};

#[derive(Deserialize, ToSchema)]
pub struct Credentials {
    name: String,
    password: String,
}

#[derive(Serialize, ToSchema)]
#[schema(as = SignedIn)]
pub struct SignedInView {
    token: String,
    player: PlayerView,
}

impl SignedInView {
    pub fn new(SignedIn { token, player }: &SignedIn, fair_play: &FairPlay) -> Self {
        Self { token: token.clone(), player: PlayerView::new(player, fair_play) }
    }
}

#[derive(Serialize, ToSchema)]
pub struct SignedInWithCode {
    #[serde(flatten)]
    signed_in: SignedInView,
    /// It is shown this once, and is good for one `POST /recover`.
    #[schema(value_type = String)]
    recovery_code: RecoveryCode,
}

/// For a route that sets our cookie, and needs none.
pub async fn admit_stranger(request: &HttpRequest) -> Result<(), Refusal> {
    caller::check_origin_without_token(request).await?;
    Costs::of(request).admit(caller::network(request))
}

pub fn signed_out_response(request: &HttpRequest) -> HttpResponse {
    let mut response = HttpResponse::NoContent();
    cookies::set_token(&mut response, request, None);
    response.finish()
}

/// Makes an account, and signs in to it.
#[utoipa::path(request_body = Credentials, responses((status = 201, description = "The new account.", body = SignedInWithCode)))]
#[post("/api/v1/sign-up")]
pub async fn sign_up(
    accounts: Service<Accounts>,
    request: HttpRequest,
    Body(given): Body<Credentials>,
) -> Result<HttpResponse, Refusal> {
    admit_stranger(&request).await?;
    let (recovery_code, from) = (RecoveryCode::random(), caller::network(&request));
    let signed_in =
        accounts.sign_up_with_code(&given.name, &given.password, Some(&recovery_code), from).await?;
    let mut response = HttpResponse::Created();
    cookies::set_signed_in(&mut response, &request, &signed_in);
    let signed_in = SignedInView::new(&signed_in, &AccountState::Member.into());
    Ok(response.json(SignedInWithCode { signed_in, recovery_code }))
}

/// Gives a new token.
#[utoipa::path(request_body = Credentials, responses((status = 200, description = "The token.", body = SignedInView)))]
#[post("/api/v1/sign-in")]
pub async fn sign_in(
    store: Service<Store>,
    accounts: Service<Accounts>,
    request: HttpRequest,
    Body(given): Body<Credentials>,
) -> Result<HttpResponse, Refusal> {
    admit_stranger(&request).await?;
    let signed_in = accounts.sign_in(&given.name, &given.password, &password_source(&request)).await?;
    let mut response = HttpResponse::Ok();
    cookies::set_signed_in(&mut response, &request, &signed_in);
    Ok(response.json(SignedInView::new(&signed_in, &store.fair_play(signed_in.player.id).await?)))
}

#[derive(Deserialize, ToSchema)]
pub struct Recover {
    name: String,
    /// In any case. Spaces and dashes are ignored.
    recovery_code: String,
    new_password: String,
}

/// Sets a new password with the recovery code, ends every token, and gives a new token and a new code.
#[utoipa::path(request_body = Recover, responses((status = 200, description = "Signed in.", body = SignedInWithCode)))]
#[post("/api/v1/recover")]
pub async fn recover(
    store: Service<Store>,
    recovery: Service<Recovery>,
    request: HttpRequest,
    Body(given): Body<Recover>,
) -> Result<HttpResponse, Refusal> {
    admit_stranger(&request).await?;
    let source = password_source(&request);
    let (signed_in, recovery_code) =
        recovery.recover(&given.name, &given.recovery_code, &given.new_password, &source).await?;
    let mut response = HttpResponse::Ok();
    cookies::set_signed_in(&mut response, &request, &signed_in);
    let signed_in = SignedInView::new(&signed_in, &store.fair_play(signed_in.player.id).await?);
    Ok(response.json(SignedInWithCode { signed_in, recovery_code }))
}

#[derive(Deserialize, ToSchema)]
pub struct SignOut {
    /// The id of the player who is meant. Another's token is refused with `wrong_account`.
    player: Option<String>,
}

/// Ends the token and its sockets, on every node.
#[utoipa::path(
    security(("token" = [])),
    request_body = Option<SignOut>,
    responses((status = 204, description = "Signed out.")),
)]
#[post("/api/v1/sign-out")]
pub async fn sign_out(
    accounts: Service<Accounts>,
    request: HttpRequest,
    caller: Caller,
    given: Option<Body<SignOut>>,
) -> Result<HttpResponse, Refusal> {
    caller.check_account(given.and_then(|Body(given)| given.player).as_deref())?;
    accounts.sign_out(caller.player.id, caller.token).await?;
    Ok(signed_out_response(&request))
}

/// Ends every token of the account, this one too, and their sockets.
#[utoipa::path(
    security(("token" = [])),
    request_body = Option<SignOut>,
    responses((status = 204, description = "Signed out.")),
)]
#[post("/api/v1/me/sign-out-everywhere")]
pub async fn sign_out_everywhere(
    accounts: Service<Accounts>,
    request: HttpRequest,
    caller: Caller,
    given: Option<Body<SignOut>>,
) -> Result<HttpResponse, Refusal> {
    caller.check_account(given.and_then(|Body(given)| given.player).as_deref())?;
    accounts.sign_out_everywhere(&caller.player).await?;
    Ok(signed_out_response(&request))
}
