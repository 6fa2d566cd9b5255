//! Wires this folder's types together, and starts its background tasks.

use std::{rc::Rc, time::Duration};

use tokio::sync::mpsc;

use super::{
    Gateway, MatchClient, MatchFeed, PlayerSync, Prober, SocketRegistry, costs::Costs, heal, liveness,
    outage::OutageWatch, presence::Presence, readers::Readers, requests::RequestHandler,
    spectators::Spectators, visitors::Visitors,
};
use crate::{
    accounts::Tokens,
    cluster::ClusterParts,
    matches::Matches,
    matchmaking::MatchmakingParts,
    settings::{LiveLimits, Settings},
};

pub struct SocketParts {
    pub registry: Rc<SocketRegistry>,
    pub client: Rc<MatchClient>,
    pub feed: Rc<MatchFeed>,
    pub presence: Rc<Presence>,
    pub sync: Rc<PlayerSync>,
    pub prober: Rc<Prober>,
    pub gateway: Rc<Gateway>,
    spectators: Rc<Spectators>,
    tokens: Rc<Tokens>,
    visitors: Rc<Visitors>,
}

impl SocketParts {
    /// Starts the tasks that need no store.
    pub fn start(
        cluster: &ClusterParts,
        matches: Rc<Matches>,
        matchmaking: &MatchmakingParts,
        tokens: Rc<Tokens>,
        settings: &Settings,
        limits: &LiveLimits,
    ) -> Self {
        let (completed, completions) = mpsc::unbounded_channel();
        let registry = Rc::new(SocketRegistry::new(limits.clone()));
        let client = Rc::new(MatchClient::new(
            cluster.membership.clone(),
            cluster.messenger.clone(),
            matches.clone(),
            completed,
        ));
        let spectators = Rc::new(Spectators::new(client.clone()));
        let costs = Rc::new(Costs::new(registry.clone(), limits.clone()));
        let readers = Rc::new(Readers::new(
            matches.reader().clone(),
            client.clone(),
            spectators.clone(),
            costs.clone(),
        ));
        let feed = Rc::new(MatchFeed::new(
            cluster.messenger.clone(),
            registry.clone(),
            client.clone(),
            spectators.clone(),
            readers.clone(),
        ));
        let max_silence = Duration::from_secs(settings.socket.timeout_secs);
        let outage =
            Rc::new(OutageWatch::new(cluster.tracker.clone(), registry.clone(), client.clone(), settings));
        let presence = Rc::new(Presence::new(
            cluster,
            matchmaking,
            registry.clone(),
            client.clone(),
            spectators.clone(),
            outage.clone(),
            max_silence,
        ));
        let visitors = Rc::new(Visitors::new(cluster, registry.clone(), settings));
        let sync = PlayerSync::new(
            cluster,
            matchmaking,
            tokens.clone(),
            registry.clone(),
            client.clone(),
            presence.clone(),
            visitors.clone(),
        );
        let sync = Rc::new(sync);
        let pong_within = Duration::from_secs(settings.matchmaking.confirm_secs);
        let prober = Rc::new(Prober::new(cluster.messenger.clone(), registry.clone(), pong_within));
        let requests =
            RequestHandler::new(cluster, matchmaking, registry.clone(), readers, costs, sync.clone());
        let gateway = Rc::new(Gateway::new(
            registry.clone(),
            sync.clone(),
            presence.clone(),
            Rc::new(requests),
            prober.clone(),
            cluster.notices.clone(),
        ));

        let supervisor = &cluster.supervisor;
        let (resending, completing) =
            (client.clone().keep_resending(), feed.clone().keep_completing(completions));
        // One task, in this order, so that no event of a match can come between a timeout and its refusal.
        supervisor.spawn("match client", async {
            tokio::select! {
                biased;
                () = resending => {}
                () = completing => {}
            }
        });
        supervisor.spawn("notices", gateway.clone().keep_sending_notices());
        supervisor.spawn("outage watch", outage.run());
        supervisor.spawn("pings", liveness::keep_sweeping(registry.clone(), max_silence));
        Self { registry, client, feed, presence, sync, prober, gateway, spectators, tokens, visitors }
    }

    /// Starts the tasks that need the store, once the node has joined the cluster.
    pub fn start_with_store(&self, cluster: &ClusterParts, settings: &Settings) {
        let ClusterParts { store, health, supervisor, .. } = cluster;
        let presence = &self.presence;
        let healer = heal::SocketHealer {
            store: store.clone(),
            health: health.clone(),
            tokens: self.tokens.clone(),
            registry: self.registry.clone(),
            client: self.client.clone(),
            spectators: self.spectators.clone(),
            sync: self.sync.clone(),
            presence: presence.clone(),
        };
        supervisor.spawn("socket healing", healer.run());
        supervisor.spawn("visitors", self.visitors.clone().run());
        // With the embedded store there is no other node to go to.
        if !store.backend().is_exclusive() {
            let spread = Duration::from_secs(settings.drain.spread_secs);
            supervisor
                .spawn("evacuation", heal::evacuate_when_cut_off(health.clone(), presence.clone(), spread));
        }
    }
}
