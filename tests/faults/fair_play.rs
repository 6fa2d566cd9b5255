//! Nudges, strikes, blocks and the pair limit, while nodes and Redis fail.

use std::time::{Duration, Instant};

use barricade_testkit::steps::{nudge, nudged, sign_up, strikes, walk_away};
use barricade_testkit::{
    Cluster, Game, HEAD_START, Monitor, Node, Player, Setup, Signal, Socket, Value, eventually, json, until,
};
use tokio::time::sleep;

use crate::{checker::audit, pause::serves_again, table::Table, timing::brisk};

const SECOND: Duration = Duration::from_secs(1);

fn setup(answer_secs: u64, walk_away_secs: u64) -> Setup {
    brisk()
        .set("match.nudge_after_secs", 1)
        .set("match.abandon_secs", answer_secs)
        .set("match.walk_away_after_secs", walk_away_secs)
}

/// The guest has nudged the host, who is on node 0 with the match.
async fn nudged_table(cluster: &Cluster, name: &str) -> Table {
    let mut table = Table::open(cluster, name).await;
    table.turn_to(table.host).await;
    let (id, guest) = (table.id.clone(), table.guest);
    nudge(&mut table.seats[guest], &id).await;
    table
}

async fn times(node: &Node, table: &Table) -> [u64; 2] {
    let mut spectator = node.api().socket().await;
    let waiting = eventually("the state", async || {
        spectator.about("sync", &table.id);
        let answer = spectator.until("an answer", |m| m["type"] == "state" || m["type"] == "refused").await;
        Some(answer["waiting"].clone()).filter(Value::is_object)
    });
    let waiting = waiting.await;
    ["forfeit_in_ms", "walk_away_in_ms"]
        .map(|field| waiting[field].as_u64().unwrap_or_else(|| panic!("{waiting}")))
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_node_killed_during_a_nudge_gives_a_whole_countdown_and_the_match_ends_one_way_once() {
    let mut cluster = Cluster::with(2, setup(8, 600)).await;
    let (mut ignored, mut answered) =
        (nudged_table(&cluster, "one").await, nudged_table(&cluster, "two").await);
    let before = answered.ownership(cluster.node(1)).await;
    sleep(SECOND).await;
    cluster.kill(0);
    let (killed, node) = (Instant::now(), cluster.node(1));
    answered.adopted(node, &before).await;
    for table in [&mut ignored, &mut answered] {
        let host = table.host;
        table.reconnect(host, node).await;
        assert!(nudged(&mut table.seats[host], host).await.is_some());
    }
    assert!(times(node, &answered).await[1] < 599_000, "the turn began again");

    let (id, host) = (answered.id.clone(), answered.host);
    answered.seats[host].about("here", &id);
    answered.seats[host].until("the answer", |m| m["type"] == "nudged" && m["forfeit_in_ms"].is_null()).await;
    let result = ignored.ended().await;
    assert_eq!(json!([result["winner"], result["reason"]]), json!([ignored.guest, "abandonment"]));
    assert!(killed.elapsed() >= 8 * SECOND);
    assert_eq!(audit(node, &ignored.players).await.players[&ignored.players[ignored.guest].id].wins, 1);
    answered.finish(node).await;
}

/// The host, who is with the match on node 0, nudges the guest, whose node gets `signal` just before the end.
async fn gets_more_time(signal: Signal, answer_secs: u64) {
    // No test outlasts this lease, so the node is not yet late at the end of the countdown.
    let setup = setup(answer_secs, 600).set("cluster.lease_ms", 120_000).set("drain.spread_secs", 0);
    let mut cluster = Cluster::with(2, setup).await;
    let mut table = Table::open(&cluster, "t").await;
    table.turn_to(table.guest).await;
    let (id, host) = (table.id.clone(), table.host);
    let left_ms = nudge(&mut table.seats[host], &id).await;
    sleep(Duration::from_millis(left_ms - 1800)).await;
    cluster.node_mut(1).signal(signal);
    let next =
        table.seats[host].until("news of the nudge", |m| m["type"] == "nudged" || m["type"] == "ended").await;
    assert!(next["forfeit_in_ms"].is_u64(), "{next}");
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_nudged_player_whose_node_dies_or_drains_at_the_last_moment_gets_more_time() {
    tokio::join!(gets_more_time(Signal::Kill, 3), gets_more_time(Signal::Term, 25));
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_turns_age_outlasts_two_crashes_in_a_row() {
    // Ages are stored every 5 s, which the second owner does not live to see.
    let mut cluster = Cluster::with(1, setup(90, 600).set("match.nudge_after_secs", 20)).await;
    let mut table = Table::open(&cluster, "t").await;
    // A draining node keeps its sockets and adopts nothing, so no seat is ever away.
    cluster.add(cluster.setup.clone().set("drain.delay_secs", 600)).await;
    for seat in [0, 1] {
        table.reconnect(seat, cluster.node(1)).await;
    }
    cluster.node_mut(1).signal(Signal::Term);
    let mut monitor = Monitor::start(cluster.redis()).await;
    for _ in 0..3 {
        until("a save", async || {
            monitor.take().await.iter().any(|command| command.arguments.contains(":turns"))
        })
        .await;
    }
    for dead in [0, 2] {
        cluster.kill(dead);
        cluster.add(cluster.setup.clone()).await;
        table.seats[1].expect("state").await;
    }
    let waiting = &table.seats[1].seen.last().unwrap()["waiting"];
    assert!(waiting["walk_away_in_ms"].as_u64().unwrap() <= 592_000, "{waiting}");
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn an_answer_outlasts_the_node_that_took_it() {
    let mut cluster = Cluster::with(2, setup(90, 600)).await;
    let mut table = nudged_table(&cluster, "t").await;
    let (id, host, before) = (table.id.clone(), table.host, table.ownership(cluster.node(1)).await);
    table.seats[host].about("here", &id);
    assert_eq!(nudged(&mut table.seats[1 - host], host).await, None);
    cluster.kill(0);
    table.adopted(cluster.node(1), &before).await;
    table.reconnect(host, cluster.node(1)).await;
    assert_eq!(table.seats[host].seen.last().unwrap()["waiting"]["forfeit_in_ms"], json!(null));
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_handover_keeps_the_nudge_and_the_turn_as_they_were() {
    let mut cluster = Cluster::with(2, setup(90, 600).set("cluster.lease_ms", 120_000)).await;
    let table = nudged_table(&cluster, "t").await;
    let owner = table.ownership(cluster.node(1)).await;
    sleep(3 * SECOND).await;
    let before = times(cluster.node(1), &table).await;
    cluster.node_mut(0).signal(Signal::Term);
    table.adopted(cluster.node(1), &owner).await;
    let after = times(cluster.node(1), &table).await;
    assert!(before[0] <= 87_000 && after[0] <= before[0] && after[1] <= before[1], "{before:?}, {after:?}");
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_stall_of_redis_runs_no_time_out() {
    let mut cluster = Cluster::with(2, setup(5, 6)).await;
    let mut table = nudged_table(&cluster, "t").await;
    cluster.redis().signal(Signal::Stop);
    sleep(7 * SECOND).await;
    cluster.redis().signal(Signal::Cont);

    let (id, host, guest) = (table.id.clone(), table.host, table.guest);
    let is_moved = |m: &Value| m["type"] == "nudged" && m["forfeit_in_ms"].as_u64() > Some(0);
    table.seats[guest].until("the countdown to move", is_moved).await;
    table.seats[guest].about("walk_away", &id);
    let refusal = table.seats[guest].expect("refused").await;
    assert!(refusal["code"] == "too_early" || refusal["code"] == "unavailable", "{refusal}");
    table.seats[host].about("here", &id);
    table.finish(cluster.node(0)).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn the_time_without_any_node_is_not_part_of_a_turn_and_the_time_before_it_is() {
    let mut cluster = Cluster::with(1, setup(90, 8)).await;
    let mut table = Table::open(&cluster, "t").await;
    sleep(2 * SECOND).await;
    cluster.kill(0);
    sleep(7 * SECOND).await;

    let back = Instant::now();
    cluster.add(cluster.setup.clone()).await;
    for seat in [0, 1] {
        table.reconnect(seat, cluster.node(1)).await;
    }
    let left_ms = table.seats[1].seen.last().unwrap()["waiting"]["walk_away_in_ms"].as_u64().unwrap();
    assert!(left_ms <= 7000, "{left_ms}");
    let id = table.id.clone();
    assert_eq!(walk_away(&mut table.seats[1], &id).await["result"]["uncounted"], "stalling");
    assert!(back.elapsed() >= 3 * SECOND);
}

async fn people(cluster: &Cluster) -> [Player; 2] {
    [sign_up(cluster.node(1), "ada").await, sign_up(cluster.node(1), "bob").await]
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_player_who_was_lost_with_a_node_forfeits_without_a_strike() {
    for (killed, owner) in [(0, "the same"), (1, "another")] {
        let mut cluster = Cluster::with(2, setup(2, 600)).await;
        let players = people(&cluster).await;
        let mut game = cluster.meet(&players[0], &players[1]).await;
        cluster.kill(killed);
        let (id, stayer) = (game.id.clone(), game.seat_of(&players[1 - killed].name));
        assert_eq!(game.seats[stayer].result(&id).await["winner"], stayer);
        assert_eq!(audit(cluster.any(), &players).await.players[&players[killed].id].losses, 1);
        assert_eq!(strikes(cluster.any(), &players[killed]).await, json!(null), "with {owner} owner");
    }
}

#[tokio::test]
#[ignore = "needs redis-server and the failpoints feature"]
async fn a_strike_counts_once_whoever_finishes_the_settlement() {
    for plan in ["settlement.stored=return(kill)", "settlement.applied=return(kill)"] {
        let mut cluster = Cluster::with(0, setup(1, 600)).await;
        cluster.add(cluster.setup.clone().env("FAILPOINTS", plan)).await;
        cluster.add(cluster.setup.clone()).await;
        let [ada, bob] = people(&cluster).await;
        let game = cluster.meet(&ada, &bob).await;
        let stayer = game.seat_of("bob");
        let mut stayer = game.seats.into_iter().nth(stayer).unwrap();
        cluster.node(0).logged("fail point").await;
        stayer.result(&game.id).await;
        assert_eq!(strikes(cluster.node(1), &ada).await["count"], 1, "{plan}");
    }
}

/// Node 0 goes to sleep at `point`, while it seats the two. It has `skip` pairings before that one.
async fn asleep_at(point: &str, skip: usize, setup: Setup) -> (Cluster, [Player; 2]) {
    let mut cluster = Cluster::with(0, setup).await;
    cluster.add(cluster.setup.clone().env("FAILPOINTS", format!("{point}={skip}*off->1*return(stop)"))).await;
    cluster.add(cluster.setup.clone()).await;
    let players = people(&cluster).await;
    (cluster, players)
}

async fn queue_until_asleep(cluster: &Cluster, [ada, bob]: &[Player; 2]) -> [Socket; 2] {
    let mut sockets = [cluster.connect(0, ada).await, cluster.connect(1, bob).await];
    sockets[0].queue().await;
    sleep(HEAD_START).await;
    sockets[1].queue().await;
    cluster.node(0).logged("fail point").await;
    sockets
}

#[tokio::test]
#[ignore = "needs redis-server and the failpoints feature"]
async fn a_block_against_each_step_of_a_pairing_stops_it_unless_the_match_is_live() {
    for step in ["confirmed", "recorded", "indexed", "seated_first", "seated_second", "decided"] {
        // No test outlasts this lease, so the sleeper goes on where it stopped.
        let setup = Setup::default().set("cluster.lease_ms", 120_000);
        let (mut cluster, players) = asleep_at(&format!("pairing.{step}"), 0, setup).await;
        let [first, second] = queue_until_asleep(&cluster, &players).await;
        cluster.node(1).api().bearer(&players[1].token).put("/api/v1/me/blocks/ada").await.expect(204);
        cluster.node_mut(0).signal(Signal::Cont);
        if step == "decided" {
            Game::seated(first, second).await.resign(0).await;
            continue;
        }
        cluster.metric_reaches("barricade_pairings_void_total", 1).await;
        // Both have kept their tickets.
        let mut others = Vec::new();
        for (name, rating) in [("eve", 1290), ("mal", 1110)] {
            others.push(cluster.connect(1, &cluster.node(1).rated_player(name, rating).await).await);
            others.last().unwrap().say("queue");
        }
        let mut matches = Vec::new();
        for mut socket in [first, second] {
            matches.push((socket.expect("state").await["match"].take(), socket));
        }
        assert_ne!(matches[0].0, matches[1].0, "{step}");
    }
}

#[tokio::test]
#[ignore = "needs redis-server and the failpoints feature"]
async fn two_nodes_that_both_seat_a_pairs_last_ranked_match_make_one() {
    let (mut cluster, players) = asleep_at("pairing.indexed", 4, brisk()).await;
    let [ada, bob] = &players;
    for _ in 0..4 {
        cluster.meet(ada, bob).await.resign(0).await;
    }
    let _stale = queue_until_asleep(&cluster, &players).await;
    let mut fifth = Table::between(ada, cluster.node(1), bob, cluster.node(1)).await;
    assert_eq!(fifth.start["ranked"], true);
    fifth.resign(0).await;

    // The sleeper wakes with a ranked match in hand, as they queue for their sixth.
    cluster.node_mut(0).signal(Signal::Cont);
    let mut sixth = Table::between(ada, cluster.node(1), bob, cluster.node(1)).await;
    assert_eq!(sixth.start["friendly_because"], "pair_limit");
    serves_again(&cluster).await;
    sixth.resign(0).await;
    let store = audit(cluster.node(1), &players).await;
    assert_eq!((store.matches.len(), store.matches.values().filter(|played| played.ranked).count()), (6, 5));
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn seating_reads_each_players_record_of_fair_play_once_and_an_action_costs_nothing_more() {
    let mut cluster = Cluster::start(2).await;
    let [ada, bob] = people(&cluster).await;
    let (mut first, second) = (cluster.connect(0, &ada).await, cluster.connect(1, &bob).await);
    first.queue().await;
    let mut monitor = Monitor::start(cluster.redis()).await;
    second.say("queue");
    let mut game = Game::seated(first, second).await;
    until("the queue to be empty", async || {
        cluster.redis().command::<Vec<String>>(&["KEYS", "*{queue}*"]).await.is_empty()
    })
    .await;
    let commands = monitor.take().await;
    // A script's own reads are part of the write that it makes.
    let reads = |player: &Player| {
        let key = format!("{{{}}}:fair_play", player.id);
        commands
            .iter()
            .filter(|command| {
                !command.is_script() && !command.is_from_script && command.arguments.contains(&key)
            })
            .count()
    };
    assert_eq!(
        [reads(&ada), reads(&bob)],
        [1, 2],
        "one at seating, and one beside bob's record as he queues"
    );

    game.shuffle_to(8).await;
    let is_new = |arguments: &str| arguments.contains(":turn") || arguments.contains(":fair_play");
    assert!(!monitor.take().await.iter().any(|command| is_new(&command.arguments)));
}
