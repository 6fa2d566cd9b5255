//! Puts the site's name and links into the page's sources. They are then part of the build, so a change of them
//! reaches every cache.

use std::collections::BTreeMap;

use actix_web::web::Bytes;
use html_escape::encode_quoted_attribute as escape;

use crate::settings::Site;

const NAME_MARK: &str = "__SITE_NAME__";
const LINKS_MARK: &str = "<!-- site links -->";

pub fn fill_in(sources: &mut BTreeMap<String, Bytes>, site: &Site) {
    let link = |(label, url): (&str, &Option<String>)| {
        Some(format!(r#"<a href="{}" rel="noreferrer">{label}</a>"#, escape(url.as_ref()?)))
    };
    let links = [("Contact", &site.contact_url), ("Terms", &site.terms_url), ("Privacy", &site.privacy_url)];
    let links: String = links.into_iter().filter_map(link).collect();
    let quoted = serde_json::json!(site.name).to_string();
    for (file, mark, text) in [
        ("index.html", NAME_MARK, &*escape(&site.name)),
        ("index.html", LINKS_MARK, &links),
        ("manifest.webmanifest", NAME_MARK, &quoted[1..quoted.len() - 1]),
    ] {
        if let Some(source) = sources.get_mut(file) {
            *source = String::from_utf8_lossy(source).replace(mark, text).into();
        }
    }
}
