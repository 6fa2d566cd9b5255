//! Cookies, origins, headers, and secrets that must go nowhere else.

use barricade_testkit::steps::{PASSWORD, sign_up};
use barricade_testkit::{Api, Node, OPS_TOKEN, Reply, Setup, json};

use crate::accounts::me;

/// The `Set-Cookie` header for that cookie.
pub fn cookie<'a>(reply: &'a Reply, name: &str) -> &'a str {
    let mut cookies = reply.headers.get_all("set-cookie").iter().map(|value| value.to_str().unwrap());
    cookies.find(|cookie| cookie.starts_with(name)).unwrap_or_else(|| panic!("no {name} in {reply:?}"))
}

fn browser(node: &Node, token: &str) -> Api {
    node.api().header("cookie", &format!("barricade_token={token}"))
}

#[tokio::test]
async fn cookies_are_http_only_and_same_site() {
    let node = Node::start(Setup::default()).await;
    for reply in [node.api().sign_up("ada", PASSWORD).await, node.api().sign_in("ada", PASSWORD).await] {
        let token = reply.body["token"].as_str().unwrap();
        assert!(cookie(&reply, "barricade_token").starts_with(&format!("barricade_token={token};")));
        for cookie in [cookie(&reply, "barricade_token"), cookie(&reply, "barricade_device")] {
            assert!(cookie.contains("HttpOnly") && cookie.contains("SameSite="), "{cookie}");
            assert!(!cookie.contains("SameSite=None"), "{cookie}");
        }
        assert_eq!(reply.header("cache-control"), "no-store");
        browser(&node, token).get("/api/v1/me").await.expect(200);
    }
}

#[tokio::test]
async fn cookies_are_secure_behind_https_and_only_there() {
    for (key, value, forwarded, secure) in [
        ("server.trusted_proxies", "127.0.0.1", "https", true),
        ("server.trusted_proxies", "127.0.0.1", "http", false),
        ("server.trusted_proxies", "192.0.2.1", "https", false),
        ("server.public_url", "https://barricade.example", "http", true),
    ] {
        let node = Node::start(Setup::default().set(key, value)).await;
        let reply = node.api().header("x-forwarded-proto", forwarded).sign_up("ada", PASSWORD).await;
        assert_eq!(
            cookie(&reply, "barricade_token").contains("; Secure"),
            secure,
            "{key}={value} {forwarded}"
        );
        assert_eq!(
            !reply.header("strict-transport-security").is_empty(),
            secure,
            "{key}={value} {forwarded}"
        );
    }
}

#[tokio::test]
async fn a_cookie_opens_sockets_and_writes_only_from_our_origin() {
    let node = Node::start(Setup::default()).await;
    let ada = sign_up(&node, "ada").await;
    let lookalike = format!("{}.example", node.url());
    for origin in ["https://elsewhere.example", "null", "http://127.0.0.1:1", &lookalike] {
        let foreign = browser(&node, &ada.token).header("origin", origin);
        assert_eq!(foreign.try_socket().await.err().map(|reply| reply.status), Some(403), "{origin}");
        for path in ["/api/v1/sign-out", "/api/v1/me/password", "/api/v1/me/delete"] {
            let body = json!({"password": PASSWORD, "new_password": "another password"});
            foreign.post(path, body).await.expect_failure(403, "foreign_origin");
        }
    }
    assert_eq!(me(&node, &ada).await, 200);

    let script = node.api().bearer(&ada.token).header("origin", "https://elsewhere.example");
    assert_eq!(script.socket().await.hello["player"]["name"], "ada");
    let ours = browser(&node, &ada.token).header("origin", &node.url());
    assert_eq!(ours.socket().await.hello["player"]["name"], "ada");
    let signed_out = ours.post("/api/v1/sign-out", json!({})).await;
    assert!(cookie(&signed_out, "barricade_token").starts_with("barricade_token=;"));
    assert_eq!(me(&node, &ada).await, 401);
}

#[tokio::test]
async fn every_answer_has_the_security_headers() {
    let node = Node::start(Setup::default()).await;
    for path in ["/", "/match/anything", "/api/v1/ladder", "/api/v1/me", "/api/v1/nothing", "/static/nothing"]
    {
        let reply = node.api().get(path).await;
        let policy = reply.header("content-security-policy");
        assert!(policy.contains("default-src 'self'") && policy.contains("frame-ancestors 'none'"), "{path}");
        assert!(!policy.contains("unsafe-inline"), "{path}");
        assert_eq!(reply.header("x-content-type-options"), "nosniff", "{path}");
        assert_ne!(reply.header("referrer-policy"), "", "{path}");
        assert_eq!(reply.header("access-control-allow-origin"), "", "{path}");
    }
}

#[tokio::test]
async fn tokens_and_passwords_reach_no_log_or_metric_and_no_url_takes_them() {
    let node = Node::start(Setup::default().set("log.level", "trace")).await;
    let ada = sign_up(&node, "ada").await;
    node.api().sign_in("ada", "a mistyped password").await.expect(401);
    node.api().post("/api/v1/sign-in", json!({"name": 7, "password": PASSWORD})).await.expect(400);
    node.connect(&ada).await.queue().await;
    browser(&node, &ada.token).get("/api/v1/me").await.expect(200);
    node.player("bob").await;

    let published = node.log() + &node.ops().get("/metrics").await.text;
    for secret in [&ada.token, PASSWORD, "a mistyped password", OPS_TOKEN] {
        assert!(!published.contains(secret), "{secret} was published");
    }
    node.api().get(&format!("/api/v1/me?token={}", ada.token)).await.expect(401);
}

#[tokio::test]
async fn a_name_cannot_add_a_line_to_the_log() {
    let node = Node::start(Setup::default().set("log.level", "debug")).await;
    node.api().sign_up("ada\nforged", PASSWORD).await.expect(400);
    node.api().sign_in("ada\nforged", PASSWORD).await.expect(401);
    node.api().get("/api/v1/players/ada%0Aforged").await.expect(404);
    node.admin().post("/admin/players/ada%0Aforged/ban", json!({})).await.expect(404);
    assert!(!node.log().contains("\nforged"));
}
