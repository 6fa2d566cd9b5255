//! Carries the library's requests to a provider.

use openidconnect::{HttpRequest, HttpResponse};
use reqwest::{Client, redirect::Policy};

const MAX_ANSWER_BYTES: usize = 1 << 20;

#[derive(Debug, thiserror::Error)]
pub enum TransportError {
    #[error(transparent)]
    Http(#[from] reqwest::Error),
    #[error("the answer has over {MAX_ANSWER_BYTES} bytes")]
    TooLarge,
}

#[derive(Clone)]
pub struct Transport(Client);

impl Transport {
    pub fn new() -> reqwest::Result<Self> {
        #[allow(deprecated, reason = "the same provider as for Redis")]
        rustls::crypto::ring::default_provider().install_default().ok();
        // A redirect could lead the client's secret anywhere. And a code is sent once, so not on a stale connection.
        let client = Client::builder().redirect(Policy::none()).pool_max_idle_per_host(0);
        client.user_agent(concat!("barricade/", env!("CARGO_PKG_VERSION"))).build().map(Self)
    }

    pub async fn send(&self, request: HttpRequest) -> Result<HttpResponse, TransportError> {
        let mut answer = self.0.execute(request.try_into()?).await?;
        let mut response = HttpResponse::default();
        (*response.status_mut(), *response.headers_mut()) = (answer.status(), answer.headers().clone());
        while let Some(chunk) = answer.chunk().await? {
            response.body_mut().extend_from_slice(&chunk);
            if response.body().len() > MAX_ANSWER_BYTES {
                return Err(TransportError::TooLarge);
            }
        }
        Ok(response)
    }
}
