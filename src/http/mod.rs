//! The public listener: the API, the WebSocket and the browser client.

mod accounts;
mod assets;
mod body;
mod caller;
mod crowds;
mod failure;
mod headers;
mod ladder;
pub mod listener;
mod lobby;
mod matches;
mod openapi;
mod paging;
mod players;
mod reader;
mod socket;

use std::{
    future::{Ready, ready},
    ops::Deref,
    rc::Rc,
};

pub use accounts::Entry;
use actix_web::{App, FromRequest, HttpRequest, HttpResponse, dev::Payload, middleware::from_fn, web};
pub use body::Body;
pub use caller::bearer_token;
pub use crowds::Crowds;
use tokio::net::TcpListener;

use crate::{
    protocol::{Code, Refusal},
    services::Services,
};

pub async fn serve(listener: TcpListener, services: Rc<Services>, most_connections: usize) {
    let request_secs = services.settings.limits.request_secs;
    let crowds = Crowds::limited_by(&services.settings);
    let bad_query = |error, _: &HttpRequest| Refusal::new(Code::BadRequest, format!("{error}")).into();
    let app = App::new()
        .app_data(reader::Turns::new(&services.settings.limits))
        .app_data(services)
        .app_data(assets::Assets::load())
        .app_data(lobby::Cache::default())
        .app_data(web::QueryConfig::default().error_handler(bad_query))
        .wrap(from_fn(headers::secure))
        .service(socket::open)
        .service((accounts::sign_up, accounts::sign_in, accounts::sign_out, accounts::me, accounts::session))
        .service((accounts::change_password, accounts::delete))
        .service((players::profile, players::history, ladder::ladder, lobby::lobby))
        .service((matches::show, matches::invitation))
        .service((openapi::document, openapi::client_schema, openapi::server_schema))
        .default_service(web::to(assets::serve));
    listener::serve(listener, app, request_secs, most_connections, crowds).await;
}

pub async fn no_such_route() -> Result<HttpResponse, Refusal> {
    Err(Refusal::new(Code::NotFound, "There is no such route."))
}

pub fn services(request: &HttpRequest) -> &Rc<Services> {
    request.app_data().expect("both listeners are given the services")
}

/// The services, for a request that needs the store.
pub struct Node(Rc<Services>);

impl Node {
    pub fn of(request: &HttpRequest) -> Result<Self, Refusal> {
        let services = services(request);
        services.has_joined().then(|| Self(services.clone())).ok_or_else(Refusal::unavailable)
    }
}

impl Deref for Node {
    type Target = Services;

    fn deref(&self) -> &Services {
        &self.0
    }
}

impl FromRequest for Node {
    type Error = Refusal;
    type Future = Ready<Result<Self, Refusal>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(Self::of(request))
    }
}
