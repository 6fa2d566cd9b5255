//! The routes that show and change one's own account.

use actix_web::{
    HttpRequest, HttpResponse, get, post,
    web::{Json, Query},
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Body, Deletion, Service,
    accounts::signed_out_response,
    caller::{self, Caller, Meant},
    cookies::{self, password_source},
    settings,
};
use crate::{
    accounts::{Accounts, Confirmations, Recovery, RecoveryCode, Renames},
    model::{AccountState, Link},
    oidc::Providers,
    protocol::{PlayerView, Refusal},
    sockets::MatchClient,
    store::Store,
};

#[derive(Serialize, ToSchema)]
#[schema(as = Account)]
pub struct AccountView {
    state: AccountState,
    has_password: bool,
    /// False for an account with none where password sign-up is closed. It gets no recovery code either.
    may_have_password: bool,
    #[schema(required)]
    recovery_code_made_at: Option<u64>,
    links: Vec<LinkView>,
    /// How long until the name may be changed; 0 if it may be now.
    rename_in_ms: u64,
    rename_every_ms: u64,
    /// For how long a fresh sign-in of this token still stands in for the password.
    confirmed_for_ms: u64,
    /// A guest is lost after this long without a visit.
    guest_idle_ms: u64,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Link)]
pub struct LinkView {
    provider: String,
    label: String,
    linked_at: u64,
}

/// The ways into the token's account, and what may be changed.
#[utoipa::path(
    security(("token" = [])),
    params(Meant),
    responses((status = 200, description = "The account.", body = AccountView)),
)]
#[get("/api/v1/me/account")]
pub async fn show(
    store: Service<Store>,
    accounts: Service<Accounts>,
    renames: Service<Renames>,
    providers: Service<Providers>,
    request: HttpRequest,
    caller: Caller,
    meant: Query<Meant>,
) -> Result<Json<AccountView>, Refusal> {
    caller.check_account(meant.account.as_deref())?;
    let (records, rules) = (caller.records(&store).await?, &settings(&request).accounts);
    let view = |link: &Link| LinkView {
        provider: providers.id_of(link).into(),
        label: providers.label_of(link).into(),
        linked_at: link.at,
    };
    Ok(Json(AccountView {
        state: records.state(),
        has_password: records.player.password.is_some(),
        may_have_password: accounts.admission.may_have_password(Some(&records.player)).is_ok(),
        recovery_code_made_at: records.access.recovery.as_ref().map(|code| code.made_at),
        links: records.access.links.iter().map(view).collect(),
        rename_in_ms: renames.wait_ms(&records.access),
        rename_every_ms: rules.rename_secs * 1000,
        confirmed_for_ms: Service::<Confirmations>::of(&request)?.fresh_for_ms(caller.token).await?,
        guest_idle_ms: rules.guest_idle_secs.min(rules.token_idle_secs) * 1000,
    }))
}

/// Without the password, the token must have signed in afresh through a provider.
pub async fn confirm(request: &HttpRequest, caller: &Caller, password: Option<&str>) -> Result<(), Refusal> {
    let confirmations = Service::<Confirmations>::of(request)?;
    confirmations.require(&caller.player, caller.token, password, &password_source(request)).await
}

#[derive(Deserialize, ToSchema)]
pub struct PasswordChange {
    /// It may be left out after a fresh sign-in through a provider.
    password: Option<String>,
    new_password: String,
    /// The id of the player who is meant. Another's token is refused with `wrong_account`.
    player: Option<String>,
}

/// Changes the password, or sets the first, and ends every other token and its sockets.
#[utoipa::path(
    security(("token" = [])),
    request_body = PasswordChange,
    responses((status = 204, description = "Changed.")),
)]
#[post("/api/v1/me/password")]
pub async fn change_password(
    store: Service<Store>,
    accounts: Service<Accounts>,
    request: HttpRequest,
    caller: Caller,
    Body(change): Body<PasswordChange>,
) -> Result<HttpResponse, Refusal> {
    caller.check_account(change.player.as_deref())?;
    caller.unless_guest(&store, "A password").await?;
    confirm(&request, &caller, change.password.as_deref()).await?;
    let from = caller::network(&request);
    let player = accounts.change_password(&caller.player, &change.new_password, caller.token, from).await?;
    let mut response = HttpResponse::NoContent();
    cookies::set_device(&mut response, &request, &player);
    Ok(response.finish())
}

#[derive(Deserialize, ToSchema)]
pub struct Confirmation {
    /// It may be left out after a fresh sign-in through a provider.
    password: Option<String>,
    /// The id of the player who is meant. Another's token is refused with `wrong_account`.
    player: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct NewCode {
    #[schema(value_type = String)]
    recovery_code: RecoveryCode,
}

/// Makes a recovery code, in place of any other.
#[utoipa::path(
    security(("token" = [])),
    request_body = Confirmation,
    responses((status = 200, description = "The code, this once.", body = NewCode)),
)]
#[post("/api/v1/me/recovery-code")]
pub async fn make_code(
    store: Service<Store>,
    recovery: Service<Recovery>,
    request: HttpRequest,
    caller: Caller,
    Body(given): Body<Confirmation>,
) -> Result<Json<NewCode>, Refusal> {
    caller.check_account(given.player.as_deref())?;
    caller.unless_guest(&store, "A recovery code").await?;
    confirm(&request, &caller, given.password.as_deref()).await?;
    Ok(Json(NewCode { recovery_code: recovery.make_code(&caller.player).await? }))
}

#[derive(Deserialize, ToSchema)]
pub struct NewName {
    name: String,
    /// The id of the player who is meant. Another's token is refused with `wrong_account`.
    player: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Renamed {
    player: PlayerView,
}

/// Changes the name, once in `accounts.rename_secs`. The old one is held for as long.
#[utoipa::path(
    security(("token" = [])),
    request_body = NewName,
    responses((status = 200, description = "The player.", body = Renamed)),
)]
#[post("/api/v1/me/name")]
pub async fn rename(
    store: Service<Store>,
    renames: Service<Renames>,
    client: Service<MatchClient>,
    request: HttpRequest,
    caller: Caller,
    Body(given): Body<NewName>,
) -> Result<Json<Renamed>, Refusal> {
    caller.check_account(given.player.as_deref())?;
    let before = caller.unless_guest(&store, "A name of your own").await?;
    let after = renames.rename(&before, &given.name, caller::network(&request)).await?;
    // A repeat costs the match nothing.
    client.relabel(after.player.seated_in().filter(|_| after.player.name != before.player.name)).await;
    Ok(Json(Renamed { player: PlayerView::new(&after.player, &after.fair_play) }))
}

/// Deletes the account. Its matches stay, without its name, and a live one is resigned. A guest needs no password.
#[utoipa::path(
    security(("token" = [])),
    request_body = Confirmation,
    responses((status = 204, description = "Deleted.")),
)]
#[post("/api/v1/me/delete")]
pub async fn delete(
    store: Service<Store>,
    accounts: Service<Accounts>,
    request: HttpRequest,
    caller: Caller,
    Body(given): Body<Confirmation>,
) -> Result<HttpResponse, Refusal> {
    caller.check_account(given.player.as_deref())?;
    let state = caller.records(&store).await?.state();
    if state != AccountState::Guest {
        confirm(&request, &caller, given.password.as_deref()).await?;
    }
    let deletion = Deletion { player: caller.player.id, by: "(owner)", reason: None };
    deletion.around(&request, accounts.delete_own(&caller.player, state)).await?;
    Ok(signed_out_response(&request))
}
