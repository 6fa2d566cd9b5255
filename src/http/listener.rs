//! Accepts connections on the node's own event loop, so that a socket, its match and the store's
//! connection never cross a thread. It also bounds how long a connection may go without a request.

use std::{
    cell::{Cell, RefCell},
    collections::{HashMap, hash_map::Entry},
    io,
    net::{SocketAddr, ToSocketAddrs},
    pin::Pin,
    rc::Rc,
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use actix_http::{HttpService, Method};
use actix_service::{IntoServiceFactory, Service, ServiceFactory, fn_service};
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
    time::{Instant, sleep_until, timeout},
};

use super::connections_per_ip::{self, ConnectionsPerIp};
use crate::{
    metrics::Limit,
    retry::Backoff,
    settings::{LiveLimits, Server},
};

/// A connection may wait this many times `limits.request_secs` for its next request.
const IDLE_FACTOR: u32 = 3;
/// Lets a client that is still sending read its refusal before the connection closes.
const LINGER: Duration = Duration::from_secs(1);

pub fn resolve(setting: &str, address: &str) -> anyhow::Result<SocketAddr> {
    let first = || address.to_socket_addrs()?.next().ok_or(io::Error::from(io::ErrorKind::AddrNotAvailable));
    first().with_context(|| format!("{setting}: cannot listen on {}", address.escape_debug()))
}

pub fn bind(setting: &str, address: &str, backlog: u32) -> anyhow::Result<TcpListener> {
    let address = resolve(setting, address)?;
    let listen = || {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        socket.listen(backlog)
    };
    listen().with_context(|| format!("{setting}: cannot listen on {address}"))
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
    fn new(accepted: Accepted) -> Self {
        let (accepted, idle_since) = (RefCell::new(Some(accepted)), Cell::new(Some(Instant::now())));
        Self(Rc::new(Shared { accepted, taken: Notify::new(), idle_since }))
    }

    /// Takes the stream away from HTTP, whose buffers would be most of a socket's memory.
    pub fn take(&self) -> Option<Accepted> {
        self.0.taken.notify_one();
        self.0.accepted.take()
    }

    /// Its idle time starts again. An answer that is streamed calls this for each part that the client takes.
    pub fn mark_used(&self) {
        self.0.idle_since.set(Some(Instant::now()));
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

/// Past `max_connections`, new ones wait in the kernel's backlog. Only a `public` listener limits addresses and
/// knows proxies.
pub async fn serve<T, B>(
    listener: TcpListener,
    app: App<T>,
    limits: &LiveLimits,
    max_connections: usize,
    public: Option<&Server>,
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
    let app = app.wrap_fn(|mut request, service| {
        // Every route answers HEAD as it does GET. The HTTP library has seen the method, and leaves out the body.
        if request.method() == Method::HEAD && !request.head().upgrade() {
            request.head_mut().method = Method::GET;
        }
        let connection = request.conn_data::<Connection>().cloned();
        connection.iter().for_each(|connection| connection.0.idle_since.set(None));
        let response = service.call(request);
        async move {
            let response = response.await;
            connection.iter().for_each(Connection::mark_used);
            response
        }
    });
    let app = app.into_factory().new_service(AppConfig::default()).await;
    let app = Rc::new(app.expect("no route has anything to set up"));
    let new_http = async |(request_time, max_idle): (Duration, Duration)| {
        let app = app.clone();
        let http = HttpService::build()
            .client_request_timeout(request_time)
            .client_disconnect_timeout(LINGER)
            .keep_alive(max_idle)
            .on_connect_ext(|connection: &Connection, data| drop(data.insert(connection.clone())))
            .h1(fn_service(move |request| app.call(request)));
        let http = ServiceFactory::<(Connection, Option<SocketAddr>)>::new_service(&http, ());
        Rc::new(http.await.expect("it only wraps the routes"))
    };
    // The library fixes its timeouts for each service. Proxies have their own, and a reload can change them.
    let mut http_by_timeouts = HashMap::new();

    let permits = Arc::new(Semaphore::new(max_connections.min(Semaphore::MAX_PERMITS)));
    let per_ip = Rc::new(ConnectionsPerIp::default());
    while let Ok(permit) = permits.clone().acquire_owned().await {
        let (stream, peer) = match listener.accept().await {
            Ok(accepted) => accepted,
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                Backoff::default().wait().await;
                continue;
            }
        };
        let (limits, proxied) = (limits.get(), public.filter(|server| server.is_trusted_proxy(peer.ip())));
        // A proxy carries many addresses, which only its requests reveal.
        let is_limited = limits.per_ip && public.is_some() && proxied.is_none();
        let Some(counted) = per_ip.admit(peer.ip(), is_limited.then_some(limits.connections_per_ip)) else {
            connections_per_ip::refuse(stream);
            continue;
        };
        let request_time = Duration::from_secs(limits.request_secs);
        let proxy_idle = proxied.map(|server| Duration::from_secs(server.proxy_keep_alive_secs));
        let max_idle = proxy_idle.unwrap_or(request_time * IDLE_FACTOR);
        let http = match http_by_timeouts.entry((request_time, max_idle)) {
            Entry::Occupied(known) => Rc::clone(known.get()),
            Entry::Vacant(new) => new.insert(new_http((request_time, max_idle)).await).clone(),
        };
        stream.set_nodelay(true).ok();
        actix::spawn(async move {
            // A proxy may open connections before it needs them.
            if proxy_idle.is_some() && timeout(max_idle, stream.peek(&mut [0])).await.is_err() {
                return;
            }
            let connection = Connection::new(Accepted { stream, _permit: permit });
            tokio::select! {
                _ = http.call((connection.clone(), Some(peer))) => {}
                () = connection.is_over(max_idle) => {}
            }
            drop(counted);
        });
    }
}
