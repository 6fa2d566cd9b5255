//! Checks the texts and links that the page shows.

use url::Url;

use super::{SettingsError, Site};

const MAX_LABEL_CHARS: usize = 40;
const MAX_URL_BYTES: usize = 500;

pub(super) fn check_label(key: &str, text: &str) -> Result<(), SettingsError> {
    if text.trim().is_empty() || text.chars().count() > MAX_LABEL_CHARS || text.contains(char::is_control) {
        return Err(SettingsError(format!("{key} must be 1 to {MAX_LABEL_CHARS} characters on one line")));
    }
    Ok(())
}

pub(super) fn check(site: &Site) -> Result<(), SettingsError> {
    check_label("site.name", &site.name)?;
    let is_link = |text: &String| {
        let has_scheme = |url: Url| matches!(url.scheme(), "https" | "http" | "mailto");
        text.len() <= MAX_URL_BYTES && Url::parse(text).is_ok_and(has_scheme)
    };
    let links = [("contact", &site.contact_url), ("terms", &site.terms_url), ("privacy", &site.privacy_url)];
    match links.into_iter().find(|(_, url)| !url.iter().all(is_link)) {
        Some((key, _)) => Err(SettingsError(format!(
            "site.{key}_url must start with https://, http:// or mailto:, and have {MAX_URL_BYTES} bytes at most"
        ))),
        None => Ok(()),
    }
}
