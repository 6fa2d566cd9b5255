//! The routes of one's own account, and the cookies that they set.

use actix_web::{
    HttpRequest, HttpResponse, HttpResponseBuilder,
    cookie::{Cookie, SameSite, time::Duration},
    get, post,
    web::Json,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Body, Deletion, Service,
    caller::{self, Caller, TOKEN_COOKIE},
    costs::Costs,
    players::Ranks,
    provided, settings,
};
use crate::{
    accounts::{Accounts, SignedIn, Source, device_proof},
    cluster::{Clock, NoticeBoard},
    lifecycle::preview_player,
    matchmaking::{Invitations, Queue, RematchOffers},
    model::{FairPlay, InviteId, MatchId, Message, Notice, Player, PlayerId, Strikes},
    protocol::{Code, PlayerView, Refusal},
    store::{Priority, Store},
};

const DEVICE_COOKIE: &str = "barricade_device";
/// The most that browsers allow. It is the store that ends an idle token.
const COOKIE_LIFETIME: Duration = Duration::days(400);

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
    pub fn new(SignedIn { token, player }: &SignedIn, is_bot: bool) -> Self {
        Self { token: token.clone(), player: PlayerView::new(player, is_bot) }
    }
}

/// With no value, the cookie is removed.
fn set_cookie(response: &mut HttpResponseBuilder, request: &HttpRequest, name: &str, value: Option<&str>) {
    let cookie =
        Cookie::build(name, value.unwrap_or_default()).path("/").http_only(true).same_site(SameSite::Lax);
    let lifetime = if value.is_some() { COOKIE_LIFETIME } else { Duration::ZERO };
    response.cookie(cookie.secure(caller::is_https(request)).max_age(lifetime).finish());
}

fn signed_in_response(
    mut response: HttpResponseBuilder,
    request: &HttpRequest,
    signed_in: &SignedIn,
    is_bot: bool,
) -> HttpResponse {
    set_cookie(&mut response, request, TOKEN_COOKIE, Some(&signed_in.token));
    set_cookie(&mut response, request, DEVICE_COOKIE, device_proof(&signed_in.player).as_deref());
    response.json(SignedInView::new(signed_in, is_bot))
}

fn signed_out_response(request: &HttpRequest) -> HttpResponse {
    let mut response = HttpResponse::NoContent();
    set_cookie(&mut response, request, TOKEN_COOKIE, None);
    response.finish()
}

pub fn password_source(request: &HttpRequest) -> Source {
    Source { network: caller::network(request), device: caller::cookies(request, DEVICE_COOKIE).pop() }
}

/// Makes an account, and signs in to it.
#[utoipa::path(request_body = Credentials, responses((status = 201, description = "The new account.", body = SignedInView)))]
#[post("/api/v1/sign-up")]
pub async fn sign_up(
    accounts: Service<Accounts>,
    request: HttpRequest,
    Body(given): Body<Credentials>,
) -> Result<HttpResponse, Refusal> {
    caller::check_origin_without_token(&request).await?;
    Costs::of(&request).admit(caller::network(&request))?;
    let signed_in = accounts.sign_up(&given.name, &given.password, caller::network(&request)).await?;
    Ok(signed_in_response(HttpResponse::Created(), &request, &signed_in, false))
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
    caller::check_origin_without_token(&request).await?;
    Costs::of(&request).admit(caller::network(&request))?;
    let signed_in = accounts.sign_in(&given.name, &given.password, &password_source(&request)).await?;
    let is_bot = store.fair_play(signed_in.player.id).await?.bot;
    Ok(signed_in_response(HttpResponse::Ok(), &request, &signed_in, is_bot))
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

#[derive(Default, Serialize, ToSchema)]
#[schema(as = Session)]
pub struct SessionView {
    #[schema(required)]
    player: Option<PlayerView>,
    /// The live match.
    #[schema(value_type = Option<String>, required)]
    r#match: Option<MatchId>,
    /// The match that the player finished last.
    #[schema(value_type = Option<String>, required)]
    last_match: Option<MatchId>,
    #[schema(required)]
    invitation: Option<OwnInvitation>,
    #[schema(required)]
    rematch: Option<RematchOffer>,
    /// How long a player may be away from a match before they forfeit it.
    abandon_ms: u64,
    #[schema(required)]
    strikes: Option<Strikes>,
    notice: Notice,
    /// What the staff have done to the account, oldest first, until `POST /me/messages/seen`.
    messages: Vec<Message>,
    /// Set if a ban has ended the token that was sent.
    #[schema(required)]
    ban: Option<BanView>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Ban)]
pub struct BanView {
    #[schema(required)]
    reason: Option<String>,
    /// Null for a permanent ban.
    #[schema(required)]
    ends_in_ms: Option<u64>,
}

/// The player's invitation, while it can be accepted.
#[derive(Serialize, ToSchema)]
pub struct OwnInvitation {
    #[schema(value_type = String)]
    invite: InviteId,
    expires_in_ms: u64,
}

/// An offer that stands between the player and their last opponent.
#[derive(Serialize, ToSchema)]
pub struct RematchOffer {
    #[schema(value_type = String)]
    r#match: MatchId,
    /// The id of the player who made it.
    #[schema(value_type = String)]
    by: PlayerId,
}

#[derive(Serialize, ToSchema)]
pub struct Me {
    player: PlayerView,
    /// The live match.
    #[schema(value_type = Option<String>, required)]
    r#match: Option<MatchId>,
    rank: Ranks,
    #[schema(required)]
    strikes: Option<Strikes>,
}

