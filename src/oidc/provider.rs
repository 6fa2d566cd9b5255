//! One provider: where to send a browser, and who a code says that somebody is.

use std::{rc::Rc, time::Duration};

use anyhow::anyhow;
use openidconnect::{
    AuthType, AuthorizationCode, ClaimsVerificationError, ClientId, ClientSecret, CsrfToken,
    EndpointMaybeSet, EndpointNotSet, EndpointSet, IssuerUrl, Nonce, PkceCodeChallenge, PkceCodeVerifier,
    RedirectUrl, RequestTokenError, TokenResponse,
    core::{CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreErrorResponseType, CoreIdToken},
};
use serde::{Deserialize, Serialize};
use url::Url;

use super::{
    discovery::Discovery,
    failure::{Failure, with_causes, within},
    transport::Transport,
};
use crate::{
    incidents::Incident,
    metrics::AccountEvent,
    model::{ExternalId, Millis},
    protocol::{Code, Refusal},
    settings,
};

/// OpenID Connect's own limit.
const MAX_SUBJECT_BYTES: usize = 255;

type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

/// What ties a provider's answer to the request that it answers.
#[derive(Serialize, Deserialize)]
pub struct Secrets {
    nonce: Nonce,
    verifier: PkceCodeVerifier,
}

pub struct Vouched {
    pub identity: ExternalId,
    /// When the provider last asked for proof, if it says.
    pub authenticated_at: Option<Millis>,
}

pub struct Provider {
    pub id: String,
    pub label: String,
    issuer: IssuerUrl,
    client_id: ClientId,
    client_secret: Option<ClientSecret>,
    redirect: RedirectUrl,
    timeout: Duration,
    transport: Transport,
    discovery: Rc<Discovery>,
}

impl Provider {
    pub(super) fn new(
        id: &str,
        given: &settings::Provider,
        public_url: &str,
        timeout: Duration,
        transport: Transport,
    ) -> anyhow::Result<Self> {
        let issuer = IssuerUrl::new(given.issuer.clone())?;
        Ok(Self {
            id: id.into(),
            label: given.label.clone().unwrap_or_else(|| id.into()),
            discovery: Discovery::new(issuer.clone(), timeout, transport.clone()),
            issuer,
            client_id: ClientId::new(given.client_id.clone()),
            client_secret: given.client_secret.as_ref().map(|it| ClientSecret::new(it.expose().into())),
            redirect: RedirectUrl::new(format!("{}/sign-in/{id}", public_url.trim_end_matches('/')))?,
            timeout,
            transport,
        })
    }

    pub fn issuer(&self) -> &str {
        &self.issuer
    }

    pub fn redirect_uri(&self) -> &str {
        &self.redirect
    }

    /// For an operator: why the provider cannot be used just now, if so. It fails if waiting will not help.
    pub async fn try_discovery(&self) -> anyhow::Result<Option<String>> {
        match within(self.timeout, self.discover()).await {
            Ok(_) => Ok(None),
            Err(Failure::Unavailable(cause) | Failure::Refused(cause)) => Ok(Some(cause)),
            Err(Failure::Misconfigured(cause)) => Err(anyhow!("oidc.{}: {}", self.id, cause.escape_debug())),
        }
    }

    /// The browser would come back to the site's own address, where it lacks the cookie of this one.
    pub fn check_origin(&self, origin: Option<&str>) -> Result<(), Refusal> {
        let own = self.redirect.url().origin().ascii_serialization();
        if origin.is_some_and(|origin| origin != own) {
            return Err(Refusal::new(
                Code::SignInFailed,
                format!("To use {}, open this site at {own}.", self.label),
            ));
        }
        Ok(())
    }

    /// Where to send the browser. With `afresh`, the provider is told to ask for proof even of somebody it knows.
    pub(super) async fn authorize(&self, state: String, afresh: bool) -> Result<(Url, Secrets), Refusal> {
        let client = within(self.timeout, self.discover()).await.map_err(|failure| self.report(failure))?;
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let request = client
            .authorize_url(
                CoreAuthenticationFlow::AuthorizationCode,
                || CsrfToken::new(state),
                Nonce::new_random,
            )
            .set_pkce_challenge(challenge);
        let (url, _, nonce) = if afresh { request.set_max_age(Duration::ZERO) } else { request }.url();
        Ok((url, Secrets { nonce, verifier }))
    }

