//! Who a token's player is, and what they are doing.

use actix_web::{HttpRequest, HttpResponse, get, web::Json};
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    Service,
    caller::{self, Caller},
    cookies,
    players::Ranks,
    provided, settings,
};
use crate::{
    cluster::{Clock, NoticeBoard},
    lifecycle::preview_player,
    matchmaking::{Invitations, Queue, RematchOffers},
    model::{FairPlay, InviteId, MatchId, Message, Notice, Player, PlayerId, Strikes},
    protocol::{Code, PlayerView, Refusal},
    store::{Priority, Store},
};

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
        player: PlayerView::new(&player, &fair_play),
        r#match: player.seated_in(),
        rank: Ranks::of(&store, &player, &fair_play).await?,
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
                player: Some(PlayerView::new(&player, &fair_play)),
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
                cookies::set_token(&mut response, &request, None);
            }
        }
        Err(refusal) => return Err(refusal),
    }
    Ok(response.json(found))
}
