//! Real servers that behave as managed ones do: clustered behind one URL, nameless, or refusing commands.

use barricade_testkit::steps::sign_up;
use barricade_testkit::{Cluster, Deployment, Game, Node, Redis, Setup, Topology, until};
use futures_util::future::join_all;

async fn one_node_cluster(options: &[&str]) -> Redis {
    let redis = Redis::with(&[&["--cluster-enabled", "yes"], options].concat()).await;
    redis.command::<()>(&["CLUSTER", "ADDSLOTSRANGE", "0", "16383"]).await;
    let is_up = async || redis.command::<String>(&["CLUSTER", "INFO"]).await.contains("cluster_state:ok");
    until("the cluster to form", is_up).await;
    redis
}

/// Actions that are sent together, a result, and a forfeit.
async fn serves(url: &str) -> Cluster {
    let cluster = Cluster::join(2, Setup::default().redis(url).set("match.abandon_secs", 1)).await;
    let mut games = Vec::new();
    for number in 0..4 {
        games.push(cluster.game(&format!("ada{number}"), &format!("bob{number}")).await);
    }
    join_all(games.iter_mut().map(|game| game.shuffle_to(20))).await;
    games[0].resign(0).await;
    let Game { id, seats: [mut stayer, leaver], .. } = games.remove(1);
    drop(leaver);
    assert_eq!(stayer.result(&id).await["reason"], "abandonment");
    assert_eq!(cluster.metric(r#"barricade_refusals_total{code="unavailable"}"#).await, 0.0);
    cluster
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_cluster_behind_a_plain_url_gets_no_script_across_slots() {
    let redis = one_node_cluster(&[]).await;
    serves(&redis.url()).await.node(0).logged("Redis is clustered").await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_plain_url_that_redirects_is_used_as_a_cluster() {
    let redis = Deployment::start(Topology::Sharded).await;
    serves(&redis.servers[0].url()).await.node(0).logged("Redis is a cluster").await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn an_empty_null_or_unknown_host_in_cluster_slots_is_the_one_that_was_asked() {
    let case = async |endpoint_type, host: Option<&str>| {
        let redis = one_node_cluster(&["--cluster-preferred-endpoint-type", endpoint_type]).await;
        type Row = (u16, u16, Vec<redis::Value>);
        let rows: Vec<Row> = redis.command(&["CLUSTER", "SLOTS"]).await;
        assert_eq!(
            rows[0].2[0],
            host.map_or(redis::Value::Nil, |host| redis::Value::BulkString(host.into()))
        );
        serves(&format!("redis+cluster://127.0.0.1:{}", redis.port())).await;
    };
    tokio::join!(case("ip", Some("")), case("unknown-endpoint", None), case("hostname", Some("?")));
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn shards_that_announce_no_host_are_found_by_their_ports() {
    let redis = Deployment::start(Topology::Sharded).await;
    for server in &redis.servers {
        server.command::<()>(&["CONFIG", "SET", "cluster-preferred-endpoint-type", "hostname"]).await;
    }
    serves(&redis.url()).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn shards_that_cannot_be_told_apart_are_named_as_the_fault() {
    let redis = Deployment::start(Topology::Sharded).await;
    let port = redis.servers[0].port().to_string();
    for server in &redis.servers {
        let settings = ["cluster-preferred-endpoint-type", "hostname", "cluster-announce-port", &port];
        server.command::<()>(&[&["CONFIG", "SET"][..], &settings].concat()).await;
    }
    let other = format!(":{}@", redis.servers[1].port());
    let has_spread =
        async || !redis.servers[0].command::<String>(&["CLUSTER", "NODES"]).await.contains(&other);
    until("the port to be announced", has_spread).await;
    let node = Node::spawn(Setup::default().redis(&format!("redis+cluster://127.0.0.1:{port}"))).await;
    node.logged("does not tell its primaries apart").await;
    assert_eq!(node.ops().get("/readyz").await.status, 503);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn with_a_replica_and_wait_refused_a_node_warns_once_and_goes_on() {
    let case = async |refusal: &[&str]| {
        let primary = Redis::with(&[&["--repl-diskless-sync-delay", "0"], refusal].concat()).await;
        let _replica = Redis::with(&["--replicaof", "127.0.0.1", &primary.port().to_string()]).await;
        let is_online =
            async || primary.command::<String>(&["INFO", "replication"]).await.contains("state=online");
        until("the replica", is_online).await;
        let cluster = serves(&primary.url()).await;
        sign_up(cluster.node(0), "eve").await;
        assert_eq!(cluster.node(0).log().matches("Redis refuses WAIT").count(), 1);
    };
    let without_wait = ["--user", "default", "on", "nopass", "~*", "&*", "+@all", "-wait"];
    tokio::join!(case(&["--rename-command", "WAIT", ""]), case(&without_wait));
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_node_does_without_evalsha_info_and_config() {
    let redis = Redis::start().await;
    redis.command::<()>(&["ACL", "SETUSER", "default", "-evalsha", "-script", "-info", "-config"]).await;
    serves(&redis.url()).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_node_names_each_command_that_it_cannot_do_without_and_is_ready_only_once_it_has_it() {
    let case = async |rule: &str, named: &str| {
        let redis = Redis::start().await;
        redis.command::<()>(&["ACL", "SETUSER", "default", rule]).await;
        let node = Node::spawn(Setup::default().redis(&redis.url())).await;
        node.logged(named).await;
        assert_eq!(node.ops().get("/readyz").await.status, 503);
        redis.command::<()>(&["ACL", "SETUSER", "default", "+@all", "&*"]).await;
        node.ready().await;
    };
    case("-eval", "it refuses EVAL,").await;
    case("-time", "it refuses TIME,").await;
    case("-@sortedset", "it refuses ZADD, ZREM, ZRANGE, ZCOUNT,").await;
    case("-setrange", "it refuses SETRANGE,").await;
    case("-publish", "PUBLISH failed").await;
    case("resetchannels", "SUBSCRIBE failed").await;
}

/// So a command that a node comes to need cannot be left out of its trial.
#[tokio::test]
#[ignore = "needs redis-server"]
async fn play_uses_no_command_that_was_not_tried_before_the_node_was_ready() {
    let used = async |redis: &Redis| {
        let stats: String = redis.command(&["INFO", "commandstats"]).await;
        let names = stats.lines().filter_map(|line| line.strip_prefix("cmdstat_")?.split(':').next());
        names.map(str::to_owned).collect::<Vec<_>>()
    };
    let redis = Redis::start().await;
    let mut node = Node::start(Setup::default().redis(&redis.url())).await;
    let tried = used(&redis).await;
    node.kill();
    let cluster = serves(&redis.url()).await;
    sign_up(cluster.node(0), "eve").await;
    for path in ["ladder", "lobby", "players/ada0", "players/ada0/matches"] {
        cluster.node(0).api().get(&format!("/api/v1/{path}")).await.expect(200);
    }
    let untried: Vec<_> = used(&redis).await.into_iter().filter(|name| !tried.contains(name)).collect();
    assert_eq!(untried, Vec::<String>::new());
}
