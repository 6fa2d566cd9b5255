//! Builds the parts of a node, hands each what it uses, and starts their background tasks.

use std::{rc::Rc, time::Duration};

use actix_web::web::ServiceConfig;

use super::router::MessageRouter;
use crate::{
    accounts::Accounts,
    cluster::{ClusterParts, Load},
    http::Readiness,
    matches::{Matches, retention},
    matchmaking::MatchmakingParts,
    retry::Backoff,
    settings::Settings,
    sockets::SocketParts,
    store::{Lease, Result, Store, StoreError},
    supervisor::Supervisor,
};

pub struct Services {
    pub settings: Rc<Settings>,
    pub readiness: Rc<Readiness>,
    pub cluster: ClusterParts,
    pub matches: Rc<Matches>,
    pub sockets: SocketParts,
    accounts: Rc<Accounts>,
    matchmaking: MatchmakingParts,
}

impl Services {
    /// `about` is what the node's lease says about it.
    pub fn new(
        settings: Settings,
        store: Store,
        about: Lease,
        supervisor: Supervisor,
    ) -> std::io::Result<Self> {
        let lease = Duration::from_millis(settings.cluster.lease_ms);
        let (cluster, inbox) = ClusterParts::new(store, lease, about, supervisor);
        let accounts = Accounts::from_parts(&cluster, &settings)?;
        let matches = Matches::from_parts(&cluster, (&settings).into());
        let matchmaking = MatchmakingParts::new(&cluster, matches.clone(), &settings.matchmaking);
        let sockets =
            SocketParts::start(&cluster, matches.clone(), &matchmaking, accounts.tokens().clone(), &settings);
        let router = MessageRouter {
            messenger: cluster.messenger.clone(),
            matches: matches.clone(),
            matchmaker: matchmaking.matchmaker.clone(),
            ranked: matchmaking.ranked.clone(),
            registry: sockets.registry.clone(),
            feed: sockets.feed.clone(),
            sync: sockets.sync.clone(),
            prober: sockets.prober.clone(),
        };
        cluster.supervisor.spawn("message router", router.run(inbox));
        let (settings, readiness) = (Rc::new(settings), Rc::default());
        Ok(Self { settings, readiness, cluster, matches, sockets, accounts, matchmaking })
    }

    /// Everything that an HTTP handler may take as a `Service`.
    pub fn provide(&self, config: &mut ServiceConfig) {
        config
            .app_data(self.settings.clone())
            .app_data(self.readiness.clone())
            .app_data(Rc::new(self.cluster.store.clone()))
            .app_data(self.cluster.clock.clone())
            .app_data(self.cluster.membership.clone())
            .app_data(self.accounts.clone())
            .app_data(self.accounts.tokens().clone())
            .app_data(self.matches.clone())
            .app_data(self.matches.reader().clone())
            .app_data(self.matchmaking.queue.clone())
            .app_data(self.matchmaking.invitations.clone())
            .app_data(self.sockets.gateway.clone())
            .app_data(self.sockets.client.clone());
    }

    /// Waits for the store, however long that takes, joins the cluster, and starts the tasks that need it.
    pub async fn start(&self) -> Result<()> {
        let (mut last_cause, mut backoff) = (String::new(), Backoff::default());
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
            backoff.wait().await;
        }
        let ClusterParts { store, clock, membership, supervisor, .. } = &self.cluster;
        supervisor.spawn("orphans", self.matches.clone().share_out_orphans());
        supervisor.spawn("match healing", self.matches.clone().heal());
        supervisor.spawn("matchmaker", self.matchmaking.matchmaker.clone().run());
        self.sockets.start_healing(&self.cluster, &self.settings);
        let days = self.settings.store.retention_days;
        if days > 0 {
            supervisor.spawn(
                "retention",
                retention::enforce(store.clone(), clock.clone(), membership.clone(), days),
            );
        }
        self.readiness.set_joined();
        Ok(())
    }

    async fn join(&self) -> Result<()> {
        self.cluster.store.reach().await?;
        self.cluster.store.claim_format().await?;
        let (registry, matches) = (self.sockets.registry.clone(), self.matches.clone());
        self.cluster.join(move || Load { sockets: registry.count(), matches: matches.count() }).await
    }
}
