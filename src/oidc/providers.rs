//! The providers that the operator has listed.

use std::time::Duration;

use anyhow::Context;

use super::{provider::Provider, transport::Transport};
use crate::{
    model::Link,
    protocol::{Code, Refusal},
    settings::Settings,
};

pub struct Providers(Vec<Provider>);

impl Providers {
    /// It calls none of them, so that one that is down keeps no node from starting.
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        let public_url = settings.server.public_url.as_deref().filter(|_| !settings.oidc.is_empty());
        let Some(public_url) = public_url else { return Ok(Self(Vec::new())) };
        let transport = Transport::new().context("cannot set up TLS for the providers of oidc")?;
        let timeout = Duration::from_millis(settings.accounts.provider_timeout_ms);
        let provider = |(id, given): (&String, _)| {
            Provider::new(id, given, public_url, timeout, transport.clone()).context(format!("oidc.{id}"))
        };
        settings.oidc.iter().map(provider).collect::<anyhow::Result<_>>().map(Self)
    }

    /// In the order of their ids.
    pub fn all(&self) -> &[Provider] {
        &self.0
    }

    pub fn find(&self, id: &str) -> Result<&Provider, Refusal> {
        let unknown = || Refusal::new(Code::NotFound, "This site has no such provider.");
        self.0.iter().find(|provider| provider.id == id).ok_or_else(unknown)
    }

    /// The one through which the link still opens its account. The operator may have given it another id.
    pub fn of_link(&self, link: &Link) -> Option<&Provider> {
        let serving = self.0.iter().filter(|provider| provider.issuer() == link.identity.issuer);
        serving.min_by_key(|provider| provider.id != link.provider)
    }

    pub fn label_of<'a>(&'a self, link: &'a Link) -> &'a str {
        self.of_link(link).map_or(&link.provider, |provider| &provider.label)
    }

    pub fn id_of<'a>(&'a self, link: &'a Link) -> &'a str {
        self.of_link(link).map_or(&link.provider, |provider| &provider.id)
    }
}
