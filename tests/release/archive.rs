//! Nothing leaves for the archive while a node of the release lives, and none starts once something has.

use std::time::Duration;

use barricade_testkit::steps::history;
use barricade_testkit::{Cluster, Game, Postgres, Process, Setup, Signal, Value, data_set, until};
use tempfile::TempDir;

use crate::builds::{Build, output_of};

#[tokio::test]
async fn the_releases_matches_move_once_it_has_gone_and_come_back_to_it_through_a_backup() {
    let (postgres, folder) = (Postgres::start().await, TempDir::new().unwrap());
    let mut cluster = Cluster::with(0, Setup::default()).await;
    let release = Build::Release.running(cluster.setup.clone());
    let today = Build::Today
        .running(cluster.setup.clone())
        .archive(&postgres.url())
        .archiving_after(Duration::from_millis(600));
    cluster.add(release.clone()).await;
    let (_, mut live) = data_set::write(&cluster).await;
    live.resign(0).await;
    let matches = history(&cluster.any().api(), "ada").await;
    let path = format!("/api/v1/players/ada/matches?limit={}", matches.len() - 1);
    let cursor = cluster.any().api().get(&path).await.expect(200)["next"].take();

    cluster.add(today.clone()).await;
    // This has the matchmaker read the new lease, so that it starts the next match there.
    cluster.node(0).admin().get("/admin/nodes").await.expect(200);
    let (eve, mal) = (cluster.player("eve").await, cluster.player("mal").await);
    let mut game = Game::queue(cluster.connect(1, &eve).await, cluster.connect(1, &mal).await).await;
    game.resign(0).await;
    cluster.node(1).logged("no match leaves Redis").await;
    until("a match to be overdue", async || {
        postgres.count("matches").await == 1
            && cluster.node(1).metric("barricade_archive_backlog").await == 1.0
    })
    .await;
    assert_eq!(history(&cluster.node(0).api(), "eve").await, [game.id]);

    cluster.node_mut(0).signal(Signal::Term);
    cluster.redis().archived().await;
    let api = cluster.node(1).api();
    assert_eq!(history(&api, "ada").await, matches);
    let rest: Value = api.get(&format!("{path}&cursor={}", cursor.as_str().unwrap())).await.expect(200);
    assert_eq!(rest["matches"][0]["match"], *matches.last().unwrap());
    let mut refused = Process::spawn(release.command());
    assert!(
        !refused.exited().await.success() && refused.log().contains("format version 2"),
        "{}",
        refused.log()
    );

    let embedded =
        Build::Release.running(Setup::default().set("store.data_dir", folder.path().join("data").display()));
    for mut command in [today.subcommand("export"), embedded.subcommand("import")] {
        command.arg(folder.path().join("backup.jsonl"));
        output_of(command).await;
    }
    assert_eq!(history(&Cluster::join(1, embedded).await.any().api(), "ada").await, matches);
}
