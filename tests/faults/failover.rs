//! Redis changes its primary, moves a slot or loses a shard, under live matches.

use std::time::Instant;

use barricade_testkit::{Cluster, Deployment, Game, Node, Setup, Signal, Topology, steps::friendly};
use futures_util::future::join_all;

use crate::{
    checker::audit,
    table::Table,
    timing::{brisk, countdown, figure, impatient},
};

pub struct Scene {
    pub redis: Deployment,
    pub cluster: Cluster,
    pub table: Table,
    /// The server that holds the match.
    pub primary: usize,
}

impl Scene {
    pub async fn on(topology: Topology) -> Self {
        let redis = Deployment::start(topology).await;
        let cluster = Cluster::join(2, redis.serving(brisk())).await;
        Self::between(redis, cluster).await
    }

    pub async fn between(redis: Deployment, cluster: Cluster) -> Self {
        let table = Table::open(&cluster, "t").await;
        redis.replicated().await;
        let primary = redis.holder(&format!("*{}*", table.id)).await;
        Self { redis, cluster, table, primary }
    }

    /// Reads the match through a new node, which can have it only from the store.
    pub async fn finish(mut self) {
        let fresh = self.cluster.add(self.cluster.setup.clone()).await;
        self.table.finish(self.cluster.node(fresh)).await;
    }
}

async fn play_resumes(topology: Topology, signal: Signal) {
    let mut scene = Scene::on(topology).await;
    scene.redis.fail_over(scene.primary, signal).await;
    let promoted = Instant::now();
    scene.table.play_on(2).await;
    figure(&format!("{topology:?} failover ({signal:?}), from the promotion until play"), promoted);
    // A hung primary wakes up believing that it still is one.
    let (redis, table) = (&mut scene.redis, &mut scene.table);
    tokio::join!(redis.rejoin(scene.primary), table.play_on(20));
    scene.finish().await;
}

/// Under Sentinel the old primary takes writes for some seconds after the promotion, and loses them.
async fn play_goes_on_through_a_switchover(topology: Topology) {
    let mut scene = Scene::on(topology).await;
    let done = std::cell::Cell::new(false);
    let switch = async {
        scene.redis.switch_over(scene.primary).await;
        scene.redis.replicated().await;
        done.set(true);
    };
    let play = async {
        while !done.get() {
            scene.table.play_on(1).await;
            tokio::time::sleep(std::time::Duration::from_millis(50)).await;
        }
    };
    tokio::join!(switch, play);
    scene.finish().await;
}

macro_rules! on_each {
    ($($name:ident: $topology:expr;)*) => {$(
        mod $name {
            use super::{Signal, Topology};

            #[tokio::test]
            #[ignore = "needs redis-server"]
            async fn play_resumes_when_the_primary_dies() {
                super::play_resumes($topology, Signal::Kill).await;
            }

            #[tokio::test]
            #[ignore = "needs redis-server"]
            async fn play_resumes_when_the_primary_hangs() {
                super::play_resumes($topology, Signal::Stop).await;
            }

            #[tokio::test]
            #[ignore = "needs redis-server"]
            async fn play_goes_on_through_a_switchover() {
                super::play_goes_on_through_a_switchover($topology).await;
            }
        }
    )*};
}

on_each! {
    sentinel: Topology::Sentinel;
    redis_cluster: Topology::Sharded;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_hung_sentinel_does_not_hide_a_failover() {
    let mut scene = Scene::on(Topology::Sentinel).await;
    scene.redis.hang_first_sentinel();
    scene.redis.fail_over(scene.primary, Signal::Kill).await;
    scene.finish().await;
}

/// The write waits for a replica, so the former primary confirms it after the node has repaired the new one.
#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_write_that_a_former_primary_confirms_late_is_made_again() {
    let redis = Deployment::start(Topology::Sentinel).await;
    let cluster = Cluster::join(2, redis.serving(brisk().set("store.replica_wait_ms", 4000))).await;
    let Scene { redis, cluster, mut table, primary } = Scene::between(redis, cluster).await;
    let (id, host) = (table.id.clone(), table.host);
    redis.cut_replication(primary).await;
    table.seats[host].about("resign", &id);
    redis.switch_over(primary).await;

    let result = table.seats[host].result(&id).await;
    assert_eq!(cluster.node(1).api().game(&id).await["result"], result);
    audit(cluster.node(1), &table.players).await;
    let had_to_repair = cluster.node(0).log().contains("wrote the match back");
    assert!(!had_to_repair, "the result was announced on the former primary's word");
}