    pub(super) async fn redeem(&self, code: String, secrets: Secrets) -> Result<Vouched, Refusal> {
        let vouched = within(self.timeout, self.exchange(code, secrets)).await;
        vouched.inspect(|_| AccountEvent::ProviderVerified.count()).map_err(|failure| self.report(failure))
    }

    /// For a sign-in that the provider has turned down, or answered wrongly.
    pub(super) fn refused(&self, cause: String) -> Refusal {
        self.report(Failure::Refused(cause))
    }

    async fn exchange(&self, code: String, Secrets { nonce, verifier }: Secrets) -> Result<Vouched, Failure> {
        let (client, send) = (self.discover().await?, |request| self.transport.send(request));
        let request = client.exchange_code(AuthorizationCode::new(code));
        let request = request.map_err(|error| Failure::Unavailable(with_causes(error)))?;
        let answer = request.set_pkce_verifier(verifier).request_async(&send).await;
        let answer = answer.map_err(|error| match error {
            RequestTokenError::ServerResponse(it) => match it.error() {
                CoreErrorResponseType::InvalidGrant => Failure::Refused(it.to_string()),
                CoreErrorResponseType::InvalidClient | CoreErrorResponseType::UnauthorizedClient => {
                    Failure::Misconfigured(it.to_string())
                }
                _ => Failure::Unavailable(it.to_string()),
            },
            other => Failure::Unavailable(with_causes(other)),
        })?;
        let token = answer.id_token().ok_or_else(|| Failure::Unavailable("it gave no ID token".into()))?;
        let verified = match self.verify(&client, token, &nonce) {
            // It may have changed its key just now.
            Err(ClaimsVerificationError::SignatureVerification(_)) => {
                self.verify(&self.discover().await?, token, &nonce)
            }
            verified => verified,
        };
        verified.map_err(|error| Failure::Refused(with_causes(error)))
    }

    fn verify(
        &self,
        client: &Client,
        token: &CoreIdToken,
        nonce: &Nonce,
    ) -> Result<Vouched, ClaimsVerificationError> {
        // Some providers name further audiences. Such a token must say that it was issued to us.
        let verifier = client.id_token_verifier().set_other_audience_verifier_fn(|_| true);
        let claims = token.claims(&verifier, nonce)?;
        if claims.authorized_party().map_or(claims.audiences().len() > 1, |party| *party != self.client_id) {
            return Err(ClaimsVerificationError::InvalidAudience("it was issued to another client".into()));
        }
        if !(1..=MAX_SUBJECT_BYTES).contains(&claims.subject().len()) {
            return Err(ClaimsVerificationError::InvalidSubject("it is empty or too long".into()));
        }
        Ok(Vouched {
            identity: ExternalId { issuer: self.issuer.to_string(), subject: claims.subject().to_string() },
            authenticated_at: claims.auth_time().map(|at| at.timestamp_millis().try_into().unwrap_or(0)),
        })
    }

    async fn discover(&self) -> Result<Client, Failure> {
        let metadata = self.discovery.fetch().await?;
        let methods = metadata.token_endpoint_auth_methods_supported();
        let takes_basic = methods.is_none_or(|all| all.contains(&CoreClientAuthMethod::ClientSecretBasic));
        Ok(CoreClient::from_provider_metadata(metadata, self.client_id.clone(), self.client_secret.clone())
            .set_auth_type(if takes_basic { AuthType::BasicAuth } else { AuthType::RequestBody })
            .set_redirect_uri(self.redirect.clone()))
    }

    /// The operator gets the cause, and the player what to do.
    fn report(&self, failure: Failure) -> Refusal {
        let label = &self.label;
        let (counted, code, message, cause) = match failure {
            Failure::Unavailable(cause) => (
                AccountEvent::ProviderUnavailable,
                Code::ProviderUnavailable,
                format!("Signing in with {label} does not work just now. Try again later."),
                cause,
            ),
            Failure::Misconfigured(cause) => (
                AccountEvent::ProviderRefused,
                Code::SignInFailed,
                format!("This site is not set up correctly for {label}. Tell its staff."),
                cause,
            ),
            Failure::Refused(cause) => (
                AccountEvent::ProviderRefused,
                Code::SignInFailed,
                format!("{label} did not confirm this sign-in. Start again."),
                cause,
            ),
        };
        counted.count();
        if let Some(event) = Incident::Provider.admit() {
            let cause: String = cause.chars().take(500).collect();
            tracing::warn!(event, provider = self.id, cause, "a sign-in through a provider failed");
        }
        Refusal::new(code, message)
    }
}
