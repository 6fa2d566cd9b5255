//! What a match's timeline, its names and the log show after a crash, a stop or a drain.

use barricade_testkit::{
    Cluster, Game, Node, Setup, Signal, Value, json,
    staff::{look_up, node_id, order},
    until,
};

use crate::{
    table::Table,
    timing::{brisk, impatient},
};

async fn timeline(node: &Node, table: &Table) -> Value {
    node.admin().get(&format!("/admin/matches/{}/timeline", table.id)).await.expect(200)
}

fn of_kind(timeline: &Value, kind: &str) -> Vec<Value> {
    timeline["events"].as_array().unwrap().iter().filter(|event| event["kind"] == kind).cloned().collect()
}

fn logged(node: &Node, event: &str) -> Vec<Value> {
    let lines = node.log().lines().filter_map(|line| serde_json::from_str(line).ok()).collect::<Vec<Value>>();
    lines.into_iter().filter(|line| line["event"] == event).collect()
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_forfeit_after_a_crash_names_the_dead_node_and_says_which_times_are_lost() {
    let mut cluster = Cluster::with(2, impatient().set("log.format", "json")).await;
    let mut table = Table::open(&cluster, "t").await;
    // Reading it has the first four times stored.
    assert_eq!(timeline(cluster.node(1), &table).await["complete"], true);
    table.play_on(2).await;
    let (dead, host, guest, id) =
        (table.ownership(cluster.node(1)).await["owner"].clone(), table.host, table.guest, table.id.clone());
    cluster.kill(0);
    assert_eq!(table.seats[guest].result(&id).await["reason"], "abandonment");

    let (node, found) = (cluster.node(1), timeline(cluster.node(1), &table).await);
    let kinds: Vec<_> =
        found["events"].as_array().unwrap().iter().map(|event| event["kind"].as_str().unwrap()).collect();
    assert_eq!(kinds[..11].join(" "), "seated seated acted acted acted acted gap acted acted adopted left");
    assert_eq!((&found["complete"], kinds.last()), (&json!(false), Some(&"ended")));
    let lost: Vec<_> = of_kind(&found, "acted").iter().map(|event| event["time_lost"] == true).collect();
    assert_eq!(lost, [false, false, false, false, true, true]);
    let ([adopted], [left]) = (&of_kind(&found, "adopted")[..], &of_kind(&found, "left")[..]) else {
        panic!("{found}")
    };
    assert_eq!((&adopted["from"], &adopted["cause"]), (&dead, &json!("node_died")));
    assert_eq!((&left["seat"], &left["node"], &left["cause"]), (&json!(host), &dead, &json!("node_died")));
    let times = node.api().game(&id).await["action_ms"].clone();
    assert!(times[3].is_u64() && times[4].is_null(), "{times}");

    node.logged(r#""event":"forfeit""#).await;
    for (event, field, value) in
        [("adoption", "from", &dead), ("forfeit", "player", &json!(table.players[host].id))]
    {
        let [line] = &logged(node, event)[..] else { panic!("{}", node.log()) };
        assert_eq!((&line["match"], &line["cause"], &line[field]), (&json!(id), &json!("node_died"), value));
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_seat_whose_node_died_is_shown_to_have_left_even_if_it_was_back_before_anybody_noticed() {
    let mut cluster = Cluster::with(2, brisk()).await;
    let mut table = Table::open(&cluster, "t").await;
    cluster.kill(1);
    table.reconnect(table.guest, cluster.node(0)).await;
    until("the return", async || !of_kind(&timeline(cluster.node(0), &table).await, "returned").is_empty())
        .await;
    let found = timeline(cluster.node(0), &table).await;
    let [left] = &of_kind(&found, "left")[..] else { panic!("{found}") };
    assert_eq!(
        (&left["seat"], &left["cause"], &found["complete"]),
        (&json!(table.guest), &json!("node_died"), &json!(true))
    );
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_second_tab_whose_node_dies_is_no_departure() {
    let mut cluster = Cluster::with(2, brisk()).await;
    let (players, node) = ([cluster.player("ada").await, cluster.player("bob").await], cluster.node(0));
    let mut table = Table::between(&players[0], node, &players[1], node).await;
    let mut tab = cluster.connect(1, &players[0]).await;
    tab.expect("state").await;
    let (doomed, opened_at) =
        (node_id(cluster.node(1)).await, look_up(node, "overview").await["now"].as_u64());
    let lease = async |cluster: &Cluster| {
        let nodes = look_up(cluster.node(0), "nodes").await["nodes"].take();
        nodes.as_array().unwrap().iter().find(|node| node["id"] == doomed).unwrap().clone()
    };
    until("a later renewal", async || {
        lease(&cluster).await["renewed_at"].as_u64() > opened_at.map(|at| at + 50)
    })
    .await;
    cluster.kill(1);
    until("its death", async || lease(&cluster).await["alive"] == false).await;
    table.play_on(2).await;
    assert_eq!(of_kind(&timeline(cluster.node(0), &table).await, "left"), [Value::Null; 0]);
}

#[tokio::test]
#[ignore = "needs redis-server and the failpoints feature"]
async fn a_rename_in_the_middle_of_a_pairing_reaches_its_match() {
    let mut cluster = Cluster::with(0, Setup::default().set("cluster.lease_ms", 120_000)).await;
    cluster.add(cluster.setup.clone().env("FAILPOINTS", "pairing.confirmed=1*return(stop)")).await;
    cluster.add(cluster.setup.clone()).await;
    let mut first = cluster.connect(0, &cluster.player("Rudeword").await).await;
    let second = cluster.connect(0, &cluster.player("bob").await).await;
    first.queue().await;
    second.say("queue");
    cluster.node(0).logged("fail point pairing.confirmed").await;
    order(cluster.node(1), "players/Rudeword/rename", json!({"name": "Polite", "reason": "x"}))
        .await
        .expect(200);
    cluster.node_mut(0).signal(Signal::Cont);
    let game = Game::seated(first, second).await;
    let state = game.seats[0].seen.iter().find(|message| message["type"] == "state").unwrap().to_string();
    assert!(state.contains("Polite") && !state.contains("Rudeword"), "{state}");
}

/// Stops node 0, and has the match played to its end once `successor` has made a node available.
async fn drain_loses_no_time(
    mut cluster: Cluster,
    mut table: Table,
    successor: impl AsyncFnOnce(&mut Cluster),
) {
    let drained = table.ownership(cluster.node(0)).await["owner"].clone();
    cluster.node_mut(0).signal(Signal::Term);
    assert_eq!(cluster.node_mut(0).exited().await.code(), Some(0));
    successor(&mut cluster).await;
    for seat in [0, 1] {
        table.reconnect(seat, cluster.any()).await;
    }
    table.play_on(2).await;
    table.resign(0).await;

    let found = timeline(cluster.any(), &table).await;
    assert_eq!(found["complete"], true, "{found}");
    assert!(of_kind(&found, "acted").iter().all(|event| event["took_ms"].is_u64()), "{found}");
    let [adopted] = &of_kind(&found, "adopted")[..] else { panic!("{found}") };
    assert_eq!((&adopted["from"], &adopted["cause"]), (&drained, &json!("drain")));
    let left = of_kind(&found, "left").into_iter().find(|event| event["seat"] == table.host).unwrap();
    assert_eq!((&left["node"], &left["cause"]), (&drained, &json!("drain")), "{found}");
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_handover_loses_no_time() {
    let cluster = Cluster::with(2, brisk()).await;
    let table = Table::open(&cluster, "t").await;
    drain_loses_no_time(cluster, table, async |_| ()).await;
}

#[tokio::test]
async fn a_restart_of_the_only_node_loses_no_time() {
    let cluster = Cluster::embedded(brisk()).await;
    let (players, node) = ([cluster.player("ada").await, cluster.player("bob").await], cluster.node(0));
    let mut table = Table::between(&players[0], node, &players[1], node).await;
    table.play_on(4).await;
    drain_loses_no_time(cluster, table, async |cluster| cluster.node_mut(0).restart().await).await;
}
