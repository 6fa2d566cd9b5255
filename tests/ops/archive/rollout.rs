//! Setting an archive on a service, and the nodes and databases that it then refuses.

use barricade_testkit::staff::look_up;
use barricade_testkit::steps::{beat, history};
use barricade_testkit::{Cluster, Game, Node, POSTGRES_PASSWORD, Postgres, Redis, Setup, Signal, until};
use futures_util::future::join_all;

use super::{BACKLOG, DOWN, Stores};
use crate::place::{account, backup_of, game, import_as, run};

async fn assert_refused(setup: &Setup, cause: &str) {
    for verb in ["serve", "check"] {
        let ran = run(setup.subcommand(verb), "").await;
        ran.failed(cause);
        assert!(![ran.output, ran.errors].concat().contains(POSTGRES_PASSWORD));
    }
}

#[tokio::test]
#[ignore = "needs redis-server and postgres"]
async fn the_backlog_moves_during_play_once_every_node_has_the_archive_and_then_every_node_needs_it() {
    let stores = Stores::start().await;
    let old = (1..=1500).map(|number| game(number, [1 + number % 40, 41 + number % 7], 1_000_000 + number));
    import_as(&stores.without_archive(), &backup_of(&(1..=47).map(account).chain(old).collect::<Vec<_>>()))
        .await
        .succeeded();
    let mut cluster = Cluster::join(1, stores.without_archive()).await;
    cluster.add(stores.hurried()).await;
    // This has the matchmaker read the new lease, so that it starts the first match there.
    look_up(cluster.node(0), "nodes").await;
    let (ada, bob) = (cluster.player("ada").await, cluster.player("bob").await);
    let mut game = Game::queue(cluster.connect(1, &ada).await, cluster.connect(1, &bob).await).await;
    game.resign(0).await;
    drop(game);
    beat(&cluster, &ada, &bob).await;

    // The new node's match is copied, and is then overdue.
    until("a copy", async || stores.postgres.count("matches").await == 1).await;
    cluster.node(1).logged("no match leaves Redis while a node without the archive lives").await;
    cluster.metric_reaches(BACKLOG, 1).await;
    assert_eq!(cluster.metric("barricade_archive_moved_total").await, 0.0);
    assert_eq!(history(&cluster.node(0).api(), "ada").await.len(), 2);
    run(stores.without_archive().subcommand("check"), "").await.succeeded();

    // While PostgreSQL takes nothing, the whole backlog shows.
    stores.postgres.set_full(true).await;
    cluster.node_mut(0).signal(Signal::Term);
    cluster.node(1).logged("found matches in Redis to move to the archive matches=1501").await;
    cluster.metric_reaches(BACKLOG, 1502).await;
    stores.postgres.set_full(false).await;
    cluster.node_mut(0).exited().await;
    cluster.nodes.remove(0);
    beat(&cluster, &ada, &bob).await;
    stores.redis.archived().await;
    cluster.any().logged("the archive has caught up").await;
    cluster.metric_reaches(BACKLOG, 0).await;
    assert_eq!(cluster.metric("barricade_archive_moved_total").await, 1503.0);
    assert_eq!(stores.postgres.count("results").await, 2 * 1503);

    assert_refused(
        &stores.without_archive(),
        "its finished matches have moved to an archive; set archive.url",
    )
    .await;
    let other = stores.postgres.add_database("other").await;
    assert_refused(&stores.without_archive().archive(&other), "this is an empty database").await;
    let second_redis = Redis::start().await;
    let second_service = Setup::default().redis(&second_redis.url());
    assert_refused(
        &second_service.clone().archive(&stores.postgres.url()),
        "holds the matches of another store",
    )
    .await;
    Node::start(second_service.archive(&other)).await;
    assert_refused(&stores.without_archive().archive(&other), "this is another archive").await;
}

