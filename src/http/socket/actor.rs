//! The socket actor: frames in, frames out, and the limits on their size and rate.

use std::{cell::Cell, num::NonZeroU32, rc::Rc, task::Poll, time::Duration};

use actix::{Actor, ActorContext, AsyncContext, StreamHandler};
use actix_http::ws::Item;
use actix_web_actors::ws::{CloseCode, CloseReason, Message, ProtocolError, WebsocketContext};
use futures_util::stream;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};

use crate::{
    metrics::Limit,
    model::CloseCause,
    protocol::{ClientMessage, Code, Refusal},
    settings::{FromLimits, Limits, LiveLimits},
    sockets::{Attached, Closing, Outgoing},
};

/// A socket is closed once this many more of its frames were over the rate than within it.
const MAX_EXCESS: u32 = 200;
const SIGNED_OUT: u16 = 4001;

type Context = WebsocketContext<SocketActor>;

pub struct SocketActor {
    pub attached: Rc<Attached>,
    pub max_bytes: usize,
    /// Set by each frame, after which the decoder may hold another.
    pub is_fed: Rc<Cell<bool>>,
    rate: FromLimits<DefaultDirectRateLimiter>,
    excess: u32,
    /// The fragments so far, and whether they are text.
    partial: Option<(Vec<u8>, bool)>,
}

fn rate_limiter(limits: &Limits) -> DefaultDirectRateLimiter {
    let positive = |number| NonZeroU32::new(number).unwrap_or(NonZeroU32::MIN);
    let quota = Quota::per_second(positive(limits.messages_per_sec));
    RateLimiter::direct(quota.allow_burst(positive(2 * limits.messages_per_sec)))
}

impl SocketActor {
    pub fn new(attached: Attached, limits: &LiveLimits) -> Self {
        Self {
            attached: Rc::new(attached),
            max_bytes: limits.get().message_bytes,
            is_fed: Rc::default(),
            rate: FromLimits::new(limits.clone(), rate_limiter),
            excess: 0,
            partial: None,
        }
    }

    fn is_within_rate(&mut self) -> Result<bool, Closing> {
        let is_within = self.rate.get().check().is_ok();
        self.excess = if is_within { self.excess.saturating_sub(1) } else { self.excess + 1 };
        if self.excess > MAX_EXCESS { Err(Closing::Flooding) } else { Ok(is_within) }
    }

    fn take_frame(&mut self, frame: Message, ctx: &mut Context) -> Result<(), Closing> {
        match frame {
            Message::Text(_) | Message::Binary(_) if self.partial.is_some() => {
                return Err(Closing::BrokenFrame);
            }
            Message::Text(text) => self.take_message(text.as_bytes(), true)?,
            Message::Binary(bytes) => self.take_message(&bytes, false)?,
            Message::Continuation(fragment) => self.take_fragment(fragment)?,
            Message::Ping(bytes) => {
                self.is_within_rate()?;
                ctx.pong(&bytes);
            }
            Message::Pong(bytes) => {
                self.is_within_rate()?;
                if let Ok(nonce) = bytes[..].try_into() {
                    self.attached.on_pong(u64::from_be_bytes(nonce));
                }
            }
            Message::Close(reason) => {
                ctx.close(reason.map(|reason| reason.code.into()));
                ctx.stop();
            }
            Message::Nop => {}
        }
        Ok(())
    }

    fn take_fragment(&mut self, fragment: Item) -> Result<(), Closing> {
        let (Item::FirstText(bytes) | Item::FirstBinary(bytes) | Item::Continue(bytes) | Item::Last(bytes)) =
            &fragment;
        let (mut whole, is_text) =
            self.partial.take().unwrap_or((Vec::new(), matches!(fragment, Item::FirstText(_))));
        if whole.len() + bytes.len() > self.max_bytes {
            return Err(Closing::TooBig);
        }
        whole.extend_from_slice(bytes);
        if matches!(fragment, Item::Last(_)) {
            if is_text && str::from_utf8(&whole).is_err() {
                return Err(Closing::NotUtf8);
            }
            return self.take_message(&whole, is_text);
        }
        self.partial = Some((whole, is_text));
        // Empty fragments would never reach the size limit.
        if bytes.is_empty() { self.is_within_rate().map(drop) } else { Ok(()) }
    }

    fn take_message(&mut self, bytes: &[u8], is_text: bool) -> Result<(), Closing> {
        let is_within_rate = self.is_within_rate()?;
        let socket = &self.attached.socket;
        if !is_within_rate {
            let refusal =
                Refusal::limited(Limit::Messages, "Too many messages. Slow down.", Duration::from_secs(1));
            socket.refuse_here(refusal, ClientMessage::match_named(bytes));
        } else if is_text {
            self.attached.on_text(bytes);
        } else {
            let refusal = Refusal::new(Code::BadMessage, "Send JSON as text, not as a binary frame.");
            socket.refuse_here(refusal, ClientMessage::match_named(bytes));
        }
        Ok(())
    }
}

fn close(closing: Closing, ctx: &mut Context) {
    let (code, why) = match closing {
        Closing::BrokenFrame => (CloseCode::Protocol, "broken frame"),
        Closing::NotUtf8 => (CloseCode::Invalid, "text must be UTF-8"),
        Closing::Flooding => (CloseCode::Policy, "too many messages"),
        Closing::TooBig => (CloseCode::Size, "message too big"),
        Closing::Restart => (CloseCode::Restart, "reconnect"),
        Closing::SignedOut => (CloseCode::Other(SIGNED_OUT), "signed out"),
    };
    match closing {
        Closing::TooBig => Limit::MessageSize.hit(),
        Closing::Flooding => Limit::Messages.hit(),
        _ => {}
    }
    ctx.close(Some(CloseReason { code, description: Some(why.into()) }));
    ctx.stop();
}

impl Actor for SocketActor {
    type Context = Context;

    /// A mailbox would grow without bound while the peer does not read, hence the outbox.
    fn started(&mut self, ctx: &mut Context) {
        let socket = self.attached.socket.clone();
        ctx.add_stream(stream::poll_fn(move |cx| -> Poll<Option<Outgoing>> {
            socket.outbox.poll_next(cx).map(Some)
        }));
    }

    fn stopped(&mut self, _: &mut Context) {
        self.attached.detach();
    }
}

impl StreamHandler<Outgoing> for SocketActor {
    fn handle(&mut self, outgoing: Outgoing, ctx: &mut Context) {
        match outgoing {
            Outgoing::Text(text) => ctx.text(text),
            Outgoing::Ping(nonce) => ctx.ping(&nonce.to_be_bytes()),
            Outgoing::Close(closing) => close(closing, ctx),
        }
    }
}

impl StreamHandler<Result<Message, ProtocolError>> for SocketActor {
    fn handle(&mut self, frame: Result<Message, ProtocolError>, ctx: &mut Context) {
        self.is_fed.set(true);
        self.attached.socket.on_frame();
        let frame = frame.map_err(|error| match error {
            ProtocolError::Overflow => Closing::TooBig,
            // The library has no other name for it, and our stream reports no error of its own.
            ProtocolError::Io(error) if error.kind() == std::io::ErrorKind::Other => Closing::NotUtf8,
            _ => Closing::BrokenFrame,
        });
        if let Err(closing) = frame.and_then(|frame| self.take_frame(frame, ctx)) {
            self.attached.socket.outbox.set_cause(CloseCause::BadInput);
            close(closing, ctx);
        }
    }
}
