//! A move to the archive survives its node's death at every step, and recovery never takes an archived match for a lost one.

use std::time::Duration;

use barricade_testkit::staff::{because, order, timeline, void};
use barricade_testkit::steps::{beat, history, standing};
use barricade_testkit::{Cluster, Deployment, Game, Postgres, Redis, Setup, Signal, Topology, until};
use futures_util::future::join_all;

use crate::{checker, timing::brisk};

pub const STEPS: [&str; 6] = [
    "archive.read",
    "archive.copied",
    "archive.linked",
    "archive.confirmed",
    "archive.unlisted",
    "archive.deleted",
];
const MOVED: &str = "barricade_archive_moved_total";

fn hurried(url: &str) -> Setup {
    brisk().archive(url).archiving_after(Duration::from_millis(600))
}

async fn stop_at(point: &str, how: &str, archive: &str) {
    let mut cluster = Cluster::with(0, hurried(archive)).await;
    cluster.add(cluster.setup.clone().fail_at(&format!("{point}=1*return({how})"))).await;
    cluster.add(cluster.setup.clone()).await;
    let players = [cluster.player("ada").await, cluster.player("bob").await];
    let mut game =
        Game::queue(cluster.connect(1, &players[0]).await, cluster.connect(1, &players[1]).await).await;
    game.play("e2 e8").await;
    game.resign(game.seat_of("bob")).await;
    cluster.node(0).logged("fail point").await;

    let node = cluster.node(1);
    assert_eq!(history(&node.api(), "ada").await, [game.id.as_str()], "{point}");
    let before = timeline(node, &game.id).await;
    cluster.redis().archived().await;
    assert_eq!(timeline(cluster.node(1), &game.id).await, before, "{point}");
    // The sleeper still holds the match as it was before this.
    void(cluster.node(1), &game.id).await;
    cluster.redis().archived().await;
    if how == "stop" {
        cluster.node_mut(0).signal(Signal::Cont);
        cluster.node(0).logged("this node had lost its lease").await;
    }
    // Not on the sleeper, whose tickets the other node ends until it has seen that it is back.
    let [first, second] = game.seats;
    Game::queue(first, second).await.resign(0).await;
    cluster.redis().archived().await;
    let store = checker::audit(cluster.node(1), &players).await;
    let first = &store.matches[&game.id];
    assert!(first.is_voided && first.actions == ["e2", "e8"] && store.matches.len() == 2, "{point}");
}

async fn stop_at_every_step(how: &str) {
    let postgres = &Postgres::start().await;
    let each =
        async |point: &str| stop_at(point, how, &postgres.add_database(&point.replace('.', "_")).await).await;
    join_all(STEPS.map(each)).await;
}

#[tokio::test]
#[ignore = "needs redis-server, postgres and the failpoints feature"]
async fn another_node_finishes_a_move_whose_node_dies_at_any_step() {
    stop_at_every_step("kill").await;
}

#[tokio::test]
#[ignore = "needs redis-server, postgres and the failpoints feature"]
async fn a_node_that_sleeps_at_any_step_of_a_move_undoes_nothing_when_it_wakes() {
    stop_at_every_step("stop").await;
}