#[tokio::test]
#[ignore = "needs redis-server and postgres"]
async fn a_match_that_a_sleeping_node_without_the_archive_knew_as_live_stays_in_redis() {
    let stores = Stores::start().await;
    let brisk = |setup: Setup| setup.set("cluster.lease_ms", 1000);
    let mut cluster = Cluster::join(1, brisk(stores.without_archive())).await;
    cluster.add(brisk(stores.hurried())).await;
    let (ada, bob) = (cluster.player("ada").await, cluster.player("bob").await);
    let earlier = beat(&cluster, &ada, &bob).await;
    let live = cluster.meet(&ada, &bob).await;
    let renewal = async || {
        stores
            .redis
            .command::<Vec<String>>(&["HVALS", "barricade:nodes"])
            .await
            .into_iter()
            .find(|it| !it.contains("archive"))
    };
    let before = renewal().await;
    until("the older node to renew its lease", async || renewal().await != before).await;
    cluster.node_mut(0).signal(Signal::Stop);
    cluster.node(1).logged("a node's lease ran out").await;
    let mut resumed = Game::seated(cluster.connect(1, &ada).await, cluster.connect(1, &bob).await).await;
    resumed.resign(0).await;

    until("the earlier match to leave", async || {
        cluster.node(1).metric("barricade_archive_moved_total").await == 1.0
    })
    .await;
    until("the later one to be overdue", async || {
        stores.postgres.count("matches").await == 2 && cluster.node(1).metric(BACKLOG).await == 1.0
    })
    .await;
    cluster.node(1).logged("later matches stay in Redis until its lease is forgotten").await;
    let keys = stores.redis.keys_of_history().await.concat();
    assert!(keys.contains(&live.id) && !keys.contains(&earlier), "{keys}");
}

#[tokio::test]
#[ignore = "needs redis-server and postgres"]
async fn nodes_that_start_together_make_the_tables_once() {
    let stores = Stores::start().await;
    let said = run(stores.patient().subcommand("check"), "").await.succeeded().output;
    assert!(
        said.contains("which a node would make the archive's tables in") && !said.contains(POSTGRES_PASSWORD),
        "{said}"
    );
    // It holds every node up at its first table.
    let lock = stores.postgres.execute("BEGIN; CREATE TABLE matches ()").await;
    let nodes = join_all((0..3).map(|_| Node::spawn(stores.patient()))).await;
    until("all to wait", async || stores.postgres.count("pg_locks WHERE NOT granted").await == 3).await;
    drop(lock);
    for node in &nodes {
        node.ready().await;
        assert!(!node.log().contains("ERROR"), "{}", node.log());
    }
    assert_eq!(
        [stores.postgres.count("archive").await, stores.postgres.count("_sqlx_migrations").await],
        [1, 1]
    );

    // As a later release leaves it.
    stores.postgres.execute("ALTER TABLE matches ADD later text; INSERT INTO _sqlx_migrations VALUES (99, '', now(), true, '', 0)").await;
    let cluster = Cluster::join(1, stores.patient()).await;
    cluster.game("ada", "bob").await.resign(0).await;
    until("a copy", async || stores.postgres.count("matches").await == 1).await;
}

