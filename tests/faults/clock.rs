//! Redis's wall clock steps. A node that took five minutes to get over it would outlast every wait here.

use std::time::{Duration, Instant};

use barricade_testkit::{Cluster, Game, Monitor, Redis, Setup};

use crate::{
    checker::audit,
    table::Table,
    timing::{brisk, countdown, impatient, lease, target},
};

const STEP_SECS: i64 = 300;

async fn on_own_clock(nodes: usize, setup: Setup) -> Cluster {
    Cluster::on(Redis::with_own_clock(&[]).await, nodes, setup).await
}

#[tokio::test]
#[ignore = "needs redis-server and faketime"]
async fn takeover_and_the_queue_go_on_when_the_clock_steps_back_as_a_node_dies() {
    let mut cluster = on_own_clock(3, brisk()).await;
    let mut table = Table::open(&cluster, "t").await;
    let before = table.ownership(cluster.node(1)).await;
    let (ada, bob) = (cluster.player("ada").await, cluster.player("bob").await);
    let mut early = cluster.connect(1, &ada).await;
    early.queue().await;

    // Node 0 owns the match and runs the matchmaker. Killed first, it writes no lease by the new time.
    cluster.kill(0);
    let killed = Instant::now();
    cluster.redis().step_clock(-STEP_SECS).await;
    table.adopted(cluster.node(1), &before).await;
    table.reconnect(table.host, cluster.node(2)).await;
    table.play_on(1).await;
    target("kill -9 as the clock steps back, until play", killed.elapsed(), 8);

    let late = cluster.connect(2, &bob).await;
    late.say("queue");
    Game::seated(early, late).await.play("e2 e8").await;
    table.finish(cluster.node(1)).await;
}

async fn a_step_changes_nothing(secs: i64) {
    let mut cluster = on_own_clock(2, impatient()).await;
    let played = Table::open(&cluster, "played").await;
    let mut deserted = Table::open(&cluster, "deserted").await;
    let (id, host, guest) = (deserted.id.clone(), deserted.host, deserted.guest);
    let owner = played.ownership(cluster.node(0)).await;
    let mut monitor = Monitor::start(cluster.redis()).await;
    let left = Instant::now();
    deserted.leave(guest, cluster.node(1)).await;
    monitor.take_after_renewals(10).await;
    let time_left = async |cluster: &Cluster| {
        let shown = cluster.node(1).api().game(&id).await;
        shown["forfeit_in_ms"][guest].as_u64().map(Duration::from_millis)
    };
    let before = time_left(&cluster).await;

    cluster.redis().step_clock(secs).await;
    monitor.take_after_renewals(10).await;
    let after = time_left(&cluster).await;
    println!("figure: across a step of {secs} s, a countdown goes from {before:?} to {after:?}");
    assert!(after < before, "the countdown went from {before:?} to {after:?}");
    let least = countdown().saturating_sub(left.elapsed() + lease() / 5);
    assert!(after.unwrap_or_default() >= least, "the countdown shows {after:?}, not {least:?}");

    let result = deserted.seats[host].result(&id).await;
    assert!(result["winner"] == host && result["reason"] == "abandonment", "{result}");
    assert!(left.elapsed() + lease() / 5 >= countdown(), "forfeited after {:?}", left.elapsed());
    audit(cluster.node(0), &deserted.players).await;

    assert_eq!(played.ownership(cluster.node(0)).await, owner);
    assert_eq!(cluster.metric("barricade_matches_adopted_total").await, 0.0);
    assert!(cluster.nodes.iter().all(|node| !node.log().contains("lease ran out")));
    played.finish(cluster.node(1)).await;
}

#[tokio::test]
#[ignore = "needs redis-server and faketime"]
async fn a_step_back_lengthens_no_countdown_and_loses_no_lease_or_result() {
    a_step_changes_nothing(-STEP_SECS).await;
}

#[tokio::test]
#[ignore = "needs redis-server and faketime"]
async fn a_step_forward_ends_no_countdown_and_loses_no_lease_or_result() {
    a_step_changes_nothing(STEP_SECS).await;
}
