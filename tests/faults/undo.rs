//! An undo whose node dies or sleeps half way, or whose writes a failover loses. Nobody repeats the order.

use barricade_testkit::{Cluster, Deployment, Node, Player, Signal, Topology, json, steps::standing, until};

use crate::{
    checker::{audit, snapshot},
    failover::Scene,
    pause::serves_again,
    table::Table,
    timing::brisk,
};

/// Each step, and whether it is taken once for each player.
pub const STEPS: [(&str, bool); 5] = [
    ("undo.ordered", false),
    ("undo.marked", false),
    ("undo.applied", true),
    ("undo.ranked", true),
    ("undo.done", false),
];

/// Returns the match's id.
async fn lose(node: &Node, loser: &Player, winner: &Player) -> String {
    let mut table = Table::between(loser, node, winner, node).await;
    table.resign(table.host).await;
    table.id.clone()
}

async fn assert_taken_back_once(redis: &Deployment, node: &Node, players: &[Player], voided: usize) {
    assert_eq!(snapshot::unfinished_work(redis).await, [""; 0]);
    let (store, scores) = (audit(node, players).await, snapshot::scores(redis).await);
    assert_eq!(store.matches.values().filter(|played| played.is_voided).count(), voided);
    for player in players {
        let stored = &store.players[&player.id];
        assert_eq!(
            scores["rating"].get(&player.id),
            (stored.wins + stored.losses > 0).then_some(&stored.rating)
        );
        let session = node.api().bearer(&player.token).get("/api/v1/session").await.expect(200);
        assert_eq!(session["messages"][0]["count"], voided, "{session}");
    }
    let log = node.admin().get("/admin/audit?new_accounts=false").await.expect(200);
    assert_eq!(log["entries"].as_array().unwrap().len(), 1, "{log}");
}

/// A refund of two wins, which stops in the first of them while the players are in their next match.
async fn stop_at(point: &str, skip: usize, how: &str) {
    assert!(STEPS.iter().any(|&(step, twice)| step == point && (twice || skip == 0)));
    let redis = Deployment::start(Topology::Single).await;
    let mut cluster = Cluster::join(1, redis.serving(brisk())).await;
    cluster
        .add(cluster.setup.clone().env("FAILPOINTS", format!("{point}={skip}*off->1*return({how})")))
        .await;
    let players = [cluster.player("ada").await, cluster.player("bob").await];
    let ([ada, bob], survivor) = (&players, cluster.node(0));
    let oldest = lose(survivor, ada, bob).await;
    lose(survivor, ada, bob).await;
    let mut next = Table::between(ada, survivor, bob, survivor).await;

    let admin = cluster.node(1).admin();
    let order = tokio::spawn(async move {
        admin.try_post("/admin/players/bob/refund", json!({"reason": "engine"})).await
    });
    cluster.node(1).logged(&format!("fail point {point}")).await;
    until("the other node to finish it", async || {
        standing(&survivor.api(), "ada").await == [1200, 0, 0, 0]
            && standing(&survivor.api(), "bob").await == [1200, 0, 0, 0]
            && survivor.api().game(&oldest).await["result"]["uncounted"] == "voided"
    })
    .await;
    // After this a late write of the sleeper's would show in the scores.
    next.resign(next.guest).await;
    let after = standing(&survivor.api(), "ada").await;
    if how == "stop" {
        cluster.node_mut(1).signal(Signal::Cont);
        serves_again(&cluster).await;
    }
    order.await.unwrap().ok();
    assert_taken_back_once(&redis, cluster.node(0), &players, 2).await;
    assert_eq!((standing(&cluster.node(0).api(), "ada").await, after[1..].to_vec()), (after, vec![30, 1, 0]));
}

macro_rules! at_each {
    ($($name:ident: $point:literal, $skip:literal;)*) => {$(
        #[tokio::test]
        #[ignore = "needs redis-server and the failpoints feature"]
        async fn $name() {
            tokio::join!(stop_at($point, $skip, "kill"), stop_at($point, $skip, "stop"));
        }
    )*};
}

at_each! {
    it_is_finished_once_after_the_order_is_stored: "undo.ordered", 0;
    it_is_finished_once_after_the_match_is_marked: "undo.marked", 0;
    it_is_finished_once_after_the_first_players_scores: "undo.applied", 0;
    it_is_finished_once_after_the_first_players_rank: "undo.ranked", 0;
    it_is_finished_once_after_the_second_players_scores: "undo.applied", 1;
    it_is_finished_once_before_the_order_is_dropped: "undo.done", 0;
}

