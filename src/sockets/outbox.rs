//! What waits to be written to one socket. It is bounded: a client that does not read is dropped.

use std::{
    cell::{Cell, OnceCell, RefCell},
    collections::VecDeque,
    rc::Weak,
    task::{Context, Poll, Waker},
};

use bytestring::ByteString;
use tokio::task::AbortHandle;

use crate::{metrics::Limit, model::CloseCause};

/// A long message counts as one more for each of these, so that the outbox is bounded in bytes too.
const BYTES_PER_MESSAGE: usize = 1024;

pub enum Outgoing {
    Text(ByteString),
    Ping(u64),
    Close(Closing),
}

/// Why the server closes a socket.
#[derive(Clone, Copy, Debug)]
pub enum Closing {
    BrokenFrame,
    NotUtf8,
    Flooding,
    TooBig,
    Restart,
    SignedOut,
}

impl Outgoing {
    fn weight(&self) -> usize {
        match self {
            Self::Text(text) => 1 + text.len() / BYTES_PER_MESSAGE,
            _ => 1,
        }
    }
}

/// A way to a socket's connection that need not wake its task.
pub trait Shortcut {
    /// False, with nothing written, if the task must do it.
    fn try_write(&self, text: &str) -> bool;
}

#[derive(Default)]
pub struct Outbox {
    queue: RefCell<VecDeque<Outgoing>>,
    weight: Cell<usize>,
    max_weight: usize,
    writer: Cell<Option<Waker>>,
    connection: OnceCell<AbortHandle>,
    shortcut: OnceCell<Weak<dyn Shortcut>>,
    is_closing: Cell<bool>,
    is_dropped: Cell<bool>,
    cause: Cell<Option<CloseCause>>,
}

impl Outbox {
    pub(super) fn new(max_messages: usize) -> Self {
        Self { max_weight: max_messages, ..Self::default() }
    }

    /// Names the task that holds the connection. A peer that does not read blocks that task, so it can
    /// only be ended from outside.
    pub fn connect(&self, task: AbortHandle) {
        let task = self.connection.get_or_init(|| task);
        if self.is_dropped.get() {
            task.abort();
        }
    }

    pub fn set_shortcut(&self, shortcut: Weak<dyn Shortcut>) {
        self.shortcut.get_or_init(|| shortcut);
    }

    /// Takes no more messages. From now on the socket has a deadline, whatever its client sends.
    pub(super) fn close(&self) {
        self.is_closing.set(true);
    }

    pub(super) fn is_closing(&self) -> bool {
        self.is_closing.get()
    }

    pub fn is_dropped(&self) -> bool {
        self.is_dropped.get()
    }

    /// Says why the socket is about to end. The first cause stands.
    pub fn set_cause(&self, cause: CloseCause) {
        self.cause.update(|first| first.or(Some(cause)));
    }

    /// Unless this node has ended the socket, its client has.
    pub(super) fn cause(&self) -> CloseCause {
        self.cause.get().unwrap_or(CloseCause::Closed)
    }

    /// Ends the connection at once, with no Close frame.
    pub(super) fn drop_connection(&self, cause: CloseCause) {
        self.set_cause(cause);
        self.close();
        self.is_dropped.set(true);
        self.queue.take();
        if let Some(task) = self.connection.get() {
            task.abort();
        }
    }

    pub(super) fn push(&self, outgoing: Outgoing) {
        if self.is_closing() {
            return;
        }
        if self.weight.get() >= self.max_weight {
            Limit::SlowReader.hit();
            return self.drop_connection(CloseCause::SlowReader);
        }
        if matches!(outgoing, Outgoing::Close(_)) {
            self.close();
        }
        self.weight.set(self.weight.get() + outgoing.weight());
        self.queue.borrow_mut().push_back(outgoing);
        self.wake_writer();
    }

    /// As [`Outbox::push`], for a message that nothing is likely to follow, so that it has no write to share.
    pub(super) fn send_now(&self, text: &ByteString) {
        let is_next = self.weight.get() == 0 && !self.is_closing();
        let shortcut = self.shortcut.get().filter(|_| is_next).and_then(Weak::upgrade);
        if !shortcut.is_some_and(|shortcut| shortcut.try_write(text)) {
            self.push(Outgoing::Text(text.clone()));
        }
    }

    pub fn wake_writer(&self) {
        if let Some(writer) = self.writer.take() {
            writer.wake();
        }
    }

    pub fn poll_next(&self, cx: &Context) -> Poll<Outgoing> {
        let Some(outgoing) = self.queue.borrow_mut().pop_front() else {
            self.writer.set(self.writer.take().or_else(|| Some(cx.waker().clone())));
            return Poll::Pending;
        };
        self.weight.set(self.weight.get() - outgoing.weight());
        Poll::Ready(outgoing)
    }
}

#[cfg(test)]
mod tests {
    use std::future::pending;

    use super::*;
    use crate::cluster::testing::soon;

    #[actix_web::test]
    async fn a_client_that_falls_too_far_behind_in_bytes_is_dropped() {
        let (outbox, connection) = (Outbox::new(3), actix::spawn(pending::<()>()));
        outbox.connect(connection.abort_handle());
        let long = || Outgoing::Text("x".repeat(2 * BYTES_PER_MESSAGE).into());
        outbox.push(long());
        assert!(outbox.poll_next(&Context::from_waker(Waker::noop())).is_ready());
        outbox.push(long());
        assert!(!outbox.is_dropped.get(), "what was read no longer counts");
        outbox.push(Outgoing::Ping(0));
        assert!(soon(connection).await.unwrap_err().is_cancelled());
    }
}
