//! Serves the console. Its files are those of `web/console`, and it shares the game's styles and helpers.

use actix_web::{HttpRequest, HttpResponse, get, web::Path};

use crate::{
    http::{Assets, no_such_route, provided},
    protocol::Refusal,
};

/// Every screen is the same page.
#[get("/console{screen:(/.*)?}")]
pub async fn page(request: HttpRequest) -> Result<HttpResponse, Refusal> {
    answer(&request, "console/index.html").await
}

#[get("/console/files/{name:.+}")]
pub async fn file(request: HttpRequest, name: Path<String>) -> Result<HttpResponse, Refusal> {
    answer(&request, &name).await
}

async fn answer(request: &HttpRequest, name: &str) -> Result<HttpResponse, Refusal> {
    match provided::<Assets>(request).for_console(request, name) {
        Some(response) => Ok(response),
        None => no_such_route().await,
    }
}
