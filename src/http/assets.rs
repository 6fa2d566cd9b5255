//! The browser client, embedded in the binary. Its files are served under the hash of the whole
//! build, so they can be cached for ever and a page never mixes two builds.

use std::{cell::OnceCell, collections::BTreeMap, io::Write, path::Path};

use actix_web::{
    HttpMessage, HttpRequest, HttpResponse,
    http::{
        Method,
        header::{self, AcceptEncoding, Encoding, EntityTag, IfNoneMatch},
    },
    web::Bytes,
};
use data_encoding::HEXLOWER;
use flate2::{Compression, write::GzEncoder};
use rust_embed::Embed;
use sha2::{Digest, Sha256};

use super::headers::policy_allowing;
use crate::protocol::Refusal;

const PAGE: &str = "/";
const WORKER: &str = "/sw.js";
/// Where the page takes `boot.js` inline, so that it runs even if no other file can be fetched.
const BOOT_MARK: &str = "<!-- boot.js -->";
/// The first segments of the client's routes. Any other path gets the page too, but with a 404.
const SCREENS: &[&str] = &[
    "", "account", "friend", "invite", "ladder", "learn", "match", "player", "practice", "review", "search",
    "sign-in", "sign-up",
];

#[derive(Embed)]
#[folder = "web"]
struct Web;

struct File {
    content_type: String,
    /// Its own Content-Security-Policy, if the usual one will not do.
    policy: Option<String>,
    plain: Bytes,
    gzipped: OnceCell<Bytes>,
}

pub struct Assets {
    /// The build's hash, as an entity tag.
    tag: EntityTag,
    files: BTreeMap<String, File>,
}

fn content_type(name: &str) -> String {
    let mime = mime_guess::from_path(name).first_or_octet_stream();
    if mime.type_() == mime_guess::mime::TEXT { format!("{mime}; charset=utf-8") } else { mime.to_string() }
}

fn read_folder(root: &Path, folder: &Path, into: &mut BTreeMap<String, Bytes>) -> std::io::Result<()> {
    for entry in folder.read_dir()? {
        let path = entry?.path();
        if path.is_dir() {
            read_folder(root, &path, into)?;
        } else if let Ok(name) = path.strip_prefix(root) {
            into.insert(name.to_string_lossy().replace('\\', "/"), std::fs::read(&path)?.into());
        }
    }
    Ok(())
}

/// A debug build takes the files from `BARRICADE_WEB_DIR`, so that work on the client needs no compiler.
fn sources() -> BTreeMap<String, Bytes> {
    let mut sources = BTreeMap::new();
    match std::env::var_os("BARRICADE_WEB_DIR").filter(|_| cfg!(debug_assertions)) {
        Some(root) => {
            read_folder(root.as_ref(), root.as_ref(), &mut sources).expect("cannot read BARRICADE_WEB_DIR")
        }
        None => sources.extend(
            Web::iter()
                .filter_map(|name| Some((name.to_string(), Web::get(&name)?.data.into_owned().into()))),
        ),
    }
    sources
}

/// Leaves out the comments that start a line, which are a fifth of the scripts' weight. Every line keeps
/// its number, for stack traces. `tests/browser/delivery.test.js` checks that no code is lost.
fn without_comments(script: &str) -> String {
    let mut kept = String::new();
    let mut is_in_block = false;
    for line in script.lines() {
        let text = line.trim_start();
        if is_in_block || text.starts_with("/*") {
            let after_block = text.split_once("*/").map(|(_, code)| code);
            is_in_block = after_block.is_none();
            kept.push_str(after_block.unwrap_or_default());
        } else if !text.starts_with("//") {
            kept.push_str(line);
        }
        kept.push('\n');
    }
    kept
}

impl Assets {
    pub fn load() -> Self {
        Self::of(sources())
    }

