//! Accepts connections on the node's own event loop, so that a socket, its match and the store's
//! connection never cross a thread. It also bounds how long a connection may go without a request.

use std::{
    cell::{Cell, RefCell},
    io,
    net::{SocketAddr, ToSocketAddrs},
    pin::Pin,
    rc::Rc,
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use actix_http::HttpService;
use actix_service::{IntoServiceFactory, Service, ServiceFactory, map_config};
use actix_web::{
    App, Error,
    body::MessageBody,
    dev::{AppConfig, ServiceRequest, ServiceResponse},
};
use anyhow::Context as _;
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::{TcpListener, TcpSocket, TcpStream},
    sync::{Notify, OwnedSemaphorePermit, Semaphore},
    time::{Instant, sleep_until},
};

use super::connections_per_ip::{self, ConnectionsPerIp};
use crate::{metrics::Limit, retry::Backoff};

/// A connection may wait this many times `limits.request_secs` for its next request.
const IDLE_FACTOR: u32 = 3;
/// Lets a client that is still sending read its refusal before the connection closes.
const LINGER: Duration = Duration::from_secs(1);

pub fn bind(setting: &str, address: &str, backlog: u32) -> anyhow::Result<TcpListener> {
    let listen = || {
        let address = address.to_socket_addrs()?.next().ok_or(io::ErrorKind::AddrNotAvailable)?;
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        socket.listen(backlog)
    };
    listen().with_context(|| format!("{setting}: cannot listen on {}", address.escape_debug()))
}

/// A stream, and the permit that counts it among the listener's connections.
pub struct Accepted {
    pub stream: TcpStream,
    _permit: OwnedSemaphorePermit,
}

/// A connection while it speaks HTTP.
#[derive(Clone)]
pub struct Connection(Rc<Shared>);

struct Shared {
    accepted: RefCell<Option<Accepted>>,
    taken: Notify,
    /// `None` while a request is being served.
    idle_since: Cell<Option<Instant>>,
}

impl Connection {
    /// Takes the stream away from HTTP, whose buffers would be most of a socket's memory.
    pub fn take(&self) -> Option<Accepted> {
        self.0.taken.notify_one();
        self.0.accepted.take()
    }

    /// Resolves when the connection has been idle too long, or has become a WebSocket.
    async fn is_over(&self, max_idle: Duration) {
        let idle = async {
            loop {
                let since = self.0.idle_since.get();
                sleep_until(since.unwrap_or_else(Instant::now) + max_idle).await;
                if since.is_some() && since == self.0.idle_since.get() {
                    return;
                }
            }
        };
        tokio::select! {
            () = idle => {}
            () = self.0.taken.notified() => {}
        }
    }

    fn poll<T>(&self, poll: impl FnOnce(Pin<&mut TcpStream>) -> Poll<T>) -> Poll<T> {
        self.0
            .accepted
            .borrow_mut()
            .as_mut()
            .map_or(Poll::Pending, |accepted| poll(Pin::new(&mut accepted.stream)))
    }
}

impl AsyncRead for Connection {
    fn poll_read(self: Pin<&mut Self>, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        self.poll(|stream| stream.poll_read(cx, buffer))
    }
}

impl AsyncWrite for Connection {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        // The HTTP library answers a slow head by itself, and tells nobody.
        if bytes.starts_with(b"HTTP/1.1 408") {
            Limit::RequestTime.hit();
        }
        self.poll(|stream| stream.poll_write(cx, bytes))
    }

    fn poll_flush(self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        self.poll(|stream| stream.poll_flush(cx))
    }

    fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        self.poll(|stream| stream.poll_shutdown(cx))
    }
}

/// Past `max_connections`, new ones wait in the kernel's backlog.
pub async fn serve<T, B>(
    listener: TcpListener,
    app: App<T>,
    request_secs: u64,
    max_connections: usize,
    per_ip: ConnectionsPerIp,
) where
    T: ServiceFactory<
            ServiceRequest,
            Config = (),
            Response = ServiceResponse<B>,
            Error = Error,
            InitError = (),
        > + 'static,
    B: MessageBody + 'static,
{
    let app = app.wrap_fn(|request, service| {
        let connection = request.conn_data::<Connection>().cloned();
        connection.iter().for_each(|connection| connection.0.idle_since.set(None));
        let response = service.call(request);
        async move {
            let response = response.await;
            connection.iter().for_each(|connection| connection.0.idle_since.set(Some(Instant::now())));
            response
        }
    });
    let request_time = Duration::from_secs(request_secs);
    let http = HttpService::build()
        .client_request_timeout(request_time)
        .client_disconnect_timeout(LINGER)
        .keep_alive(request_time * IDLE_FACTOR)
        .on_connect_ext(|connection: &Connection, data| drop(data.insert(connection.clone())))
        .h1(map_config(app.into_factory(), |()| AppConfig::default()));
    let http = ServiceFactory::<(Connection, Option<SocketAddr>)>::new_service(&http, ());
    let http = http.await.expect("no route has anything to set up");

    let permits = Arc::new(Semaphore::new(max_connections.min(Semaphore::MAX_PERMITS)));
    let per_ip = Rc::new(per_ip);
    while let Ok(permit) = permits.clone().acquire_owned().await {
        let (stream, peer) = match listener.accept().await {
            Ok(accepted) => accepted,
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                Backoff::default().wait().await;
                continue;
            }
        };
        let Some(counted) = per_ip.admit(peer.ip()) else {
            connections_per_ip::refuse(stream);
            continue;
        };
        stream.set_nodelay(true).ok();
        let connection = Connection(Rc::new(Shared {
            accepted: RefCell::new(Some(Accepted { stream, _permit: permit })),
            taken: Notify::new(),
            idle_since: Cell::new(Some(Instant::now())),
        }));
        let exchanges = http.call((connection.clone(), Some(peer)));
        actix::spawn(async move {
            tokio::select! {
                _ = exchanges => {}
                () = connection.is_over(request_time * IDLE_FACTOR) => {}
            }
            drop(counted);
        });
    }
}
