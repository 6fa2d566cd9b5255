//! Opens WebSockets that are cheap enough to hold by the ten thousand.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use tokio::net::{TcpSocket, TcpStream};
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{self, http};
use tokio_tungstenite::{Connector, MaybeTlsStream, WebSocketStream};

use crate::retry_hint::{Hinted, retry_in};

pub type Socket = WebSocketStream<MaybeTlsStream<TcpStream>>;

/// The path of Barricade's WebSocket.
pub const PATH: &str = "/api/v1/ws";

/// The library zeroes its whole read buffer, 128 KiB by default, before every read.
const READ_BUFFER: usize = 512;

/// Loading the system's roots takes milliseconds, so it is done once rather than for each socket.
static TLS: LazyLock<Arc<rustls::ClientConfig>> = LazyLock::new(|| {
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    let builder = rustls::ClientConfig::builder_with_provider(Arc::new(crypto()));
    let builder = builder.with_safe_default_protocol_versions().expect("ring has TLS 1.2 and 1.3");
    Arc::new(builder.with_root_certificates(roots).with_no_client_auth())
});

#[allow(deprecated, reason = "ring lacks post-quantum key exchange, which throwaway accounts can do without")]
pub(crate) fn crypto() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("the WebSocket handshake was answered with {0}")]
    Refused(http::StatusCode),
    #[error("no WebSocket handshake within {0:?}")]
    Timeout(Duration),
    #[error("{0}")]
    Failed(String),
}

impl From<tungstenite::Error> for OpenError {
    fn from(error: tungstenite::Error) -> Self {
        match error {
            tungstenite::Error::Http(response) => Self::Refused(response.status()),
            tungstenite::Error::Io(error) => Self::Failed(error.to_string()),
            error => Self::Failed(error.to_string()),
        }
    }
}

pub async fn open(url: &str, token: Option<&str>, within: Duration) -> Result<Socket, OpenError> {
    open_hinted(url, token, within).await.map_err(|hinted| hinted.error)
}

#[doc(hidden)]
pub async fn open_hinted(
    url: &str,
    token: Option<&str>,
    within: Duration,
) -> Result<Socket, Hinted<OpenError>> {
    open_from(None, url, token, within).await
}

/// `source` applies only if the URL names its host by an IPv4 address.
#[doc(hidden)]
pub async fn open_from(
    source: Option<Ipv4Addr>,
    url: &str,
    token: Option<&str>,
    within: Duration,
) -> Result<Socket, Hinted<OpenError>> {
    let request = request(url, token)?;
    let config = Some(WebSocketConfig::default().read_buffer_size(READ_BUFFER).write_buffer_size(0));
    let tls = url.starts_with("wss:").then(|| Connector::Rustls(TLS.clone()));
    let node = request.uri().authority().and_then(|host| host.as_str().parse().ok()).map(SocketAddr::V4);
    // Boxed, or every player would carry the handshake's large future for life.
    let handshake = Box::pin(async move {
        let Some((source, node)) = source.zip(node) else {
            return tokio_tungstenite::connect_async_tls_with_config(*request, config, true, tls).await;
        };
        let stream = connect_from(source, node).await?;
        tokio_tungstenite::client_async_tls_with_config(*request, stream, config, tls).await
    });
    match tokio::time::timeout(within, handshake).await.map_err(|_| OpenError::Timeout(within))? {
        Ok((socket, _)) => Ok(socket),
        Err(tungstenite::Error::Http(response)) => Err(Hinted {
            error: OpenError::Refused(response.status()),
            retry_in: response.body().as_deref().and_then(retry_in).unwrap_or_default(),
        }),
        Err(error) => Err(OpenError::from(error).into()),
    }
}

fn request(url: &str, token: Option<&str>) -> Result<Box<http::Request<()>>, OpenError> {
    let mut request = url.into_client_request()?;
    if let Some(token) = token {
        let bearer =
            format!("Bearer {token}").parse().map_err(|_| OpenError::Failed("a bad token".into()))?;
        request.headers_mut().insert(http::header::AUTHORIZATION, bearer);
    }
    Ok(Box::new(request))
}

async fn connect_from(source: Ipv4Addr, node: SocketAddr) -> std::io::Result<TcpStream> {
    let socket = TcpSocket::new_v4()?;
    // Leaves the choice of a port to `connect`, which can use one port for several nodes.
    #[cfg(target_os = "linux")]
    // SAFETY: the descriptor is open, and `on` outlives the call. If it fails, `bind` picks the port.
    unsafe {
        let (descriptor, on): (_, libc::c_int) = (std::os::fd::AsRawFd::as_raw_fd(&socket), 1);
        let (value, size) = ((&raw const on).cast(), size_of_val(&on) as libc::socklen_t);
        libc::setsockopt(descriptor, libc::IPPROTO_IP, libc::IP_BIND_ADDRESS_NO_PORT, value, size);
    }
    socket.bind((source, 0).into())?;
    socket.set_nodelay(true)?;
    socket.connect(node).await
}
