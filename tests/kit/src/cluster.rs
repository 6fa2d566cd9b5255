//! Nodes that share a store.

use futures_util::future::join_all;

use crate::{Game, Node, Player, Redis, Setup, Signal, Socket, until};

pub struct Cluster {
    pub nodes: Vec<Node>,
    /// What new nodes are started with.
    pub setup: Setup,
    redis: Option<Redis>,
}

impl Cluster {
    /// `count` ready nodes on a new Redis. Node 0 is the oldest.
    pub async fn start(count: usize) -> Self {
        Self::with(count, Setup::default()).await
    }

    pub async fn with(count: usize, setup: Setup) -> Self {
        Self::on(Redis::start().await, count, setup).await
    }

    pub async fn on(redis: Redis, count: usize, setup: Setup) -> Self {
        let mut cluster = Self::join(count, setup.redis(&redis.url())).await;
        cluster.redis = Some(redis);
        cluster
    }

    /// Nodes on the store that `setup` names, which the caller keeps running.
    pub async fn join(count: usize, setup: Setup) -> Self {
        let mut cluster = Self { nodes: Vec::new(), setup, redis: None };
        for _ in 0..count {
            cluster.add(cluster.setup.clone()).await;
        }
        cluster
    }

    /// One node on the embedded store.
    pub async fn embedded(setup: Setup) -> Self {
        Self::join(1, setup).await
    }

    /// Starts a further node, usually from `cluster.setup.clone()`, and returns its index.
    pub async fn add(&mut self, setup: Setup) -> usize {
        self.nodes.push(Node::start(setup).await);
        self.nodes.len() - 1
    }

    /// Indexes wrap around, so that a test written for two nodes also runs on one.
    pub fn node(&self, index: usize) -> &Node {
        &self.nodes[index % self.nodes.len()]
    }

    pub fn node_mut(&mut self, index: usize) -> &mut Node {
        let index = index % self.nodes.len();
        &mut self.nodes[index]
    }

    /// The first node that is still running.
    pub fn any(&self) -> &Node {
        self.nodes.iter().find(|node| node.is_running()).expect("every node has ended")
    }

    pub fn redis(&mut self) -> &mut Redis {
        self.redis.as_mut().expect("this cluster did not start its own Redis")
    }

    pub fn kill(&mut self, index: usize) {
        self.node_mut(index).kill();
    }

    /// Drains every node in turn. That leaves no lease, which a later node would have to wait out.
    pub async fn stop(&mut self) {
        for node in &mut self.nodes {
            node.signal(Signal::Term);
            assert!(node.exited().await.success());
        }
    }

    pub async fn player(&self, name: &str) -> Player {
        self.any().player(name).await
    }

    pub async fn connect(&self, index: usize, player: &Player) -> Socket {
        self.node(index).connect(player).await
    }

    /// A ranked match of two new players. The first waits on node 0, which so owns the match, and
    /// the second is on node 1. Their seats are by lot.
    pub async fn game(&self, first: &str, second: &str) -> Game {
        self.meet(&self.player(first).await, &self.player(second).await).await
    }

    /// As [`Cluster::game`], for players who have an account.
    pub async fn meet(&self, first: &Player, second: &Player) -> Game {
        Game::queue(self.connect(0, first).await, self.connect(1, second).await).await
    }

    /// A metric summed over the running nodes.
    pub async fn metric(&self, series: &str) -> f64 {
        let running = self.nodes.iter().filter(|node| node.is_running());
        join_all(running.map(|node| node.metric(series))).await.into_iter().sum()
    }

    pub async fn metric_reaches(&self, series: &str, value: usize) {
        until(&format!("{series} to be {value}"), async || self.metric(series).await == value as f64).await;
    }
}
