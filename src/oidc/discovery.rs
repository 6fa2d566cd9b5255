//! Asks a provider for its description and its keys. Each step of a sign-in asks anew, so a rotated key is known at
//! once, and nobody is sent to a provider that is down.

use std::{rc::Rc, time::Duration};

use openidconnect::{DiscoveryError, IssuerUrl, core::CoreProviderMetadata};
use tokio::{
    sync::Mutex,
    time::{Instant, sleep_until},
};

use super::{
    failure::{Failure, with_causes, within},
    transport::Transport,
};

/// However many sign in, a node asks no more often.
const ASK_EVERY: Duration = Duration::from_millis(200);

type Found = Result<CoreProviderMetadata, Failure>;

pub struct Discovery {
    issuer: IssuerUrl,
    timeout: Duration,
    transport: Transport,
    /// Locked during a request. It holds when the last one began and what it found, for those who waited for it.
    last: Mutex<Option<(Instant, Found)>>,
}

impl Discovery {
    pub fn new(issuer: IssuerUrl, timeout: Duration, transport: Transport) -> Rc<Self> {
        Rc::new(Self { issuer, timeout, transport, last: Mutex::default() })
    }

    /// The answer to a request that began after this call did. Callers share it.
    pub async fn fetch(self: &Rc<Self>) -> Found {
        // In a task of its own. If it ended with its caller's time, each in a queue would start one and give it up.
        let asking = actix::spawn(self.clone().ask_after(Instant::now()));
        asking.await.map_err(|error| Failure::Unavailable(with_causes(error)))?
    }

    async fn ask_after(self: Rc<Self>, wanted: Instant) -> Found {
        let mut last = self.last.lock().await;
        match &*last {
            Some((began, found)) if *began >= wanted => return found.clone(),
            Some((began, _)) => sleep_until(*began + ASK_EVERY).await,
            None => {}
        }
        last.insert((Instant::now(), within(self.timeout, self.ask()).await)).1.clone()
    }

    async fn ask(&self) -> Found {
        let send = |request| self.transport.send(request);
        let found = CoreProviderMetadata::discover_async(self.issuer.clone(), &send).await;
        let found = found.map_err(|error| match error {
            DiscoveryError::Validation(cause) => {
                Failure::Misconfigured(format!("{cause}; set issuer to the first of those, which is its own"))
            }
            other => Failure::Unavailable(with_causes(other)),
        })?;
        let (schemes, token) =
            (["https", self.issuer.url().scheme()], found.token_endpoint().map(|it| it.url()));
        let endpoints = [Some(found.authorization_endpoint().url()), token, Some(found.jwks_uri().url())];
        if !endpoints.iter().all(|url| url.is_some_and(|url| schemes.contains(&url.scheme()))) {
            return Err(Failure::Unavailable("its endpoints are missing, or not HTTPS".into()));
        }
        Ok(found)
    }
}
