//! Carries bytes between a TCP stream and its socket actor, and holds no buffer while both are quiet.

use std::{
    cell::{Cell, RefCell},
    future::poll_fn,
    io,
    mem::MaybeUninit,
    pin::Pin,
    rc::Rc,
    task::{Context, Poll, ready},
    time::Duration,
};

use actix_http::ws::{Codec, OpCode, Parser};
use actix_web::{
    error::PayloadError,
    web::{Bytes, BytesMut},
};
use actix_web_actors::ws::WebsocketContext;
use futures_util::{Stream, StreamExt, stream};
use socket2::SockRef;
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    time::timeout,
};

use super::actor::SocketActor;
use crate::{
    http::listener::Accepted,
    sockets::{Attached, Shortcut},
};

const CHUNK: usize = 4096;
const MAX_HEADER: usize = 10;
/// Left alone, the kernel would keep megabytes for each client that does not read.
const SEND_BUFFER: usize = 64 * 1024;
/// Closing with unread input resets the connection, which could lose the Close frame.
const LINGER: Duration = Duration::from_secs(1);

struct Wire {
    accepted: RefCell<Accepted>,
    /// Outlives the actor, so that the socket counts for as long as it has a descriptor.
    attached: Rc<Attached>,
    /// The task waits, and has written all that the actor gave it.
    is_idle: Cell<bool>,
    /// The end of a frame that the kernel took only part of from the shortcut.
    unsent: Cell<Option<Box<[u8]>>>,
}

impl Shortcut for Wire {
    fn try_write(&self, text: &str) -> bool {
        if !self.is_idle.get() {
            return false;
        }
        let mut frame = BytesMut::with_capacity(MAX_HEADER + text.len());
        Parser::write_message(&mut frame, text, OpCode::Text, true, false);
        let Ok(written) = self.accepted.borrow().stream.try_write(&frame) else { return false };
        if written < frame.len() {
            self.unsent.set(Some(frame[written..].into()));
            self.is_idle.set(false);
            self.attached.socket.outbox.wake_writer();
        }
        true
    }
}

impl Drop for Wire {
    /// A plain close would wait behind what the client has not read, and the kernel would keep all of that.
    fn drop(&mut self) {
        if self.attached.socket.outbox.is_dropped() {
            SockRef::from(&self.accepted.get_mut().stream).set_linger(Some(Duration::ZERO)).ok();
        }
    }
}

impl Wire {
    /// Empty at the end of the stream.
    fn poll_chunk(&self, cx: &mut Context) -> Poll<Bytes> {
        let mut space = [MaybeUninit::uninit(); CHUNK];
        let mut buffer = ReadBuf::uninit(&mut space);
        ready!(Pin::new(&mut self.accepted.borrow_mut().stream).poll_read(cx, &mut buffer)).ok();
        Poll::Ready(Bytes::copy_from_slice(buffer.filled()))
    }

    /// The actor's decoder reads all it can before each frame. Pausing while it still has frames
    /// keeps a flood in the kernel, where TCP slows the sender.
    fn poll_input(&self, cx: &mut Context, is_fed: &Cell<bool>) -> Poll<Option<Result<Bytes, PayloadError>>> {
        if is_fed.take() {
            if self.accepted.borrow().stream.poll_read_ready(cx).is_ready() {
                cx.waker().wake_by_ref();
            }
            return Poll::Pending;
        }
        let chunk = ready!(self.poll_chunk(cx));
        is_fed.set(true);
        Poll::Ready((!chunk.is_empty()).then_some(Ok(chunk)))
    }

    fn poll_output<E>(
        &self,
        cx: &mut Context,
        actor: &mut (impl Stream<Item = Result<Bytes, E>> + Unpin),
    ) -> Poll<Option<Bytes>> {
        self.is_idle.set(false);
        if let Some(unsent) = self.unsent.take() {
            return Poll::Ready(Some(unsent.into()));
        }
        let output = actor.poll_next_unpin(cx).map(|bytes| bytes?.ok());
        self.is_idle.set(output.is_pending());
        output
    }

    async fn write(&self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            match poll_fn(|cx| Pin::new(&mut self.accepted.borrow_mut().stream).poll_write(cx, bytes)).await?
            {
                0 => return Err(io::ErrorKind::WriteZero.into()),
                written => bytes = &bytes[written..],
            }
        }
        Ok(())
    }

    async fn linger(&self) {
        poll_fn(|cx| Pin::new(&mut self.accepted.borrow_mut().stream).poll_shutdown(cx)).await.ok();
        while !poll_fn(|cx| self.poll_chunk(cx)).await.is_empty() {}
    }
}

pub async fn run(accepted: Accepted, head: Vec<u8>, actor: SocketActor) -> io::Result<()> {
    SockRef::from(&accepted.stream).set_send_buffer_size(SEND_BUFFER)?;
    let (accepted, attached) = (RefCell::new(accepted), actor.attached.clone());
    let wire = Rc::new(Wire { accepted, attached, is_idle: Cell::new(false), unsent: Cell::new(None) });
    wire.attached.socket.outbox.set_shortcut(Rc::<Wire>::downgrade(&wire));
    wire.write(&head).await?;
    drop(head);

    let (reader, is_fed, codec) =
        (wire.clone(), actor.is_fed.clone(), Codec::new().max_size(actor.max_bytes));
    let input = stream::poll_fn(move |cx| reader.poll_input(cx, &is_fed));
    let mut output = WebsocketContext::with_codec(actor, input, codec).boxed_local();
    while let Some(bytes) = poll_fn(|cx| wire.poll_output(cx, &mut output)).await {
        wire.write(&bytes).await?;
    }
    drop(output);
    Ok(Box::pin(timeout(LINGER, wire.linger())).await?)
}
