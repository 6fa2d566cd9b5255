//! The WebSocket. Only this module names `actix-web-actors`.

mod actor;
mod wire;

use actix_http::ws;
use actix_web::{HttpRequest, HttpResponse, get, http::header::SEC_WEBSOCKET_KEY};

use super::{
    Service,
    caller::{self, Caller},
    costs::Costs,
    listener::Connection,
    provided,
};
use crate::{
    protocol::{Code, Refusal},
    settings::LiveLimits,
    sockets::Gateway,
    store::Priority,
};

/// Opens the WebSocket. Without a token it can only watch.
#[utoipa::path(
    security((), ("token" = [])),
    responses((status = 101, description = "See the schemas of the socket's messages.")),
)]
#[get("/api/v1/ws")]
pub async fn open(gateway: Service<Gateway>, request: HttpRequest) -> Result<HttpResponse, Refusal> {
    Priority::Presence.run(upgrade(gateway, request)).await
}

async fn upgrade(gateway: Service<Gateway>, request: HttpRequest) -> Result<HttpResponse, Refusal> {
    let credentials = Caller::from_own_page(&request).await?.map(|caller| (caller.player.id, caller.token));
    ws::verify_handshake(request.head())
        .map_err(|error| Refusal::new(Code::BadRequest, format!("This route is a WebSocket: {error}")))?;
    let network = caller::network(&request);
    if let Some((player, _)) = credentials {
        Costs::of(&request).admit_arrival(network, player).await?;
    }
    let attached = gateway.attach(credentials, network, caller::is_browser(&request)).await?;

    let key = request.headers().get(SEC_WEBSOCKET_KEY).map_or(&[][..], |key| key.as_bytes());
    let head = "HTTP/1.1 101 Switching Protocols\r\nconnection: upgrade\r\nupgrade: websocket\r\n";
    let head = [head.as_bytes(), b"sec-websocket-accept: ", &ws::hash_key(key), b"\r\n\r\n"].concat();
    let accepted =
        request.conn_data::<Connection>().and_then(Connection::take).ok_or_else(Refusal::unavailable)?;
    let socket = attached.socket.clone();
    let actor = actor::SocketActor::new(attached, provided::<LiveLimits>(&request));
    socket.outbox.connect(actix::spawn(wire::run(accepted, head, actor)).abort_handle());
    // HTTP has lost the stream, so this goes nowhere.
    Ok(HttpResponse::SwitchingProtocols().finish())
}
