//! Builds the parts of a node, hands each what it uses, and starts their background tasks.

use std::{net::SocketAddr, rc::Rc, time::Duration};

use actix_web::web::ServiceConfig;

use super::{address, router::MessageRouter};
use crate::{
    accounts::AccountParts,
    archiver,
    cluster::{ClusterParts, Load, LossWatch, store_gauges},
    fair_play::{Blocks, Bots, Reports},
    http::{Assets, OtherBuilds, Readiness},
    matches::{Matches, retention},
    matchmaking::MatchmakingParts,
    metrics::METRICS,
    moderation::ModerationParts,
    oidc::{OidcParts, Providers},
    retry::Backoff,
    settings::{Limits, LiveLimits, Settings},
    sockets::SocketParts,
    store::{Lease, Result, Store, StoreError, UNFINISHED_RESTORE},
    supervisor::Supervisor,
};

pub struct Services {
    pub settings: Rc<Settings>,
    pub limits: LiveLimits,
    pub readiness: Rc<Readiness>,
    pub cluster: ClusterParts,
    pub matches: Rc<Matches>,
    pub sockets: SocketParts,
    loss_watch: Rc<LossWatch>,
    accounts: AccountParts,
    oidc: OidcParts,
    matchmaking: MatchmakingParts,
    moderation: ModerationParts,
    assets: Rc<Assets>,
}