/// Such a primary may have restarted empty, which would sign every player out.
#[tokio::test]
#[ignore = "needs redis-server"]
async fn no_node_connects_to_a_primary_that_sentinel_is_replacing() {
    let redis = Deployment::start(Topology::Sentinel).await;
    redis.stall_failover().await;
    let node = Node::spawn(redis.serving(brisk())).await;
    node.logged("Sentinel is replacing the primary").await;
    redis.abort_failover().await;
    node.ready().await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn play_goes_on_while_every_slot_in_use_migrates() {
    let mut scene = Scene::on(Topology::Sharded).await;
    let mut moves = Vec::new();
    for from in 0..3 {
        moves.extend(scene.redis.busy_slots(from, "*").await.into_iter().map(|slot| (slot, from)));
    }
    for (slot, from) in moves {
        tokio::join!(scene.redis.migrate(slot, from, (from + 1) % 3), scene.table.play_on(4));
    }
    assert_ne!(scene.redis.holder(&format!("*{}*", scene.table.id)).await, scene.primary);
    scene.finish().await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_nodes_matches_share_a_slot_and_no_action_is_refused_while_that_is_half_moved() {
    let redis = Deployment::start(Topology::Sharded).await;
    let cluster = Cluster::join(1, redis.serving(Setup::default())).await;
    let open = async |number| {
        let [host, guest] = [format!("host{number}"), format!("guest{number}")];
        friendly(&cluster, &cluster.player(&host).await, &cluster.player(&guest).await).await
    };
    let mut games = join_all((0..16).map(open)).await;
    let from = redis.holder(&format!("*{}*", games[0].id)).await;
    let slot_of = async |game: &Game| {
        redis.servers[from].command::<u16>(&["CLUSTER", "KEYSLOT", &format!("{{{}}}", game.id)]).await
    };
    let slots = join_all(games.iter().map(slot_of)).await;
    assert_eq!(slots, [slots[0]; 16]);

    let play = async |games: &mut [Game]| {
        join_all(games.iter_mut().map(|game| game.shuffle_to(game.version + 8))).await
    };
    let until_a_batch_is_split = async {
        while !redis.servers[from].command::<String>(&["INFO", "errorstats"]).await.contains("TRYAGAIN") {
            assert!(games[0].version < 400, "no two actions shared a call");
            play(&mut games).await;
        }
    };
    redis.migrate_around(slots[0], from, (from + 1) % 3, until_a_batch_is_split).await;
    play(&mut games).await;
    assert_eq!(cluster.metric("barricade_store_errors_total{op=\"append\"}").await, 0.0);
    for game in &mut games {
        game.resign(0).await;
        let stored = cluster.node(0).api().game(&game.id).await;
        assert_eq!(stored["actions"].as_array().unwrap().len(), game.version);
    }
}

/// The shard may hold the token that the player needs to come back.
#[tokio::test]
#[ignore = "needs redis-server"]
async fn nobody_forfeits_while_a_shard_that_no_node_is_calling_is_away() {
    let redis = Deployment::start(Topology::Sharded).await;
    let cluster = Cluster::join(2, redis.serving(impatient())).await;
    let mut scene = Scene::between(redis, cluster).await;
    let (Scene { redis, cluster, table, .. }, idle) = (&mut scene, 2);
    // The matchmaker reads the queue even when it has no keys, so a ticket shows where it is.
    let mut waiting = cluster.connect(0, &cluster.player("waiting").await).await;
    waiting.queue().await;
    for slot in redis.busy_slots(idle, "*").await {
        redis.migrate(slot, idle, 0).await;
    }
    let set = async |redis: &Deployment, key, value| {
        for server in &redis.servers {
            server.command::<()>(&["CONFIG", "SET", key, value]).await;
        }
    };
    set(redis, "cluster-require-full-coverage", "no").await;
    set(redis, "cluster-replica-no-failover", "yes").await;
    table.play_on(2).await;

    table.leave(table.guest, cluster.node(1)).await;
    redis.servers[idle].kill();
    tokio::time::sleep(countdown() * 3 / 2).await;
    redis.servers[idle].restart().await;
    table.reconnect(table.guest, cluster.node(1)).await;
    set(redis, "cluster-replica-no-failover", "no").await;
    redis.replicated().await;
    scene.finish().await;
}
