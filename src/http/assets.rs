//! The browser client, embedded in the binary. Its files are served under the hash of the whole
//! build, so they can be cached for ever and a page never mixes two builds. Those of other builds
//! come from the store.

mod file;
mod first_release;
mod keeper;
mod other_builds;
mod preview;
mod site;

use std::{collections::BTreeMap, path::Path, rc::Rc};

use actix_web::{
    HttpRequest, HttpResponse,
    http::{Method, StatusCode},
    web::Bytes,
};
use file::File;
use keeper::BuildKeeper;
pub use other_builds::OtherBuilds;
use preview::Preview;
use rust_embed::Embed;
use sha2::{Digest, Sha256};

use super::{Service, headers::policy_allowing, no_such_route, provided, settings};
use crate::{
    cluster::{BUILDS, Clock, Membership},
    model::BuildId,
    protocol::Refusal,
    settings::Site,
    store::Store,
};

const PAGE: &str = "/";
const WORKER: &str = "/sw.js";
/// Where the page takes `boot.js` inline, so that it runs even if no other file can be fetched.
const BOOT_MARK: &str = "<!-- boot.js -->";
/// Only the operations listener serves this folder, and it is no part of the page's build.
const CONSOLE: &str = "console/";
/// The first segments of the client's routes. Any other path gets the page too, but with a 404.
const SCREENS: &[&str] = &[
    "", "account", "friend", "invite", "ladder", "learn", "match", "player", "practice", "recover", "review",
    "search", "sign-in", "sign-up",
];

#[derive(Embed)]
#[folder = "web"]
struct Web;

pub struct Assets {
    build: BuildId,
    /// By path.
    files: BTreeMap<String, File>,
    /// By name.
    console: BTreeMap<String, File>,
    /// By section. They are kept, so that a request that is past its limits costs nothing.
    general_previews: BTreeMap<&'static str, File>,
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

fn build_of(sources: &BTreeMap<String, Bytes>) -> BuildId {
    let hash =
        sources.iter().fold(Sha256::new(), |hash, (name, bytes)| hash.chain_update(name).chain_update(bytes));
    let hash = hash.finalize();
    BuildId(std::array::from_fn(|index| hash[index]))
}

impl Assets {
    pub fn load(site: &Site) -> Self {
        let (console, mut sources): (BTreeMap<_, _>, _) =
            sources().into_iter().partition(|(name, _)| name.starts_with(CONSOLE));
        site::fill_in(&mut sources, site);
        let (build, console_build) = (build_of(&sources), build_of(&console));
        let console = console
            .into_iter()
            .map(|(name, plain)| (name.clone(), File::new(console_build, &name, plain)))
            .collect();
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
        let fill_in =
            |text: &str| text.replace("__BUILD__", &build.to_string()).replace("\"__FILES__\"", &urls);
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
            (url, File::new(build, &name, plain).with_policy(policy))
        };
        let files: BTreeMap<_, _> = sources.into_iter().map(file).collect();
        let with_page =
            |(section, preview): (_, Preview)| Some((section, preview.insert_into(files.get(PAGE)?, site)?));
        let general_previews = Preview::general().into_iter().filter_map(with_page).collect();
        Self { files, console, general_previews, build }
    }

    /// A file of the console or of the page, by its name under `web`.
    pub fn for_console(&self, request: &HttpRequest, name: &str) -> Option<HttpResponse> {
        let file =
            self.console.get(name).or_else(|| self.files.get(&format!("/static/{}/{name}", self.build)));
        file.map(|file| file.answer(request, StatusCode::OK))
    }

    /// What keeps the files under `/static/` in the store. The page itself is always the answering node's.
    pub fn keeper(&self, store: Store, clock: Rc<Clock>) -> BuildKeeper {
        let folder = format!("/static/{}/", self.build);
        let named = |(path, file): (&String, &File)| {
            Some((path.strip_prefix(&folder)?.to_owned(), file.content().clone()))
        };
        BuildKeeper::new(store, clock, self.build, self.files.iter().filter_map(named).collect())
    }
}

/// The build and the name in `/static/BUILD/NAME`, if both are of a kind that a build has.
fn parse_static(path: &str) -> Option<(BuildId, &str)> {
    let (build, name) = path.strip_prefix("/static/")?.split_once('/')?;
    let is_plain = |part: &str| {
        !matches!(part, "" | "." | "..")
            && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    };
    Some((build.parse().ok()?, name)).filter(|_| name.split('/').all(is_plain))
}

pub async fn serve(request: HttpRequest) -> Result<HttpResponse, Refusal> {
    if !matches!(*request.method(), Method::GET | Method::HEAD) {
        return no_such_route().await;
    }
    let (assets, path) = (provided::<Assets>(&request), request.path());
    if let Some(file) = assets.files.get(path) {
        return Ok(file.answer(&request, StatusCode::OK));
    }
    let section = path.split('/').nth(1).unwrap_or_default();
    let found = match parse_static(path) {
        Some((build, name)) if build != assets.build => of_other_build(&request, build, name).await?,
        _ if matches!(section, "api" | "static") => None,
        _ => {
            let status = if SCREENS.contains(&section) { StatusCode::OK } else { StatusCode::NOT_FOUND };
            let (page, site) = (assets.files.get(PAGE), &settings(&request).site);
            let own = Preview::find(&request).await.and_then(|preview| preview.insert_into(page?, site));
            let page = own.as_ref().or(assets.general_previews.get(section)).or(page);
            page.map(|page| page.answer(&request, status))
        }
    };
    match found {
        Some(response) => Ok(response),
        None => no_such_route().await,
    }
}

async fn of_other_build(
    request: &HttpRequest,
    build: BuildId,
    name: &str,
) -> Result<Option<HttpResponse>, Refusal> {
    Ok(match Service::<OtherBuilds>::of(request)?.find(build).await? {
        Some(files) => files.get(name).map(|file| file.answer(request, StatusCode::OK)),
        None if provided::<Membership>(request).shared_abilities().contains(BUILDS) => None,
        None => first_release::try_elsewhere(request, name),
    })
}

#[cfg(test)]
mod tests;
