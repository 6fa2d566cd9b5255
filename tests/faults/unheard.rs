//! A result is stored without its owner hearing so, another node counts it, and then Redis loses it.

use barricade_testkit::{Cluster, Flow, Proxy, Redis, Setup, Value, eventually, until};

use crate::{checker::audit, outage::proxied, table::Table, timing::brisk};

struct Scene {
    redis: Redis,
    cluster: Cluster,
    proxy: Proxy,
    table: Table,
    /// The match, as node 1 showed it once it had counted the host's resignation.
    counted: Value,
}

/// The owner, node 0, is left deaf, so that it cannot read the result before it is lost.
async fn lose_a_counted_result(setup: Setup) -> Scene {
    let redis = Redis::start().await;
    let mut cluster = Cluster::join(0, setup.redis(&redis.url())).await;
    let proxy = proxied(&mut cluster, redis.port(), 1).await.remove(0);
    cluster.add(cluster.setup.clone()).await;
    let mut table = Table::open(&cluster, "t").await;
    let (key, id, host) = (format!("barricade:m:{{{}}}", table.id), table.id.clone(), table.host);
    assert!(redis.command::<bool>(&["COPY", &key, "before"]).await);

    proxy.set(Flow::LosingAnswersAfter("barricade:m:"));
    table.seats[host].about("resign", &id);
    let api = cluster.node(1).api();
    let counted =
        eventually("the result", async || Some(api.game(&id).await).filter(|m| m["result"].is_object()))
            .await;
    assert_eq!(api.profile(&table.players[host].name).await["losses"], 1);
    table.seats[host].refused("unavailable").await;
    redis.command::<()>(&["RENAME", "before", &key]).await;
    Scene { redis, cluster, proxy, table, counted }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn its_owner_stores_the_same_result_again() {
    let Scene { redis: _redis, cluster, proxy, mut table, counted } =
        lose_a_counted_result(Setup::default().set("cluster.lease_ms", 30_000)).await;
    proxy.set(Flow::Open);
    let (id, host) = (table.id.clone(), table.host);
    assert_eq!(table.seats[host].result(&id).await, counted["result"]);
    // Only the owner had the actions' times.
    let mut stored = cluster.node(1).api().game(&id).await;
    stored["action_ms"] = counted["action_ms"].clone();
    assert_eq!(stored, counted);
    audit(cluster.node(1), &table.players).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn if_its_owner_dies_too_the_match_ends_again_and_does_not_count_twice() {
    let Scene { redis, mut cluster, mut table, .. } = lose_a_counted_result(brisk()).await;
    cluster.kill(0);
    let host = table.host;
    table.seats[host] = cluster.connect(1, &table.players[host]).await;
    table.resign(host).await;
    until("the settlement", async || !redis.command::<bool>(&["EXISTS", "barricade:{live}:showcase"]).await)
        .await;
    audit(cluster.node(1), &table.players).await;
}
