//! Reading the audit log. No route changes it.

use actix_web::{
    HttpRequest, get,
    web::{Json, Query},
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{access::Moderator, input::Page};
use crate::{
    http::{self, Service},
    protocol::Refusal,
    store::Store,
};

#[derive(Deserialize)]
pub struct Filter {
    /// False leaves out the accounts that were made for load tests.
    new_accounts: Option<bool>,
}

#[get("/admin/audit")]
pub async fn list(
    _: Moderator,
    store: Service<Store>,
    request: HttpRequest,
    page: Query<Page>,
    filter: Query<Filter>,
) -> Result<Json<Value>, Refusal> {
    let (after, limit) = page.read(&http::limits(&request))?;
    let (entries, next) = store.audit_entries(filter.new_accounts.unwrap_or(true), after, limit).await?;
    Ok(Json(json!({"entries": entries, "next": next.map(|next| next.to_string())})))
}
