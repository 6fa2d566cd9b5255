//! Counts every request by its route, and logs it if `log.requests` is on.

use std::{borrow::Cow, time::Instant};

use actix_web::{
    Error, HttpRequest,
    body::MessageBody,
    dev::{ServiceRequest, ServiceResponse},
    http::header::{HeaderName, HeaderValue},
    middleware::Next,
};
use tracing::Instrument;

use super::{caller::header, settings};
use crate::{metrics::METRICS, protocol::Refusal};

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
const MAX_ID_BYTES: usize = 64;
const METHODS: [&str; 4] = ["GET", "POST", "PUT", "DELETE"];

/// The method and the route's pattern. Both come from closed sets, and hold nothing that a client wrote.
pub fn route_of(request: &HttpRequest) -> (&'static str, Cow<'static, str>) {
    let method = METHODS.into_iter().find(|&known| known == request.method().as_str()).unwrap_or("other");
    let route = match request.path().split('/').nth(1) {
        Some("static") => "/static".into(),
        Some("console") => "/console".into(),
        Some("api" | "admin") => request.match_pattern().map_or("unknown".into(), Cow::Owned),
        _ => request.match_pattern().map_or("page".into(), Cow::Owned),
    };
    (method, route)
}

/// A proxy's own id is kept, so that its log and ours can be joined.
fn request_id(request: &HttpRequest) -> String {
    let is_plain = |id: &&str| {
        (1..=MAX_ID_BYTES).contains(&id.len())
            && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    };
    header(request, REQUEST_ID)
        .filter(is_plain)
        .map_or_else(|| format!("{:016x}", rand::random::<u64>()), String::from)
}

pub async fn observe(
    request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> Result<ServiceResponse<impl MessageBody>, Error> {
    let (began, id) =
        (Instant::now(), settings(request.request()).log.requests.then(|| request_id(request.request())));
    let span = id
        .as_deref()
        .map_or_else(tracing::Span::none, |request_id| tracing::info_span!("request", request_id));
    let mut response = next.call(request).instrument(span).await?;
    let ((method, route), status, took) = (route_of(response.request()), response.status(), began.elapsed());
    METRICS.http_requests.with_label_values(&[&route, method, status.as_str()]).inc();
    METRICS.http_seconds.with_label_values(&[&route]).observe(took.as_secs_f64());
    if let Some(request_id) = id.as_deref() {
        let refusal = response.response().error().and_then(|error| error.as_error::<Refusal>());
        let (status, code, ms) =
            (status.as_u16(), refusal.map(|it| it.code.as_str()), took.as_micros() as f64 / 1000.0);
        tracing::info!(
            event = "request",
            request_id,
            method,
            route = &*route,
            status,
            code,
            ms,
            "answered a request"
        );
        response.headers_mut().insert(REQUEST_ID, HeaderValue::from_str(request_id)?);
    }
    Ok(response)
}
