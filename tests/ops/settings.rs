//! Variables that miss a setting, and settings that change while a node runs.

use barricade_testkit::steps::PASSWORD;
use barricade_testkit::{Cluster, Node, Redis, Setup, Signal, until};
use tempfile::NamedTempFile;

#[tokio::test]
async fn a_near_miss_is_warned_of_and_the_ready_line_names_the_store() {
    let setup = Setup::default().env("BARRICADE_STORE_REDIS_URL", "redis://:hunter2@127.0.0.1:1");
    let node = Node::start(setup.env("BARRICADE_PORT", "tcp://127.0.0.1:80")).await;
    let warning = node.logged("BARRICADE_STORE_REDIS_URL is ignored").await;
    assert!(warning.contains("WARN") && warning.contains("BARRICADE_STORE__REDIS_URL"), "{warning}");
    let ready = node.logged(" ready ").await;
    assert!(ready.contains(&format!("the embedded store in {}", node.data_dir().display())), "{ready}");
    assert!(!node.log().contains("hunter2") && !node.log().contains("BARRICADE_PORT"));
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn the_ready_line_names_redis_without_its_password() {
    let redis = Redis::with(&["--requirepass", "hunter2"]).await;
    let node = Node::start(Setup::default().redis(&redis.url().replace("//", "//:hunter2@"))).await;
    assert!(node.logged(" ready ").await.contains(&format!("Redis at {}", redis.url())));
    assert!(!node.log().contains("hunter2"));
}

async fn reload(node: &mut Node, file: &NamedTempFile, text: &str, expected: &str) -> String {
    let before = node.log().len();
    std::fs::write(file, text).unwrap();
    node.signal(Signal::Hup);
    until(expected, async || node.log()[before..].contains(expected)).await;
    node.log()[before..].to_owned()
}

#[tokio::test]
async fn sighup_reloads_the_limits_and_the_log_level_and_names_what_needs_a_restart() {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, "[log]\nlevel = 'error'").unwrap();
    let setup = Setup::default().flag("--config", file.path().display()).unset("limits.per_ip");
    let mut cluster = Cluster::embedded(setup).await;
    let mut game = cluster.game("ada", "bob").await;
    let node = cluster.node_mut(0);
    assert!(!node.log().contains("INFO"));

    let text = "[limits]\nsockets_per_node = 2\nsign_ups_per_ip = 1\n[match]\nabandon_secs = 60";
    let said = reload(node, &file, text, "need a restart: match.abandon_secs\n").await;
    assert!(said.contains("INFO") && said.contains("limits.sockets_per_node, log.level"), "{said}");
    node.api().try_socket().await.err().expect("the node is full").expect_failure(503, "unavailable");
    assert_eq!(node.metric("barricade_sockets_limit").await, 2.0);
    node.api().sign_up("eve", PASSWORD).await.expect(201);
    node.api().sign_up("mal", PASSWORD).await.expect_failure(429, "rate_limited");

    for (wrong, cause) in [
        ("[limits]\nsockets_per_nod = 9", "sockets_per_nod"),
        ("[limits", "cannot reload"),
        ("[log]\nlevel = 'lo=ud'", "log.level"),
    ] {
        let said = reload(node, &file, wrong, cause).await;
        assert!(said.contains("no setting changes") && !said.contains("reloaded"), "{said}");
        assert_eq!(node.metric("barricade_sockets_limit").await, 2.0);
    }

    let said = reload(node, &file, "[log]\nlevel = 'warn'", "reloaded").await;
    node.api().socket().await;
    assert!(!said.contains("need a restart"), "{said}");
    game.play("e2 e8").await;
}

#[tokio::test]
async fn sighup_reaches_the_limits_of_sockets_that_are_open() {
    let file = NamedTempFile::new().unwrap();
    let setup = Setup::default().flag("--config", file.path().display()).unset("limits.messages_per_sec");
    let mut node = Node::start(setup).await;
    let mut socket = node.api().socket().await;
    reload(&mut node, &file, "[limits]\nmessages_per_sec = 10000", "reloaded").await;
    (0..200).for_each(|_| socket.say("ping"));
    for _ in 0..200 {
        assert_eq!(socket.next().await["type"], "pong");
    }
}

#[tokio::test]
async fn no_common_signal_kills_a_node_without_a_drain() {
    let mut node = Node::start(Setup::default()).await;
    let mut socket = node.api().socket().await;
    node.signal(Signal::User1);
    node.logged("ignored SIGUSR1").await;
    node.signal(Signal::Quit);
    assert_eq!(socket.closed().await, Some(1012));
    assert!(node.exited().await.success());
}
