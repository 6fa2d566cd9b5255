//! Backups of a service that has an archive, and the restore that docs/operations.md walks through.

use std::process::{Command, Stdio};

use barricade_testkit::staff::{audit, because, look_up, order, void};
use barricade_testkit::steps::{PASSWORD, beat, history, sign_in, sign_up, standing};
use barricade_testkit::{Cluster, Redis, Setup, barricade, json, until};
use tempfile::TempDir;
use tokio::io::AsyncReadExt;

use super::Stores;
use crate::place::{Place, Ran, account, accounts_first, backup_of, entries, game, import_as, run, run_as};

/// The commands of each step of the walk through a restore.
fn steps() -> Vec<String> {
    let manual = include_str!("../../../docs/operations.md");
    let section = manual.split("### A whole restore").nth(1).unwrap().split("\n##").next().unwrap();
    section.split("```sh\n").skip(1).map(|block| block.split("```").next().unwrap().to_owned()).collect()
}

/// In a shell that has a node's settings, and `barricade` on its PATH. It answers yes.
async fn follow(setup: &Setup, folder: &TempDir, steps: &[String]) -> Ran {
    let (node, program, mut shell) = (setup.command(), barricade(), Command::new("bash"));
    let bin = std::path::Path::new(program.get_program()).parent().unwrap();
    shell.args(["-euo", "pipefail", "-c", &steps.concat()]).current_dir(folder).env("TMPDIR", folder.path());
    shell.env("PATH", format!("{}:{}", bin.display(), std::env::var("PATH").unwrap()));
    shell.envs(node.get_envs().filter_map(|(name, value)| Some((name, value?))));
    run(shell, "yes\n").await.succeeded()
}

#[tokio::test]
#[ignore = "needs redis-server and postgres"]
async fn the_manuals_restore_keeps_the_deletions_bans_results_and_voids_since_the_backup() {
    let (stores, folder, steps) = (Stores::start().await, TempDir::new().unwrap(), steps());
    let cluster = Cluster::join(2, stores.hurried()).await;
    let (node, api, mut players) = (cluster.node(0), cluster.node(1).api(), Vec::new());
    for name in ["ada", "bob", "leaver", "cheat", "pardoned"] {
        players.push(sign_up(node, name).await);
    }
    let [ada, bob, leaver, cheat, _] = &players[..] else { unreachable!() };
    // The walk must not pick this one.
    run_as(&cluster.setup, "export --into", folder.path().join("backups")).await.succeeded();
    let voided = beat(&cluster, cheat, ada).await;
    beat(&cluster, ada, leaver).await;
    order(node, "players/pardoned/ban", because("a mistake")).await.expect(204);
    stores.redis.archived().await;
    assert!(!follow(&cluster.setup, &folder, &steps[..1]).await.errors.contains("warning"));

    beat(&cluster, ada, bob).await;
    let against_a_newcomer = beat(&cluster, ada, &cluster.player("newcomer").await).await;
    let later_voided = beat(&cluster, bob, ada).await;
    for id in [&voided, &later_voided] {
        void(node, id).await;
    }
    api.clone()
        .bearer(&leaver.token)
        .post("/api/v1/me/delete", json!({"password": PASSWORD}))
        .await
        .expect(204);
    order(node, "players/cheat/ban", json!({"reason": "an engine", "days": 7})).await.expect(204);
    order(node, "players/pardoned/unban", json!({})).await.expect(204);
    let (ban, scores) = (
        look_up(node, "players/cheat").await["ban"].take(),
        [standing(&api, "ada").await, standing(&api, "bob").await],
    );
    let matches = history(&api, "ada").await;
    stores.redis.archived().await;
    let statuses = "account_statuses WHERE deleted OR ban_reason = 'an engine' OR NOT banned";
    until("the statuses to be copied", async || stores.postgres.count(statuses).await == 3).await;

    stores.redis.command::<()>(&["FLUSHALL"]).await;
    cluster.metric_reaches("barricade_store_lost", 2).await;
    let said = follow(&cluster.setup, &folder, &steps[1..]).await.errors;
    assert!(said.contains("deletions 1, bans 1, lifted bans 1, accounts with new results 2"), "{said}");
    cluster.metric_reaches("barricade_store_lost", 0).await;

    assert_eq!([standing(&api, "ada").await, standing(&api, "bob").await], scores);
    assert_eq!(history(&api, "ada").await, matches);
    assert_eq!(void(node, &later_voided).await["count"], 0);
    assert!(!api.game(&against_a_newcomer).await.to_string().contains("newcomer"));
    api.sign_in("leaver", PASSWORD).await.expect(401);
    api.sign_in("cheat", PASSWORD).await.expect_failure(403, "banned");
    assert_eq!(look_up(node, "players/cheat").await["ban"], ban);
    assert_eq!(look_up(node, "bans").await["bans"].as_array().unwrap().len(), 1);
    assert_eq!(
        audit(node).await.as_array().unwrap().iter().filter(|entry| entry["by"] == "(restore)").count(),
        2
    );
    beat(&cluster, &sign_in(node, "pardoned").await, &sign_up(node, "leaver").await).await;
    stores.redis.archived().await;
    // The newcomer's account was lost, and not deleted.
    assert_eq!(stores.postgres.count("account_statuses WHERE deleted").await, 1);
}

