//! The API's descriptions, generated from the routes and from the message types.

use std::{collections::BTreeMap, sync::LazyLock};

use actix_web::{HttpResponse, get};
use serde::Serialize;
use utoipa::{
    OpenApi, ToSchema,
    openapi::{
        Content, Ref, RefOr, ResponseBuilder, Schema,
        security::{Http, HttpAuthScheme, SecurityScheme},
    },
};

use super::{
    accounts, export, fair_play, guests, ladder, lobby, matches, messages, oidc, own_account, players,
    session, site, socket,
};
use crate::protocol::{ClientMessage, Refusal, ServerMessage};

#[derive(OpenApi)]
#[openapi(
    info(title = "Barricade"),
    paths(
        accounts::sign_up,
        accounts::sign_in,
        accounts::sign_out,
        accounts::sign_out_everywhere,
        accounts::recover,
        guests::create,
        guests::claim,
        session::me,
        session::session,
        own_account::show,
        own_account::change_password,
        own_account::make_code,
        own_account::rename,
        own_account::delete,
        export::export,
        oidc::start,
        oidc::callback,
        oidc::sign_up,
        oidc::unlink,
        site::site,
        fair_play::blocked,
        fair_play::block,
        fair_play::unblock,
        fair_play::report,
        fair_play::declare_bot,
        messages::notice,
        messages::seen,
        players::profile,
        players::history,
        matches::show,
        matches::invitation,
        ladder::ladder,
        lobby::lobby,
        socket::open,
        document,
        client_schema,
        server_schema,
    ),
    components(schemas(Refusal))
)]
struct Api;

fn describe_api() -> String {
    let mut api = Api::openapi();
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    api.components.get_or_insert_default().add_security_scheme("token", bearer);
    let failure = ResponseBuilder::new()
        .description("A failure. With 429 and 503, Retry-After says when to try again.")
        .content("application/json", Content::new(Some(Ref::from_schema_name(Refusal::name()))))
        .build();
    let paths = api.paths.paths.values_mut();
    for operation in
        paths.flat_map(|path| [&mut path.get, &mut path.post, &mut path.put, &mut path.delete]).flatten()
    {
        operation.responses.responses.insert("default".into(), failure.clone().into());
    }
    api.to_json().expect("descriptions have only string keys")
}

#[derive(Serialize)]
struct JsonSchema {
    #[serde(rename = "$schema")]
    dialect: &'static str,
    title: String,
    #[serde(flatten)]
    root: RefOr<Schema>,
    #[serde(rename = "$defs")]
    definitions: BTreeMap<String, RefOr<Schema>>,
}

/// OpenAPI 3.1's schemas are JSON Schema, but for where their definitions live.
fn describe<T: ToSchema>() -> String {
    let mut definitions = Vec::new();
    T::schemas(&mut definitions);
    let schema = JsonSchema {
        dialect: "https://json-schema.org/draft/2020-12/schema",
        title: T::name().into(),
        root: T::schema(),
        definitions: definitions.into_iter().collect(),
    };
    let text = serde_json::to_string(&schema).expect("descriptions have only string keys");
    text.replace("#/components/schemas/", "#/$defs/")
}

fn json(text: &'static str) -> HttpResponse {
    HttpResponse::Ok().content_type("application/json").body(text)
}

/// This document.
#[utoipa::path(responses((status = 200, description = "OpenAPI 3.1.", body = Object)))]
#[get("/api/v1/openapi.json")]
pub async fn document() -> HttpResponse {
    static TEXT: LazyLock<String> = LazyLock::new(describe_api);
    json(&TEXT)
}

/// What a client may send on the socket.
#[utoipa::path(responses((status = 200, description = "JSON Schema 2020-12.", body = Object)))]
#[get("/api/v1/schemas/client-message.json")]
pub async fn client_schema() -> HttpResponse {
    static TEXT: LazyLock<String> = LazyLock::new(describe::<ClientMessage>);
    json(&TEXT)
}

/// What the server sends on the socket.
#[utoipa::path(responses((status = 200, description = "JSON Schema 2020-12.", body = Object)))]
#[get("/api/v1/schemas/server-message.json")]
pub async fn server_schema() -> HttpResponse {
    static TEXT: LazyLock<String> = LazyLock::new(describe::<ServerMessage>);
    json(&TEXT)
}
