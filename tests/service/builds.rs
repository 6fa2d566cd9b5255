//! Any node serves the files of any build that runs, or ran lately.

use std::{fs, time::Instant};

use barricade_testkit::{
    Api, Cluster, Monitor, Node, Redis, RedisCommand, Reply, Setup, Signal, json, until,
};
use data_encoding::BASE64;
use futures_util::future::join_all;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::stores::Store;

const UNKNOWN: &str = "/static/0123456789ab/main.js";
const DAY_MS: i64 = 86_400_000;

on_both_stores![
    a_tab_keeps_its_files_when_its_node_restarts_onto_another_build,
    what_no_build_has_is_not_found_and_not_cached,
];

/// A folder for `BARRICADE_WEB_DIR`.
struct Web(TempDir);

impl Web {
    fn of(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        for (name, content) in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        Self(folder)
    }

    fn named(name: &str) -> Self {
        Self::of(&[
            ("index.html", name),
            ("main.js", &format!("// Gone.\n{name}();")),
            ("styles/base.css", name),
        ])
    }

    fn on(&self, setup: Setup) -> Setup {
        setup.env("BARRICADE_WEB_DIR", self.0.path().display())
    }
}

async fn build_of(node: &Node) -> String {
    node.api().get("/").await.header("etag").split('"').nth(1).unwrap().to_owned()
}

async fn main_of(node: &Node) -> String {
    format!("/static/{}/main.js", build_of(node).await)
}

/// Adds a node with a build of its own, and returns the path of its `main.js`.
async fn add_build(cluster: &mut Cluster, name: &str) -> String {
    let index = cluster.add(Web::named(name).on(cluster.setup.clone())).await;
    main_of(cluster.node(index)).await
}

fn without_date(mut reply: Reply) -> (u16, reqwest::header::HeaderMap, String) {
    reply.headers.remove("date");
    (reply.status, reply.headers, reply.text)
}

fn count(commands: &[RedisCommand], name: &str) -> usize {
    commands
        .iter()
        .filter(|command| command.name == name && command.tags().any(|tag| tag == "builds"))
        .count()
}

