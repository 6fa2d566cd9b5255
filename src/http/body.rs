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
        Box::pin(async move {
            let limits = super::limits(&request);
            let reading =
                timeout(Duration::from_secs(limits.request_secs), read(&request, payload, limits.body_bytes));
            let bytes =
                reading.await.map_err(|_| Refusal::new(Code::Timeout, "The body came too slowly."))??;
            json::parse(&bytes, limits.json_depth).map(Self).map_err(unreadable)
        })
    }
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