    fn of(mut sources: BTreeMap<String, Bytes>) -> Self {
        let hash = sources
            .iter()
            .fold(Sha256::new(), |hash, (name, bytes)| hash.chain_update(name).chain_update(bytes));
        let build = HEXLOWER.encode(&hash.finalize()[..6]);
        let has_mark =
            sources.get("index.html").is_some_and(|page| String::from_utf8_lossy(page).contains(BOOT_MARK));
        let boot = has_mark.then(|| sources.remove("boot.js")).flatten();
        let url_of = |name: &str| match name {
            "index.html" => PAGE.to_owned(),
            "sw.js" => WORKER.to_owned(),
            _ => format!("/static/{build}/{name}"),
        };
        let urls: Vec<_> =
            sources.keys().map(|name| url_of(name)).filter(|url| url.starts_with("/static/")).collect();
        let urls = serde_json::to_string(&urls).unwrap_or_default();
        let fill_in = |text: &str| text.replace("__BUILD__", &build).replace("\"__FILES__\"", &urls);
        let boot = boot.map(|script| fill_in(&without_comments(&String::from_utf8_lossy(&script))));
        let file = |(name, mut plain): (String, Bytes)| {
            let (url, mut policy) = (url_of(&name), None);
            if name.ends_with(".js") {
                plain = without_comments(&String::from_utf8_lossy(&plain)).into();
            }
            if url == PAGE || url == WORKER {
                let mut text = fill_in(&String::from_utf8_lossy(&plain));
                if let Some(script) = boot.as_ref().filter(|_| url == PAGE) {
                    text = text.replacen(BOOT_MARK, &format!("<script>{script}</script>"), 1);
                    policy = Some(policy_allowing(script));
                }
                plain = text.into();
            }
            (url, File { content_type: content_type(&name), policy, plain, gzipped: OnceCell::new() })
        };
        Self { files: sources.into_iter().map(file).collect(), tag: EntityTag::new_weak(build) }
    }
}

fn gzip(plain: &[u8]) -> Bytes {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    encoder.write_all(plain).and_then(|()| encoder.finish()).expect("a vector has room").into()
}

/// A client that accepts neither encoding gets the plain file, which is more use to it than a 406.
fn prefers_gzip(request: &HttpRequest) -> bool {
    let offered = [Encoding::gzip(), Encoding::identity()];
    let chosen =
        request.get_header::<AcceptEncoding>().and_then(|accepted| accepted.negotiate(offered.iter()));
    chosen == Some(Encoding::gzip())
}

fn is_cached_by_client(request: &HttpRequest, current: &EntityTag) -> bool {
    match request.get_header() {
        Some(IfNoneMatch::Any) => true,
        Some(IfNoneMatch::Items(tags)) => tags.iter().any(|tag| tag.weak_eq(current)),
        None => false,
    }
}

pub async fn serve(request: HttpRequest) -> Result<HttpResponse, Refusal> {
    let assets: &Assets = request.app_data().expect("the public listener is given the assets");
    let path = request.path();
    let section = path.split('/').nth(1).unwrap_or_default();
    let is_read = matches!(*request.method(), Method::GET | Method::HEAD);
    let page = || assets.files.get(PAGE).filter(|_| !matches!(section, "api" | "static"));
    let Some(file) = assets.files.get(path).or_else(page).filter(|_| is_read) else {
        return super::no_such_route().await;
    };
    let is_found = assets.files.contains_key(path) || SCREENS.contains(&section);
    let is_cached = is_found && is_cached_by_client(&request, &assets.tag);
    let mut response = match (is_found, is_cached) {
        (false, _) => HttpResponse::NotFound(),
        (true, true) => HttpResponse::NotModified(),
        (true, false) => HttpResponse::Ok(),
    };
    let lifetime = if section == "static" { "public, max-age=31536000, immutable" } else { "no-cache" };
    response
        .insert_header((header::CACHE_CONTROL, lifetime))
        .insert_header(header::ETag(assets.tag.clone()))
        .insert_header((header::VARY, "accept-encoding"))
        .content_type(file.content_type.as_str());
    // A 304 needs it too, since its headers replace those that the browser has kept.
    if let Some(policy) = &file.policy {
        response.insert_header((header::CONTENT_SECURITY_POLICY, policy.as_str()));
    }
    Ok(if is_cached {
        response.finish()
    } else if prefers_gzip(&request) {
        let gzipped = file.gzipped.get_or_init(|| gzip(&file.plain));
        response.insert_header((header::CONTENT_ENCODING, "gzip")).body(gzipped.clone())
    } else {
        response.body(file.plain.clone())
    })
}

#[cfg(test)]
mod tests;
