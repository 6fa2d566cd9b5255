//! A Redis that has lost its data is not served as a new one, and each way out works.

use std::path::Path;

use barricade_testkit::steps::{PASSWORD, sign_in, sign_up, standing};
use barricade_testkit::{
    Cluster, Deployment, Game, Node, Redis, Setup, Signal, Topology, json, shuffle, until,
};
use tempfile::TempDir;

use crate::place::{Place, Ran, account, backup_of, entries, run, run_as};

const LOST: &str = "barricade_store_lost";
/// Nodes add to it every second, so one may have before it knew of the loss.
const ACTIVE: &str = "barricade:{active}:players";
const ACCEPT: &str = "/admin/store/accept-loss";

async fn command(cluster: &Cluster, words: &str, file: &Path) -> Ran {
    run_as(&cluster.setup, words, file).await
}

/// Ada has won a match, and another is live. Returns that, and a folder with `nightly.jsonl`.
async fn live_in(cluster: &Cluster) -> (Game, TempDir) {
    let (ada, bob) = (sign_up(cluster.node(0), "ada").await, cluster.player("bob").await);
    let mut game = Game::queue(cluster.connect(0, &ada).await, cluster.connect(1, &bob).await).await;
    game.resign(game.seat_of("bob")).await;
    let mut live = cluster.game("eve", "mal").await;
    live.play("d1 d9").await;
    let folder = TempDir::new().unwrap();
    command(cluster, "export", &folder.path().join("nightly.jsonl")).await.succeeded();
    (live, folder)
}

async fn assert_refuses(node: &Node) {
    assert!(node.logged("the store has lost its data").await.contains("ERROR"));
    assert_eq!(node.metric(LOST).await, 1.0);
    node.api().sign_up("ada", "a stranger's password").await.expect_failure(503, "unavailable");
    for path in ["/api/v1/players/ada", "/api/v1/ladder"] {
        node.api().get(path).await.expect_failure(503, "unavailable");
    }
}

async fn assert_restored(cluster: &Cluster) {
    cluster.metric_reaches(LOST, 0).await;
    cluster.metric_reaches("barricade_matches_active", 0).await;
    for node in &cluster.nodes {
        node.ready().await;
        assert_eq!(standing(&node.api(), "ada").await, [1220, 30, 1, 0]);
    }
    sign_in(cluster.node(1), "ada").await;
    cluster.game("new", "newer").await.play("e2 e8").await;
}

/// What is in Redis, apart from the leases that were being renewed as it was emptied.
async fn keys(redis: &Redis) -> Vec<String> {
    let mut keys: Vec<String> = redis.command(&["KEYS", "*"]).await;
    keys.retain(|key| key != "barricade:nodes");
    keys
}