/// The server that holds `key` forgets a result and its void. In the key, `host` stands for one of its players and
/// `match` for the match.
async fn a_lost_void_is_written_back(topology: Topology, key: &str) {
    let Scene { mut redis, cluster, mut table, .. } = Scene::on(topology).await;
    let primary =
        redis.holder(&key.replace("host", &table.players[table.host].id).replace("match", &table.id)).await;
    redis.cut_replication(primary).await;
    table.resign(table.host).await;
    let (node, path) = (cluster.node(1), format!("/admin/matches/{}", table.id));
    node.admin().post(&format!("{path}/void"), json!({"reason": "ours"})).await.expect(200);
    redis.fail_over(primary, Signal::Kill).await;
    assert_written_back(&redis, node, &table).await;
}

async fn assert_written_back(redis: &Deployment, node: &Node, table: &Table) {
    let path = format!("/admin/matches/{}", table.id);
    until("all of it to be stored again", async || {
        let mut is_whole = node.admin().get(&path).await.body["voided"]["reason"] == "ours";
        for player in &table.players {
            let session = node.api().bearer(&player.token).get("/api/v1/session").await.body;
            is_whole &= session["messages"][0]["count"] == 1;
        }
        is_whole && snapshot::scores(redis).await["rating"].is_empty()
    })
    .await;
    assert_taken_back_once(redis, node, &table.players, 1).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_void_that_a_failover_loses_is_written_back_with_its_audit_entry() {
    a_lost_void_is_written_back(Topology::Sentinel, "barricade:{admin}:audit").await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_void_that_one_shard_loses_is_written_back() {
    tokio::join!(
        a_lost_void_is_written_back(Topology::Sharded, "barricade:m:{match}"),
        a_lost_void_is_written_back(Topology::Sharded, "barricade:p:{host}"),
    );
}

#[tokio::test]
#[ignore = "needs redis-server and the failpoints feature"]
async fn a_void_whose_node_dies_while_writing_it_back_is_finished_by_another() {
    let Scene { mut redis, mut cluster, mut table, .. } = Scene::on(Topology::Sharded).await;
    let doomed =
        cluster.add(cluster.setup.clone().env("FAILPOINTS", "undo.marked=1*off->return(kill)")).await;
    table.resign(table.host).await;
    redis.replicated().await;
    // If it can be had, a shard that loses a player's part, and not the deletion of the order.
    let (orders, mut primary) = (redis.holder("barricade:{admin}:audit").await, None);
    for player in &table.players {
        let holder = redis.holder(&format!("barricade:p:{{{}}}", player.id)).await;
        primary = primary.or((holder != orders).then_some(holder));
    }
    let primary = primary.unwrap_or(orders);
    redis.cut_replication(primary).await;
    let path = format!("/admin/matches/{}/void", table.id);
    cluster.node(doomed).admin().post(&path, json!({"reason": "ours"})).await.expect(200);
    redis.fail_over(primary, Signal::Kill).await;
    cluster.node(doomed).logged("fail point undo.marked").await;
    assert_written_back(&redis, cluster.node(1), &table).await;
}

#[tokio::test]
#[ignore = "needs redis-server and the failpoints feature"]
async fn an_order_that_a_failover_loses_is_stored_again_before_its_work_goes_on() {
    let Scene { mut redis, mut cluster, mut table, .. } = Scene::on(Topology::Sentinel).await;
    let doomed = cluster
        .add(cluster.setup.clone().fail_at("undo.ordered=return(stop);undo.marked=return(kill)"))
        .await;
    table.resign(table.host).await;
    redis.replicated().await;
    let primary = redis.holder("barricade:identity").await;
    redis.cut_replication(primary).await;
    let (admin, path) = (cluster.node(doomed).admin(), format!("/admin/matches/{}/void", table.id));
    tokio::spawn(async move { admin.try_post(&path, json!({"reason": "ours"})).await.ok() });
    cluster.node(doomed).logged("fail point undo.ordered").await;
    redis.fail_over(primary, Signal::Kill).await;
    cluster.node_mut(doomed).signal(Signal::Cont);
    cluster.node(doomed).logged("fail point undo.marked").await;
    assert_written_back(&redis, cluster.node(1), &table).await;
}
