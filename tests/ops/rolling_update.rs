//! Nodes are replaced under load, behind the HAProxy configuration that compose.yaml ships.

use std::time::Duration;

use barricade_load::Phase;
use barricade_testkit::{Api, Setup, Signal};

use crate::crowd::Crowd;
use crate::haproxy::{Proxy, SERVERS, cluster};

#[tokio::test]
#[ignore = "needs redis-server and haproxy"]
async fn replacing_every_node_under_load_loses_no_action_and_forfeits_nobody() {
    const PLAYERS: usize = 24;
    let setup = Setup::default().set("drain.delay_secs", 2).set("drain.spread_secs", 1);
    let mut cluster = cluster(setup.set("match.abandon_secs", 15)).await;
    let proxy = Proxy::start(&cluster).await;
    let url = format!("http://{}", proxy.address);
    // A draining node starts no match, so its own must outlast the delay to be handed over.
    let crowd = Crowd::start(&cluster, &[url], PLAYERS, Duration::from_millis(200)).await;

    let mut adopted = 0.0;
    for (index, server) in SERVERS.into_iter().enumerate() {
        let busy = crowd.tally().actions_sent + 5 * PLAYERS;
        crowd.until("play to go on", |tally| tally.actions_sent > busy).await;
        let node = cluster.node_mut(index);
        node.signal(Signal::Term);
        proxy.sees(server, "DOWN").await;
        assert!(node.exited().await.success());
        adopted += cluster.metric("barricade_matches_adopted_total").await;
        cluster.node_mut(index).restart().await;
        proxy.sees(server, "UP").await;
    }
    let tally = crowd.end(Phase::Finish).await;

    assert_eq!(tally.troubles, Vec::<String>::new());
    assert!(tally.restarts >= PLAYERS && adopted > 0.0, "the update moved too little: {adopted}, {tally:?}");
    assert!(tally.seated.is_empty() && tally.finished.len() >= PLAYERS / 2);
    for (id, seen) in &tally.finished {
        let stored = Api::new(proxy.address).game(id).await;
        assert_eq!(stored["result"]["reason"], "goal", "{stored}");
        assert_eq!(seen, &[stored["actions"].clone(), stored["actions"].clone()]);
    }
}

#[tokio::test]
#[ignore = "needs redis-server and haproxy"]
async fn a_full_node_refuses_sockets_with_503_and_the_proxy_tries_another() {
    let mut cluster = cluster(Setup::default().set("limits.sockets_per_node", 6)).await;
    let small = cluster.node_mut(0);
    small.setup = small.setup.clone().set("limits.sockets_per_node", 1);
    small.restart().await;
    let proxy = Proxy::start(&cluster).await;

    let mut sockets = Vec::new();
    for _ in 0..7 {
        sockets.push(Api::new(proxy.address).socket().await);
    }
    for (index, held) in [1.0, 6.0].into_iter().enumerate() {
        let node = cluster.node(index);
        assert_eq!(node.metric("barricade_sockets").await, held);
        node.api().try_socket().await.err().expect("the node is full").expect_failure(503, "unavailable");
        assert_eq!(node.ops().get("/readyz").await.status, 200);
    }
}
