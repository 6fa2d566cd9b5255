//! The routes of signing in through a provider. The provider sends the browser back to the page, which calls these,
//! so that the page can show the wait and every failure.

use actix_web::{FromRequest, HttpRequest, HttpResponse, http::header::ORIGIN, post, web::Path};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Body, Service,
    accounts::{SignedInView, admit_stranger},
    caller::{self, Caller, TOKEN_COOKIE},
    cookies::{self, SIGN_IN_COOKIE},
    own_account::confirm,
    read_permit::ReadPermit,
};
use crate::{
    accounts::{RecoveryCode, SignedIn, hash_token, looks_like_token, new_token},
    cost::STORE_CALL,
    model::AccountState,
    oidc::{Callback, Flow, Links, Outcome, Providers, Purpose, SignUps},
    protocol::{Code, PlayerView, Refusal},
    sockets::MatchClient,
    store::{Store, TokenHash},
};

const MAX_NEXT_BYTES: usize = 500;
/// The calls to the provider, and the attempt that the store keeps for ten minutes.
const ATTEMPT: u64 = 8 * STORE_CALL;

fn hashes(request: &HttpRequest, cookie: &str) -> Vec<TokenHash> {
    caller::cookies(request, cookie).iter().map(|value| hash_token(value)).collect()
}

#[derive(Deserialize, ToSchema)]
pub struct Start {
    #[serde(default)]
    purpose: Purpose,
    /// It comes back with the outcome.
    #[serde(default)]
    #[schema(max_length = 500)]
    next: String,
    /// For `link`, unless the token has signed in afresh.
    password: Option<String>,
    /// The id of the player who is meant. Another's token is refused with `wrong_account`.
    player: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Started {
    /// Where to send the browser.
    url: String,
}

/// Begins a sign-in, a link or a confirmation. The last two need a token.
#[utoipa::path(
    security((), ("token" = [])),
    params(("provider" = String, Path)),
    request_body = Start,
    responses((status = 200, description = "It also sets the cookie that the later steps need.", body = Started)),
)]
#[post("/api/v1/oidc/{provider}/start")]
pub async fn start(
    store: Service<Store>,
    providers: Service<Providers>,
    flow: Service<Flow>,
    request: HttpRequest,
    provider: Path<String>,
    Body(given): Body<Start>,
) -> Result<HttpResponse, Refusal> {
    admit_stranger(&request).await?;
    let provider = providers.find(&provider)?;
    provider.check_origin(caller::header(&request, ORIGIN))?;
    if given.next.len() > MAX_NEXT_BYTES {
        return Err(Refusal::new(Code::BadRequest, format!("next has {MAX_NEXT_BYTES} bytes at most.")));
    }
    let mut token = None;
    if given.purpose != Purpose::SignIn {
        let caller = Caller::extract(&request).await?;
        caller.check_account(given.player.as_deref())?;
        caller.unless_guest(&store, "Linking a provider").await?;
        if given.purpose == Purpose::Link {
            confirm(&request, &caller, given.password.as_deref()).await?;
        }
        token = Some(caller.token);
    }
    // A provider that hangs must not hold a permit.
    drop(ReadPermit::extract(&request).await?.pay(ATTEMPT).await?);
    // Tabs share the cookie, so one's attempt must not spoil another's.
    let known = caller::cookies(&request, SIGN_IN_COOKIE).into_iter().find(|value| looks_like_token(value));
    let secret = known.unwrap_or_else(new_token);
    let url = flow.start(provider, given.purpose, hash_token(&secret), token, given.next).await?;
    let mut response = HttpResponse::Ok();
    cookies::set_sign_in(&mut response, &request, &secret);
    Ok(response.json(Started { url: url.into() }))
}

#[derive(Serialize, ToSchema)]
#[serde(tag = "outcome", rename_all = "snake_case")]
#[schema(as = ProviderOutcome)]
pub enum OutcomeView {
    SignedIn {
        next: String,
        token: String,
        player: PlayerView,
    },
    /// No account has this identity. `POST /oidc/sign-up` takes the ticket.
    NeedsName {
        next: String,
        ticket: String,
    },
    Linked {
        next: String,
    },
    Confirmed {
        next: String,
    },
}

