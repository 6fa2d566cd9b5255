//! Redis goes away, for every node or for one, and comes back.

use std::time::{Duration, Instant};

use barricade_testkit::{Cluster, Flow, Proxy, Redis, Setup, Signal, shuffle, until};
use tokio::time::sleep;

use crate::{
    table::Table,
    timing::{at_defaults, brisk, countdown, impatient, lease, target},
};

/// Nodes that each reach the cluster's Redis through a proxy of their own.
pub async fn proxied(cluster: &mut Cluster, port: u16, count: usize) -> Vec<Proxy> {
    let mut proxies = Vec::new();
    for _ in 0..count {
        let proxy = Proxy::start(([127, 0, 0, 1], port).into()).await;
        cluster.add(cluster.setup.clone().redis(&proxy.redis_url())).await;
        proxies.push(proxy);
    }
    proxies
}

/// A match on `count` such nodes. Redis runs for as long as it is held.
pub async fn proxied_match(setup: Setup, count: usize) -> (Redis, Cluster, Vec<Proxy>, Table) {
    let redis = Redis::start().await;
    let mut cluster = Cluster::join(0, setup).await;
    let proxies = proxied(&mut cluster, redis.port(), count).await;
    let table = Table::open(&cluster, "t").await;
    (redis, cluster, proxies, table)
}

/// In tests the outage outlasts the countdown of a seat that was away before it.
async fn play_outlasts(outage: &str, begin: impl Fn(&mut Redis), end: impl AsyncFn(&mut Redis)) {
    let mut cluster = Cluster::on(Redis::with(&["--appendonly", "yes"]).await, 2, impatient()).await;
    let mut local = Table::open(&cluster, "local").await;
    let mut remote = Table::open(&cluster, "remote").await;
    let mut deserted = Table::open(&cluster, "deserted").await;
    local.turn_to(local.host).await;
    remote.turn_to(remote.guest).await;
    deserted.leave(deserted.guest, cluster.node(1)).await;

    begin(cluster.redis());
    let over = sleep(if at_defaults() { Duration::from_secs(30) } else { countdown() * 5 / 4 });
    for (table, place) in [(&mut local, "the owner"), (&mut remote, "another node")] {
        let (mover, sent) = (table.version % 2, Instant::now());
        table.seats[mover].act(&table.id, table.version, shuffle(table.version));
        table.seats[mover].refused("unavailable").await;
        target(&format!("Redis {outage}, until an action sent to {place} is refused"), sent.elapsed(), 3);
    }
    over.await;
    for node in &cluster.nodes {
        for probe in ["/healthz", "/readyz"] {
            assert_eq!(node.ops().get(probe).await.status, 200, "{probe}");
        }
        assert_eq!(node.metric("barricade_store_up").await, 0.0);
    }

    end(cluster.redis()).await;
    let back = Instant::now();
    local.play_on(2).await;
    remote.play_on(2).await;
    target(&format!("Redis {outage}, from its return until play"), back.elapsed(), 3);
    deserted.reconnect(deserted.guest, cluster.node(1)).await;
    for table in [local, remote, deserted] {
        table.finish(cluster.node(0)).await;
    }
    // The gauge follows the lease, whose next try may come after the last action.
    cluster.metric_reaches("barricade_store_up", 2).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn play_outlasts_a_redis_that_hangs() {
    play_outlasts("hung", |redis| redis.signal(Signal::Stop), async |redis| redis.signal(Signal::Cont)).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn play_outlasts_a_restart_from_the_append_only_file() {
    play_outlasts("killed", |redis| redis.kill(), async |redis| redis.restart().await).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_write_that_arrives_after_its_sender_gave_up_is_the_only_history() {
    let (_redis, cluster, proxies, mut table) = proxied_match(brisk(), 1).await;

    proxies[0].set(Flow::Stalled);
    table.seats[0].act(&table.id, table.version, "a1h");
    table.seats[0].refused("unavailable").await;
    proxies[0].set(Flow::Open);
    // The player changes their mind, as `unavailable` allows. Either action may stand, but one only.
    table.insist("h1h").await;
    table.insist("d9").await;
    table.resign(0).await;

    let stored = &crate::checker::audit(cluster.node(0), &table.players).await.matches[&table.id].actions;
    for message in table.seats.iter().flat_map(|socket| &socket.seen).filter(|m| m["version"] == 5) {
        let told = if message["type"] == "state" { &message["actions"][4] } else { &message["action"] };
        assert!(message["type"] == "refused" || *told == stored[4], "{message}, but {stored:?} is stored");
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_node_cut_off_from_redis_loses_its_match_and_keeps_its_players() {
    let (_redis, cluster, proxies, mut table) = proxied_match(brisk(), 2).await;
    let before = table.ownership(cluster.node(1)).await;

    proxies[0].set(Flow::Refused);
    table.adopted(cluster.node(1), &before).await;
    table.sees_away(table.host).await;
    proxies[0].set(Flow::Open);

    until("the seat to be present again", async || {
        cluster.node(1).api().game(&table.id).await["forfeit_in_ms"][table.host].is_null()
    })
    .await;
    table.finish(cluster.node(0)).await;
}

/// The others take such a node for dead, so players who stayed on it would forfeit.
#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_node_that_stays_cut_off_sends_its_players_elsewhere() {
    let (_redis, cluster, proxies, mut table) = proxied_match(brisk(), 2).await;
    let host = table.host;

    proxies[0].set(Flow::Refused);
    sleep(lease() * 7).await;
    table.seats[host].flush().await;
    assert_eq!(table.seats[host].closed().await, Some(1012));
    table.reconnect(host, cluster.node(1)).await;
    table.finish(cluster.node(1)).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_seat_that_left_while_redis_was_away_is_away_afterwards() {
    let (_redis, cluster, proxies, mut table) = proxied_match(brisk(), 2).await;
    let (guest, stranger) = (table.guest, cluster.node(0).api().socket().await);

    proxies.iter().for_each(|proxy| proxy.set(Flow::Refused));
    table.seats[guest] = stranger;
    until("the socket to be gone", async || cluster.node(1).metric("barricade_sockets").await == 0.0).await;
    cluster.metric_reaches("barricade_store_up", 0).await;
    proxies.iter().for_each(|proxy| proxy.set(Flow::Open));
    table.sees_away(guest).await;
}
