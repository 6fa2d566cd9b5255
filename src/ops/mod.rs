//! The operations listener: probes, metrics, admin routes and the console. It is never exposed to players.

mod admin;
mod console;

use actix_web::{App, HttpRequest, HttpResponse, dev::Service, get, middleware::from_fn, web};
use tokio::net::TcpListener;

use crate::{
    cluster::LossWatch,
    http::{self, Readiness, listener},
    metrics::METRICS,
    settings::LiveLimits,
    store::Priority,
};

/// Fits in the descriptors that the public listener leaves.
const MAX_CONNECTIONS: usize = 200;

pub async fn serve(
    listener: TcpListener,
    limits: &LiveLimits,
    provide: impl FnOnce(&mut web::ServiceConfig),
) {
    let app = App::new()
        .configure(provide)
        // An operator must get through when the store is overloaded.
        .wrap_fn(|request, routes| Priority::Settlement.run(routes.call(request)))
        .app_data(http::bad_queries())
        .wrap(from_fn(admin::log_refusals))
        .wrap(from_fn(http::secure))
        .wrap(from_fn(http::observe))
        .service((healthz, readyz, metrics, console::file, console::page))
        .configure(admin::routes)
        .default_service(web::to(http::no_such_route));
    listener::serve(listener, app, limits, MAX_CONNECTIONS, None).await;
}

/// It is answered by the event loop that runs the matches, so it proves that loop alive.
#[get("/healthz")]
async fn healthz() -> &'static str {
    "ok\n"
}

#[get("/readyz")]
async fn readyz(request: HttpRequest) -> HttpResponse {
    let readiness = http::provided::<Readiness>(&request);
    let is_lost = !readiness.has_joined() && http::provided::<LossWatch>(&request).is_lost();
    match is_lost.then_some("the store has lost its data").or(readiness.why_not_ready()) {
        Some(reason) => HttpResponse::ServiceUnavailable().body(format!("{reason}\n")),
        None => HttpResponse::Ok().body("ready\n"),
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
