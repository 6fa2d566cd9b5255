//! All that the transport sees of this folder: it attaches a socket, feeds it frames, and drops it.

use std::rc::Rc;

use super::{
    liveness::Prober,
    player_sync::{Cause, PlayerSync},
    presence::Presence,
    registry::SocketRegistry,
    requests::RequestHandler,
    socket::{Credentials, Socket},
};
use crate::{
    accounts::Network,
    cluster::NoticeBoard,
    model::CloseCause,
    protocol::{Refusal, ServerMessage},
};

pub struct Gateway {
    registry: Rc<SocketRegistry>,
    sync: Rc<PlayerSync>,
    presence: Rc<Presence>,
    requests: Rc<RequestHandler>,
    prober: Rc<Prober>,
    notices: Rc<NoticeBoard>,
}

/// A socket on this node. It counts in the limits until this is dropped, along with its connection.
pub struct Attached {
    gateway: Rc<Gateway>,
    pub socket: Rc<Socket>,
}

impl Gateway {
    pub(super) fn new(
        registry: Rc<SocketRegistry>,
        sync: Rc<PlayerSync>,
        presence: Rc<Presence>,
        requests: Rc<RequestHandler>,
        prober: Rc<Prober>,
        notices: Rc<NoticeBoard>,
    ) -> Self {
        Self { registry, sync, presence, requests, prober, notices }
    }

    /// Tells every socket of each change to the operators' notice.
    pub(super) async fn keep_sending_notices(self: Rc<Self>) {
        let mut changes = self.notices.changes();
        while changes.changed().await.is_ok() {
            self.registry.send_to_all(&ServerMessage::Notice(changes.borrow_and_update().clone()));
        }
    }

    /// Takes a socket in, with `hello` waiting in its outbox.
    pub async fn attach(
        self: &Rc<Self>,
        credentials: Option<Credentials>,
        network: Network,
        is_browser: bool,
    ) -> Result<Attached, Refusal> {
        let attached = Attached { gateway: self.clone(), socket: self.registry.add(credentials, network)? };
        attached.socket.is_browser.set(is_browser);
        match attached.socket.player.and_then(|id| self.registry.player(id)) {
            Some(player) => {
                self.sync.sync(&player, Cause::Arrival).await?;
                self.presence.on_arrival(&player);
            }
            None => attached.socket.send(&ServerMessage::Hello {
                player: None,
                match_id: None,
                queued: false,
                waited_ms: None,
            }),
        }
        let notice = self.notices.current();
        if notice.text.is_some() {
            attached.socket.send(&ServerMessage::Notice(notice));
        }
        Ok(attached)
    }
}

impl Attached {
    pub fn on_text(&self, text: &[u8]) {
        self.gateway.requests.on_text(&self.socket, text);
    }

    pub fn on_pong(&self, nonce: u64) {
        self.gateway.prober.on_pong(nonce);
    }

    /// No more frames will be handled. Its player leaves now, though the last bytes may take a while.
    pub fn detach(&self) {
        self.socket.outbox.set_cause(CloseCause::Closed);
        self.socket.outbox.close();
        self.gateway.presence.on_connection_lost(&self.socket);
    }
}

impl Drop for Attached {
    fn drop(&mut self) {
        self.detach();
        self.gateway.registry.release(&self.socket);
    }
}

#[cfg(test)]
mod tests;
