//! Every route, voiding, rematch, retention and deletion treat an archived match like any other.

use std::collections::BTreeSet;

use barricade_testkit::staff::{because, look_up, order, pages, timeline, void};
use barricade_testkit::steps::{PASSWORD, accept, beat, history, invite, sign_up, standing};
use barricade_testkit::{Cluster, FIRST_SEAT_WINS, Game, Node, Player, Setup, Value, json, until};

use super::{BACKLOG, Stores, restart};
use crate::place::{account, backup_of, days_ago, entries, game, import_as, run_as};

/// All that players and staff can read of these matches, and of ada, who sat in each.
async fn answers(node: &Node, ada: &Player, ids: &[String]) -> Vec<Value> {
    let (api, mut socket) = (node.api(), node.connect(ada).await);
    let mut all = vec![
        json!(history(&api, "ada").await),
        api.get("/api/v1/players/ada/matches").await.expect(200),
        pages(node, "players/ada/matches?", "matches").await,
        look_up(node, "players/ada").await["flags"].take(),
        look_up(node, "players/ada/analysis").await,
        order(node, "matches/void", json!({"from": 0, "to": days_ago(0), "reason": "x", "dry_run": true}))
            .await
            .expect(200),
        order(node, "players/ada/refund", json!({"reason": "x", "dry_run": true})).await.expect(200),
    ];
    for id in ids {
        all.extend([
            api.game(id).await,
            timeline(node, id).await,
            look_up(node, &format!("matches/{id}")).await,
        ]);
        all.push(look_up(node, &format!("search?q={id}")).await);
        for command in ["sync", "watch"] {
            socket.about(command, id);
            all.push(socket.expect("state").await);
        }
        socket.about("resign", id);
        all.push(socket.refused("match_over").await);
    }
    all
}

#[tokio::test]
#[ignore = "needs redis-server and postgres"]
async fn every_answer_and_a_backup_are_the_same_before_and_after_a_match_is_archived() {
    let stores = Stores::start().await;
    let rules = |setup: Setup| setup.set("match.abandon_secs", 1).set("fair_play.ranked_per_pair", 4);
    let mut cluster = Cluster::join(2, rules(stores.without_archive())).await;
    let (ada, bob) = (sign_up(cluster.node(0), "ada").await, sign_up(cluster.node(0), "bob").await);
    let mut won = cluster.meet(&ada, &bob).await;
    won.play(FIRST_SEAT_WINS).await;
    won.ended().await;
    let mut ids = vec![won.id];
    drop(won.seats);
    // The last of these is past the pair limit.
    for _ in 0..4 {
        ids.push(beat(&cluster, &ada, &bob).await);
    }
    void(cluster.any(), &ids[1]).await;
    let (mut host, guest) = (cluster.connect(0, &ada).await, cluster.connect(1, &bob).await);
    accept(&guest, &invite(&mut host).await);
    let Game { id: deserted, seats, .. } = Game::seated(host, guest).await;
    drop(seats);
    let api = cluster.any().api();
    until("both to have left", async || api.game(&deserted).await["result"]["uncounted"] == "both_left")
        .await;
    assert_eq!(api.game(&ids[4]).await["friendly_because"], "pair_limit");
    ids.push(deserted);

    restart(&mut cluster, stores.without_archive()).await;
    let before = answers(cluster.node(1), &ada, &ids).await;
    let backup = run_as(&cluster.setup, "export", "-").await.succeeded().output;
    restart(&mut cluster, stores.hurried()).await;
    stores.redis.archived().await;
    assert_eq!(stores.postgres.count("matches").await, ids.len());
    for (before, after) in before.iter().zip(answers(cluster.node(1), &ada, &ids).await) {
        assert_eq!(*before, after);
    }
    let from_both = run_as(&cluster.setup, "export", "-").await.succeeded().output;
    assert_eq!(entries(&from_both, "match"), entries(&backup, "match"));

    let api = cluster.any().api().bearer(&ada.token);
    api.post("/api/v1/reports", json!({"player": "bob", "match": ids[0], "reason": "cheating"}))
        .await
        .expect(201);
    api.get("/api/v1/matches/0000000000000").await.expect(404);
    let (one, other) = (cluster.connect(0, &ada).await, cluster.connect(1, &bob).await);
    [&one, &other].iter().for_each(|socket| socket.about("rematch", &ids[5]));
    Game::seated(one, other).await.play("e2").await;
}

