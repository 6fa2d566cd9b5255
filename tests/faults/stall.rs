//! Redis stops for a while, and goes on with the same data.

use std::time::{Duration, Instant};

use barricade_testkit::{Cluster, Monitor, Redis, Setup};
use futures_util::future::join_all;
use tokio::time::{sleep, timeout};

use crate::{
    population::{Population, hear_next_action, send_next_action},
    table::Table,
    timing::{brisk, lease},
};

/// Longer than `store.timeout_ms`.
const STALL: Duration = Duration::from_secs(2);

async fn two_nodes(setup: Setup) -> (Redis, Cluster) {
    let redis = Redis::start().await;
    let cluster = Cluster::join(2, setup.redis(&redis.url())).await;
    (redis, cluster)
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_short_stall_costs_two_commands_for_each_waiting_action_and_no_more() {
    // The default lease, which the stall does not outlast.
    let (redis, cluster) = two_nodes(Setup::default()).await;
    let mut bystanders = Population::seat("by", 30, cluster.node(0), cluster.node(1)).await;
    let mut movers = Population::seat("mover", 30, cluster.node(0), cluster.node(1)).await;
    let mut monitor = Monitor::start(&redis).await;
    movers.games.iter().for_each(send_next_action);
    join_all(movers.games.iter_mut().map(hear_next_action)).await;
    let usual = movers.share_of(&monitor.take().await).len();
    assert!(usual >= movers.games.len(), "their commands are not recognised");
    bystanders.messages().await;
    let connections = redis.clients().await;

    let stall = redis.stall();
    movers.games.iter().for_each(send_next_action);
    sleep(STALL).await;
    drop(stall);
    join_all(movers.games.iter_mut().map(hear_next_action)).await;
    let mut commands = monitor.take().await;
    // The helper sends each request once, so a refusal fails the test.
    let game = cluster.game("ada", "bob").await;
    assert!(game.seats.iter().flat_map(|socket| &socket.seen).all(|message| message["type"] != "refused"));
    // The newcomers' tokens are not the others' cost.
    let later = monitor.take_after_renewals(6).await;
    commands.extend(later.into_iter().filter(|command| !command.arguments.contains(":token:")));

    let (cost, waiting) = (movers.share_of(&commands), movers.games.len());
    let extra = (cost.len() as f64 - usual as f64) / waiting as f64;
    println!("figure: a 2 s stall: {extra:.2} extra commands for each of {waiting} waiting actions");
    bystanders.assert_untouched("a 2 s stall", &commands).await;
    let one: Vec<_> = cost.iter().filter(|command| command.arguments.contains(&movers.games[0].id)).collect();
    assert!(cost.len() <= usual + 2 * waiting, "{} for {waiting} actions, not {usual}: {one:#?}", cost.len());
    let open = redis.clients().await;
    assert!(connections.is_subset(&open), "of {connections:?}, only {open:?} are open");
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_stall_longer_than_a_lease_costs_bystanders_nothing() {
    let (redis, cluster) = two_nodes(brisk()).await;
    let mut bystanders = Population::seat("by", 30, cluster.node(0), cluster.node(1)).await;
    bystanders.messages().await;
    let mut monitor = Monitor::start(&redis).await;

    let stall = redis.stall();
    sleep(lease() * 5 / 2).await;
    drop(stall);

    bystanders.assert_untouched("a stall of 2.5 leases", &monitor.take_after_renewals(20).await).await;
    assert_eq!(cluster.metric("barricade_matches_adopted_total").await, 0.0);
    join_all(bystanders.games.iter_mut().map(|game| game.shuffle_to(4))).await;
}

/// No calm is as long as the countdown, so one that started again after each stall would never end.
#[tokio::test]
#[ignore = "needs redis-server"]
async fn repeated_stalls_pause_a_countdown_which_still_ends() {
    let (countdown, calm) = (lease() * 3, lease() * 2);
    let countdown = Duration::from_secs(countdown.as_secs());
    let (redis, cluster) = two_nodes(brisk().set("match.abandon_secs", countdown.as_secs())).await;
    let mut table = Table::open(&cluster, "t").await;
    let (id, host, left) = (table.id.clone(), table.host, Instant::now());
    table.leave(table.guest, cluster.node(1)).await;

    let (mut stalls, mut stalled) = (0, Duration::ZERO);
    let result = loop {
        assert!(stalls < 5, "the countdown has outlasted {stalls} stalls");
        let (stall, began) = (redis.stall(), Instant::now());
        sleep(STALL).await;
        (stalls, stalled) = (stalls + 1, stalled + began.elapsed());
        drop(stall);
        if let Ok(result) = timeout(calm, table.seats[host].result(&id)).await {
            break result;
        }
    };

    assert!(result["winner"] == host && result["reason"] == "abandonment", "{result}");
    // A node notices a stall only at its next renewal.
    let (could_return, unnoticed) = (left.elapsed() - stalled, lease() / 5 * stalls);
    println!("figure: a {countdown:?} countdown ends after {could_return:.2?} and {stalls} stalls");
    assert!(could_return + unnoticed >= countdown, "forfeited after {could_return:?} and {stalls} stalls");
}
