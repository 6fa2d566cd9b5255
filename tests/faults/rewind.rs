//! A failover to a replica that lacks the newest writes: Redis goes back in time.

use barricade_testkit::{Cluster, Deployment, Signal, Topology, until};

use crate::{
    checker::{audit, snapshot},
    failover::Scene,
    table::Table,
    timing::brisk,
};

async fn lost_actions_are_written_back(topology: Topology) {
    let mut scene = Scene::on(topology).await;
    scene.redis.cut_replication(scene.primary).await;
    scene.table.play_on(6).await;
    scene.redis.fail_over(scene.primary, Signal::Kill).await;

    // Nobody acts, so the owner must find out for itself.
    let (table, node) = (&scene.table, scene.cluster.node(1));
    until("the actions to be stored again", async || table.ownership(node).await["version"] == 10).await;
    scene.cluster.metric_reaches("barricade_actions_rewritten_total", 6).await;
    scene.cluster.kill(0);
    scene.table.reconnect(scene.table.host, scene.cluster.node(1)).await;
    scene.finish().await;
}

/// The server that holds `key` forgets the end of one match, the whole of the next, and the start of
/// a third. `{host}` in the key stands for one of their players.
async fn lost_matches_are_written_back(topology: Topology, key: &str) {
    let Scene { mut redis, mut cluster, table, .. } = Scene::on(topology).await;
    let [ada, bob] = [table.host, table.guest].map(|seat| table.players[seat].clone());
    let primary = redis.holder(&key.replace("host", &ada.id)).await;
    redis.cut_replication(primary).await;
    table.finish(cluster.node(0)).await;
    Table::between(&bob, cluster.node(1), &ada, cluster.node(0)).await.finish(cluster.node(0)).await;
    let mut live = Table::between(&ada, cluster.node(0), &bob, cluster.node(1)).await;
    live.play_on(3).await;
    redis.fail_over(primary, Signal::Kill).await;

    until("both results to count again, and both players to be seated", async || {
        let mut restored = true;
        for player in &live.players {
            let me = cluster.node(1).api().bearer(&player.token).get("/api/v1/me").await.body;
            restored &= me["match"] == live.id && me["player"]["wins"] == 1 && me["player"]["losses"] == 1;
        }
        restored
    })
    .await;
    until("the live index to hold that match alone", async || {
        redis.read::<usize>(&["ZCARD", "barricade:{live}:duties"]).await == Some(1)
            && cluster.node(1).api().get("/api/v1/lobby").await.text.contains(&live.id)
    })
    .await;
    let store = audit(cluster.node(1), &live.players).await;
    assert_eq!(store.matches.len(), 3);
    until("the ladders to be sorted by the right scores", async || {
        let scores = snapshot::scores(&redis).await;
        store.players.values().all(|player| scores["rating"].get(&player.id) == Some(&player.rating))
    })
    .await;

    // Only the live index can tell the survivor of the match.
    live.play_on(1).await;
    let before = live.ownership(cluster.node(1)).await;
    cluster.kill(0);
    live.adopted(cluster.node(1), &before).await;
    live.reconnect(live.host, cluster.node(1)).await;
    live.finish(cluster.node(1)).await;
}

macro_rules! cases {
    ($($name:ident: $case:expr;)*) => {$(
        #[tokio::test]
        #[ignore = "needs redis-server"]
        async fn $name() {
            $case.await;
        }
    )*};
}

cases! {
    lost_actions_are_written_back_under_sentinel: lost_actions_are_written_back(Topology::Sentinel);
    lost_actions_are_written_back_on_redis_cluster: lost_actions_are_written_back(Topology::Sharded);
    lost_matches_and_results_are_written_back_under_sentinel:
        lost_matches_are_written_back(Topology::Sentinel, "barricade:p:{host}");
    a_players_shard_gets_its_lost_seats_and_results_back:
        lost_matches_are_written_back(Topology::Sharded, "barricade:p:{host}");
    the_live_indexs_shard_gets_its_lost_entries_back:
        lost_matches_are_written_back(Topology::Sharded, "barricade:{live}:duties");
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_seat_whose_leaving_was_lost_is_still_away() {
    let Scene { mut redis, cluster, mut table, primary } = Scene::on(Topology::Sentinel).await;
    redis.cut_replication(primary).await;
    table.leave(table.guest, cluster.node(1)).await;
    redis.fail_over(primary, Signal::Kill).await;

    let presence = format!("barricade:p:{{{}}}:presence", table.players[table.guest].id);
    until("the socket to be struck out again", async || redis.keys(&presence).await.is_empty()).await;
    until("the countdown to run", async || {
        let game = cluster.node(0).api().get(&format!("/api/v1/matches/{}", table.id)).await;
        game.body["forfeit_in_ms"][table.guest].is_u64()
    })
    .await;
}

/// The node lives, so what its actor knew must outlast the actor.
#[tokio::test]
#[ignore = "needs redis-server and the failpoints feature"]
async fn lost_actions_are_written_back_for_an_actor_that_panicked_meanwhile() {
    let redis = Deployment::start(Topology::Sentinel).await;
    let mut cluster = Cluster::join(0, redis.serving(brisk())).await;
    cluster.add(cluster.setup.clone().env("FAILPOINTS", "match.act=10*off->1*panic")).await;
    cluster.add(cluster.setup.clone()).await;
    let mut scene = Scene::between(redis, cluster).await;
    scene.redis.cut_replication(scene.primary).await;
    scene.table.play_on(6).await;

    // Hung, so that the match cannot be loaded again from the primary that has it whole.
    scene.redis.servers[scene.primary].signal(Signal::Stop);
    let table = &scene.table;
    table.seats[table.host].act(&table.id, 0, "e2");
    scene.cluster.node(0).logged("a match actor panicked").await;
    scene.redis.fail_over(scene.primary, Signal::Kill).await;
    scene.cluster.metric_reaches("barricade_actions_rewritten_total", 6).await;
    scene.finish().await;
}

/// The promises' one exception.
#[tokio::test]
#[ignore = "needs redis-server"]
async fn when_the_owner_dies_too_the_match_goes_on_from_what_the_replica_had() {
    let mut scene = Scene::on(Topology::Sentinel).await;
    scene.redis.cut_replication(scene.primary).await;
    scene.table.play_on(6).await;
    scene.cluster.kill(0);
    scene.redis.fail_over(scene.primary, Signal::Kill).await;

    let (table, guest) = (&mut scene.table, scene.cluster.node(1));
    table.reconnect(table.host, guest).await;
    let seat = table.guest;
    table.seats[seat].until("the earlier position", |m| m["type"] == "state" && m["version"] == 4).await;
    table.seats.iter_mut().for_each(|socket| socket.seen.clear());
    table.version = 4;
    scene.finish().await;
}
