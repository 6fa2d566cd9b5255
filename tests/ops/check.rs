//! `barricade check`.

use barricade_testkit::{Cluster, Node, OPS_TOKEN, Redis, Setup, free_port};

use crate::place::{Place, Ran, run};

async fn check(setup: &Setup) -> Ran {
    run(setup.subcommand("check"), "").await
}

#[tokio::test]
async fn it_prints_each_value_with_its_origin_and_makes_no_store() {
    let (place, file) = (Place::folder(), tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, "[match]\nabandon_secs = 60\ntogether_secs = 1").unwrap();
    let setup = place.setup().flag("--config", file.path().display()).set("match.abandon_secs", 45);
    let Ran { output, errors, .. } = check(&setup.env("BARRICADE_LOG_LEVEL", "debug")).await.succeeded();
    let line =
        |key: &str| output.lines().find(|line| line.starts_with(key)).unwrap_or_else(|| panic!("{output}"));
    assert!(line("match.abandon_secs = 45").contains("BARRICADE_MATCH__ABANDON_SECS"));
    assert!(line("match.together_secs = 1").contains(file.path().to_str().unwrap()));
    line("match.outage_hold_secs = 900");
    assert!(line("ops.token").contains("hidden") && !output.contains(OPS_TOKEN));
    assert!(errors.contains("did you mean BARRICADE_LOG__LEVEL"), "{errors}");
    assert!(!place.data_dir().exists());
}

#[tokio::test]
async fn it_runs_beside_a_node_with_the_same_ports_and_folder() {
    let place = Place::folder();
    let setup = place.setup().set("server.listen", format!("127.0.0.1:{}", free_port()));
    let mut node = Node::start(setup.clone()).await;
    node.player("ada").await;
    assert!(check(&setup).await.succeeded().output.contains("a running node holds"));
    node.kill();
    assert!(check(&setup).await.succeeded().output.contains("holds 1 account."));
}

#[tokio::test]
async fn it_fails_on_each_kind_of_fault_and_names_it() {
    let (place, file) = (Place::folder(), tempfile::NamedTempFile::new().unwrap());
    let nobody = format!("redis://:hunter2@127.0.0.1:{}", free_port());
    for (setup, cause) in [
        (place.setup().set("match.abandon_secs", 0), "match.abandon_secs must be"),
        (place.setup().set("match.abandon_sec", 9), "did you mean match.abandon_secs"),
        (place.setup().set("server.listen", "8080"), "server.listen"),
        (
            Setup::default().flag("--data-dir", file.path().join("data").display()),
            "cannot use the data folder",
        ),
        (Setup::default().redis(&nobody), "cannot use Redis"),
        (Setup::default().redis("http://:hunter2@127.0.0.1"), "store.redis_url must start with"),
    ] {
        let ran = check(&setup).await;
        ran.failed(cause);
        assert!(!(ran.output + &ran.errors).contains("hunter2"));
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn it_tries_redis_and_leaves_nothing_there() {
    let redis = Redis::with(&["--requirepass", "hunter2"]).await;
    let setup = Setup::default().redis(&redis.url().replace("//", "//:hunter2@"));
    let ran = check(&setup.clone().set("store.sentinel_password", "hunter2")).await.succeeded();
    assert!(ran.output.contains("no node has used yet") && !(ran.output + &ran.errors).contains("hunter2"));
    assert_eq!(redis.command::<usize>(&["DBSIZE"]).await, 0);

    let cluster = Cluster::join(2, setup.clone()).await;
    let mut game = cluster.game("ada", "bob").await;
    assert!(check(&setup).await.succeeded().output.contains("holds 2 accounts"));
    game.play("e2").await;
    redis.command::<()>(&["ACL", "SETUSER", "default", "-zcount"]).await;
    check(&setup).await.failed("it refuses ZCOUNT");
}
