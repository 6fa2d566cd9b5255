//! The operations listener: probes, metrics and admin routes. It is never exposed to players.

mod admin;
pub mod shutdown;

use std::rc::Rc;

use actix_web::{App, HttpResponse, get, web};
use tokio::net::TcpListener;

use crate::{
    http::{self, Crowds, listener},
    metrics::METRICS,
    services::Services,
};

/// Fits in the descriptors that the public listener leaves.
const MOST_CONNECTIONS: usize = 200;

pub async fn serve(listener: TcpListener, services: Rc<Services>) {
    let request_secs = services.settings.limits.request_secs;
    let app = App::new()
        .app_data(services)
        .service((healthz, readyz, metrics))
        .configure(admin::routes)
        .default_service(web::to(http::no_such_route));
    listener::serve(listener, app, request_secs, MOST_CONNECTIONS, Crowds::default()).await;
}

/// It is answered by the event loop that runs the matches, so it proves that loop alive.
#[get("/healthz")]
async fn healthz() -> &'static str {
    "ok\n"
}

#[get("/readyz")]
async fn readyz(request: actix_web::HttpRequest) -> HttpResponse {
    if METRICS.draining.get() > 0 {
        HttpResponse::ServiceUnavailable().body("draining\n")
    } else if http::services(&request).has_joined() {
        HttpResponse::Ok().body("ready\n")
    } else {
        HttpResponse::ServiceUnavailable().body("waiting for the store\n")
    }
}

#[get("/metrics")]
async fn metrics() -> HttpResponse {
    // The process collector lists every descriptor, which takes milliseconds on a full node.
    match tokio::task::spawn_blocking(|| METRICS.render()).await {
        Ok(text) => HttpResponse::Ok().content_type(prometheus::TEXT_FORMAT).body(text),
        Err(_) => HttpResponse::InternalServerError().finish(),
    }
}
