//! JSON bodies, within the limits on size, nesting and time.

use std::time::Duration;

use actix_web::{FromRequest, HttpRequest, dev::Payload, http::header::CONTENT_LENGTH};
use futures_util::{StreamExt, future::LocalBoxFuture};
use serde::de::DeserializeOwned;
use tokio::time::timeout;

use crate::{
    metrics::Limit,
    protocol::{Code, Refusal, json},
};

pub struct Body<T>(pub T);

impl<T: DeserializeOwned> FromRequest for Body<T> {
    type Error = Refusal;
    type Future = LocalBoxFuture<'static, Result<Self, Refusal>>;

    fn from_request(request: &HttpRequest, payload: &mut Payload) -> Self::Future {
        let (request, payload) = (request.clone(), payload.take());
        Box::pin(async move { parse(&request, &read_in_time(&request, payload).await?).map(Self) })
    }
}

/// A body that may be left out, which gives the default. `None` if it is there, and is not meant as a JSON object.
pub struct AnyBody<T>(pub Option<T>);

impl<T: DeserializeOwned + Default> FromRequest for AnyBody<T> {
    type Error = Refusal;
    type Future = LocalBoxFuture<'static, Result<Self, Refusal>>;

    fn from_request(request: &HttpRequest, payload: &mut Payload) -> Self::Future {
        let (request, payload) = (request.clone(), payload.take());
        Box::pin(async move {
            let bytes = read_in_time(&request, payload).await?;
            Ok(Self(match bytes.trim_ascii() {
                b"" | b"null" => Some(T::default()),
                // A broken object must not pass for no body, which may mean something far more severe.
                text if text.contains(&b'{') => Some(parse(&request, text)?),
                _ => None,
            }))
        })
    }
}

fn parse<T: DeserializeOwned>(request: &HttpRequest, bytes: &[u8]) -> Result<T, Refusal> {
    json::parse(bytes, super::limits(request).json_depth).map_err(unreadable)
}

async fn read_in_time(request: &HttpRequest, payload: Payload) -> Result<Vec<u8>, Refusal> {
    let limits = super::limits(request);
    let reading =
        timeout(Duration::from_secs(limits.request_secs), read(request, payload, limits.body_bytes));
    reading.await.map_err(|_| Refusal::new(Code::Timeout, "The body came too slowly."))?
}

fn unreadable(cause: impl std::fmt::Display) -> Refusal {
    Refusal::new(Code::BadRequest, format!("Cannot read the body: {cause}"))
}

async fn read(request: &HttpRequest, mut payload: Payload, max: usize) -> Result<Vec<u8>, Refusal> {
    let announced =
        request.headers().get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse().ok());
    let mut bytes = Vec::new();
    while bytes.len().max(announced.unwrap_or(0)) <= max {
        match payload.next().await {
            Some(chunk) => bytes.extend_from_slice(&chunk.map_err(unreadable)?),
            None => return Ok(bytes),
        }
    }
    Limit::BodySize.hit();
    Err(Refusal::new(Code::TooLarge, format!("A body may have {max} bytes at most.")))
}
