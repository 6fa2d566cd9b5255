//! Finished matches move to a real PostgreSQL, and nobody can tell.

mod backups;
mod outages;
mod reads;
mod rollout;

use std::time::Duration;

use barricade_testkit::{Cluster, Postgres, Redis, Setup, Signal};

const BACKLOG: &str = "barricade_archive_backlog";
const DOWN: &str = "barricade_archive_down";

struct Stores {
    redis: Redis,
    postgres: Postgres,
}

impl Stores {
    async fn start() -> Self {
        let (redis, postgres) = tokio::join!(Redis::start(), Postgres::start());
        Self { redis, postgres }
    }

    fn without_archive(&self) -> Setup {
        Setup::default().redis(&self.redis.url()).set("limits.cost_per_sec", 10_000_000)
    }

    /// Matches stay in Redis for the default ten minutes.
    fn patient(&self) -> Setup {
        self.without_archive().archive(&self.postgres.url())
    }

    fn hurried(&self) -> Setup {
        self.patient().archiving_after(Duration::from_millis(600))
    }
}

/// Replaces every node, which also empties their caches.
async fn restart(cluster: &mut Cluster, setup: Setup) {
    let count = cluster.nodes.len();
    cluster.nodes.iter_mut().for_each(|node| node.signal(Signal::Term));
    for node in &mut cluster.nodes {
        node.exited().await;
    }
    *cluster = Cluster::join(count, setup).await;
}
