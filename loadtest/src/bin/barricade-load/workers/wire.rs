//! The messages between a leader and its workers: postcard, in frames with a length.

use std::time::Duration;

use anyhow::Context;
use futures_util::{SinkExt, StreamExt};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::net::TcpStream;
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio_util::codec::{FramedRead, FramedWrite, LengthDelimitedCodec};

use crate::observation::Observation;
use crate::share::{Assignment, Order};
use crate::usage::Usage;

pub const SECRET_VARIABLE: &str = "BARRICADE_LOAD_SECRET";
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
/// What a worker prints once it is admitted.
pub const JOINED: &str = "joined the leader";

/// All that a stranger can make a process hold.
const FIRST_FRAME_BYTES: usize = 4096;
/// Enough for a million accounts.
const FRAME_BYTES: usize = 256 << 20;

/// Nanoseconds on the leader's clock, unless a field says otherwise.
pub type Nanos = i64;

/// A worker's first message. Its shape and the answer's never change, so that other versions can be told why.
#[derive(Serialize, Deserialize)]
pub struct Hello {
    pub version: String,
    pub secret: String,
    pub pid: u32,
}

/// How long either side may be silent, or why the worker is refused.
pub type Welcome = Result<Duration, String>;

#[derive(Serialize, Deserialize)]
pub enum ToLeader {
    /// `sent` is on the worker's clock.
    Ping {
        sent: Nanos,
        usage: Option<Usage>,
    },
    Batch(Batch),
    Failed(String),
}

#[derive(Default, Serialize, Deserialize)]
pub struct Batch {
    pub observations: Vec<(Nanos, usize, Observation)>,
    /// The worker has now sent all that it observed before this time.
    pub until: Nanos,
    pub clock_error: Duration,
    pub interrupted: bool,
}

#[derive(Serialize, Deserialize)]
pub enum ToWorker {
    Pong { sent: Nanos, answered: Nanos },
    Assign { assignment: Box<Assignment>, epoch: Nanos },
    Order(Order),
    Done,
}

pub struct Reader(FramedRead<OwnedReadHalf, LengthDelimitedCodec>);
pub struct Writer(FramedWrite<OwnedWriteHalf, LengthDelimitedCodec>);

pub fn split(stream: TcpStream) -> std::io::Result<(Reader, Writer)> {
    stream.set_nodelay(true)?;
    let codec = |bytes| LengthDelimitedCodec::builder().max_frame_length(bytes).new_codec();
    let (read, write) = stream.into_split();
    Ok((
        Reader(FramedRead::new(read, codec(FIRST_FRAME_BYTES))),
        Writer(FramedWrite::new(write, codec(FRAME_BYTES))),
    ))
}

impl Reader {
    /// Call it once the other side is known.
    pub fn allow_long_frames(&mut self) {
        self.0.decoder_mut().set_max_frame_length(FRAME_BYTES);
    }

    pub async fn receive<T: DeserializeOwned>(&mut self, within: Duration) -> anyhow::Result<T> {
        let frame = tokio::time::timeout(within, self.0.next()).await.ok();
        let frame =
            frame.with_context(|| format!("it sent nothing for {}", humantime::format_duration(within)))?;
        postcard::from_bytes(&frame.context("it closed the connection")??)
            .context("it sent an unreadable message")
    }
}

impl Writer {
    pub async fn send(&mut self, message: &impl Serialize) -> anyhow::Result<()> {
        let frame = tokio_util::bytes::Bytes::from(postcard::to_stdvec(message)?);
        Ok(self.0.send(frame).await?)
    }
}