#[tokio::test]
#[ignore = "needs redis-server and postgres"]
async fn an_archived_result_is_taken_back_once_and_its_void_follows_it() {
    let stores = Stores::start().await;
    let mut cluster = Cluster::join(2, stores.hurried()).await;
    let (ada, bob) = (cluster.player("ada").await, cluster.player("bob").await);
    let mut ids = Vec::new();
    for winner in [&ada, &ada, &bob, &bob] {
        ids.push(beat(&cluster, winner, if winner.id == ada.id { &bob } else { &ada }).await);
    }
    stores.redis.archived().await;

    // Only reads are needed of PostgreSQL.
    stores.postgres.set_full(true).await;
    tokio::join!(void(cluster.node(0), &ids[3]), void(cluster.node(1), &ids[3]));
    let api = cluster.any().api();
    assert_eq!(standing(&api, "ada").await[2..], [2, 1]);
    assert_eq!(api.game(&ids[3]).await["result"]["uncounted"], "voided");
    assert_eq!(
        api.get("/api/v1/players/bob/matches").await.expect(200)["matches"][0]["result"]["uncounted"],
        "voided"
    );
    stores.postgres.set_full(false).await;
    stores.redis.archived().await;
    assert_eq!(void(cluster.node(1), &ids[3]).await["count"], 0);

    assert_eq!(order(cluster.any(), "players/ada/refund", because("cheated")).await.expect(200)["count"], 2);
    let span = json!({"from": 0, "to": days_ago(0), "reason": "outage", "dry_run": false});
    assert_eq!(order(cluster.any(), "matches/void", span).await.expect(200)["matches"], json!([ids[2]]));
    stores.redis.archived().await;
    restart(&mut cluster, stores.hurried()).await;
    for name in ["ada", "bob"] {
        let [rating, _, wins, losses] = standing(&cluster.any().api(), name).await;
        assert_eq!([rating, wins, losses], [1200, 0, 0]);
    }
    let voided = look_up(cluster.any(), &format!("matches/{}", ids[3])).await["voided"].take();
    assert_eq!(voided["reason"], "our proxy was down");
    assert_eq!(stores.postgres.count("results WHERE voided").await, 8);
}

#[tokio::test]
#[ignore = "needs redis-server and postgres"]
async fn a_history_has_no_gap_and_no_repeat_before_during_and_after_the_move() {
    let stores = Stores::start().await;
    // Seven to a millisecond, in either seat, with ids on both sides of the sign bit. The last stay in Redis.
    let ended_at = |number: u64| if number > 690 { days_ago(0) } else { 1_000_000 + number / 7 };
    let played = |number: u64| {
        game(number.wrapping_mul(0x9e37_79b9_7f4a_7c15), [1 + number % 2, 2 - number % 2], ended_at(number))
    };
    let lines: Vec<_> = [account(1), account(2)].into_iter().chain((1..=700).map(played)).collect();
    import_as(&stores.without_archive(), &backup_of(&lines)).await.succeeded();
    let mut cluster = Cluster::join(1, stores.without_archive()).await;
    let page = async |node: &Node, cursor: &Value| {
        let path = format!("/api/v1/players/player1/matches?limit=45&cursor={}", cursor.as_str().unwrap());
        node.api().get(&path).await.expect(200)
    };
    let mut pages = vec![(json!(""), page(cluster.any(), &json!("")).await)];
    while let Some(next) = pages.last().map(|(_, page)| page["next"].clone()).filter(Value::is_string) {
        let found = page(cluster.any(), &next).await;
        pages.push((next, found));
    }
    let ids = pages
        .iter()
        .flat_map(|(_, page)| page["matches"].as_array().unwrap())
        .map(|it| it["match"].to_string());
    assert_eq!(ids.collect::<BTreeSet<_>>().len(), 700);

    restart(&mut cluster, stores.patient()).await;
    let mut has_moved = false;
    while !has_moved {
        has_moved = cluster.metric("barricade_archive_moved_total").await == 690.0;
        for (cursor, before) in &pages {
            assert_eq!(page(cluster.any(), cursor).await, *before);
        }
    }
    assert_eq!(stores.redis.command::<usize>(&["ZCARD", "barricade:p:{0000000000002}:history"]).await, 10);
    assert_eq!(page(cluster.any(), &json!("9007199254740991-0000000000000")).await, pages[0].1);
    cluster.metric_reaches(BACKLOG, 0).await;
}

