//! A loopback proxy between a node and Redis that cuts, stalls and loses what passes through it.

use std::{
    net::SocketAddr,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
};

use tokio::{
    io::{self, AsyncReadExt, AsyncWriteExt},
    net::{
        TcpListener, TcpStream,
        tcp::{ReadHalf, WriteHalf},
    },
    sync::watch,
    task::{AbortHandle, JoinSet},
};

/// Which of the open connections a fault hits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Links {
    All,
    /// Those that have subscribed to a channel.
    PubSub,
}

/// What happens to every connection, old and new, until the next change.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flow {
    Open,
    /// Bytes are held and delivered later, even those whose sender has given up and gone.
    Stalled,
    /// Connections are closed, and new ones at once.
    Refused,
    /// Published messages vanish on their way to subscribers; everything else passes.
    LosingMessages,
    /// Commands pass, but a connection that has carried this text gets no answer ever again.
    LosingAnswersAfter(&'static str),
}

pub struct Proxy {
    pub address: SocketAddr,
    shared: Arc<Shared>,
    acceptor: AbortHandle,
}

struct Shared {
    flow: watch::Sender<Flow>,
    links: Mutex<Vec<(Arc<Link>, AbortHandle)>>,
    lost: AtomicUsize,
}

#[derive(Default)]
struct Link {
    subscribed: AtomicBool,
    silenced: AtomicBool,
    unanswered: AtomicBool,
}

impl Proxy {
    pub async fn start(upstream: SocketAddr) -> Self {
        assert!(upstream.ip().is_loopback(), "the proxy is for loopback only, not {upstream}");
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free port");
        let address = listener.local_addr().expect("a bound port");
        let shared = Arc::new(Shared {
            flow: watch::Sender::new(Flow::Open),
            links: Mutex::default(),
            lost: AtomicUsize::new(0),
        });
        let acceptor = tokio::spawn(accept(listener, upstream, shared.clone())).abort_handle();
        Self { address, shared, acceptor }
    }

    pub fn redis_url(&self) -> String {
        format!("redis://{}", self.address)
    }

    pub fn set(&self, flow: Flow) {
        self.shared.flow.send_replace(flow);
        if flow == Flow::Refused {
            self.cut(Links::All);
        }
    }

    /// Closes open connections, and says how many.
    pub fn cut(&self, links: Links) -> usize {
        self.each(links, |_, task| task.abort())
    }

    /// Leaves connections open but carrying nothing ever again, as when a NAT forgets them.
    pub fn silence(&self, links: Links) -> usize {
        self.each(links, |link, _| link.silenced.store(true, SeqCst))
    }

    /// How many deliveries [`Flow::LosingMessages`] has dropped.
    pub fn lost(&self) -> usize {
        self.shared.lost.load(SeqCst)
    }

    fn each(&self, which: Links, fault: impl Fn(&Link, &AbortHandle)) -> usize {
        let mut links = self.shared.links.lock().expect("no panic under the lock");
        links.retain(|(link, task)| !task.is_finished() && !link.silenced.load(SeqCst));
        let hit = links.iter().filter(|(link, _)| which == Links::All || link.subscribed.load(SeqCst));
        hit.map(|(link, task)| fault(link, task)).count()
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.acceptor.abort();
    }
}

async fn accept(listener: TcpListener, upstream: SocketAddr, shared: Arc<Shared>) {
    let mut tasks = JoinSet::new();
    while let Ok((client, _)) = listener.accept().await {
        while tasks.try_join_next().is_some() {}
        if *shared.flow.borrow() != Flow::Refused {
            let link = Arc::new(Link::default());
            let task = tasks.spawn(relay(client, upstream, link.clone(), shared.clone()));
            shared.links.lock().expect("no panic under the lock").push((link, task));
        }
    }
}

async fn relay(
    mut client: TcpStream,
    to: SocketAddr,
    link: Arc<Link>,
    shared: Arc<Shared>,
) -> io::Result<()> {
    let mut server = TcpStream::connect(to).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let ((from_client, to_client), (from_server, to_server)) = (client.split(), server.split());
    let commands = pump(from_client, to_server, &link, &shared, |bytes| {
        if contains(bytes, b"SUBSCRIBE\r\n") {
            link.subscribed.store(true, SeqCst);
        }
        if matches!(*shared.flow.borrow(), Flow::LosingAnswersAfter(text) if contains(bytes, text.as_bytes()))
        {
            link.unanswered.store(true, SeqCst);
        }
        true
    });
    // Redis writes whole replies, and a read takes all that loopback holds, so no frame is torn.
    let replies = pump(from_server, to_client, &link, &shared, |bytes| {
        let lose = *shared.flow.borrow() == Flow::LosingMessages
            && link.subscribed.load(SeqCst)
            && contains(bytes, b"message\r\n");
        shared.lost.fetch_add(lose.into(), SeqCst);
        !lose && !link.unanswered.load(SeqCst)
    });
    tokio::try_join!(commands, replies).map(drop)
}

async fn pump(
    mut from: ReadHalf<'_>,
    mut to: WriteHalf<'_>,
    link: &Link,
    shared: &Shared,
    passes: impl Fn(&[u8]) -> bool,
) -> io::Result<()> {
    let mut flow = shared.flow.subscribe();
    let mut buffer = vec![0; 256 * 1024];
    loop {
        let read = from.read(&mut buffer).await?;
        flow.wait_for(|flow| *flow != Flow::Stalled).await.map_err(io::Error::other)?;
        if read == 0 {
            return to.shutdown().await;
        }
        if !link.silenced.load(SeqCst) && passes(&buffer[..read]) {
            to.write_all(&buffer[..read]).await?;
        }
    }
}

fn contains(bytes: &[u8], word: &[u8]) -> bool {
    bytes.windows(word.len()).any(|window| window.eq_ignore_ascii_case(word))
}
