//! The browser client's files: their types, compression and caching.

use barricade_testkit::{Node, Setup};

#[tokio::test]
async fn each_kind_of_file_has_its_content_type() {
    let node = Node::start(Setup::default()).await;
    let page = node.api().get("/").await;
    let build = page.header("etag").split('"').nth(1).unwrap();
    let file = |name| format!("/static/{build}/{name}");
    for (path, expected) in [
        ("/".into(), "text/html; charset=utf-8"),
        ("/sw.js".into(), "text/javascript; charset=utf-8"),
        (file("engine/engine.js"), "text/javascript; charset=utf-8"),
        (file("styles/base.css"), "text/css; charset=utf-8"),
        (file("icon.svg"), "image/svg+xml"),
        (file("engine/engine.wasm"), "application/wasm"),
        (file("manifest.webmanifest"), "application/manifest+json"),
    ] {
        let reply = node.api().get(&path).await;
        assert_eq!((reply.status, reply.header("content-type")), (200, expected), "{path}");
    }
}

#[tokio::test]
async fn only_a_client_that_prefers_gzip_gets_it() {
    let node = Node::start(Setup::default()).await;
    let plain = node.api().get("/").await;
    assert_eq!(plain.header("content-encoding"), "");
    assert!(plain.text.contains("<html"), "{}", plain.text);
    for (accepted, expected) in [
        ("gzip", "gzip"),
        ("gzip, deflate, br, zstd", "gzip"),
        ("gzip;q=0", ""),
        ("br, gzip; q=0.000", ""),
        ("gzip;q=0, *", ""),
        ("gzip;q=0.001", "gzip"),
        ("GZIP", "gzip"),
        ("*", ""),
        ("*;q=0", ""),
        ("*;q=0, gzip", "gzip"),
        ("identity", ""),
        ("identity, gzip;q=0.5", ""),
        ("identity;q=0.5, gzip", "gzip"),
        ("x-gzip-not", ""),
        ("", ""),
        ("gzip;q=much", ""),
        (";;=,", ""),
        ("br;q=much, gzip", "gzip"),
    ] {
        let reply = node.api().header("accept-encoding", accepted).get("/").await;
        assert_eq!((reply.status, reply.header("content-encoding")), (200, expected), "{accepted}");
        assert_eq!(reply.text == plain.text, expected.is_empty(), "{accepted}");
        assert_eq!(reply.header("vary"), "accept-encoding");
    }
}

#[tokio::test]
async fn only_a_client_that_has_this_build_is_told_not_modified() {
    let node = Node::start(Setup::default()).await;
    let page = node.api().get("/").await;
    let tag = page.header("etag");
    let strong = tag.strip_prefix("W/").unwrap();
    for (held, expected) in [
        (tag, 304),
        (&format!("\"other\", {tag}"), 304),
        (strong, 304),
        ("*", 304),
        ("W/\"other\"", 200),
        (&format!("x{tag}x"), 200),
        ("", 200),
    ] {
        let reply = node.api().header("if-none-match", held).get("/").await;
        assert_eq!((reply.status, reply.header("etag")), (expected, tag), "{held}");
        assert_eq!(reply.text.is_empty(), expected == 304, "{held}");
    }
    assert_eq!(node.api().header("if-none-match", tag).get("/no-such-screen").await.status, 404);
}
