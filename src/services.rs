//! The parts of a running node, and how messages from the cluster reach them.

use std::{cell::Cell, rc::Rc, time::Duration};

use tokio::time::sleep;

use crate::{
    accounts::Accounts,
    cluster::{Cluster, NodeMessage},
    matches::{Matches, retention},
    matchmaking::Matchmaking,
    model::NodeId,
    settings::Settings,
    sockets::SocketParts,
    store::{Lease, Result, Store, StoreError},
};

const RETRY_AFTER: Duration = Duration::from_millis(200);

pub struct Services {
    pub settings: Rc<Settings>,
    pub store: Store,
    pub cluster: Rc<Cluster>,
    pub accounts: Rc<Accounts>,
    pub matches: Rc<Matches>,
    pub matchmaking: Rc<Matchmaking>,
    pub sockets: SocketParts,
    has_joined: Cell<bool>,
}

impl Services {
    /// `about` is what the node tells the others of itself.
    pub fn new(settings: Settings, store: Store, about: Lease) -> std::io::Result<Rc<Self>> {
        let settings = Rc::new(settings);
        let cluster = Cluster::new(store.clone(), Duration::from_millis(settings.cluster.lease_ms), about);
        let accounts = Accounts::new(cluster.clone(), &settings)?;
        let matches = Matches::new(cluster.clone(), (&*settings).into());
        let matchmaking = Matchmaking::new(cluster.clone(), matches.clone(), settings.matchmaking.clone());
        let sockets = SocketParts::start(
            &cluster.parts,
            matches.clone(),
            &matchmaking.parts,
            accounts.tokens().clone(),
            &settings,
        );
        let has_joined = Cell::new(false);
        Ok(Rc::new(Self { settings, store, cluster, accounts, matches, matchmaking, sockets, has_joined }))
    }

    pub fn has_joined(&self) -> bool {
        self.has_joined.get()
    }

    /// Waits for the store, however long that takes, and starts the node's chores.
    pub async fn start(self: &Rc<Self>) -> Result<()> {
        let mut last_cause = String::new();
        loop {
            match self.join().await {
                Ok(()) => break,
                Err(StoreError::Unavailable(cause)) if cause == last_cause => {}
                Err(StoreError::Unavailable(cause)) => {
                    tracing::error!("{cause}; waiting for it");
                    last_cause = cause;
                }
                Err(error) => return Err(error),
            }
            sleep(RETRY_AFTER).await;
        }
        actix::spawn(self.matches.clone().share_out_orphans());
        actix::spawn(self.matches.clone().heal());
        actix::spawn(self.matchmaking.clone().run());
        self.sockets.start_healing(&self.cluster.parts, &self.settings);
        if self.settings.store.retention_days > 0 {
            actix::spawn(retention::keep_deleting(self.cluster.clone(), self.settings.store.retention_days));
        }
        self.has_joined.set(true);
        Ok(())
    }

    async fn join(self: &Rc<Self>) -> Result<()> {
        self.store.reach().await?;
        self.store.claim_format().await?;
        let services = self.clone();
        self.cluster.join(move |from, message| services.receive(from, message)).await
    }

    fn receive(&self, from: NodeId, message: NodeMessage) {
        let Self { matches, matchmaking, sockets, .. } = self;
        match message {
            NodeMessage::Command(request) => matches.command(from, request),
            NodeMessage::Answer { id, answer } => sockets.feed.on_answer(from, id, answer),
            NodeMessage::News(news) => sockets.feed.on_news(from, news),
            NodeMessage::Unwatch { match_id } => matches.unwatch(from, match_id),
            NodeMessage::Adopt { matches: ids, from } => {
                ids.into_iter().for_each(|id| matches.recover(id, from))
            }
            NodeMessage::Refresh { player } => sockets.sync.on_refresh(player),
            NodeMessage::Tell { player, message } => sockets.registry.send_to_player(player, &message),
            NodeMessage::Probe { id, player } => {
                drop(actix::spawn(sockets.prober.clone().on_probe(from, id, player)))
            }
            NodeMessage::Queued => matchmaking.note_new_ticket(),
            NodeMessage::Form { id, tickets } => {
                drop(actix::spawn(matchmaking.clone().host(from, id, *tickets)))
            }
            // The cluster hands these to whoever asked.
            NodeMessage::Reply { .. } => {}
        }
    }
}
