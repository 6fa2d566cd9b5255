//! The routes that make a guest, and an account of one.

use actix_web::{HttpRequest, HttpResponse, post};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Body, Service,
    accounts::{SignedInView, admit_stranger},
    caller::{self, Caller},
    cookies,
};
use crate::{
    accounts::{Guests, RecoveryCode, SignedIn},
    model::AccountState,
    protocol::{PlayerView, Refusal},
    sockets::MatchClient,
    store::Store,
};

/// Makes a guest, under a generated name. A browser that is a guest already gets that one again.
#[utoipa::path(responses((status = 201, description = "The guest.", body = SignedInView)))]
#[post("/api/v1/guest")]
pub async fn create(
    store: Service<Store>,
    guests: Service<Guests>,
    request: HttpRequest,
) -> Result<HttpResponse, Refusal> {
    admit_stranger(&request).await?;
    // A new cookie would lock out the guest that another tab has made.
    let known = if caller::is_browser(&request) { Caller::unless_ended(&request).await? } else { None };
    let signed_in = match known {
        None => guests.create(caller::network(&request)).await?,
        Some(known) if known.records(&store).await?.state() == AccountState::Guest => {
            SignedIn { token: known.given, player: known.player }
        }
        Some(_) => return Err(Refusal::wrong_account()),
    };
    let mut response = HttpResponse::Created();
    cookies::set_signed_in(&mut response, &request, &signed_in);
    Ok(response.json(SignedInView::new(&signed_in, &AccountState::Guest.into())))
}

#[derive(Deserialize, ToSchema)]
pub struct Claim {
    name: String,
    password: String,
    /// The id of the player who is meant. Another's token is refused with `wrong_account`.
    player: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Claimed {
    player: PlayerView,
    #[schema(value_type = String)]
    recovery_code: RecoveryCode,
}

/// Makes an account of the guest. Its id, its token, its history and a live match go on.
#[utoipa::path(
    security(("token" = [])),
    request_body = Claim,
    responses((status = 200, description = "The account.", body = Claimed)),
)]
#[post("/api/v1/me/claim")]
pub async fn claim(
    store: Service<Store>,
    guests: Service<Guests>,
    client: Service<MatchClient>,
    request: HttpRequest,
    caller: Caller,
    Body(given): Body<Claim>,
) -> Result<HttpResponse, Refusal> {
    caller.check_account(given.player.as_deref())?;
    let (guest, from) = (caller.records(&store).await?, caller::network(&request));
    let (member, recovery_code) =
        guests.claim_with_password(&guest, &given.name, &given.password, from).await?;
    client.relabel(member.player.seated_in()).await;
    let mut response = HttpResponse::Ok();
    cookies::set_device(&mut response, &request, &member.player);
    Ok(response.json(Claimed { player: PlayerView::new(&member.player, &member.fair_play), recovery_code }))
}