#[tokio::test]
#[ignore = "needs redis-server and postgres"]
async fn a_full_backup_fills_a_new_archive_or_does_without_one_and_the_wrong_one_is_refused() {
    let mut stores = Stores::start().await;
    let mut cluster = Cluster::join(1, stores.hurried()).await;
    let (ada, bob) = (cluster.player("ada").await, cluster.player("bob").await);
    beat(&cluster, &ada, &bob).await;
    stores.redis.archived().await;
    super::restart(&mut cluster, stores.patient()).await;
    beat(&cluster, &bob, &ada).await;
    let matches = history(&cluster.any().api(), "ada").await;
    let full = run_as(&cluster.setup, "export", "-").await.succeeded().output;
    let accounts = run_as(&cluster.setup, "export --accounts-only", "-").await.succeeded().output;
    assert_eq!([entries(&full, "match").len(), entries(&accounts, "match").len()], [2, 0]);
    assert_eq!(entries(&full, "player"), entries(&accounts, "player"));

    let (redis, folder) = (Redis::start().await, Place::folder());
    let service = |prefix| Setup::default().redis(&redis.url()).set("store.prefix", prefix);
    let with_new_archive = service("new").archive(&stores.postgres.add_database("new").await);
    for setup in [with_new_archive, service("plain"), folder.setup()] {
        import_as(&setup, &full).await.succeeded();
        let api = &Cluster::join(1, setup).await;
        assert_eq!(history(&api.any().api(), "ada").await, matches);
        assert_eq!(standing(&api.any().api(), "ada").await[2..], [1, 1]);
    }
    assert_eq!(redis.command::<Vec<String>>(&["KEYS", "new:m:*"]).await, [""; 0]);

    import_as(&service("forgetful"), &accounts)
        .await
        .failed("its matches are in an archive; set archive.url");
    let other = service("other").archive(&stores.postgres.add_database("other").await);
    let stranger = Cluster::join(1, other.clone()).await;
    stranger.game("eve", "mal").await.resign(0).await;
    stranger.metric_reaches("barricade_archive_copied_total", 1).await;
    import_as(&other.set("store.prefix", "mistaken"), &accounts)
        .await
        .failed("name that one, or an empty database");

    stores.postgres.crash().await;
    run_as(&cluster.setup, "export", "-").await.failed("--accounts-only does not need them");
    run_as(&cluster.setup, "export --accounts-only", "-").await.succeeded();
}

#[tokio::test]
#[ignore = "needs redis-server and postgres"]
async fn a_ban_from_before_the_archive_outlasts_the_restore_of_a_still_older_backup() {
    let (stores, folder) = (Stores::start().await, TempDir::new().unwrap());
    let (mut cluster, file) =
        (Cluster::join(1, stores.without_archive()).await, folder.path().join("old.jsonl"));
    sign_up(cluster.any(), "cheat").await;
    run_as(&cluster.setup, "export", &file).await.succeeded();
    order(cluster.any(), "players/cheat/ban", json!({})).await.expect(204);
    super::restart(&mut cluster, stores.patient()).await;
    until("the ban to be copied", async || stores.postgres.count("account_statuses").await == 1).await;
    cluster.stop().await;
    run_as(&cluster.setup, "import --replace --yes", &file).await.succeeded();
    let restored = Cluster::join(1, stores.patient()).await;
    restored.any().api().sign_in("cheat", PASSWORD).await.expect_failure(403, "banned");
}

#[tokio::test]
#[ignore = "needs redis-server and postgres"]
async fn an_import_never_writes_to_another_services_archive_nor_goes_on_in_a_new_one() {
    let (stores, file) = (Stores::start().await, tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, accounts_first(&[account(1), account(2), game(1, [1, 2], 1), game(2, [1, 2], 1)]))
        .unwrap();
    run_as(&stores.patient().fail_at("import.opened=return(kill)"), "import", &file)
        .await
        .failed("nodes can serve");
    let elsewhere = stores.without_archive().archive(&stores.postgres.add_database("other").await);
    run_as(&elsewhere, "import", &file).await.failed("this is an empty database");
    run_as(&stores.patient(), "import", &file).await.succeeded();

    let strangers = accounts_first(&[account(3), account(4), game(3, [3, 4], 1)]);
    import_as(&stores.patient().set("store.prefix", "other"), &strangers).await.failed("another service");
    assert_eq!(stores.postgres.count("matches").await, 2);
}

#[tokio::test]
#[ignore = "needs redis-server and postgres"]
async fn an_export_without_the_archive_fails_if_matches_leave_while_it_runs() {
    let stores = Stores::start().await;
    // More than a pipe and a buffer hold, so the export waits among the accounts until it is read.
    let lines: Vec<_> = (1..=3000).map(account).chain([game(1, [1, 2], 1)]).collect();
    import_as(&stores.without_archive(), &backup_of(&lines)).await.succeeded();
    let mut export = tokio::process::Command::from(stores.without_archive().subcommand("export"));
    let mut export =
        export.arg("-").stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
    export.stdout.as_mut().unwrap().read_u8().await.unwrap();
    let _cluster = Cluster::join(1, stores.patient()).await;
    stores.redis.archived().await;
    let done = export.wait_with_output().await.unwrap();
    assert!(!done.status.success() && String::from_utf8_lossy(&done.stderr).contains("set archive.url"));
}
