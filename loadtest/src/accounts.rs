//! Makes accounts for simulated players, by signing up or through `/admin/players`.

use std::error::Error;
use std::time::Duration;

use rand::distr::{Alphanumeric, SampleString};
use reqwest::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::retry_hint::{Hinted, retry_in};
use crate::{NodeUrl, Seated};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Account {
    pub id: String,
    pub name: String,
    pub token: String,
}

#[derive(Debug, thiserror::Error)]
pub enum EnrolError {
    #[error("cannot reach {url}: {cause}")]
    Unreachable { url: String, cause: String },
    #[error("{url} answered {status}{detail}")]
    Refused { url: String, status: StatusCode, detail: String },
    #[error("{url} did not answer as Barricade does")]
    Foreign { url: String },
}

/// An HTTP client that ignores proxy settings, as the sockets do.
pub fn http_client() -> reqwest::Result<reqwest::Client> {
    // Fails only if a provider is installed already, and that one will do.
    let _ = crate::socket::crypto().install_default();
    reqwest::Client::builder()
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(Duration::from_secs(5))
        .timeout(Duration::from_secs(30))
        .build()
}

#[derive(Clone)]
pub struct Registrar {
    http: reqwest::Client,
    url: String,
    admin_token: Option<String>,
}

impl Registrar {
    /// Signs up as a person would, with a random password. Every such account starts at 1200.
    pub fn sign_up(node: &NodeUrl) -> reqwest::Result<Self> {
        Ok(Self { http: http_client()?, url: format!("{node}/api/v1/sign-up"), admin_token: None })
    }

    /// Uses a node's operations listener, which costs no password hash and can set the rating.
    pub fn admin(ops: &NodeUrl, token: &str) -> reqwest::Result<Self> {
        Ok(Self {
            http: http_client()?,
            url: format!("{ops}/admin/players"),
            admin_token: Some(token.into()),
        })
    }

    pub async fn create(&self, name: &str, rating: i32) -> Result<Account, EnrolError> {
        self.create_hinted(name, rating).await.map_err(|hinted| hinted.error)
    }

    #[doc(hidden)]
    pub async fn create_hinted(&self, name: &str, rating: i32) -> Result<Account, Hinted<EnrolError>> {
        #[derive(Deserialize)]
        struct Created {
            token: String,
            player: Seated,
        }
        #[derive(Deserialize)]
        struct Failure {
            code: String,
            message: String,
        }

        let request = self.http.post(&self.url);
        let request = match &self.admin_token {
            Some(token) => request.bearer_auth(token).json(&json!({"name": name, "rating": rating})),
            None => {
                let password = Alphanumeric.sample_string(&mut rand::rng(), 24);
                request.json(&json!({"name": name, "password": password}))
            }
        };
        let url = self.url.clone();
        let response = match request.send().await {
            Ok(response) => response,
            Err(error) => return Err(EnrolError::Unreachable { url, cause: root_cause(&error) }.into()),
        };
        let status = response.status();
        if !status.is_success() {
            let body = response.bytes().await.unwrap_or_default();
            let failure = serde_json::from_slice::<Failure>(&body);
            let detail = failure.map(|f| format!(" ({}: {})", f.code, f.message)).unwrap_or_default();
            let error = EnrolError::Refused { url, status, detail };
            return Err(Hinted { error, retry_in: retry_in(&body).unwrap_or_default() });
        }
        let created: Created = response.json().await.map_err(|_| EnrolError::Foreign { url })?;
        Ok(Account { id: created.player.id, name: name.into(), token: created.token })
    }
}

fn root_cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
