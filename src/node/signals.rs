//! The signals that operators and their tools send. Left alone, each would kill the node with no drain.

use std::io;

pub enum Signal {
    Stop,
    Reload,
}

#[cfg(unix)]
pub struct Signals(futures_util::stream::SelectAll<futures_util::stream::BoxStream<'static, libc::c_int>>);

#[cfg(unix)]
impl Signals {
    /// Listens from now on.
    pub fn listen() -> io::Result<Self> {
        use futures_util::{StreamExt, stream};
        use libc::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
        let listen = |number: libc::c_int| {
            let mut signal = tokio::signal::unix::signal(number.into())?;
            Ok(stream::poll_fn(move |cx| signal.poll_recv(cx)).map(move |()| number).boxed())
        };
        let each = [SIGTERM, SIGINT, SIGQUIT, SIGHUP, SIGUSR1, SIGUSR2].into_iter().map(listen);
        each.collect::<io::Result<_>>().map(Self)
    }

    pub async fn next(&mut self) -> Signal {
        loop {
            match futures_util::StreamExt::next(&mut self.0).await {
                Some(libc::SIGHUP) => return Signal::Reload,
                Some(libc::SIGUSR1 | libc::SIGUSR2) => {
                    tracing::info!("ignored SIGUSR1 or SIGUSR2; SIGHUP reloads")
                }
                _ => return Signal::Stop,
            }
        }
    }
}

#[cfg(not(unix))]
pub struct Signals;

#[cfg(not(unix))]
impl Signals {
    pub fn listen() -> io::Result<Self> {
        Ok(Self)
    }

    pub async fn next(&mut self) -> Signal {
        tokio::signal::ctrl_c().await.ok();
        Signal::Stop
    }
}
