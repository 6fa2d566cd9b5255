//! What proxies, and other programs on the same host, add to a player's requests.

use barricade_testkit::steps::{PASSWORD, sign_up};
use barricade_testkit::{Api, Node, Setup, json};
use tokio::io::AsyncWriteExt;

use crate::raw;

/// A password at the proxy, and the tokens of sign-in proxies, one of which has the shape of ours.
const CREDENTIALS: [&str; 4] = [
    "Basic c3RhZmY6c2VzYW1l",
    "Negotiate YIIB",
    "Bearer eyJhbGciOiJub25lIn0.e30.",
    "Bearer AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA",
];

fn page(node: &Node, credentials: &str) -> Api {
    node.api().header("origin", &node.url()).header("authorization", credentials)
}

#[tokio::test]
async fn behind_a_proxys_credentials_a_player_signs_in_and_a_stranger_watches() {
    let node = Node::start(Setup::default()).await;
    sign_up(&node, "ada").await;
    for credentials in CREDENTIALS {
        let page = page(&node, credentials);
        assert_eq!(page.get("/api/v1/session").await.expect(200)["player"], json!(null), "{credentials}");
        assert_eq!(page.socket().await.hello["player"], json!(null));

        let token = page.sign_in("ada", PASSWORD).await.expect(200)["token"].take();
        let page = page.header("cookie", &format!("barricade_token={}", token.as_str().unwrap()));
        assert_eq!(page.get("/api/v1/session").await.expect(200)["player"]["name"], "ada");
        assert_eq!(page.socket().await.hello["player"]["name"], "ada");
        page.post("/api/v1/sign-out", json!({})).await.expect(204);
        page.get("/api/v1/me").await.expect_failure(401, "sign_in_required");
    }
}

#[tokio::test]
async fn a_proxys_credentials_do_not_lift_the_origin_check() {
    let node = Node::start(Setup::default()).await;
    let cookie = format!("barricade_token={}", sign_up(&node, "ada").await.token);
    for credentials in CREDENTIALS {
        let foreign =
            page(&node, credentials).header("cookie", &cookie).header("origin", "https://elsewhere.example");
        assert_eq!(foreign.try_socket().await.err().map(|reply| reply.status), Some(403), "{credentials}");
        foreign.post("/api/v1/sign-out", json!({})).await.expect_failure(403, "foreign_origin");
        foreign.sign_in("ada", PASSWORD).await.expect_failure(403, "foreign_origin");
    }
}

#[tokio::test]
async fn a_programs_own_token_wins_over_its_cookie_jar_even_once_it_has_ended() {
    let node = Node::start(Setup::default()).await;
    let (ada, bob) = (sign_up(&node, "ada").await, sign_up(&node, "bob").await);
    let program = node.api().bearer(&ada.token).header("cookie", &format!("barricade_token={}", bob.token));
    assert_eq!(program.get("/api/v1/me").await.expect(200)["player"]["name"], "ada");
    program.post("/api/v1/sign-out", json!({})).await.expect(204);
    program.get("/api/v1/me").await.expect_failure(401, "sign_in_required");
    let mistyped = node.api().bearer("mistyped").try_socket().await;
    assert_eq!(mistyped.err().map(|reply| reply.status), Some(401));
}

#[tokio::test]
async fn no_other_cookie_signs_a_player_out() {
    let node = Node::start(Setup::default()).await;
    let ours = format!("barricade_token={}", sign_up(&node, "ada").await.token);
    let (large, many) = (format!("big={}", "x".repeat(60_000)), "a=1; ".repeat(170));
    let others: [&[u8]; 12] = [
        b"nameless",
        b"=value",
        b"",
        "city=Zürich; 名=前".as_bytes(),
        b"latin=Z\xfcrich",
        b"percent=100%; bytes=%FF%FE",
        br#"json={"a": [1, "b; c"]}"#,
        b"barricade_token=",
        b"barricade_token=another-programs",
        b"barricade_token=AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA",
        large.as_bytes(),
        many.as_bytes(),
    ];
    for other in others {
        // In one header, and in two, as a proxy for HTTP/2 may pass them on.
        for between in [&b"; "[..], b"\r\nCookie: "] {
            for cookies in [[other, ours.as_bytes()], [ours.as_bytes(), other]] {
                let mut stream = raw::send(node.address, "GET /api/v1/session HTTP/1.1\r\nHost: a\r\n").await;
                let rest =
                    [b"Connection: close\r\nCookie: ", &cookies.join(between)[..], b"\r\n\r\n"].concat();
                stream.write_all(&rest).await.unwrap();
                let answer = String::from_utf8(raw::read_to_close(&mut stream).await).unwrap();
                let is_signed_in =
                    answer.contains(r#""name":"ada""#) && !answer.contains("barricade_token=;");
                assert!(is_signed_in, "{:.60}: {answer}", other.escape_ascii().to_string());
            }
        }
    }
}