async fn preview(store: &Store, caller: Caller) -> Result<(Player, FairPlay), Refusal> {
    let id = caller.player.id;
    let (player, fair_play) = tokio::try_join!(preview_player(store, id), store.fair_play(id))?;
    Ok((player.ok_or_else(Refusal::sign_in_required)?, fair_play))
}

/// The token's player.
#[utoipa::path(security(("token" = [])), responses((status = 200, description = "The player.", body = Me)))]
#[get("/api/v1/me")]
pub async fn me(store: Service<Store>, queue: Service<Queue>, caller: Caller) -> Result<Json<Me>, Refusal> {
    let (player, fair_play) = preview(&store, caller).await?;
    Ok(Json(Me {
        player: PlayerView::new(&player, fair_play.bot),
        r#match: player.seated_in(),
        rank: Ranks::of(&store, &player, fair_play.bot).await?,
        strikes: queue.strikes(&fair_play),
    }))
}

/// What a client must know before it opens a socket. Being signed out is no failure.
#[utoipa::path(
    security((), ("token" = [])),
    responses((status = 200, description = "The player, or nulls.", body = SessionView)),
)]
#[get("/api/v1/session")]
pub async fn session(
    store: Service<Store>,
    invitations: Service<Invitations>,
    offers: Service<RematchOffers>,
    queue: Service<Queue>,
    request: HttpRequest,
) -> Result<HttpResponse, Refusal> {
    // The page dials only once this has answered, so it is as urgent as the handshake.
    Priority::Presence.run(describe_session(&store, &invitations, &offers, &queue, request)).await
}

async fn describe_session(
    store: &Store,
    invitations: &Invitations,
    offers: &RematchOffers,
    queue: &Queue,
    request: HttpRequest,
) -> Result<HttpResponse, Refusal> {
    let abandon_ms = settings(&request).matches.abandon_secs * 1000;
    let notice = provided::<NoticeBoard>(&request).current();
    let (mut response, mut found) =
        (HttpResponse::Ok(), SessionView { abandon_ms, notice, ..SessionView::default() });
    match Caller::if_any(&request).await {
        Ok(Some(caller)) => {
            let read_messages = async |id| Ok(store.moderation(id).await?.messages);
            let (messages, (player, fair_play)) =
                tokio::try_join!(read_messages(caller.player.id), preview(store, caller))?;
            // These may be on a shard that a handshake does not need, so their failure is not the route's.
            let (invitation, rematch) = tokio::join!(invitations.held_by(&player), offers.standing(&player));
            found = SessionView {
                player: Some(PlayerView::new(&player, fair_play.bot)),
                r#match: player.seated_in(),
                last_match: player.last.map(|last| last.match_id),
                invitation: invitation
                    .unwrap_or_default()
                    .map(|(invite, expires_in_ms)| OwnInvitation { invite, expires_in_ms }),
                rematch: rematch.unwrap_or_default().map(|(r#match, by)| RematchOffer { r#match, by }),
                strikes: queue.strikes(&fair_play),
                messages,
                ..found
            };
        }
        Ok(None) => {}
        // A dead cookie would keep the browser from opening even a spectator's socket.
        Err(refusal) if refusal.code == Code::SignInRequired => {
            let now = provided::<Clock>(&request).now();
            found.ban = Caller::ban(&request).await?.map(|ban| BanView {
                reason: ban.reason,
                ends_in_ms: ban.until.map(|until| until.saturating_sub(now)),
            });
            if !caller::hides_cookie(&request) {
                set_cookie(&mut response, &request, TOKEN_COOKIE, None);
            }
        }
        Err(refusal) => return Err(refusal),
    }
    Ok(response.json(found))
}

#[derive(Deserialize, ToSchema)]
pub struct PasswordChange {
    password: String,
    new_password: String,
    /// The id of the player who is meant. Another's token is refused with `wrong_account`.
    player: Option<String>,
}

/// Changes the password, and ends every other token and its sockets.
#[utoipa::path(
    security(("token" = [])),
    request_body = PasswordChange,
    responses((status = 204, description = "Changed.")),
)]
#[post("/api/v1/me/password")]
pub async fn change_password(
    accounts: Service<Accounts>,
    request: HttpRequest,
    caller: Caller,
    Body(change): Body<PasswordChange>,
) -> Result<HttpResponse, Refusal> {
    caller.check_account(change.player.as_deref())?;
    let Caller { player, token } = caller;
    let source = password_source(&request);
    accounts.confirm(&player, &change.password, &source).await?;
    let player = accounts.change_password(&player, &change.new_password, token, source.network).await?;
    let mut response = HttpResponse::NoContent();
    set_cookie(&mut response, &request, DEVICE_COOKIE, device_proof(&player).as_deref());
    Ok(response.finish())
}

#[derive(Deserialize, ToSchema)]
pub struct Confirmation {
    password: String,
    /// The id of the player who is meant. Another's token is refused with `wrong_account`.
    player: Option<String>,
}

/// Deletes the account. Its matches stay, without its name, and a live one is resigned.
#[utoipa::path(
    security(("token" = [])),
    request_body = Confirmation,
    responses((status = 204, description = "Deleted.")),
)]
#[post("/api/v1/me/delete")]
pub async fn delete(
    accounts: Service<Accounts>,
    request: HttpRequest,
    caller: Caller,
    Body(given): Body<Confirmation>,
) -> Result<HttpResponse, Refusal> {
    caller.check_account(given.player.as_deref())?;
    let player = caller.player;
    accounts.confirm(&player, &given.password, &password_source(&request)).await?;
    let deletion = Deletion { player: player.id, by: "(owner)", reason: None };
    deletion.around(&request, accounts.delete_own(&player)).await?;
    Ok(signed_out_response(&request))
}
