//! A node that dies or sleeps between two steps of a pairing, an action or a settlement.
//!
//! Node 0 has the fail point, and node 1 must finish its work. A sleeper is woken only once its
//! players have played on, and are in the middle of a later match.

use barricade_testkit::{Cluster, Deployment, HEAD_START, Player, Setup, Signal, Topology, shuffle};

use crate::{
    checker::{audit, snapshot},
    pause::serves_again,
    table::Table,
    timing::brisk,
};

/// Each step, and whether Redis Cluster takes it once for each player.
pub const STEPS: [(&str, bool); 11] = [
    ("pairing.confirmed", false),
    ("pairing.recorded", false),
    ("pairing.indexed", false),
    ("pairing.seated_first", false),
    ("pairing.seated_second", false),
    ("pairing.decided", false),
    ("match.appended", false),
    ("settlement.stored", false),
    ("settlement.applied", true),
    ("settlement.ranked", true),
    ("settlement.freed", true),
];

async fn stop_at(topology: Topology, point: &str, skip: usize, how: &str) {
    assert!(STEPS.iter().any(|&(step, twice)| step == point && (twice || skip == 0)));
    let redis = Deployment::start(topology).await;
    let mut cluster = Cluster::join(0, redis.serving(brisk())).await;
    let plan = format!("{point}={skip}*off->1*return({how})");
    cluster.add(cluster.setup.clone().env("FAILPOINTS", plan)).await;
    cluster.add(cluster.setup.clone()).await;
    let players = [cluster.player("ada").await, cluster.player("bob").await];
    let ([ada, bob], [doomed, survivor]) = (&players, [cluster.node(0), cluster.node(1)]);
    let reached = async || doomed.logged(&format!("fail point {point}")).await;

    // Whichever way, bob ends up with one win.
    let mut stale = Vec::new();
    if point.starts_with("pairing") {
        stale = vec![doomed.connect(ada).await, survivor.connect(bob).await];
        stale[0].queue().await;
        tokio::time::sleep(HEAD_START).await;
        stale[1].queue().await;
        reached().await;
        lose(&cluster, ada, bob).await;
    } else {
        let mut table = Table::between(ada, doomed, bob, survivor).await;
        if point == "match.appended" {
            table.seats[0].act(&table.id, 0, shuffle(0));
            reached().await;
            stale.push(table.reconnect(table.host, survivor).await);
            table.play_on(2).await;
            table.resign(table.host).await;
        } else {
            let (id, guest) = (table.id.clone(), table.guest);
            table.seats[table.host].about("resign", &id);
            reached().await;
            assert_eq!(table.seats[guest].result(&id).await["winner"], guest);
        }
    }

    // After this a late write of either player's first result would show in the ladders.
    lose(&cluster, bob, ada).await;
    let mut next = Table::between(ada, survivor, bob, survivor).await;
    next.play_on(2).await;
    if how == "stop" {
        cluster.node_mut(0).signal(Signal::Cont);
        serves_again(&cluster).await;
    }
    for seat in [0, 1] {
        next.reconnect(seat, cluster.any()).await;
    }
    let (store, scores) = (audit(cluster.any(), &players).await, snapshot::scores(&redis).await);
    for (id, player) in &store.players {
        assert_eq!((scores["rating"][id], scores["trophies"][id]), (player.rating, player.trophies));
    }
    next.finish(cluster.any()).await;

    let ada = &audit(cluster.any(), &players).await.players[&ada.id];
    assert_eq!((ada.wins, ada.losses), (2, 1));
    assert_eq!(snapshot::unfinished_work(&redis).await, [""; 0]);
}

#[tokio::test]
#[ignore = "needs redis-server and the failpoints feature"]
async fn while_its_owner_sleeps_a_result_is_previewed_without_a_write_and_counted_before_it_is_shown() {
    // No test outlasts this lease, so nobody takes the sleeper for dead.
    let mut cluster = Cluster::with(0, Setup::default().set("cluster.lease_ms", 120_000)).await;
    cluster.add(cluster.setup.clone().env("FAILPOINTS", "settlement.stored=return(stop)")).await;
    cluster.add(cluster.setup.clone()).await;
    let (table, api) = (Table::open(&cluster, "t").await, cluster.node(1).api());
    table.seats[table.host].about("resign", &table.id);
    cluster.node(0).logged("fail point settlement.stored").await;

    let winner = &table.players[table.guest];
    let own = cluster.node(1).api().bearer(&winner.token).get("/api/v1/me").await.expect(200);
    assert!(own["player"]["wins"] == 1 && own["match"].is_null(), "{own}");
    assert_eq!(api.profile(&winner.name).await["wins"], 0);

    assert_eq!(api.game(&table.id).await["result"]["winner"], table.guest);
    assert_eq!(api.profile(&winner.name).await["wins"], 1);
}

async fn lose(cluster: &Cluster, loser: &Player, winner: &Player) {
    let mut table = Table::between(loser, cluster.node(1), winner, cluster.node(1)).await;
    table.resign(table.host).await;
}

macro_rules! at_each {
    ($($name:ident: $topology:ident, $point:literal, $skip:literal;)*) => {$(
        mod $name {
            #[tokio::test]
            #[ignore = "needs redis-server and the failpoints feature"]
            async fn another_node_finishes_a_dead_nodes_work() {
                super::stop_at(super::Topology::$topology, $point, $skip, "kill").await;
            }

            #[tokio::test]
            #[ignore = "needs redis-server and the failpoints feature"]
            async fn a_node_that_wakes_late_spoils_nothing() {
                super::stop_at(super::Topology::$topology, $point, $skip, "stop").await;
            }
        }
    )*};
}

at_each! {
    pairing_confirmed: Single, "pairing.confirmed", 0;
    pairing_recorded: Single, "pairing.recorded", 0;
    pairing_indexed: Single, "pairing.indexed", 0;
    first_player_seated: Single, "pairing.seated_first", 0;
    second_player_seated: Single, "pairing.seated_second", 0;
    pairing_decided: Single, "pairing.decided", 0;
    action_stored: Single, "match.appended", 0;
    result_stored: Single, "settlement.stored", 0;
    first_player_settled: Sharded, "settlement.applied", 0;
    both_settled: Single, "settlement.applied", 0;
    first_player_ranked: Sharded, "settlement.ranked", 0;
    second_player_ranked: Sharded, "settlement.ranked", 1;
    both_ranked: Single, "settlement.ranked", 0;
    first_player_freed: Sharded, "settlement.freed", 0;
    both_freed: Single, "settlement.freed", 0;
}
