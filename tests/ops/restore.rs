//! A restore serves the accounts first, asks before it deletes, and can apply deletions and bans again from a log.

use std::process::Stdio;

use barricade_testkit::staff::{because, look_up, order};
use barricade_testkit::steps::{PASSWORD, history, sign_up};
use barricade_testkit::{Cluster, Setup, Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use crate::place::{Place, account, accounts_first, backup_of, entries, game, run, run_as};

fn two_accounts_and(matches: u64) -> Vec<Value> {
    [account(1), account(2)]
        .into_iter()
        .chain((1..=matches).map(|number| game(number, [1, 2], number)))
        .collect()
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn nodes_serve_while_the_matches_follow_and_a_second_import_finishes_the_first() {
    let (place, lines) = (Place::redis().await, two_accounts_and(30));
    let whole = accounts_first(&lines);
    let mut import = tokio::process::Command::from(place.command("import", "-"));
    let mut import = import.stdin(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
    let start: String = whole.split_inclusive('\n').take(10).collect();
    import.stdin.as_mut().unwrap().write_all(start.as_bytes()).await.unwrap();
    let mut said = BufReader::new(import.stderr.take().unwrap()).lines();
    while !said.next_line().await.unwrap().unwrap().contains("nodes can serve") {}

    let cluster = place.serve().await;
    cluster.any().logged("the store lacks some matches of the backup").await;
    let (api, last) = (cluster.any().api(), format!("/api/v1/matches/{}", lines[31]["id"].as_str().unwrap()));
    assert_eq!(api.profile("player1").await["rating"], 1001);
    cluster.game("ada", "bob").await.resign(0).await;
    api.get(&last).await.expect_failure(503, "unavailable");
    cluster.any().admin().get(&last.replace("api/v1", "admin")).await.expect_failure(503, "unavailable");
    order(cluster.any(), "players/player1/refund", because("x")).await.expect_failure(503, "unavailable");
    order(cluster.any(), "players/player2/rename", json!({"name": "renamed", "reason": "x"}))
        .await
        .expect(200);
    run(place.command("export", "-"), "").await.failed("run `barricade import` again");

    assert!(!import.wait().await.unwrap().success());
    assert!(said.next_line().await.unwrap().unwrap().contains("lacks some matches until this is run again"));
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, whole).unwrap();
    run_as(&place.setup(), "import --replace", &file).await.succeeded();
    assert_eq!(history(&api, "renamed").await.len(), 30);
    api.get(&last).await.expect(200);
    api.get("/api/v1/matches/vvvvvvvvvvvv0").await.expect(404);
    assert_eq!(entries(&place.export().await, "match").len(), 31);
}

#[cfg(feature = "failpoints")]
#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_file_of_the_first_release_has_its_accounts_served_before_any_of_its_matches_is_in() {
    let (place, file) = (Place::redis().await, tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, backup_of(&[account(1), game(1, [1, 2], 5), account(2)])).unwrap();
    run_as(&place.setup().fail_at("import.opened=return(kill)"), "import", &file)
        .await
        .failed("nodes can serve");
    let cluster = place.serve().await;
    assert_eq!(history(&cluster.any().api(), "player2").await.len(), 0);
    run_as(&place.setup(), "import", &file).await.succeeded();
    assert_eq!(history(&cluster.any().api(), "player2").await.len(), 1);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_damaged_store_is_replaced_only_after_a_yes_and_only_under_its_prefix() {
    let (place, file) = (Place::redis().await, tempfile::NamedTempFile::new().unwrap());
    let Place::Redis(redis) = &place else { unreachable!() };
    let neighbours = ["barricade2", "barricade:eu"].map(|prefix| place.setup().set("store.prefix", prefix));
    std::fs::write(&file, backup_of(&two_accounts_and(1))).unwrap();
    for setup in neighbours.iter().chain([&place.setup()]) {
        run_as(setup, "import", &file).await.succeeded();
    }
    for key in ["barricade:format", "barricade:identity", "barricade:p:{0000000000002}"] {
        redis.command::<()>(&["SET", key, "garbage"]).await;
    }
    let keys = async || redis.command::<usize>(&["DBSIZE"]).await;
    let (before, backup) = (keys().await, backup_of(&[account(3)]));
    std::fs::write(&file, &backup).unwrap();
    let replace = async |path: &std::path::Path, input: &str| {
        let mut command = place.command("import", path);
        command.arg("--replace");
        run(command, input).await
    };

    run_as(&place.setup(), "import", &file).await.failed("add --replace");
    for answer in ["", "\n", "no\n", "y\n"] {
        replace(file.path(), answer).await.failed("nothing was deleted");
    }
    replace("-".as_ref(), &backup).await.failed("add --yes");
    assert_eq!(keys().await, before);
    let asked = replace(file.path(), " Yes\r\n").await.succeeded().errors;
    assert!(
        asked.contains("deletes the 2 accounts") && asked.contains("with the prefix barricade,"),
        "{asked}"
    );
    assert_eq!(entries(&place.export().await, "player"), [account(3)]);
    for setup in &neighbours {
        assert_eq!(entries(&run_as(setup, "export", "-").await.succeeded().output, "match").len(), 1);
    }
}

#[tokio::test]
async fn without_an_archive_import_says_what_it_undoes_and_the_logs_put_that_right() {
    for format in ["text", "json"] {
        let (place, folder) = (Place::folder(), TempDir::new().unwrap());
        let [backup, log] = ["backup.jsonl", "node.log"].map(|name| folder.path().join(name));
        let setup: Setup =
            place.setup().set("log.format", format).set("log.level", "error").set("log.requests", true);
        let mut cluster = Cluster::join(1, setup.clone()).await;
        let leaver = sign_up(cluster.any(), "leaver").await;
        for name in ["cheat", "pardoned"] {
            sign_up(cluster.any(), name).await;
        }
        cluster.stop().await;
        run_as(&setup, "export", &backup).await.succeeded();

        let mut cluster = Cluster::join(1, setup.clone()).await;
        let (node, api) = (cluster.any(), cluster.any().api());
        api.bearer(&leaver.token).post("/api/v1/me/delete", json!({"password": PASSWORD})).await.expect(204);
        order(node, "players/cheat/ban", json!({"reason": "an \"engine\" {é😀}", "days": 7}))
            .await
            .expect(204);
        for verb in ["ban", "unban"] {
            order(node, &format!("players/pardoned/{verb}"), json!({})).await.expect(204);
        }
        let ban = look_up(node, "players/cheat").await["ban"].take();
        cluster.stop().await;
        let said = run_as(&setup, "import --replace --yes", &backup).await.succeeded().errors;
        assert!(
            said.contains("come back, and bans since then are lifted") && said.contains("--replay"),
            "{said}"
        );

        std::fs::write(&log, "").unwrap();
        let flags = format!("import --replace --yes --replay {}", log.display());
        assert!(run_as(&setup, &flags, &backup).await.succeeded().errors.contains("no deletion and no ban"));

        // As PowerShell saves the output of `docker compose logs`.
        let lines: String =
            cluster.nodes[0].log().lines().map(|line| format!("node-a-1  | {line}\r\n")).collect();
        let text = format!("\u{feff}{lines}");
        std::fs::write(&log, text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();
        let said = run_as(&setup, &flags, &backup).await.succeeded().errors;
        assert!(said.contains("deletions 1, bans 1, lifted bans 0") && !said.contains("warning"), "{said}");
        let restored = Cluster::join(1, setup).await;
        for (name, status) in [("leaver", 401), ("cheat", 403), ("pardoned", 200)] {
            restored.any().api().sign_in(name, PASSWORD).await.expect(status);
        }
        assert_eq!(look_up(restored.any(), "players/cheat").await["ban"], ban);
    }
}

#[tokio::test]
async fn a_log_that_ends_before_the_backups_ban_does_not_lift_it() {
    let (place, folder) = (Place::folder(), TempDir::new().unwrap());
    let [backup, log] = ["backup.jsonl", "node.log"].map(|name| folder.path().join(name));
    for verbs in [&["ban", "unban"][..], &["ban"]] {
        let mut cluster = place.serve().await;
        cluster.any().api().sign_up("cheat", PASSWORD).await;
        for verb in verbs {
            order(cluster.any(), &format!("players/cheat/{verb}"), json!({})).await.expect(204);
        }
        cluster.stop().await;
        if !log.exists() {
            std::fs::write(&log, cluster.nodes[0].log()).unwrap();
        }
    }
    run_as(&place.setup(), "export", &backup).await.succeeded();
    run_as(&place.setup(), &format!("import --replace --yes --replay {}", log.display()), &backup)
        .await
        .succeeded();
    place.serve().await.any().api().sign_in("cheat", PASSWORD).await.expect_failure(403, "banned");
}
