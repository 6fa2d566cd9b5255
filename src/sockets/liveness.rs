//! Finds out whether clients are still there. This runs outside the socket actors, because a peer that
//! does not read blocks its actor.

use std::{cell::RefCell, rc::Rc, time::Duration};

use foldhash::HashMap;
use tokio::{
    sync::oneshot,
    time::{sleep, timeout},
};

use super::{outbox::Outgoing, registry::SocketRegistry, socket::Socket};
use crate::{
    cluster::{Messenger, NodeMessage},
    model::{CloseCause, NodeId, PlayerId, Silence},
};

/// Silence is counted in sweeps rather than by the clock, so that a pause of this node drops no client.
const SWEEPS_PER_TIMEOUT: u32 = 6;
/// One short, so that a socket that is closing is gone within the timeout even if its sweeps run late.
const SWEEPS_TO_CLOSE: u32 = SWEEPS_PER_TIMEOUT - 1;
/// The first sweep may come at once, so the third follows at least a third of the timeout.
const PING_AFTER_SWEEPS: [u32; 2] = [3, 5];
/// A sweep goes in slices this far apart, so that pings do not all leave at once.
const SLICE: Duration = Duration::from_millis(100);

/// Pings quiet sockets, and drops those that stay silent, or take to close, for `max_silence`.
pub(super) async fn keep_sweeping(registry: Rc<SocketRegistry>, max_silence: Duration) {
    let sweep = max_silence / SWEEPS_PER_TIMEOUT;
    let slices = (sweep.div_duration_f32(SLICE) as u32).max(1);
    for slice in (0..u64::from(slices)).cycle() {
        sleep(sweep / slices).await;
        registry
            .open_sockets(|id| id % u64::from(slices) == slice)
            .iter()
            .for_each(|socket| count_silence(socket));
    }
}

fn count_silence(socket: &Socket) {
    let silent = socket.silent_sweeps.get() + 1;
    socket.silent_sweeps.set(silent);
    if silent > SWEEPS_PER_TIMEOUT || socket.outbox.is_closing() && silent >= SWEEPS_TO_CLOSE {
        socket.outbox.drop_connection(CloseCause::TimedOut);
    } else if PING_AFTER_SWEEPS.contains(&silent) {
        socket.outbox.push(Outgoing::Ping(0));
    }
}

/// Whether the socket has left a ping unanswered for a whole sweep.
pub(super) fn is_silent(socket: &Socket) -> bool {
    socket.silent_sweeps.get() > PING_AFTER_SWEEPS[0]
}

pub(super) fn silence_of(socket: &Socket, max_silence: Duration) -> Option<Silence> {
    let sweep_ms = (max_silence / SWEEPS_PER_TIMEOUT).as_millis() as u32;
    // Half a sweep more, since sweeps run a little late.
    let ping_ms = PING_AFTER_SWEEPS[0] * sweep_ms + sweep_ms / 2;
    is_silent(socket).then(|| Silence { ms: (socket.silent_sweeps.get() - 1) * sweep_ms, ping_ms })
}

/// Confirms that a player is there, just before they are seated.
pub struct Prober {
    messenger: Rc<Messenger>,
    registry: Rc<SocketRegistry>,
    pong_within: Duration,
    /// By the nonce of the ping.
    awaiting_pong: RefCell<HashMap<u64, oneshot::Sender<()>>>,
}

impl Prober {
    pub(super) fn new(messenger: Rc<Messenger>, registry: Rc<SocketRegistry>, pong_within: Duration) -> Self {
        Self { messenger, registry, pong_within, awaiting_pong: RefCell::default() }
    }

    pub async fn on_probe(self: Rc<Self>, from: NodeId, id: u64, player: PlayerId) {
        let yes = self.ping(player).await;
        self.messenger.send(from, NodeMessage::Reply { id, yes });
    }

    /// Whether a socket of the player answers a ping that is sent now.
    async fn ping(&self, player: PlayerId) -> bool {
        let Some(player) = self.registry.player(player) else { return false };
        // Waiting for the lock lets `queued` go out before the match can start.
        drop(player.lock.lock().await);
        // The sweep's pings have the nonce 0.
        let (nonce, (pong, ponged)) = (rand::random::<u64>() | 1, oneshot::channel());
        self.awaiting_pong.borrow_mut().insert(nonce, pong);
        player.list().iter().for_each(|socket| socket.outbox.push(Outgoing::Ping(nonce)));
        let has_answered = !player.is_empty() && timeout(self.pong_within, ponged).await.is_ok();
        self.awaiting_pong.borrow_mut().remove(&nonce);
        has_answered
    }

    pub(super) fn on_pong(&self, nonce: u64) {
        if let Some(probe) = self.awaiting_pong.borrow_mut().remove(&nonce) {
            probe.send(()).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::future::{pending, poll_fn};

    use tokio::time::Instant;

    use super::*;
    use crate::{
        cluster::testing::{TestNode, settings},
        sockets::{
            Closing,
            testing::{ADA, network, sent},
        },
        store::TokenHash,
    };

    fn with_one_socket() -> (Rc<SocketRegistry>, Rc<Socket>) {
        let registry = Rc::new(SocketRegistry::new(settings(&[]).limits));
        let socket = registry.add(Some((ADA, TokenHash([0; 32]))), network(1)).unwrap();
        (registry, socket)
    }

    #[tokio::test(start_paused = true)]
    async fn a_silent_socket_is_pinged_twice_and_then_dropped() {
        let ((registry, socket), connection) = (with_one_socket(), tokio::spawn(pending::<()>()));
        socket.outbox.connect(connection.abort_handle());
        let (began, max_silence) = (Instant::now(), Duration::from_secs(30));
        let watching = async {
            sleep(max_silence).await;
            assert_eq!((sent(&socket).join(" "), connection.is_finished()), ("ping ping".into(), false));
            timeout(max_silence, connection).await.unwrap().unwrap_err();
        };
        tokio::select! {
            () = keep_sweeping(registry, max_silence) => unreachable!(),
            () = watching => assert!(began.elapsed() <= max_silence + max_silence / SWEEPS_PER_TIMEOUT),
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_closing_socket_is_dropped_within_the_timeout_whatever_its_client_sends() {
        let ((registry, socket), max_silence) = (with_one_socket(), Duration::from_secs(30));
        registry.remove(&socket);
        socket.outbox.push(Outgoing::Close(Closing::SignedOut));
        let chatter = async {
            for _ in 0..max_silence.as_secs() {
                socket.on_frame();
                sleep(Duration::from_secs(1)).await;
            }
        };
        tokio::select! {
            () = keep_sweeping(registry, max_silence) => unreachable!(),
            () = chatter => assert!(socket.outbox.is_dropped()),
        }
    }

    #[actix_web::test]
    async fn only_a_pong_to_this_very_ping_confirms_a_player() {
        let (node, (registry, socket)) = (TestNode::join().await, with_one_socket());
        let prober = Prober::new(node.messenger.clone(), registry, Duration::from_millis(50));
        for (offset, is_confirmed) in [(0, true), (1, false)] {
            let answer = async {
                let Outgoing::Ping(nonce) = poll_fn(|cx| socket.outbox.poll_next(cx)).await else { panic!() };
                prober.on_pong(nonce - offset);
            };
            assert_eq!(tokio::join!(biased; prober.ping(ADA), answer).0, is_confirmed);
        }
        assert!(!prober.ping(PlayerId(99)).await);
    }
}
