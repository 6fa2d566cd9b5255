//! The public listener: the API, the WebSocket and the browser client.

mod accounts;
mod assets;
mod body;
mod caller;
mod connections_per_ip;
mod costs;
mod failure;
mod fair_play;
mod headers;
mod ladder;
pub mod listener;
mod lobby;
mod matches;
mod openapi;
mod paging;
mod players;
mod read_permit;
mod readiness;
mod service;
mod socket;

pub use accounts::SignedInView;
use actix_web::{App, HttpRequest, dev::Service as _, middleware::from_fn, web};
pub use assets::{Assets, OtherBuilds};
pub use body::Body;
pub use caller::bearer_token;
pub use failure::no_such_route;
pub use readiness::Readiness;
pub use service::{Service, limits, provided, settings};
use tokio::net::TcpListener;

use crate::{
    protocol::{Code, Refusal},
    settings::{FromLimits, LiveLimits, Settings},
    store::Priority,
};

/// `provide` adds whatever the handlers take as a [`Service`].
pub async fn serve(
    listener: TcpListener,
    settings: &Settings,
    limits: &LiveLimits,
    provide: impl FnOnce(&mut web::ServiceConfig),
    max_connections: usize,
) {
    let bad_query = |error, _: &HttpRequest| Refusal::new(Code::BadRequest, format!("{error}")).into();
    let app = App::new()
        .app_data(FromLimits::new(limits.clone(), read_permit::ReadPermits::new))
        .app_data(FromLimits::new(limits.clone(), costs::Costs::new))
        .configure(provide)
        .app_data(lobby::Cache::default())
        .app_data(web::QueryConfig::default().error_handler(bad_query))
        .wrap_fn(|request, routes| Priority::Read.run(routes.call(request)))
        .wrap(from_fn(headers::secure))
        .service(socket::open)
        .service((accounts::sign_up, accounts::sign_in, accounts::sign_out, accounts::me, accounts::session))
        .service((accounts::change_password, accounts::delete))
        .service((fair_play::blocked, fair_play::block, fair_play::unblock))
        .service((fair_play::report, fair_play::declare_bot))
        .service((players::profile, players::history, ladder::ladder, lobby::lobby))
        .service((matches::show, matches::invitation))
        .service((openapi::document, openapi::client_schema, openapi::server_schema))
        .default_service(web::to(assets::serve));
    listener::serve(listener, app, limits, max_connections, Some(&settings.server)).await;
}
