//! Each kind of Redis carries a match between two nodes, and a risky one is named at start-up.

use barricade_testkit::{Cluster, Deployment, FIRST_SEAT_WINS, Node, Redis, Setup, Topology};

use crate::checker::audit;

async fn carries_a_match_between_two_nodes(redis: Deployment) {
    let cluster = Cluster::join(2, redis.serving(Setup::default())).await;
    let players = [cluster.player("ada").await, cluster.player("bob").await];
    let mut table =
        crate::table::Table::between(&players[0], cluster.node(0), &players[1], cluster.node(1)).await;
    for action in FIRST_SEAT_WINS.split(' ') {
        table.insist(action).await;
    }
    assert_eq!(table.ended().await["reason"], "goal");
    let store = audit(cluster.node(1), &players).await;
    assert_eq!(store.players[&table.players[0].id].rating, 1220);

    let (mut sharded, mut plain) = (0, 0);
    for server in &redis.servers {
        sharded += server.command::<Vec<String>>(&["PUBSUB", "SHARDCHANNELS", "barricade:*"]).await.len();
        plain += server.command::<Vec<String>>(&["PUBSUB", "CHANNELS", "barricade:*"]).await.len();
        let denied: Vec<redis::Value> = server.command(&["ACL", "LOG"]).await;
        // CONFIG only sharpens a warning.
        assert!(denied.iter().all(|entry| format!("{entry:?}").contains("config")), "{denied:?}");
    }
    assert_eq!((sharded, plain), if redis.topology == Topology::Sharded { (2, 0) } else { (0, 2) });
}

macro_rules! on_each {
    ($($name:ident: $deployment:expr;)*) => {$(
        #[tokio::test]
        #[ignore = "needs redis-server, valkey-server and openssl"]
        async fn $name() {
            carries_a_match_between_two_nodes($deployment.await).await;
        }
    )*};
}

on_each! {
    a_match_crosses_nodes_on_one_redis: Deployment::start(Topology::Single);
    a_match_crosses_nodes_over_tls_as_an_acl_user: Deployment::secured(Topology::Single);
    a_match_crosses_nodes_under_sentinel: Deployment::start(Topology::Sentinel);
    a_match_crosses_nodes_under_sentinel_with_tls_and_passwords: Deployment::secured(Topology::Sentinel);
    a_match_crosses_nodes_on_redis_cluster: Deployment::start(Topology::Sharded);
    a_match_crosses_nodes_on_redis_cluster_with_tls_and_an_acl_user: Deployment::secured(Topology::Sharded);
    a_match_crosses_nodes_on_valkey: Deployment::start(Topology::Valkey);
}

#[tokio::test]
#[ignore = "needs redis-server and openssl"]
async fn an_unknown_authority_or_a_wrong_password_is_named_and_the_node_stays_unready() {
    let redis = Deployment::secured(Topology::Single).await;
    let setup = redis.serving(Setup::default());
    let wrong_password = setup.clone().redis(&redis.url().replace("barricade:", "barricade:not-"));
    for (setup, cause) in [(setup.unset("store.ca_file"), "certificate"), (wrong_password, "WRONGPASS")] {
        let node = Node::spawn(setup).await;
        node.logged(cause).await;
        assert_eq!(node.ops().get("/readyz").await.status, 503);
        assert!(!node.log().contains("ss%2Fw"), "the log holds the password");
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_redis_that_could_lose_our_keys_is_warned_of_at_start_up() {
    let cases = [
        ("--appendonly yes", vec![]),
        ("--appendonly no", vec!["persistence"]),
        ("--appendonly yes --maxmemory 100mb", vec![]),
        ("--appendonly yes --maxmemory 100mb --maxmemory-policy allkeys-lru", vec!["evict"]),
        ("--maxmemory 100mb --maxmemory-policy volatile-ttl", vec!["persistence", "evict"]),
    ];
    for (options, expected) in cases {
        let redis = Redis::with(&options.split(' ').collect::<Vec<_>>()).await;
        let mut node = Node::start(Setup::default().redis(&redis.url())).await;
        node.signal(barricade_testkit::Signal::Term);
        node.exited().await;
        let log = node.log();
        let warned = |word: &&str| log.lines().any(|line| line.contains("WARN") && line.contains(word));
        assert_eq!(
            ["persistence", "evict"].into_iter().filter(warned).collect::<Vec<_>>(),
            expected,
            "{options}"
        );
    }
}