async fn an_emptied_store_is_refused_until_it_is_restored(empty: impl AsyncFnOnce(&mut Redis)) {
    let mut cluster = Cluster::start(2).await;
    let (mut live, folder) = live_in(&cluster).await;
    let nightly = folder.path().join("nightly.jsonl");
    let good = std::fs::read(&nightly).unwrap();

    empty(cluster.redis()).await;
    // Before either node can have looked.
    cluster.node(1).api().sign_up("ada", PASSWORD).await.expect_failure(503, "unavailable");
    live.seats[0].act(&live.id, 2, shuffle(2));
    live.seats[0].refused("unavailable").await;
    cluster.metric_reaches(LOST, 2).await;
    cluster.redis().command::<()>(&["DEL", ACTIVE]).await;
    cluster.nodes.push(Node::spawn(cluster.setup.clone()).await);
    for node in &cluster.nodes {
        assert_refuses(node).await;
    }
    let newcomer = cluster.node(2).ops().get("/readyz").await;
    assert_eq!((newcomer.status, newcomer.text.trim()), (503, "the store has lost its data"));
    assert_eq!(keys(cluster.redis()).await, ["barricade:identity"]);
    command(&cluster, "export", &nightly).await.failed("has lost its data");
    run(cluster.setup.subcommand("check"), "").await.failed("has lost its data");
    assert_eq!(std::fs::read(&nightly).unwrap(), good);

    cluster.redis().command::<()>(&["ZADD", ACTIVE, "1", "12345678"]).await;
    command(&cluster, "import", &nightly).await.succeeded();
    assert_restored(&cluster).await;
    // Its token is gone, and so is its match.
    assert_eq!(live.seats[0].closed().await, Some(4001));
    cluster.node(0).api().get(&format!("/api/v1/matches/{}", live.id)).await.expect(404);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_flushed_redis_is_refused_until_it_is_restored() {
    an_emptied_store_is_refused_until_it_is_restored(async |redis| redis.command(&["FLUSHDB"]).await).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_redis_that_restarts_without_its_file_is_refused_until_it_is_restored() {
    an_emptied_store_is_refused_until_it_is_restored(async |redis| redis.restart().await).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_node_that_reaches_the_emptied_store_first_does_not_make_it_look_new() {
    let mut cluster = Cluster::start(1).await;
    sign_up(cluster.any(), "ada").await;
    cluster.node_mut(0).signal(Signal::Stop);
    cluster.redis().command::<()>(&["FLUSHDB"]).await;
    cluster.add(cluster.setup.clone()).await;
    cluster.node_mut(0).signal(Signal::Cont);
    for node in &cluster.nodes {
        assert_refuses(node).await;
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_node_that_only_found_the_mark_remembers_the_loss_when_that_goes_too() {
    let mut cluster = Cluster::start(1).await;
    cluster.redis().command::<()>(&["FLUSHDB"]).await;
    cluster.metric_reaches(LOST, 1).await;
    cluster.kill(0);
    let node = Node::spawn(cluster.setup.clone()).await;
    assert_refuses(&node).await;
    cluster.redis().restart().await;
    until("the mark to be back", async || !keys(cluster.redis()).await.is_empty()).await;
    assert_refuses(&Node::spawn(cluster.setup.clone()).await).await;
    assert_refuses(&node).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_node_that_waits_for_a_restore_waits_for_its_last_step_too() {
    let mut cluster = Cluster::start(1).await;
    let identity: String = cluster.redis().command(&["GET", "barricade:identity"]).await;
    cluster.redis().command::<()>(&["FLUSHDB"]).await;
    cluster.metric_reaches(LOST, 1).await;
    cluster.kill(0);
    let node = Node::spawn(cluster.setup.clone()).await;
    assert_refuses(&node).await;

    let redis = &*cluster.redis();
    let importing = r#"{"version":1,"importing":"nightly"}"#;
    redis.command::<()>(&["MSET", "barricade:format", importing, "barricade:identity", &identity]).await;
    let reads = async || redis.info("keyspace_hits").await.parse::<u64>().unwrap();
    let before = reads().await;
    until("the node to go on looking", async || reads().await >= before + 10).await;
    redis.command::<()>(&["SET", "barricade:format", r#"{"version":1}"#]).await;
    node.ready().await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_store_from_before_the_upgrade_is_no_loss_whichever_node_finds_it_first() {
    for has_newcomer in [false, true] {
        let mut cluster = Cluster::start(1).await;
        cluster.player("ada").await;
        cluster.node_mut(0).signal(Signal::Stop);
        cluster.redis().command::<()>(&["DEL", "barricade:identity"]).await;
        if has_newcomer {
            cluster.add(cluster.setup.clone()).await;
        }
        cluster.node_mut(0).signal(Signal::Cont);
        // That looks at the store, and does nothing to one that is whole.
        cluster.node(0).admin().post(ACCEPT, json!({"reason": "a look"})).await.expect(204);
        cluster.node(0).api().profile("ada").await;
        assert!(!cluster.node(0).log().contains("has lost its data"));
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_node_that_is_led_to_another_services_store_does_not_mark_it_lost() {
    let mut cluster = Cluster::start(1).await;
    let url = cluster.redis().url().replace("/0", "/1");
    let mut other = Cluster::join(1, Setup::default().redis(&url)).await;
    other.player("ada").await;
    other.stop().await;
    let backdate = r#"redis.call("SELECT", 1)
        redis.call("SET", KEYS[1], (redis.call("GET", KEYS[1]):gsub('"created_at":%d+', '"created_at":1')))"#;
    cluster.redis().command::<()>(&["EVAL", backdate, "1", "barricade:identity"]).await;
    cluster.redis().command::<()>(&["SWAPDB", "0", "1"]).await;
    cluster.node(0).logged("serving the store as it is now").await;
    run(cluster.setup.subcommand("check"), "").await.succeeded();
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_dead_shard_whose_slots_a_survivor_takes_is_a_loss() {
    let mut redis = Deployment::start(Topology::Sharded).await;
    let cluster = Cluster::join(1, redis.serving(Setup::default())).await;
    let heir = redis.holder("barricade:identity").await;
    redis.write_off((heir + 2) % 3, heir).await;
    cluster.metric_reaches(LOST, 1).await;
    run(cluster.setup.subcommand("check"), "").await.failed("has lost its data");
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn play_goes_on_when_the_data_is_put_back() {
    let mut cluster = Cluster::start(2).await;
    let (mut live, _) = live_in(&cluster).await;
    cluster.redis().command::<()>(&["SWAPDB", "0", "1"]).await;
    cluster.metric_reaches(LOST, 2).await;
    cluster.redis().command::<()>(&["SWAPDB", "0", "1"]).await;
    cluster.metric_reaches(LOST, 0).await;
    live.shuffle_to(6).await;
    assert_eq!(standing(&cluster.node(1).api(), "ada").await, [1220, 30, 1, 0]);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn the_loss_outlasts_every_node_until_an_operator_accepts_it() {
    let mut cluster = Cluster::start(1).await;
    sign_up(cluster.any(), "ada").await;
    cluster.any().admin().post(ACCEPT, json!({"reason": "nothing is lost yet"})).await.expect(204);
    cluster.any().api().profile("ada").await;
    cluster.redis().command::<()>(&["FLUSHDB"]).await;
    cluster.metric_reaches(LOST, 1).await;
    cluster.kill(0);
    let nodes = [Node::spawn(cluster.setup.clone()).await, Node::spawn(cluster.setup.clone()).await];

    nodes[0].ops().post(ACCEPT, json!({"reason": "no token"})).await.expect(401);
    for body in [json!({}), json!({"reason": " "}), json!({"reason": "x".repeat(501)})] {
        nodes[0].admin().post(ACCEPT, body).await.expect_failure(400, "bad_request");
    }
    for node in &nodes {
        assert_refuses(node).await;
    }
    nodes[0].admin().post(ACCEPT, json!({"reason": "no backup\nforged"})).await.expect(204);
    assert!(nodes[0].logged("accepted the loss").await.contains(r"no backup\nforged"));
    for node in &nodes {
        node.ready().await;
        assert_eq!(node.metric(LOST).await, 0.0);
    }
    sign_up(&nodes[1], "ada").await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn running_nodes_serve_an_accepted_loss_without_their_old_matches() {
    let mut cluster = Cluster::start(2).await;
    let (live, _) = live_in(&cluster).await;
    cluster.redis().command::<()>(&["FLUSHDB"]).await;
    cluster.node(1).admin().post(ACCEPT, json!({"reason": "a test service"})).await.expect(204);
    cluster.metric_reaches("barricade_matches_active", 0).await;
    cluster.metric_reaches(LOST, 0).await;
    cluster.game("ada", "eve").await.resign(0).await;
    assert!(!keys(cluster.redis()).await.iter().any(|key| key.contains(&live.id)));
}

#[tokio::test]
#[ignore = "needs redis-server and openssl"]
async fn one_emptied_shard_is_a_loss_and_the_acl_user_can_restore_it() {
    let redis = Deployment::secured(Topology::Sharded).await;
    let cluster = Cluster::join(2, redis.serving(Setup::default())).await;
    let (_live, folder) = live_in(&cluster).await;
    let nightly = folder.path().join("nightly.jsonl");
    let other = (redis.holder("barricade:identity").await + 1) % 3;
    redis.servers[other].command::<()>(&["FLUSHDB"]).await;
    cluster.metric_reaches(LOST, 2).await;
    assert_refuses(cluster.node(0)).await;
    command(&cluster, "export", &nightly).await.failed("has lost its data");
    command(&cluster, "import", &nightly).await.failed("--replace");
    command(&cluster, "import --replace --yes", &nightly).await.succeeded();
    assert_restored(&cluster).await;
}

#[tokio::test]
#[ignore = "needs redis-server and openssl"]
async fn the_acl_user_restores_over_a_store_in_use_and_spares_other_keys() {
    let redis = Deployment::secured(Topology::Single).await;
    let mut cluster = Cluster::join(2, redis.serving(Setup::default())).await;
    let (_live, folder) = live_in(&cluster).await;
    let nightly = folder.path().join("nightly.jsonl");
    cluster.player("latecomer").await;
    redis.servers[0].command::<()>(&["SET", "another-service", "1"]).await;

    command(&cluster, "import --replace --yes", &nightly).await.failed("stop them first");
    cluster.stop().await;
    let damaged = folder.path().join("damaged.jsonl");
    std::fs::write(&damaged, std::fs::read_to_string(&nightly).unwrap().replace("ada", "adb")).unwrap();
    command(&cluster, "import --replace --yes", &damaged).await.failed("line");
    command(&cluster, "import", &nightly).await.failed("it holds 5 accounts; add --replace");
    command(&cluster, "import --replace --yes", &nightly).await.succeeded();

    let cluster = Cluster::join(2, cluster.setup).await;
    assert_restored(&cluster).await;
    cluster.any().api().get("/api/v1/players/latecomer").await.expect(404);
    assert_eq!(redis.keys("another-service").await.len(), 1);
}

#[tokio::test]
async fn a_restore_replaces_an_embedded_store() {
    let place = Place::folder();
    place.import(backup_of(&[account(1), account(2)])).await.succeeded();
    let mut command = place.command("import", "-");
    command.args(["--replace", "--yes"]);
    run(command, &backup_of(&[account(3)])).await.succeeded();
    assert_eq!(entries(&place.export().await, "player"), [account(3)]);
    place.serve().await.player("player1").await;
}

#[tokio::test]
async fn an_export_with_under_half_the_accounts_keeps_the_file_that_it_replaces() {
    let folder = TempDir::new().unwrap();
    let nightly = folder.path().join("nightly.jsonl");
    let export = async |accounts| {
        let place = Place::folder();
        place.import(backup_of(&(1..=accounts).map(account).collect::<Vec<_>>())).await.succeeded();
        run(place.command("export", &nightly), "").await.succeeded().errors
    };
    let files = || std::fs::read_dir(&folder).unwrap().map(|file| file.unwrap().path()).collect::<Vec<_>>();
    export(10).await;
    assert!(!export(5).await.contains("warning"));
    assert_eq!(files().len(), 1);

    let good = std::fs::read(&nightly).unwrap();
    let said = export(2).await;
    let kept = files().into_iter().find(|file| *file != nightly).expect("a kept file");
    assert!(
        said.contains("warning: this backup has 2 accounts") && said.contains(kept.to_str().unwrap()),
        "{said}"
    );
    assert_eq!(entries(&std::fs::read_to_string(&nightly).unwrap(), "player").len(), 2);
    export(2).await;
    assert_eq!((files().len(), std::fs::read(kept).unwrap()), (2, good));
}
