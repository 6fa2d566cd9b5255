//! The public listener: the API, the WebSocket and the browser client.

mod accounts;
mod assets;
mod body;
pub mod caller;
mod connections_per_ip;
mod cookies;
mod costs;
mod deletion;
mod export;
mod failure;
mod fair_play;
mod guests;
mod headers;
mod ladder;
pub mod listener;
mod lobby;
mod matches;
mod messages;
mod observe;
mod oidc;
mod openapi;
mod own_account;
mod paging;
mod players;
mod read_permit;
mod readiness;
mod service;
mod session;
mod site;
mod socket;

pub use accounts::SignedInView;
use actix_web::{App, dev::Service as _, middleware::from_fn, web};
pub use assets::{Assets, OtherBuilds};
pub use body::{AnyBody, Body};
pub use cookies::password_source;
pub use deletion::Deletion;
pub use failure::no_such_route;
pub use headers::secure;
pub use observe::{observe, route_of};
pub use paging::{bad_queries, page_size};
pub use readiness::Readiness;
pub use service::{Service, limits, provided, settings};
use tokio::net::TcpListener;

use crate::{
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
    let app = App::new()
        .app_data(FromLimits::new(limits.clone(), read_permit::ReadPermits::new))
        .app_data(FromLimits::new(limits.clone(), costs::Costs::new))
        .configure(provide)
        .app_data(lobby::Cache::default())
        .app_data(bad_queries())
        .wrap_fn(|request, routes| Priority::Read.run(routes.call(request)))
        .wrap(from_fn(secure))
        .wrap(from_fn(observe))
        .service(socket::open)
        .service((accounts::sign_up, accounts::sign_in, accounts::sign_out, session::me, session::session))
        .service((accounts::recover, accounts::sign_out_everywhere, guests::create, guests::claim))
        .service((own_account::show, own_account::change_password, own_account::make_code))
        .service((own_account::rename, own_account::delete, export::export, site::site))
        .service((oidc::start, oidc::callback, oidc::sign_up, oidc::unlink))
        .service((fair_play::blocked, fair_play::block, fair_play::unblock))
        .service((fair_play::report, fair_play::declare_bot))
        .service((players::profile, players::history, ladder::ladder, lobby::lobby))
        .service((messages::notice, messages::seen))
        .service((matches::show, matches::invitation))
        .service((openapi::document, openapi::client_schema, openapi::server_schema))
        .default_service(web::to(assets::serve));
    listener::serve(listener, app, limits, max_connections, Some(&settings.server)).await;
}