async fn assert_failure_is_not_cached(api: &Api, path: &str, status: u16) {
    let reply = api.get(path).await;
    assert_eq!((reply.status, reply.header("cache-control")), (status, "no-store"), "{path}");
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_node_answers_for_another_builds_files_exactly_as_that_builds_node_does() {
    let mut cluster = Cluster::start(1).await;
    // So that it has read the list of builds just before the other starts.
    cluster.node(0).api().get(UNKNOWN).await.expect(404);
    add_build(&mut cluster, "next").await;
    for (owner, names) in
        [(1, &["main.js", "styles/base.css"][..]), (0, &["main.js", "engine/engine.wasm", "icon.svg"])]
    {
        let build = build_of(cluster.node(owner)).await;
        let tag = format!("W/\"{build}\"");
        for (header, value, status) in [
            ("accept-encoding", "identity", 200),
            ("accept-encoding", "gzip", 200),
            ("if-none-match", &tag, 304),
        ] {
            for name in names {
                let get = async |node| {
                    let api = cluster.node(node).api().header(header, value);
                    without_date(api.get(&format!("/static/{build}/{name}")).await)
                };
                let (theirs, own) = (get(1 - owner).await, get(owner).await);
                assert_eq!(own.0, status, "{name}");
                assert_eq!(theirs, own, "{name}, {header}");
            }
        }
    }
    let nodes = cluster.node(0).admin().get("/admin/nodes").await.expect(200);
    assert!(nodes["shared_abilities"].as_array().unwrap().contains(&json!("builds")));
}

async fn a_tab_keeps_its_files_when_its_node_restarts_onto_another_build(store: Store) {
    let (before, after) = (Web::named("before"), Web::named("after"));
    let mut cluster = store.with(before.on(Setup::default())).await;
    let path = main_of(cluster.node(0)).await;
    cluster.kill(1);
    cluster.node_mut(0).setup = after.on(cluster.setup.clone());
    cluster.node_mut(0).restart().await;
    assert_eq!(cluster.node(0).api().get("/").await.text, "after");
    assert_eq!(cluster.node(0).api().get(&path).await.text, "\nbefore();\n");
}

async fn what_no_build_has_is_not_found_and_not_cached(store: Store) {
    let mut cluster = store.start().await;
    let (earlier, web) = (build_of(cluster.node(0)).await, Web::named("next"));
    cluster.node_mut(0).setup = web.on(cluster.setup.clone());
    cluster.node_mut(0).restart().await;
    let (api, own) = (cluster.node(0).api(), build_of(cluster.node(0)).await);
    for build in [&earlier, &own, "0123456789ab"] {
        for name in ["nothing.js", "index.html", "sw.js", "", "styles"] {
            assert_failure_is_not_cached(&api, &format!("/static/{build}/{name}"), 404).await;
        }
        api.post(&format!("/static/{build}/main.js"), json!({})).await.expect(404);
    }
    assert_failure_is_not_cached(&api, UNKNOWN, 404).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_build_is_stored_once_and_outlives_its_nodes_by_a_day() {
    let mut cluster = Cluster::start(1).await;
    let key = format!("barricade:{{builds}}:{}", build_of(cluster.node(0)).await);
    let mut monitor = Monitor::start(cluster.redis()).await;
    cluster.add(cluster.setup.clone()).await;
    assert_eq!(count(&monitor.take().await, "SET"), 0);
    cluster.stop().await;
    let left_ms: i64 = cluster.redis().command(&["PTTL", &key]).await;
    assert!((DAY_MS..DAY_MS * 11 / 10).contains(&left_ms), "{left_ms}");
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_crowd_shares_one_read_and_made_up_paths_cost_redis_next_to_nothing() {
    let mut cluster = Cluster::start(1).await;
    let path = add_build(&mut cluster, "next").await;
    let (api, mut monitor) = (cluster.node(0).api(), Monitor::start(cluster.redis()).await);

    let builds = ["all", "0123456789AB", "0123456789a", "0123456789abcd", "%7Bx%7D", ""];
    let names = ["a//b.js", "%2e%2e%2fb.js", "a%20b.js", "a:b.js", ""];
    let malformed = builds.map(|build| format!("/static/{build}/main.js")).into_iter();
    for path in malformed.chain(names.map(|name| format!("/static/0123456789ab/{name}"))) {
        assert_failure_is_not_cached(&api, &path, 404).await;
    }
    let commands = monitor.take().await;
    assert_eq!((count(&commands, "ZRANGE"), count(&commands, "GET")), (0, 0));

    let began = Instant::now();
    let ask = async |client: usize| {
        for round in 0..5 {
            api.get(&format!("/static/{:012x}/main.js", client * 5 + round)).await.expect(404);
            assert_eq!(api.get(&path).await.text, "\nnext();\n");
        }
    };
    join_all((0..100).map(ask)).await;
    let (allowed, commands) = (1 + began.elapsed().as_millis() as usize / 100, monitor.take().await);
    assert_eq!(count(&commands, "GET"), 1);
    assert!((1..=allowed).contains(&count(&commands, "ZRANGE")), "{commands:?}");
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn without_its_store_a_node_serves_what_it_has_and_calls_nothing_missing() {
    let mut cluster = Cluster::start(1).await;
    let (read, unread) = (add_build(&mut cluster, "read").await, add_build(&mut cluster, "unread").await);
    let api = cluster.node(0).api();
    api.get(&read).await.expect(200);
    cluster.redis().signal(Signal::Stop);
    join_all([&unread, UNKNOWN].map(|path| assert_failure_is_not_cached(&api, path, 503))).await;
    for path in [read, main_of(cluster.node(0)).await] {
        api.get(&path).await.expect(200);
    }
    cluster.redis().signal(Signal::Cont);
    until("the file to be served", async || api.get(&unread).await.status == 200).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_build_that_a_restart_of_redis_lost_is_stored_again() {
    let mut cluster = Cluster::start(1).await;
    cluster.redis().command::<()>(&["SAVE"]).await;
    let path = add_build(&mut cluster, "next").await;
    cluster.redis().restart().await;
    until("the file to be served", async || cluster.node(0).api().get(&path).await.status == 200).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_build_returns_to_an_emptied_store_only_once_the_loss_is_accepted() {
    let mut cluster = Cluster::start(1).await;
    let path = add_build(&mut cluster, "next").await;
    cluster.redis().restart().await;
    cluster.metric_reaches("barricade_store_lost", 2).await;
    assert_failure_is_not_cached(&cluster.node(0).api(), &path, 503).await;
    assert_eq!(cluster.redis().command::<Vec<String>>(&["KEYS", "*builds*"]).await, [""; 0]);

    cluster.node(0).admin().post("/admin/store/accept-loss", json!({"reason": "a test"})).await.expect(204);
    until("the file to be served", async || cluster.node(0).api().get(&path).await.status == 200).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_node_that_cannot_store_its_build_serves_players_and_stores_it_later() {
    // Room for players, but not for one request with a whole build.
    let redis = Redis::with(&["--maxmemory", "4mb"]).await;
    let mut cluster = Cluster::on(redis, 1, Setup::default()).await;
    let web = Web::of(&[("index.html", "large"), ("main.js", &"a".repeat(4 << 20))]);
    cluster.add(web.on(cluster.setup.clone())).await;
    assert!(cluster.node(1).logged("cannot keep the page's files").await.contains("OOM"));
    let path = main_of(cluster.node(1)).await;
    assert_failure_is_not_cached(&cluster.node(0).api(), &path, 404).await;

    cluster.redis().command::<()>(&["CONFIG", "SET", "maxmemory", "0"]).await;
    until("the file to be served", async || cluster.node(0).api().get(&path).await.status == 200).await;
    cluster.game("ada", "bob").await.play("e2 e8").await;
}

#[tokio::test]
async fn the_boot_script_is_inline_and_only_the_pages_policy_allows_it() {
    let boot = "// Gone.\nstart(\"__BUILD__\", \"__FILES__\");";
    let web = Web::of(&[("index.html", "<head><!-- boot.js --></head>"), ("boot.js", boot), ("main.js", "")]);
    let node = Node::start(web.on(Setup::default())).await;
    let (api, build) = (node.api(), build_of(&node).await);
    let script = format!("\nstart(\"{build}\", [\"/static/{build}/main.js\"]);\n");
    assert_eq!(api.get("/").await.text, format!("<head><script>{script}</script></head>"));
    api.get(&format!("/static/{build}/boot.js")).await.expect(404);

    let usual = api.get(&main_of(&node).await).await.header("content-security-policy").to_owned();
    let allowed = format!("script-src 'self' 'sha256-{}'", BASE64.encode(&Sha256::digest(script)));
    assert!(usual.contains("script-src 'self'") && !usual.contains("sha256"), "{usual}");
    for (path, held, status) in [("/", "", 200), ("/ladder", "*", 304), ("/no-such-screen", "", 404)] {
        let reply = api.clone().header("if-none-match", held).get(path).await;
        assert_eq!(reply.status, status);
        assert_eq!(reply.header("content-security-policy"), usual.replace("script-src 'self'", &allowed));
    }
}

#[tokio::test]
async fn a_page_without_the_boot_script_or_its_mark_is_served_as_it_is() {
    for files in [&[("index.html", "<!-- boot.js -->")][..], &[("index.html", "plain"), ("boot.js", "")]] {
        let node = Node::start(Web::of(files).on(Setup::default())).await;
        let page = node.api().get("/").await;
        assert_eq!(page.text, files[0].1);
        assert!(!page.header("content-security-policy").contains("sha256"));
    }
}
