//! Pings and closes sockets from outside their actors, which a peer that does not read would freeze.

use std::{rc::Rc, time::Duration};

use futures_util::future::join_all;
use tokio::{
    sync::oneshot,
    time::{Instant, sleep, sleep_until, timeout},
};

use super::{Closing, Outgoing, Socket, Sockets};
use crate::{
    cluster::NodeMessage,
    model::{NodeId, PlayerId},
};

/// Silence is counted in sweeps rather than by the clock, so that a pause of ours is not held against anyone.
const SWEEPS_PER_TIMEOUT: u32 = 6;
/// The first sweep may come at once, so the third follows at least a third of the timeout.
const PING_AFTER_SWEEPS: [u32; 2] = [3, 5];
/// A sweep goes in slices this far apart, so that pings do not all leave at once.
const SLICE: Duration = Duration::from_millis(100);
/// A few sockets need not be spread over the whole time.
const MOST_BETWEEN_CLOSES: Duration = Duration::from_millis(20);
/// A minute by default: longer than a failover, and shorter than a countdown.
const CUT_OFF_LEASES: u32 = 12;
const DEPARTURE_TAKES: Duration = Duration::from_secs(1);

impl Sockets {
    fn every_socket(&self) -> Vec<Rc<Socket>> {
        self.all.borrow().values().cloned().collect()
    }

    pub async fn keep_sweeping(self: Rc<Self>) {
        let sweep = Duration::from_secs(self.settings.socket.timeout_secs) / SWEEPS_PER_TIMEOUT;
        let slices = (sweep.div_duration_f32(SLICE) as u32).max(1);
        for slice in (0..u64::from(slices)).cycle() {
            sleep(sweep / slices).await;
            for (_, socket) in self.all.borrow().iter().filter(|&(id, _)| id % u64::from(slices) == slice) {
                let silent = socket.silent_sweeps.get() + 1;
                socket.silent_sweeps.set(silent);
                if silent > SWEEPS_PER_TIMEOUT {
                    socket.drop_connection();
                } else if PING_AFTER_SWEEPS.contains(&silent) {
                    socket.send(Outgoing::Ping(0));
                }
            }
        }
    }

    /// Tells `from` whether a socket of the player answers a ping that is sent now.
    pub async fn probe(self: Rc<Self>, from: NodeId, id: u64, player: PlayerId) {
        let (nonce, (pong, ponged)) = (rand::random::<u64>() | 1, oneshot::channel());
        let mut sockets = Vec::new();
        if let Some(tabs) = self.tabs(player) {
            // Taking a turn lets `queued` go out before the match can start.
            drop(tabs.turn.lock().await);
            sockets = tabs.sockets();
        }
        self.probes.borrow_mut().insert(nonce, pong);
        sockets.iter().for_each(|socket| socket.send(Outgoing::Ping(nonce)));
        let patience = Duration::from_secs(self.settings.matchmaking.confirm_secs);
        let yes = !sockets.is_empty() && timeout(patience, ponged).await.is_ok();
        self.probes.borrow_mut().remove(&nonce);
        self.cluster.send(from, NodeMessage::Reply { id, yes });
    }

    pub fn ponged(&self, nonce: u64) {
        if let Some(probe) = self.probes.borrow_mut().remove(&nonce) {
            probe.send(()).ok();
        }
    }

    /// The store may be away for this node alone. The others then count its players as away, so they
    /// must look for another node before their countdowns end.
    pub async fn evacuate_when_cut_off(self: Rc<Self>) {
        while !self.cluster.store.backend().is_exclusive() {
            self.cluster.cut_off_for(CUT_OFF_LEASES).await;
            tracing::warn!("the store is still away; sending every client to look for another node");
            self.close_all(Duration::from_secs(self.settings.drain.spread_secs)).await;
        }
    }

    /// Refuses new sockets, or takes them again.
    pub fn set_closing(&self, is_closing: bool) {
        self.is_closing.set(is_closing);
    }

    /// Sends every client elsewhere, over at most `spread`.
    pub async fn close_all(self: &Rc<Self>, spread: Duration) {
        let (mut sockets, began) = (self.every_socket(), Instant::now());
        // A match's seats go together, or our order would decide which of them left first, and forfeits.
        sockets.sort_by_cached_key(|socket| {
            socket.cursors.borrow().iter().find(|cursor| cursor.is_seated).map(|cursor| cursor.match_id.0)
        });
        let gap = (spread / sockets.len().max(1) as u32).min(MOST_BETWEEN_CLOSES);
        let close = async |(socket, place): (Rc<Socket>, u32)| {
            sleep_until(began + gap * place).await;
            // Leaving is stored first, or it could end the ticket that the player takes at the next node.
            if let Some(tabs) = self.remove(&socket) {
                timeout(DEPARTURE_TAKES, actix::spawn(self.clone().see_off(tabs))).await.ok();
            }
            socket.send(Outgoing::Close(Closing::Restart));
        };
        join_all(sockets.into_iter().zip(0..).map(close)).await;
    }
}
