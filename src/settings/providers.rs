//! The `[oidc.ID]` sections, whose names the operator chooses.

use url::{Host, Url};

use super::{Provider, Settings, SettingsError, site::check_label};

const FIELDS: [&str; 4] = ["issuer", "client_id", "client_secret", "label"];
const MAX_PROVIDERS: usize = 10;
const MAX_ID_CHARS: usize = 32;

/// `None` unless the key is in one of these sections.
pub(super) fn check_key(key: &str) -> Option<Result<(), String>> {
    let (_, rest) =
        Some(key.split_once('.').unwrap_or((key, ""))).filter(|&(section, _)| section == "oidc")?;
    let (id, field) = rest.rsplit_once('.').unwrap_or(("", rest));
    let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-_".contains(&byte);
    let key = key.escape_debug();
    Some(if !(1..=MAX_ID_CHARS).contains(&id.len()) || !id.bytes().all(is_plain) {
        Err(format!(
            "{key} needs a provider's id of 1 to {MAX_ID_CHARS} small letters, digits, - or _, as in \
             [oidc.google] or BARRICADE_OIDC__GOOGLE__ISSUER"
        ))
    } else if !FIELDS.contains(&field) {
        Err(format!("{key} is not a setting; a provider has {}", FIELDS.join(", ")))
    } else {
        Ok(())
    })
}

/// Every key of the provider that `key` belongs to, if it belongs to one.
pub(super) fn keys_beside(key: &str) -> impl Iterator<Item = String> {
    let section = key.rsplit_once('.').map(|(section, _)| section).filter(|it| it.starts_with("oidc."));
    section.into_iter().flat_map(|section| FIELDS.map(|field| format!("{section}.{field}")))
}

pub(super) fn check(settings: &Settings) -> Result<(), SettingsError> {
    if settings.oidc.len() > MAX_PROVIDERS {
        return Err(SettingsError(format!("oidc may list {MAX_PROVIDERS} providers at most")));
    }
    if !settings.oidc.is_empty() && settings.server.public_url.is_none() {
        return Err(SettingsError(
            "oidc needs server.public_url, to which providers send players back".into(),
        ));
    }
    settings.oidc.iter().try_for_each(|(id, provider)| check_provider(id, provider))
}

fn check_provider(id: &str, provider: &Provider) -> Result<(), SettingsError> {
    let fail = |rule: &str| Err(SettingsError(format!("oidc.{id}.{rule}")));
    if provider.issuer.is_empty() {
        return fail("issuer must be set; if another setting has it, check that both spell the id alike");
    }
    if provider.issuer.contains("/.well-known/") {
        return fail("issuer must be the issuer itself, without /.well-known/openid-configuration");
    }
    if !is_issuer(&provider.issuer) {
        return fail("issuer must be like https://accounts.google.com; http is only for loopback");
    }
    if provider.client_id.trim().is_empty() {
        return fail("client_id is needed");
    }
    if provider.client_secret.as_ref().is_some_and(|secret| secret.expose().trim().is_empty()) {
        return fail("client_secret is set but empty; give it a value, or leave it unset");
    }
    provider.label.iter().try_for_each(|label| check_label(&format!("oidc.{id}.label"), label))
}

fn is_issuer(text: &str) -> bool {
    let Ok(url) = Url::parse(text) else { return false };
    let is_loopback = match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    };
    (url.scheme() == "https" || url.scheme() == "http" && is_loopback) && !text.contains(['?', '#', '@', ' '])
}