/// Finishes what `start` began, on any node. Each `state` is good once.
#[utoipa::path(
    security((), ("token" = [])),
    params(("provider" = String, Path)),
    request_body = Callback,
    responses((status = 200, description = "What came of it.", body = OutcomeView)),
)]
#[post("/api/v1/oidc/{provider}/callback")]
pub async fn callback(
    providers: Service<Providers>,
    flow: Service<Flow>,
    request: HttpRequest,
    provider: Path<String>,
    Body(given): Body<Callback>,
) -> Result<HttpResponse, Refusal> {
    admit_stranger(&request).await?;
    let (browser, mut tokens) = (hashes(&request, SIGN_IN_COOKIE), hashes(&request, TOKEN_COOKIE));
    tokens.extend(caller::bearer_token(&request).map(hash_token));
    let (outcome, next) = flow.finish(providers.find(&provider)?, given, &browser, &tokens).await?;
    let mut response = HttpResponse::Ok();
    let view = match outcome {
        Outcome::SignedIn(found) => {
            let (signed_in, fair_play) = *found;
            cookies::set_signed_in(&mut response, &request, &signed_in);
            let player = PlayerView::new(&signed_in.player, &fair_play);
            OutcomeView::SignedIn { next, token: signed_in.token, player }
        }
        Outcome::NeedsName { ticket } => OutcomeView::NeedsName { next, ticket },
        Outcome::Linked => OutcomeView::Linked { next },
        Outcome::Confirmed => OutcomeView::Confirmed { next },
    };
    Ok(response.json(view))
}

#[derive(Deserialize, ToSchema)]
pub struct ProviderSignUp {
    ticket: String,
    name: String,
    /// The id of the guest who is meant. Another's token is refused with `wrong_account`.
    player: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct ProviderSignedUp {
    #[serde(flatten)]
    signed_in: SignedInView,
    /// Null where password sign-up is closed.
    #[schema(value_type = Option<String>, required)]
    recovery_code: Option<RecoveryCode>,
}

/// Makes the account of a first sign-in. A guest's token makes it of that guest, and goes on.
#[utoipa::path(
    security((), ("token" = [])),
    request_body = ProviderSignUp,
    responses((status = 201, description = "The new account.", body = ProviderSignedUp)),
)]
#[post("/api/v1/oidc/sign-up")]
pub async fn sign_up(
    store: Service<Store>,
    sign_ups: Service<SignUps>,
    client: Service<MatchClient>,
    request: HttpRequest,
    Body(given): Body<ProviderSignUp>,
) -> Result<HttpResponse, Refusal> {
    admit_stranger(&request).await?;
    let (known, mut guest) = (Caller::unless_ended(&request).await?, None);
    if let Some(known) = &known {
        known.check_account(given.player.as_deref())?;
        guest = Some(known.records(&store).await?).filter(|records| records.state() == AccountState::Guest);
    }
    let (browser, from) = (hashes(&request, SIGN_IN_COOKIE), caller::network(&request));
    let made = sign_ups.finish(&given.ticket, &browser, &given.name, guest.as_ref(), from).await?;
    client.relabel(made.records.player.seated_in()).await;
    let token = made.token.or(known.map(|known| known.given)).ok_or_else(Refusal::sign_in_required)?;
    let (mut response, signed_in) =
        (HttpResponse::Created(), SignedIn { token, player: made.records.player });
    cookies::set_signed_in(&mut response, &request, &signed_in);
    let signed_in = SignedInView::new(&signed_in, &made.records.fair_play);
    Ok(response.json(ProviderSignedUp { signed_in, recovery_code: made.code }))
}

#[derive(Deserialize, ToSchema)]
pub struct Unlink {
    provider: String,
    /// It may be left out after a fresh sign-in through a provider.
    password: Option<String>,
    /// The id of the player who is meant. Another's token is refused with `wrong_account`.
    player: Option<String>,
}

/// Unlinks a provider, unless it is the account's last way in, and ends every other token.
#[utoipa::path(
    security(("token" = [])),
    request_body = Unlink,
    responses((status = 204, description = "Not linked.")),
)]
#[post("/api/v1/me/unlink")]
pub async fn unlink(
    links: Service<Links>,
    request: HttpRequest,
    caller: Caller,
    Body(given): Body<Unlink>,
) -> Result<HttpResponse, Refusal> {
    caller.check_account(given.player.as_deref())?;
    confirm(&request, &caller, given.password.as_deref()).await?;
    links.remove(&caller.player, &given.provider, caller.token).await?;
    Ok(HttpResponse::NoContent().finish())
}
