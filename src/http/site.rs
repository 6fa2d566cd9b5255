//! What the site is called, and how it lets people in.

use actix_web::{HttpRequest, get, web::Json};
use serde::Serialize;
use utoipa::ToSchema;

use super::{provided, settings};
use crate::{accounts::Guests, oidc::Providers, settings::Site};

#[derive(Serialize, ToSchema)]
#[schema(as = Site)]
pub struct SiteView {
    name: String,
    #[schema(required)]
    contact_url: Option<String>,
    #[schema(required)]
    terms_url: Option<String>,
    #[schema(required)]
    privacy_url: Option<String>,
    password_sign_up: bool,
    /// Also false while a node of the first release is in the cluster.
    guests: bool,
    providers: Vec<ProviderView>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Provider)]
pub struct ProviderView {
    id: String,
    label: String,
}

/// The site's name, its links and its ways in.
#[utoipa::path(responses((status = 200, description = "From the node's memory.", body = SiteView)))]
#[get("/api/v1/site")]
pub async fn site(request: HttpRequest) -> Json<SiteView> {
    let Site { name, contact_url, terms_url, privacy_url } = settings(&request).site.clone();
    let providers = provided::<Providers>(&request).all().iter();
    Json(SiteView {
        name,
        contact_url,
        terms_url,
        privacy_url,
        password_sign_up: settings(&request).accounts.password_sign_up,
        guests: provided::<Guests>(&request).are_welcome(),
        providers: providers.map(|it| ProviderView { id: it.id.clone(), label: it.label.clone() }).collect(),
    })
}
