//! Helps the page of the first release through a deploy. Only its own nodes have its files, and it cannot recover
//! from one that fails.

use actix_web::{HttpRequest, HttpResponse, http::header};

/// Safari follows 16 redirects, and other browsers 20.
const MAX_ATTEMPTS: u8 = 15;
const RELOAD: &str = "setTimeout(() => location.reload(), 300 + Math.random() * 700);\n";

/// An answer that gives the browser another chance, unless it has had them all. `name` is the file's.
pub fn try_elsewhere(request: &HttpRequest, name: &str) -> Option<HttpResponse> {
    if name == "main.js" {
        // The page has not started, so a reload loses nothing, and may bring a build that every node can serve.
        let mut response = HttpResponse::Ok();
        // A service worker's cache ignores `no-store`, but refuses this. It would keep the page reloading for ever.
        response.insert_header((header::VARY, "*"));
        return Some(response.content_type("text/javascript; charset=utf-8").body(RELOAD));
    }
    let made = request.query_string().strip_prefix("attempt=").map_or(Ok(0), str::parse::<u8>);
    let next = made.ok().filter(|&made| made < MAX_ATTEMPTS)? + 1;
    let location = (header::LOCATION, format!("{}?attempt={next}", request.path()));
    // A balancer may choose a node only for each new connection.
    Some(HttpResponse::TemporaryRedirect().insert_header(location).force_close().finish())
}