impl Services {
    /// `about` is what the node's lease says about it.
    pub fn new(
        settings: Settings,
        store: Store,
        providers: Providers,
        about: Lease,
        supervisor: Supervisor,
    ) -> std::io::Result<Self> {
        let lease = Duration::from_millis(settings.cluster.lease_ms);
        let limits = LiveLimits::from(settings.limits.clone());
        let loss_watch = Rc::new(LossWatch::new(store.clone()));
        let (cluster, inbox) = ClusterParts::new(store, lease, about, supervisor);
        let matches = Matches::from_parts(&cluster, &settings);
        let accounts = AccountParts::new(&cluster, matches.reader().clone(), &settings, &limits)?;
        let oidc = OidcParts::new(&cluster, &accounts, providers);
        let matchmaking =
            MatchmakingParts::new(&cluster, matches.clone(), &settings.matchmaking, &settings.fair_play);
        let sockets = SocketParts::start(
            &cluster,
            matches.clone(),
            &matchmaking,
            accounts.accounts.tokens().clone(),
            &settings,
            &limits,
        );
        let moderation = ModerationParts::new(&cluster, accounts.accounts.clone(), matches.reader().clone());
        let router = MessageRouter {
            messenger: cluster.messenger.clone(),
            notices: cluster.notices.clone(),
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
        let assets = Rc::new(Assets::load(&settings.site));
        Ok(Self {
            settings,
            limits,
            readiness,
            cluster,
            matches,
            sockets,
            loss_watch,
            accounts,
            oidc,
            matchmaking,
            moderation,
            assets,
        })
    }

    pub fn set_limits(&self, limits: Limits) {
        METRICS.sockets_limit.set(limits.sockets_per_node as i64);
        self.matches.set_quick_actions(limits.match_actions);
        self.limits.set(limits);
    }

    /// Everything that an HTTP handler may take as a `Service`.
    pub fn provide(&self, config: &mut ServiceConfig) {
        let ClusterParts { store, clock, .. } = &self.cluster;
        let bots = Bots::new(store.clone(), self.matchmaking.queue.clone(), self.matches.reader().clone());
        config
            .app_data(self.settings.clone())
            .app_data(Rc::new(self.limits.clone()))
            .app_data(self.readiness.clone())
            .app_data(self.assets.clone())
            .app_data(Rc::new(OtherBuilds::new(store.clone())))
            .app_data(self.loss_watch.clone())
            .app_data(Rc::new(store.clone()))
            .app_data(clock.clone())
            .app_data(self.cluster.membership.clone())
            .app_data(self.cluster.tracker.clone())
            .app_data(self.cluster.notices.clone())
            .app_data(self.moderation.audit.clone())
            .app_data(self.moderation.staff.clone())
            .app_data(self.moderation.sanctions.clone())
            .app_data(self.moderation.bans.clone())
            .app_data(self.moderation.reports.clone())
            .app_data(self.moderation.undo.clone())
            .app_data(self.moderation.analyst.clone())
            .app_data(self.accounts.accounts.clone())
            .app_data(self.accounts.accounts.tokens().clone())
            .app_data(self.accounts.confirmations.clone())
            .app_data(self.accounts.recovery.clone())
            .app_data(self.accounts.renames.clone())
            .app_data(self.accounts.guests.clone())
            .app_data(self.oidc.providers.clone())
            .app_data(self.oidc.flow.clone())
            .app_data(self.oidc.links.clone())
            .app_data(self.oidc.sign_ups.clone())
            .app_data(self.matches.clone())
            .app_data(self.matches.reader().clone())
            .app_data(self.matchmaking.queue.clone())
            .app_data(self.matchmaking.invitations.clone())
            .app_data(self.matchmaking.offers.clone())
            .app_data(Rc::new(Blocks::new(store.clone(), &self.matchmaking)))
            .app_data(Rc::new(Reports::new(store.clone(), clock.clone())))
            .app_data(Rc::new(bots))
            .app_data(self.sockets.gateway.clone())
            .app_data(self.sockets.client.clone());
    }

    /// Waits for the store, however long that takes, joins the cluster, and starts the tasks that need it.
    pub async fn start(&self, ops_address: SocketAddr) -> Result<()> {
        let (mut last_cause, mut backoff) = (String::new(), Backoff::default());
        loop {
            match self.join(ops_address).await {
                Ok(()) => break,
                Err(StoreError::Unavailable(cause)) if cause == last_cause || self.loss_watch.is_lost() => {}
                Err(StoreError::Unavailable(cause)) => {
                    tracing::error!("{cause}; waiting for it");
                    last_cause = cause;
                }
                Err(error) => return Err(error),
            }
            backoff.wait().await;
        }
        let ClusterParts { store, clock, membership, supervisor, .. } = &self.cluster;
        supervisor.spawn("loss watch", self.loss_watch.clone().run());
        supervisor.spawn("orphans", self.matches.clone().share_out_orphans());
        supervisor.spawn("match healing", self.matches.clone().heal());
        supervisor.spawn("turn ages", self.matches.clone().keep_saving_turns());
        supervisor.spawn("matchmaker", self.matchmaking.matchmaker.clone().run());
        self.sockets.start_with_store(&self.cluster, &self.settings);
        supervisor.spawn("notice", self.cluster.notices.clone().keep_reading());
        self.moderation.start(&self.cluster);
        self.accounts.start(&self.cluster);
        archiver::start(&self.cluster, &self.settings.archive);
        supervisor.spawn("store gauges", store_gauges::keep_reporting(store.clone(), membership.clone()));
        let days = self.settings.store.retention_days;
        if days > 0 {
            supervisor.spawn(
                "retention",
                retention::enforce(store.clone(), clock.clone(), membership.clone(), days),
            );
        }
        // Before the node is ready, since whoever gets its page may ask any other for the files.
        supervisor.spawn("build keeper", self.assets.keeper(store.clone(), clock.clone()).start().await);
        self.readiness.set_joined();
        Ok(())
    }

    async fn join(&self, ops_address: SocketAddr) -> Result<()> {
        let store = &self.cluster.store;
        store.reach().await?;
        if !self.loss_watch.is_lost() {
            store.try_commands().await?;
            // Nothing is written to a store that this release must not serve.
            store.usable_format().await?;
        }
        self.loss_watch.look().await?;
        // A wrong archive stops the start. One that is away does not, and its watch goes on trying.
        if let Err(error @ StoreError::Unusable(_)) = store.connect_archive().await {
            return Err(error);
        }
        store.claim_format().await?;
        if store.restoring().await?.is_some() {
            tracing::warn!("{UNFINISHED_RESTORE}");
        }
        // Before any socket, or a node that starts during a pause would seat players.
        self.cluster.notices.read().await?;
        self.cluster.lease.set_ops_address(match &self.settings.ops.advertise {
            Some(given) => given.clone(),
            None => address::reachable(ops_address, store.server()).await.to_string(),
        });
        let (registry, matches) = (self.sockets.registry.clone(), self.matches.clone());
        self.cluster.join(move || Load { sockets: registry.count(), matches: matches.count() }).await
    }
}
