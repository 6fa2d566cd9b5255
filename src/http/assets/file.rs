//! One file of the page, and the answer that carries it.

use std::{cell::OnceCell, io::Write};

use actix_web::{
    HttpMessage, HttpRequest, HttpResponse,
    http::{
        StatusCode,
        header::{self, AcceptEncoding, Encoding, EntityTag, IfNoneMatch},
    },
    web::Bytes,
};
use flate2::{Compression, write::GzEncoder};

use crate::model::BuildId;

pub struct File {
    /// `None` if it differs from one request to the next.
    build: Option<BuildId>,
    content_type: String,
    /// Its own Content-Security-Policy, if the usual one will not do.
    policy: Option<String>,
    plain: Bytes,
    gzipped: OnceCell<Bytes>,
}

impl File {
    pub fn new(build: BuildId, name: &str, plain: Bytes) -> Self {
        Self {
            build: Some(build),
            content_type: content_type(name),
            policy: None,
            plain,
            gzipped: OnceCell::new(),
        }
    }

    pub fn with_policy(self, policy: Option<String>) -> Self {
        Self { policy, ..self }
    }

    /// The same file with other content, which no client may take for its cached copy.
    pub fn variant(&self, plain: Bytes) -> Self {
        let (content_type, policy) = (self.content_type.clone(), self.policy.clone());
        Self { build: None, content_type, policy, plain, gzipped: OnceCell::new() }
    }

    pub fn content(&self) -> &Bytes {
        &self.plain
    }

    /// A 200 becomes a 304 for a client that has this build.
    pub fn answer(&self, request: &HttpRequest, status: StatusCode) -> HttpResponse {
        let tag = self.build.map(|build| EntityTag::new_weak(build.to_string()));
        let is_cached = status == StatusCode::OK && tag.iter().any(|tag| is_cached_by_client(request, tag));
        let mut response = HttpResponse::build(if is_cached { StatusCode::NOT_MODIFIED } else { status });
        let is_static = request.path().starts_with("/static/");
        let lifetime = if is_static { "public, max-age=31536000, immutable" } else { "no-cache" };
        response
            .insert_header((header::CACHE_CONTROL, lifetime))
            .insert_header((header::VARY, "accept-encoding"))
            .content_type(self.content_type.as_str());
        if let Some(tag) = tag {
            response.insert_header(header::ETag(tag));
        }
        // A 304 needs it too, since its headers replace those that the browser has kept.
        if let Some(policy) = &self.policy {
            response.insert_header((header::CONTENT_SECURITY_POLICY, policy.as_str()));
        }
        if is_cached {
            response.finish()
        } else if prefers_gzip(request) {
            let gzipped = self.gzipped.get_or_init(|| gzip(&self.plain));
            response.insert_header((header::CONTENT_ENCODING, "gzip")).body(gzipped.clone())
        } else {
            response.body(self.plain.clone())
        }
    }
}

fn content_type(name: &str) -> String {
    let mime = mime_guess::from_path(name).first_or_octet_stream();
    if mime.type_() == mime_guess::mime::TEXT { format!("{mime}; charset=utf-8") } else { mime.to_string() }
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
