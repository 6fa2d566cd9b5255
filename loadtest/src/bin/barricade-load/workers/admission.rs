//! Lets a run's workers in, and nobody else: a worker is given the players' tokens.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{anyhow, bail};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use subtle::ConstantTimeEq;
use tokio::net::{TcpListener, TcpStream};

use super::layout::Layout;
use super::wire::{self, Hello, Reader, SECRET_VARIABLE, VERSION, Welcome, Writer};

const HELLO_WITHIN: Duration = Duration::from_secs(10);
/// Further connections wait in the kernel's backlog.
const MAX_UNKNOWN: usize = 32;

pub struct Admitted {
    pub address: SocketAddr,
    pub pid: u32,
    pub reader: Reader,
    pub writer: Writer,
}

/// Hands each worker to `serve` as it comes, and closes the listener after the last.
pub async fn admit_all(
    listener: TcpListener,
    layout: &Layout,
    silence: Duration,
    mut serve: impl FnMut(Admitted),
) -> anyhow::Result<()> {
    let mut deadline = std::pin::pin!(tokio::time::sleep(layout.join_within));
    let (mut unknown, mut joined, mut last_refusal) = (FuturesUnordered::new(), 0, String::new());
    while joined < layout.workers() {
        tokio::select! {
            accepted = listener.accept(), if unknown.len() < MAX_UNKNOWN => {
                let (stream, address) = accepted?;
                unknown.push(async move { (address, admit(stream, address, &layout.secret, silence).await) });
            }
            Some((address, answer)) = unknown.next() => match answer {
                Ok(worker) => {
                    joined += 1;
                    serve(worker);
                }
                Err(error) => last_refusal = format!(". {} was refused: {error:#}", address.ip()),
            },
            () = &mut deadline => bail!(
                "only {joined} of {} workers joined within {}: see the others' logs, and --leader{last_refusal}",
                layout.workers(),
                humantime::format_duration(layout.join_within)
            ),
        }
    }
    Ok(())
}

async fn admit(
    stream: TcpStream,
    address: SocketAddr,
    secret: &str,
    silence: Duration,
) -> anyhow::Result<Admitted> {
    let (mut reader, mut writer) = wire::split(stream)?;
    let hello: Hello = reader.receive(HELLO_WITHIN).await?;
    let welcome: Welcome = if !bool::from(hello.secret.as_bytes().ct_eq(secret.as_bytes())) {
        Err(format!("the worker's {SECRET_VARIABLE} is not the leader's"))
    } else if hello.version != VERSION {
        Err(format!("the leader is of version {VERSION}, and the worker of {}", hello.version))
    } else {
        Ok(silence)
    };
    writer.send(&welcome).await?;
    welcome.map_err(|reason| anyhow!(reason))?;
    reader.allow_long_frames();
    Ok(Admitted { address, pid: hello.pid, reader, writer })
}