#[tokio::test]
#[ignore = "needs redis-server, postgres and openssl"]
async fn tls_is_verified_and_a_wrong_setting_is_named() {
    let (redis, postgres) = tokio::join!(Redis::start(), Postgres::secured());
    let with = |url: &str| Setup::default().redis(&redis.url()).archive(url);
    let verified = format!("{}?sslmode=verify-full", postgres.url());
    let trusted = format!("{verified}&sslrootcert={}", postgres.authority().display());
    run(with(&verified).subcommand("check"), "").await.failed("UnknownIssuer");
    for (setup, cause) in [
        (with(&format!("{}?sslmode=disable", postgres.url())), "no encryption"),
        (with(&trusted.replace(POSTGRES_PASSWORD, "guess")), "password authentication failed"),
        (with(&trusted.replace("/barricade?", "/absent?")), "database \"absent\" does not exist"),
        (with(&trusted.replace("/barricade?", "/postgres?sslmdoe=1&")), "unknown parameter"),
        (with(""), "archive.url is set but empty"),
        (Setup::default().archive(&trusted), "archive.url needs store.redis_url"),
        (with(&trusted).set("archive.after_secs", 89), "archive.after_secs must be 90 to"),
    ] {
        assert_refused(&setup, cause).await;
    }
    assert_refused(
        &with(&trusted.replace("/barricade?", "/postgres?")),
        "an empty database that the user owns",
    )
    .await;

    let cluster = Cluster::join(1, with(&trusted)).await;
    cluster.game("ada", "bob").await.resign(0).await;
    until("a copy", async || postgres.count("matches").await == 1).await;
    assert_eq!(cluster.metric(DOWN).await, 0.0);
    assert!(!cluster.any().log().contains(POSTGRES_PASSWORD));
}

#[tokio::test]
#[ignore = "needs redis-server and postgres"]
async fn a_damaged_account_or_match_holds_up_no_other() {
    let stores = Stores::start().await;
    let lines =
        [account(1), account(2), account(3), game(1, [1, 2], 5), game(2, [1, 2], 6), game(3, [2, 3], 7)];
    import_as(&stores.without_archive(), &backup_of(&lines)).await.succeeded();
    let [player, damaged] = [2, 3].map(|line| lines[line]["id"].as_str().unwrap());
    for key in [format!("barricade:p:{{{player}}}"), format!("barricade:m:{{{damaged}}}")] {
        stores.redis.command::<()>(&["SET", &key, "junk"]).await;
    }
    let cluster = Cluster::join(1, stores.patient()).await;
    cluster.metric_reaches("barricade_archive_moved_total", 2).await;
    cluster.any().logged(&format!("damaged match {damaged}")).await;
    cluster.metric_reaches(BACKLOG, 0).await;
}

#[tokio::test]
#[ignore = "needs redis-server and postgres"]
async fn a_node_that_started_while_postgres_was_away_never_writes_to_another_stores_archive() {
    let (mut stores, other) = (Stores::start().await, Redis::start().await);
    import_as(&stores.patient(), &backup_of(&[account(1), account(2), game(1, [1, 2], 5)])).await.succeeded();
    stores.postgres.crash().await;
    let cluster =
        Cluster::join(1, stores.hurried().redis(&other.url()).set("archive.timeout_ms", 60_000)).await;
    cluster.game("eve", "mal").await.resign(0).await;
    cluster.metric_reaches(BACKLOG, 1).await;
    stores.postgres.restart().await;
    cluster.any().logged("holds the matches of another store").await;

    // While the node waits to learn whose archive it is, nothing else of the node's may wait for the table.
    let lock = stores.postgres.execute("BEGIN; LOCK matches").await;
    let waits = "pg_locks WHERE NOT granted";
    until("a long look", async || {
        stores.postgres.count(&format!("{waits} AND waitstart < now() - interval '1 s'")).await > 0
    })
    .await;
    assert_eq!(stores.postgres.count(waits).await, 1);
    drop(lock);
}

#[tokio::test]
#[ignore = "needs redis-server and postgres"]
async fn a_node_that_started_on_another_archive_before_any_match_left_says_so() {
    let stores = Stores::start().await;
    let mut cluster = Cluster::join(1, stores.hurried()).await;
    cluster.add(stores.hurried().archive(&stores.postgres.add_database("mistyped").await)).await;
    let mut game = cluster.game("ada", "bob").await;
    game.resign(0).await;
    stores.redis.archived().await;
    cluster.node(1).logged("this is another archive").await;
    cluster.metric_reaches(DOWN, 1).await;
    cluster
        .node(1)
        .api()
        .get(&format!("/api/v1/matches/{}", game.id))
        .await
        .expect_failure(503, "unavailable");
}