#[tokio::test]
#[ignore = "needs redis-server and postgres"]
async fn retention_deletes_archived_matches_and_what_their_voids_left() {
    let stores = Stores::start().await;
    // More than one page of deletions.
    let old = (2..1200).map(|number| game(number, [2, 1], days_ago(31) - number));
    let lines: Vec<_> =
        [account(1), account(2), game(1, [1, 2], days_ago(29))].into_iter().chain(old).collect();
    import_as(&stores.patient(), &backup_of(&lines)).await.succeeded();
    let mut cluster = Cluster::join(1, stores.hurried()).await;
    let [recent, old] = [2, 3].map(|line| lines[line]["id"].as_str().unwrap());
    void(cluster.any(), old).await;
    stores.redis.archived().await;

    restart(&mut cluster, stores.patient().set("store.retention_days", 30)).await;
    cluster.any().logged("deleted old matches from the archive matches=1198").await;
    assert_eq!(history(&cluster.any().api(), "player2").await, [recent]);
    cluster.any().api().get(&format!("/api/v1/matches/{old}")).await.expect(404);
    assert_eq!(stores.redis.command::<Vec<String>>(&["KEYS", "*taken_back"]).await, [""; 0]);
}

#[tokio::test]
#[ignore = "needs redis-server and postgres"]
async fn a_deleted_account_is_nameless_in_archived_matches_and_the_documented_tables_hold_no_secret() {
    let stores = Stores::start().await;
    let cluster = Cluster::join(2, stores.hurried()).await;
    let (leaver, stayer) = (sign_up(cluster.any(), "Leaver").await, sign_up(cluster.any(), "Stayer").await);
    let id = beat(&cluster, &leaver, &stayer).await;
    stores.redis.archived().await;
    let names = async || cluster.node(1).api().get("/api/v1/players/Stayer/matches").await.text;
    assert!(names().await.contains("Leaver"));
    order(cluster.any(), "players/Leaver/ban", because("Leaver\u{1f600}'); --")).await.expect(204);
    until("the ban to be copied", async || stores.postgres.count("account_statuses WHERE banned").await == 1)
        .await;
    order(cluster.any(), "players/Leaver/delete", because("asked by letter")).await.expect(204);
    until("the deletion to be copied", async || {
        stores.postgres.count("account_statuses WHERE deleted").await == 1
    })
    .await;
    assert!(names().await.contains(&id) && !names().await.contains("Leaver"));
    assert!(!cluster.node(1).api().game(&id).await.to_string().contains("Leaver"));

    const MANUAL: &str = include_str!("../../../docs/archive.md");
    let columns =
        "SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'public'";
    let mut everything = String::new();
    for column in stores.postgres.rows(&format!("{columns} AND table_name <> '_sqlx_migrations'")).await {
        let [table, name] = ["table_name", "column_name"].map(|field| column[field].as_str().unwrap());
        let documented = format!("`{}`", name.replace("second_", "first_"));
        assert!(MANUAL.contains(&format!("`{table}`")) && MANUAL.contains(&documented), "{table}.{name}");
        everything += &json!(stores.postgres.rows(&format!("SELECT {name} FROM {table}")).await).to_string();
    }
    assert!(everything.contains(&leaver.id));
    for secret in ["Leaver", "Stayer", "argon2", PASSWORD, &stayer.token, "127.0.0.1"] {
        assert!(!everything.contains(secret), "{secret} is in {everything}");
    }
    let example = MANUAL.split("```sql\n").last().unwrap().split(';').next().unwrap();
    assert_eq!(stores.postgres.rows(example).await[0]["matches"], 1);
}
