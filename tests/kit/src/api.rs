//! An HTTP client of one listener, with headers that go on every request and handshake.

use std::net::SocketAddr;

use reqwest::header::{HeaderMap, HeaderName};
use reqwest::{Client, Method, RequestBuilder};
use serde_json::{Value, json};

use crate::{PATIENCE, Socket};

#[derive(Clone, Debug)]
pub struct Player {
    pub id: String,
    pub name: String,
    pub token: String,
}

impl Player {
    /// From the `{token, player}` of a sign-up or a sign-in.
    pub fn from_session(body: &Value) -> Self {
        let text =
            |value: &Value| value.as_str().unwrap_or_else(|| panic!("not a session: {body}")).to_owned();
        Self {
            id: text(&body["player"]["id"]),
            name: text(&body["player"]["name"]),
            token: text(&body["token"]),
        }
    }
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
    /// Null unless the text is JSON.
    pub body: Value,
}

impl Reply {
    pub(crate) fn new(status: u16, headers: HeaderMap, bytes: &[u8]) -> Self {
        let body = serde_json::from_slice(bytes).unwrap_or_default();
        Self { status, headers, text: String::from_utf8_lossy(bytes).into_owned(), body }
    }

    /// Asserts the status, and returns the body.
    #[track_caller]
    pub fn expect(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text);
        self.body.clone()
    }

    /// Asserts a failure's status and code, and that it has a message.
    #[track_caller]
    pub fn expect_failure(&self, status: u16, code: &str) {
        assert_eq!((self.status, self.body["code"].as_str()), (status, Some(code)), "{}", self.text);
        assert!(self.body["message"].as_str().is_some_and(|message| !message.is_empty()), "{}", self.text);
    }

    /// A header's value, or the empty string.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

#[derive(Clone)]
pub struct Api {
    client: Client,
    pub(crate) address: SocketAddr,
    pub(crate) headers: HeaderMap,
}

impl Api {
    pub fn new(address: SocketAddr) -> Self {
        #[allow(deprecated, reason = "the client wants a provider, though it speaks no TLS")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        // A kept connection could be closed by the node just as it is used again.
        let builder = Client::builder().no_proxy().timeout(PATIENCE).pool_max_idle_per_host(0);
        let builder = builder.redirect(reqwest::redirect::Policy::none());
        Self { client: builder.tls_certs_only([]).build().unwrap(), address, headers: HeaderMap::new() }
    }

    pub fn at(&self, address: SocketAddr) -> Self {
        Self { address, ..self.clone() }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.insert(name.parse::<HeaderName>().unwrap(), value.parse().unwrap());
        self
    }

    pub fn bearer(self, token: &str) -> Self {
        self.header("authorization", &format!("Bearer {token}"))
    }

    pub async fn get(&self, path: &str) -> Reply {
        self.try_get(path).await.unwrap()
    }

    /// For a node that may be gone.
    pub async fn try_get(&self, path: &str) -> reqwest::Result<Reply> {
        send(self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Reply {
        self.post_text(path, body.to_string()).await
    }

    /// For a node that may be gone.
    pub async fn try_post(&self, path: &str, body: Value) -> reqwest::Result<Reply> {
        send(self.request(Method::POST, path).json(&body)).await
    }

    pub async fn put(&self, path: &str) -> Reply {
        send(self.request(Method::PUT, path)).await.unwrap()
    }

    pub async fn delete(&self, path: &str) -> Reply {
        send(self.request(Method::DELETE, path)).await.unwrap()
    }

    /// Any method, with a JSON body unless that is null.
    pub async fn call(&self, method: &str, path: &str, body: Value) -> Reply {
        let mut request = self.request(method.parse().unwrap(), path);
        if !body.is_null() {
            request = request.header("content-type", "application/json").body(body.to_string());
        }
        send(request).await.unwrap()
    }

    /// Posts text as JSON, whether or not it is.
    pub async fn post_text(&self, path: &str, body: String) -> Reply {
        send(self.request(Method::POST, path).header("content-type", "application/json").body(body))
            .await
            .unwrap()
    }

    pub async fn sign_up(&self, name: &str, password: &str) -> Reply {
        self.post("/api/v1/sign-up", json!({"name": name, "password": password})).await
    }

    pub async fn sign_in(&self, name: &str, password: &str) -> Reply {
        self.post("/api/v1/sign-in", json!({"name": name, "password": password})).await
    }

    /// The public *player* of that name.
    pub async fn profile(&self, name: &str) -> Value {
        self.get(&format!("/api/v1/players/{name}")).await.expect(200)
    }

    /// The *match* of that id.
    pub async fn game(&self, id: &str) -> Value {
        self.get(&format!("/api/v1/matches/{id}")).await.expect(200)
    }

    /// A socket, past its `hello`.
    pub async fn socket(&self) -> Socket {
        self.try_socket().await.unwrap_or_else(|reply| panic!("the handshake was refused: {reply:?}"))
    }

    /// A socket, or the answer that refused its handshake.
    pub async fn try_socket(&self) -> Result<Socket, Box<Reply>> {
        Socket::open(self).await
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("http://{}{path}", self.address)).headers(self.headers.clone())
    }
}

async fn send(request: RequestBuilder) -> reqwest::Result<Reply> {
    let response = request.send().await?;
    let (status, headers) = (response.status().as_u16(), response.headers().clone());
    Ok(Reply::new(status, headers, &response.bytes().await?))
}