#[tokio::test]
#[ignore = "needs redis-server, postgres and the failpoints feature"]
async fn an_owner_that_sleeps_until_its_match_is_archived_neither_revives_it_nor_counts_it_again() {
    let mut postgres = Postgres::start().await;
    let mut cluster = Cluster::with(2, hurried(&postgres.url())).await;
    let (ada, bob) = (cluster.player("ada").await, cluster.player("bob").await);
    // The sleeper remembers this one as just finished, and the next as live.
    beat(&cluster, &ada, &bob).await;
    let mut game = cluster.meet(&ada, &bob).await;
    game.play("e2 e8").await;
    cluster.node_mut(0).signal(Signal::Stop);
    cluster.node(1).logged("a node's lease ran out").await;
    let mut adopted = Game::seated(cluster.connect(1, &ada).await, cluster.connect(1, &bob).await).await;
    adopted.play("e3").await;
    adopted.resign(adopted.seat_of("bob")).await;
    cluster.redis().archived().await;
    let scores = standing(&cluster.node(1).api(), "ada").await;

    // Unable to ask, it must wait.
    postgres.crash().await;
    cluster.node_mut(0).signal(Signal::Cont);
    cluster.node(0).logged("this node had lost its lease").await;
    cluster.metric_reaches("barricade_archive_down", 2).await;
    postgres.restart().await;
    cluster.metric_reaches("barricade_matches_active", 0).await;
    cluster.metric_reaches("barricade_archive_down", 0).await;
    cluster.redis().archived().await;
    assert!(!cluster.node(0).log().contains("wrote the match back"));
    assert_eq!(cluster.node(0).api().game(&game.id).await["version"], 3);
    assert_eq!(standing(&cluster.node(0).api(), "ada").await, scores);
    checker::audit(cluster.node(0), &[ada, bob]).await;
}

#[tokio::test]
#[ignore = "needs redis-server, postgres and the failpoints feature"]
async fn keys_that_a_shards_failover_brings_back_leave_again() {
    let (mut redis, postgres) = tokio::join!(Deployment::start(Topology::Sharded), Postgres::start());
    let mut cluster = Cluster::join(1, redis.serving(hurried(&postgres.url()))).await;
    postgres.set_full(true).await;
    // One whose record is on a shard that holds nothing else which would lead to it.
    let (id, shard) = loop {
        let (ada, bob) = (
            cluster.player(&format!("a{}", rand::random::<u32>())).await,
            cluster.player(&format!("b{}", rand::random::<u32>())).await,
        );
        let id = beat(&cluster, &ada, &bob).await;
        let (shard, mut others) = (redis.holder(&format!("barricade:m:{{{id}}}")).await, Vec::new());
        for key in ["{live}:*".into(), format!("p:{{{}}}", ada.id), format!("p:{{{}}}", bob.id)] {
            others.push(redis.holder(&format!("barricade:{key}")).await);
        }
        if !others.contains(&shard) {
            break (id, shard);
        }
        // A node keeps to one slot, so only another can get away from the live index.
        if others[0] == shard {
            cluster.stop().await;
            cluster.nodes[0] = barricade_testkit::Node::start(cluster.setup.clone()).await;
        }
    };
    redis.replicated().await;
    redis.cut_replication(shard).await;
    postgres.set_full(false).await;
    until("every match to leave", async || redis.keys("barricade:{live}:*").await.is_empty()).await;
    let moved = cluster.metric(MOVED).await;
    redis.fail_over(shard, Signal::Kill).await;

    until("the match to leave again", async || cluster.metric(MOVED).await > moved).await;
    until("its keys to go", async || redis.keys(&format!("*{id}*")).await.is_empty()).await;
    assert_eq!(cluster.any().api().game(&id).await["match"], id);
}

#[tokio::test]
#[ignore = "needs redis-server, postgres, faketime and the failpoints feature"]
async fn a_ban_reaches_the_archive_though_its_node_dies_just_after_making_it() {
    let (redis, postgres) = tokio::join!(Redis::with_own_clock(&[]), Postgres::start());
    let mut cluster = Cluster::on(redis, 1, brisk().archive(&postgres.url())).await;
    cluster.add(cluster.setup.clone().fail_at("status.changed=return(kill)")).await;
    cluster.player("cheat").await;
    assert!(cluster.node(1).admin().try_post("/admin/players/cheat/ban", because("x")).await.is_err());
    cluster.redis().step_clock(40).await;
    until("the ban to be copied", async || postgres.count("account_statuses WHERE banned").await == 1).await;
    order(cluster.node(0), "players/cheat/unban", because("x")).await.expect(204);
    until("its end to be copied", async || postgres.count("account_statuses WHERE banned").await == 0).await;
}
